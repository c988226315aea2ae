"""The designs in a table: our own, or one laid out like the EvoGym/robots data set."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rcc.body import Body
from rcc.errors import located
from rcc.io.numerals import parse_number
from rcc.io.parquet import read_parquet
from rcc.io.records import ArchivedDesign
from rcc.io.tables import parquet_table
from rcc.table import REWARD, declaration_column, is_score, kind_of


def parquet_records(path: Path) -> list[ArchivedDesign]:
    cells, metadata = read_parquet(path)
    if "body" in cells and any(isinstance(body, np.ndarray) for body in cells["body"]):
        return _robot_records(cells, path)
    return design_records(parquet_table(cells, metadata), path)


def design_records(table: pd.DataFrame, path: Path) -> list[ArchivedDesign]:
    declarations, records = table.attrs.pop("declarations"), []
    for cells in table.to_dict("records"):
        row = {name: cell for name, cell in cells.items() if kind_of(name) and not pd.isna(cell) and cell != ""}
        with located(f"design {row['design']!r}"):
            body = Body.from_text(row["body"], row.get("cuts", ""))
        ids = {name: row.get(declaration_column(name)) for name in row if is_score(name)}
        declared = {name: declarations[ids[name]] for name in ids if ids[name] in declarations}
        place = (row["task"], str(path), row.get("arm"), row["seed"])
        records.append(ArchivedDesign(body, row["generation"], row.get(REWARD), *place, row, declared))
    return records


def _robot_records(cells: pd.DataFrame, path: Path) -> list[ArchivedDesign]:
    records = []
    for number, row in enumerate(cells.to_dict("records"), start=1):
        with located(f"row {number}"):
            body = Body(_rows(row["body"]), _rows(row.get("connections")))
            reward = _reward(parse_number(str(row.get("reward"))))
        task = row.get("env_name")
        records.append(ArchivedDesign(body, 0, reward, task if task and isinstance(task, str) else None, str(path)))
    return records


def _rows(nested: Any) -> Any:
    """Arrow gives a nested list as an array of arrays, which NumPy does not take for a matrix."""
    return list(nested) if isinstance(nested, np.ndarray) else nested


def _reward(value: float) -> float | None:
    return None if math.isnan(value) else value
