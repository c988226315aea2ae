"""Designs under their owner's names: JSON objects, or the rows of any table that is not a design table."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from rcc.basics.errors import InputError, located
from rcc.io.formats.numerals import inferred, is_number, optional_number, parse_number, parse_whole
from rcc.io.formats.shapes import (
    CONNECTION_NAMES,
    GRID_NAMES,
    bodies_in,
    cells_in,
    is_body,
    is_flat,
    plain,
    resembles_grid,
)
from rcc.io.formats.splitter import Sheet
from rcc.io.reading import NotABody, Reading, listed
from rcc.io.records import DesignRecord, own_cells
from rcc.table import STEPS
from rcc.values.body import Body

Row = Mapping[str, Any]

USUAL_NAMES: dict[str, tuple[str, ...]] = {
    "reward": ("reward", "task_reward", "best_reward", "fitness"),
    "generation": ("generation", "gen"),
    "task": ("task", "env_name", "env", "environment"),
    "arm": ("arm", "generated_by", "generator"),
    "seed": ("seed",),
}
_ROWS_SAMPLED = 20


def field_records(rows: Sequence[Row], places: Sequence[str], path: Path, reading: Reading) -> list[DesignRecord]:
    """A record for each body in each row. Errors name a row by its entry in `places`, unless that is blank."""
    rows = _with_cells_gathered(rows)
    names = list(dict.fromkeys(name for row in rows for name in row))
    keys = {"body": _body_key(rows[:_ROWS_SAMPLED], names, reading)}
    for role in USUAL_NAMES:
        if key := _key(role, rows, names, keys["body"], reading):
            keys[role] = key
    if "reward" not in keys:
        numeric = [name for name in names if name not in keys.values() and _suits("reward", rows, name)]
        reading.reward_candidates |= dict.fromkeys(numeric)
    else:
        _require_one_decimal_mark([row.get(keys["reward"]) for row in rows], keys["reward"])
    records = []
    for place, row in zip(places, rows, strict=True):
        with located(place) if place else nullcontext():
            records += _records(row, keys, path)
    return records


def sheet_records(sheet: Sheet, path: Path, reading: Reading) -> list[DesignRecord]:
    require_distinct(sheet.names)
    rows = [dict(zip(sheet.names, cells, strict=True)) for cells in sheet.rows.values()]
    records = field_records(rows, sheet.places, path, reading)
    if len(records) != len(rows):
        return records
    # Only now are the other columns given types: a body's digits are no number.
    own = {name: inferred([row[name] for row in rows]) for name in {name for each in records for name in each.own}}
    return [replace(each, own=_kept({name: own[name][at] for name in each.own})) for at, each in enumerate(records)]


def _kept(row: Row) -> dict[str, Any]:
    """The user's own cells, and what the design cost if the row says so under our name."""
    steps = str(row.get(STEPS))
    return own_cells(row) | ({STEPS: parse_number(steps)} if is_number(steps) else {})


def require_distinct(names: list[str]) -> None:
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"the column {repeated[0]} appears twice; remove or rename one")


def _records(row: Row, keys: Mapping[str, str], path: Path) -> list[DesignRecord]:
    found = {}
    for role in keys.keys() - {"body"}:
        with located(keys[role]):
            found[role] = _value(role, row.get(keys[role]))
    bodies = _bodies(row, keys["body"])
    if len(bodies) > 1:
        found.pop("reward", None)  # one number is not the reward of each of a population
    own = _kept({name: cell for name, cell in row.items() if name not in keys.values()})
    known = {role: value for role, value in found.items() if value is not None}
    return [DesignRecord(body, str(path), own=own, **known) for body in bodies]


def _bodies(row: Row, key: str) -> list[Body]:
    cell = row.get(key)
    grid = _grid(cell)
    if isinstance(cell, str) and not (grid and (isinstance(grid[0], list) or is_flat(len(grid)))):
        raise InputError(
            f"{key} is {cell[:40]!r}, which is no square grid; keep any leading zeros, or join the rows with '/'"
        )
    outer = key[: key.rfind(".") + 1]
    connections = next((row[outer + name] for name in CONNECTION_NAMES if outer + name in row), None)
    bodies = bodies_in(grid, cells_in(connections) if isinstance(connections, str) else connections)
    cuts = row.get("cuts")
    return [Body.from_text(body.text, cuts) for body in bodies] if cuts and isinstance(cuts, str) else bodies


def _grid(cell: Any) -> Any:
    return cells_in(cell) if isinstance(cell, str) else plain(cell)


def _with_cells_gathered(rows: Sequence[Row]) -> Sequence[Row]:
    """Columns like v0 to v24 become one flat row, under the name v."""
    series: dict[str, dict[int, str]] = defaultdict(dict)
    for name in rows[0] if rows else ():
        if numbered := re.fullmatch(r"(.*[^0-9])([0-9]{1,3})", name):
            series[numbered[1]][int(numbered[2])] = name
    for stem, columns in series.items():
        if stem not in rows[0] and is_flat(len(columns)) and max(columns) - min(columns) + 1 == len(columns):
            names = [columns[number] for number in sorted(columns)]
            rows = [
                {name: cell for name, cell in row.items() if name not in names}
                | {stem: [_number(row.get(name)) for name in names]}
                for row in rows
            ]
    return rows


def _number(cell: Any) -> Any:
    return parse_number(cell) if isinstance(cell, str) and is_number(cell) else cell


def _body_key(rows: Sequence[Row], names: Sequence[str], reading: Reading) -> str:
    if (named := reading.keys.get("body")) in names:
        return str(named)
    grids = {name: [_grid(row.get(name)) for row in rows] for name in names if not name.endswith(CONNECTION_NAMES)}
    usual = [name for each in GRID_NAMES for name in grids if name.lower() == each and any(grids[name])]
    valid = [name for name, cells in grids.items() if any(map(is_body, cells))]
    # A damaged body is still the body, so that its fault is reported. A short row or a date is too little to go by.
    damaged = [name for name in grids if any(_is_damaged_grid(row.get(name)) for row in rows)]
    candidates = [name for name in usual if name in valid or name in damaged][:1] or valid or damaged
    candidates = candidates or [name for name in usual if name.lower() == "body"]
    if not candidates:
        raise NotABody(f"no grid found under {listed(names) or 'any key'}; give rows of voxel codes 0-4")
    if named:
        raise InputError(f"it has no key or column {named!r}; the body may be {listed(candidates)}")
    if len(candidates) > 1:
        raise InputError(f"the body may be any of {listed(candidates)}; say which, like --keys body={candidates[0]}")
    return candidates[0]


def _is_damaged_grid(cell: Any) -> bool:
    grid = _grid(cell)
    is_date = isinstance(cell, str) and re.fullmatch(r"[0-9]{1,4}/[0-9]{1,2}/[0-9]{1,4}", cell)
    return not is_date and resembles_grid(grid) and (isinstance(grid[0], list) or len(grid) > 16)


def _key(role: str, rows: Sequence[Row], names: Sequence[str], body_key: str, reading: Reading) -> str | None:
    """The key that the user named, or else the only one with a usual name."""
    if named := reading.keys.get(role):
        if named not in names:
            suitable = [name for name in names if name != body_key and _suits(role, rows, name)]
            raise InputError(f"it has no key or column {named!r}; for the {role}, it has {listed(suitable) or 'none'}")
        return named
    if role == "seed" and len(rows) == 1:
        return None  # a folder of single designs is one search
    usual = set(USUAL_NAMES[role])
    # Beside champion_layout, champion_fitness is that body's.
    usual |= {f"{spelt(body_key).rpartition('_')[0]}_{name}" for name in usual}
    found = [name for name in names if spelt(name) in usual and any(_has(role, row.get(name)) for row in rows)]
    if len(found) > 1 and role == "reward":
        return "reward" if "reward" in found and "env_name" in names else None  # as in EvoGym/robots
    if len(found) > 1 and any(len({str(row.get(name)) for name in found}) > 1 for row in rows):
        raise InputError(f"the {role} may be any of {listed(found)}; say which, like --keys {role}={found[0]}")
    return found[0] if found else None


def spelt(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def _suits(role: str, rows: Sequence[Row], name: str) -> bool:
    return any(_has(role, row.get(name)) for row in rows[:_ROWS_SAMPLED])


def _has(role: str, cell: Any) -> bool:
    try:
        return _value(role, cell) is not None
    except InputError:
        return False


def _value(role: str, cell: Any) -> Any:
    if role in ("task", "arm"):
        return (cell.strip() or None) if isinstance(cell, str) else None
    number = optional_number(str(cell))
    return number if number is None or role == "reward" else parse_whole(cell)


def _require_one_decimal_mark(cells: Sequence[Any], name: str) -> None:
    """Beside decimal points, 1,234 may well be a thousand and more."""
    written = "".join(cell for cell in cells if isinstance(cell, str))
    if "," in written and "." in written:
        raise InputError(f"{name} has both commas and points; use one decimal mark and no thousands separator")
