"""Bodies in JSON: worlds from EvoGym's design tool, and grids as nested lists."""

from pathlib import Path
from typing import Any

import numpy as np

from rcc.body import ACTUATORS, MAX_SIDE, Body
from rcc.errors import InputError, located
from rcc.io.arrays import bodies_from_named
from rcc.io.files import MAX_BODY_BYTES, parse_json, read_text


def read_json(path: Path) -> list[Body]:
    document = parse_json(read_text(path, MAX_BODY_BYTES))
    if not isinstance(document, dict):
        return bodies_from_named({"grid": document})
    if "objects" not in document:
        return bodies_from_named(document)
    try:
        return _robots(document)
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"the world has no entry {error}; save it again from the design tool") from None
    except (AttributeError, OverflowError, TypeError, ValueError):
        raise InputError("the world's objects are malformed; save it again from the design tool") from None


def _robots(world: dict[str, Any]) -> list[Body]:
    """The objects that have actuators. The others are terrain."""
    robots = []
    for name, part in world["objects"].items():
        if any(float(voxel) in ACTUATORS for voxel in part["types"]):
            with located(f"object {name!r}"):
                robots.append(_robot(part, _whole(world["grid_width"])))
    if not robots:
        raise InputError("no object in the world has an actuator; give the robot a voxel of type 3 or 4")
    return robots


def _robot(part: dict[str, Any], world_width: int) -> Body:
    indices = [_whole(index) for index in part["indices"]]
    if world_width < 1 or not len(indices) == len(set(indices)) == len(part["types"]):
        raise InputError("its indices do not match its types or the grid's width; save it again")
    heights, columns = np.divmod(indices, world_width)
    # The design tool counts rows from the bottom.
    rows, columns = heights.max() - heights, columns - columns.min()
    shape = (int(rows.max()) + 1, int(columns.max()) + 1)
    if max(shape) > MAX_SIDE:
        raise InputError(f"it spans {shape[0]} x {shape[1]}; the limit is {MAX_SIDE} x {MAX_SIDE}")
    grid = np.zeros(shape)
    grid[rows, columns] = part["types"]
    cells = dict(zip(indices, (rows * shape[1] + columns).tolist(), strict=True))
    links = [(index, _whole(other)) for index in indices for other in part["neighbors"][str(index)]]
    for index, other in links:
        if other not in cells:
            raise InputError(f"voxel {index} has the neighbour {other}, which is not in it; remove that one")
    return Body(grid, np.transpose([(cells[index], cells[other]) for index, other in links]))


def _whole(value: Any) -> int:
    if float(value) < 0 or not float(value).is_integer():
        raise InputError(f"{value!r} is not a position in the grid; use whole numbers from 0")
    return int(float(value))
