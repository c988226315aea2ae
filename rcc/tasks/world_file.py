"""Worlds as EvoGym's design tool saves them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from rcc.basics.errors import InputError, located
from rcc.basics.text_files import parse_json, read_text
from rcc.engine.objects import ROBOT, VoxelObject
from rcc.tasks.world import MAX_HEIGHT, MAX_MOVING_VOXELS, MAX_OBJECTS, MAX_VOXELS, MAX_WIDTH, World
from rcc.values.body import ACTUATORS, Link, Voxel, adjacent_links, is_connected

MAX_FILE_BYTES = 10_000_000
_SAVE_AGAIN = "save it again from the design tool"


class SavedObject:
    """One object of a world file: terrain, or a robot."""

    def __init__(self, part: dict[str, Any], world_width: Any) -> None:
        self.indices, self.kinds = list(map(_whole, part["indices"])), list(map(_whole, part["types"]))
        if _whole(world_width) < 1 or not 0 < len(self.indices) == len(set(self.indices)) == len(self.kinds):
            raise InputError(f"its indices do not match its types or the grid's width; {_SAVE_AGAIN}")
        heights, columns = np.divmod(self.indices, _whole(world_width))
        self.corner = (int(columns.min()), int(heights.min()))
        # The design tool counts rows from the bottom.
        self._rows, self._columns = heights.max() - heights, columns - columns.min()
        self.shape = (int(self._rows.max()) + 1, int(self._columns.max()) + 1)
        self._part = part

    def grid_and_links(self) -> tuple[np.ndarray, set[Link]]:
        """Check `shape` first, since two voxels can span a vast grid."""
        grid = np.zeros(self.shape, np.int64)
        grid[self._rows, self._columns] = self.kinds
        cells = dict(zip(self.indices, (self._rows * self.shape[1] + self._columns).tolist(), strict=True))
        adjacent, links = adjacent_links(grid), set()
        for index in self.indices:
            for other in map(_whole, self._part["neighbors"][str(index)]):
                first, second = sorted((cells[index], cells.get(other, -1)))
                if (first, second) not in adjacent:
                    where = "beside" if other in cells else "in"
                    raise InputError(
                        f"voxel {index} has the neighbour {other}, which is not {where} it; remove that one"
                    )
                links.add((first, second))
        return grid, links


@contextmanager
def malformed_world_refused() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"the world has no entry {error}; {_SAVE_AGAIN}") from None
    except (AttributeError, OverflowError, TypeError, ValueError):
        raise InputError(f"the world's objects are malformed; {_SAVE_AGAIN}") from None


def read_world(path: Path) -> World:
    with located(path):
        document = parse_json(read_text(path, MAX_FILE_BYTES))
        with malformed_world_refused():
            return _world(document["objects"], _whole(document["grid_width"]))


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
            saved = SavedObject(part, width)
            objects.append(_terrain(name, saved))
            for index in saved.indices:
                if owners.setdefault(index, name) != name:
                    raise InputError(f"it overlaps {owners[index]!r}; move one of them")
    return World.of(*objects)


def _terrain(name: str, saved: SavedObject) -> VoxelObject:
    if name == ROBOT or set(saved.kinds) & set(ACTUATORS):
        raise InputError(
            "it is a robot, by its name or its actuators; remove it, since rcc puts each body at the start"
        )
    if unknown := set(saved.kinds) - {Voxel.RIGID, Voxel.SOFT, Voxel.FIXED}:
        raise InputError(f"unknown voxel {min(unknown)}; use 1 rigid, 2 soft or 5 fixed")
    right, top = saved.corner[0] + saved.shape[1], saved.corner[1] + saved.shape[0]
    if right > MAX_WIDTH or top > MAX_HEIGHT:
        raise InputError(
            f"it reaches column {right:,} and height {top:,}; the limit is {MAX_WIDTH:,} wide and {MAX_HEIGHT} high"
        )
    grid, links = saved.grid_and_links()
    if not is_connected(grid, links):
        raise InputError("it is disconnected; make each piece an object of its own")
    return VoxelObject.from_grid(name, grid, saved.corner, links)


def _whole(value: Any) -> int:
    if float(value) < 0 or not float(value).is_integer():
        raise InputError(f"{value!r} is not a whole number from 0; {_SAVE_AGAIN}")
    return int(float(value))
