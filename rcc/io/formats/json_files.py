"""Bodies in JSON: worlds from EvoGym's design tool, grids as nested lists, and objects that hold one."""

from pathlib import Path
from typing import Any

import numpy as np

from rcc.basics.errors import InputError, located
from rcc.basics.text_files import parse_json, read_text
from rcc.io.files import MAX_BODY_BYTES
from rcc.io.formats.fields import field_records
from rcc.io.formats.shapes import bodies_if_meant
from rcc.io.reading import NotABody, Reading
from rcc.io.records import DesignRecord, Found
from rcc.tasks.world_file import SavedObject, malformed_world_refused
from rcc.values.body import ACTUATORS, MAX_SIDE, Body

_MAX_NESTING = 4


def read_json(path: Path, reading: Reading) -> Found:
    document = parse_json(read_text(path, MAX_BODY_BYTES))
    if isinstance(document, dict) and "objects" in document:
        with malformed_world_refused():
            return _robots(document)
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
    return bodies_if_meant(document)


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


def _robots(world: dict[str, Any]) -> list[Body]:
    """The objects that have actuators. The others are terrain."""
    robots = []
    for name, part in world["objects"].items():
        if any(float(voxel) in ACTUATORS for voxel in part["types"]):
            with located(f"object {name!r}"):
                saved = SavedObject(part, world["grid_width"])
                height, width = saved.shape
                if max(height, width) > MAX_SIDE:
                    raise InputError(f"it spans {height} x {width}; the limit is {MAX_SIDE} x {MAX_SIDE}")
                grid, links = saved.grid_and_links()
                robots.append(Body(grid, np.transpose(sorted(links))))
    if not robots:
        raise NotABody(
            "no object in the world has an actuator, so it is terrain; to run bodies on it, give --task a YAML file "
            "with `world: THIS_FILE` and `start: [x, y]`, or use rcc.Task.from_world"
        )
    return robots
