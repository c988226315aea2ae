"""Bodies in JSON: worlds from EvoGym's design tool, grids as nested lists, and objects that hold one."""

from pathlib import Path
from typing import Any

import numpy as np

from rcc.basics.errors import InputError, located
from rcc.basics.text_files import parse_json, read_text
from rcc.io.fields import field_records
from rcc.io.files import MAX_BODY_BYTES
from rcc.io.reading import NotABody, Reading
from rcc.io.records import DesignRecord
from rcc.io.shapes import bodies_in, resembles_grid
from rcc.values.body import ACTUATORS, MAX_SIDE, Body

_MAX_NESTING = 4


def read_json(path: Path, reading: Reading) -> list[Body] | list[DesignRecord]:
    document = parse_json(read_text(path, MAX_BODY_BYTES))
    if isinstance(document, dict) and "objects" in document:
        return _world_bodies(document)
    if _is_list_of_objects(document):
        return _listed_records(document, path, reading)
    if isinstance(document, dict):
        fields = _flattened(document)
        try:
            return field_records([fields], [""], path, reading)
        except NotABody:
            # As in {"settings": ..., "population": [{...}, {...}]}.
            if len(lists := [value for value in fields.values() if _is_list_of_objects(value)]) != 1:
                raise
        return _listed_records(lists[0], path, reading)
    try:
        return bodies_in(document)
    except InputError as error:
        if resembles_grid(document):
            raise
        raise NotABody(str(error)) from None


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _listed_records(objects: list[dict[str, Any]], path: Path, reading: Reading) -> list[DesignRecord]:
    places = [f"object {number}" for number in range(1, len(objects) + 1)]
    return field_records([_flattened(each) for each in objects], places, path, reading)


def _flattened(fields: dict[str, Any], depth: int = _MAX_NESTING) -> dict[str, Any]:
    """With the keys of inner objects as `outer.inner`."""
    flat: dict[str, Any] = {}
    for name, value in fields.items():
        if depth and isinstance(value, dict):
            flat |= {f"{name}.{inner}": each for inner, each in _flattened(value, depth - 1).items()}
        else:
            flat[name] = value
    return flat


def _world_bodies(document: dict[str, Any]) -> list[Body]:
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
        raise NotABody(
            "no object in the world has an actuator, so it is terrain; to run bodies on it, give --task a YAML file "
            "with `world: THIS_FILE` and `start: [x, y]`, or use rcc.Task.from_world"
        )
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
