"""The designs in a table: a design table, or one with its owner's columns, like the EvoGym/robots data set."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from rcc.basics.errors import InputError, located
from rcc.io.cells import inferred_column
from rcc.io.design_identity import identified
from rcc.io.fields import field_records
from rcc.io.parquet import read_parquet
from rcc.io.reading import Reading
from rcc.io.records import DesignRecord, own_cells
from rcc.io.sheets import Sheet, is_design_table
from rcc.io.tables import parquet_table, row_places
from rcc.table import REWARD, DesignTable, Score, column_name, declaration_column, is_score, kind_of
from rcc.values.body import Body


def parquet_records(path: Path, reading: Reading) -> list[DesignRecord]:
    cells, metadata = read_parquet(path)
    has_arrays = "body" in cells and any(isinstance(body, np.ndarray) for body in cells["body"])
    if is_design_table(list(map(column_name, cells))) and not (has_arrays or reading.keys):
        return design_records(*parquet_table(cells, metadata), path)
    return field_records(cells.to_dict("records"), row_places(cells), path, reading)


def sheet_records(sheet: Sheet, path: Path, reading: Reading) -> list[DesignRecord]:
    if repeated := [name for name in sheet.names if sheet.names.count(name) > 1]:
        raise InputError(f"the column {repeated[0]} appears twice; remove or rename one")
    cells = pd.DataFrame(sheet.rows, columns=sheet.names, dtype=str)
    records = field_records(cells.to_dict("records"), [f"line {line}" for line in sheet.lines], path, reading)
    if len(records) != len(cells):
        return records
    # Only now are the other columns given types: a body's digits are no number.
    own = {name: inferred_column(cells[name]).tolist() for name in {name for each in records for name in each.own}}
    return [replace(each, own=own_cells({name: own[name][at] for name in each.own})) for at, each in enumerate(records)]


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
                own=own_cells(cells),
                **search,
            )
        )
    return records
