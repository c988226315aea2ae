"""Worlds as EvoGym's design tool saves them."""

from pathlib import Path
from typing import Any

import numpy as np

from rcc.basics.errors import InputError, located
from rcc.basics.text_files import parse_json, read_text
from rcc.engine.objects import ROBOT, VoxelObject
from rcc.tasks.world import MAX_HEIGHT, MAX_MOVING_VOXELS, MAX_OBJECTS, MAX_VOXELS, MAX_WIDTH, World
from rcc.values.body import ACTUATORS, Voxel, adjacent_links, is_connected

MAX_FILE_BYTES = 10_000_000
_SAVE_AGAIN = "save it again from the design tool"


def read_world(path: Path) -> World:
    with located(path):
        document = parse_json(read_text(path, MAX_FILE_BYTES))
        try:
            return _world(document["objects"], _whole(document["grid_width"]))
        except InputError:
            raise
        except KeyError as error:
            raise InputError(f"the world has no entry {error}; {_SAVE_AGAIN}") from None
        except (AttributeError, OverflowError, TypeError, ValueError):
            raise InputError(f"the world's objects are malformed; {_SAVE_AGAIN}") from None


def _world(parts: dict[str, Any], width: int) -> World:
    kinds = [_whole(kind) for part in parts.values() for kind in part["types"]]
    for what, count, most in (
        ("objects", len(parts), MAX_OBJECTS),
        ("voxels", len(kinds), MAX_VOXELS),
        ("soft and rigid voxels", len(kinds) - kinds.count(Voxel.FIXED), MAX_MOVING_VOXELS),
    ):
        if count > most:
            raise InputError(f"the world has {count:,} {what}; the limit is {most:,}")
    objects, owners = [], dict[int, str]()
    for name, part in parts.items():
        with located(f"object {name!r}"):
            objects.append(_object(name, part, width))
            for index in map(_whole, part["indices"]):
                if owners.setdefault(index, name) != name:
                    raise InputError(f"it overlaps {owners[index]!r}; move one of them")
    return World.of(*objects)


def _object(name: str, part: dict[str, Any], width: int) -> VoxelObject:
    indices, kinds = [_whole(index) for index in part["indices"]], [_whole(kind) for kind in part["types"]]
    if name == ROBOT or set(kinds) & set(ACTUATORS):
        raise InputError(
            "it is a robot, by its name or its actuators; remove it, since rcc puts each body at the start"
        )
    if unknown := set(kinds) - {Voxel.RIGID, Voxel.SOFT, Voxel.FIXED}:
        raise InputError(f"unknown voxel {min(unknown)}; use 1 rigid, 2 soft or 5 fixed")
    if width < 1 or not 0 < len(indices) == len(set(indices)) == len(kinds):
        raise InputError(f"its indices do not match its types or the grid's width; {_SAVE_AGAIN}")
    heights, columns = np.divmod(indices, width)
    if columns.max() >= MAX_WIDTH or heights.max() >= MAX_HEIGHT:
        raise InputError(
            f"it reaches column {columns.max() + 1:,} and height {heights.max() + 1:,}; "
            f"the limit is {MAX_WIDTH:,} wide and {MAX_HEIGHT} high"
        )
    corner = (int(columns.min()), int(heights.min()))
    # The design tool counts rows from the bottom.
    rows, columns = heights.max() - heights, columns - corner[0]
    grid = np.zeros((rows.max() + 1, columns.max() + 1), np.int64)
    grid[rows, columns] = kinds
    cells, adjacent = dict(zip(indices, (rows * grid.shape[1] + columns).tolist(), strict=True)), adjacent_links(grid)
    links = set()
    for index in indices:
        for other in map(_whole, part["neighbors"][str(index)]):
            first, second = sorted((cells[index], cells.get(other, -1)))
            if (first, second) not in adjacent:
                raise InputError(f"voxel {index} has the neighbour {other}, which is not beside it; remove that one")
            links.add((first, second))
    if not is_connected(grid, links):
        raise InputError("it is disconnected; make each piece an object of its own")
    return VoxelObject.from_grid(name, grid, corner, links)


def _whole(value: Any) -> int:
    if float(value) < 0 or not float(value).is_integer():
        raise InputError(f"{value!r} is not a whole number from 0; {_SAVE_AGAIN}")
    return int(float(value))
