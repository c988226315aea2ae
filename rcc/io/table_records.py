"""The designs in a table: our own, or one laid out like the EvoGym/robots data set."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rcc.body import Body
from rcc.errors import located
from rcc.io.design_identity import identified
from rcc.io.numerals import parse_number
from rcc.io.parquet import read_parquet
from rcc.io.records import DesignRecord
from rcc.io.tables import parquet_table
from rcc.table import REWARD, DesignTable, Score, declaration_column, is_score, kind_of


def parquet_records(path: Path) -> list[DesignRecord]:
    cells, metadata = read_parquet(path)
    if "body" in cells and any(isinstance(body, np.ndarray) for body in cells["body"]):
        return _robot_records(cells, path)
    return design_records(*parquet_table(cells, metadata), path)


def design_records(table: DesignTable, places: list[str], path: Path) -> list[DesignRecord]:
    records = []
    for place, cells in zip(places, identified(table.rows, places).to_dict("records"), strict=True):
        row = {name: cell for name, cell in cells.items() if kind_of(name) and not pd.isna(cell) and cell != ""}
        with located(f"design {row['design']!r}"):
            body = Body.from_text(row["body"], row.get("cuts", ""))
        scores = {
            column: Score.from_cells(row, column, table.declarations[row[declaration_column(column)]])
            for column in row
            if is_score(column) and row.get(declaration_column(column)) in table.declarations
        }
        search = {"task": row["task"], "arm": row.get("arm"), "seed": row["seed"]}
        records.append(
            DesignRecord(
                body,
                row["generation"],
                row.get(REWARD),
                source=str(path),
                row=row,
                scores=scores,
                place=place,
                **search,
            )
        )
    return records


def _robot_records(cells: pd.DataFrame, path: Path) -> list[DesignRecord]:
    records = []
    for number, row in enumerate(cells.to_dict("records"), start=1):
        with located(f"row {number}"):
            body = Body(_rows(row["body"]), _rows(row.get("connections")))
            reward = _reward(parse_number(str(row.get("reward"))))
        task = row.get("env_name")
        records.append(DesignRecord(body, 0, reward, task if task and isinstance(task, str) else None, str(path)))
    return records


def _rows(nested: Any) -> Any:
    """Arrow gives a nested list as an array of arrays, which NumPy does not take for a matrix."""
    return list(nested) if isinstance(nested, np.ndarray) else nested


def _reward(value: float) -> float | None:
    return None if math.isnan(value) else value
