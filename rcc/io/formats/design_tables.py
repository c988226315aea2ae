"""A design table in text or in Parquet, and its designs."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rcc.basics.errors import InputError, located
from rcc.basics.text_files import parse_json, read_text
from rcc.io.design_identity import identified
from rcc.io.files import MAX_TABLE_BYTES
from rcc.io.formats.cells import typed_table
from rcc.io.formats.fields import field_records
from rcc.io.formats.numerals import inferred
from rcc.io.formats.parquet import read_parquet
from rcc.io.formats.splitter import Header, is_design_table, split_table
from rcc.io.reading import Reading
from rcc.io.records import DesignRecord, own_cells
from rcc.table import REWARD, DesignTable, Score, column_name, declaration_column, is_score, kind_of
from rcc.values.body import Body
from rcc.values.declarations import Declaration, read_declaration

DECLARATIONS_KEY = b"rcc.declarations"


def parquet_table(cells: pd.DataFrame, metadata: dict[bytes, bytes]) -> tuple[DesignTable, list[str]]:
    """The table as the file has it, and what to call each row in an error."""
    places = row_places(cells)
    return DesignTable(typed_table(cells, places), _declarations(metadata.get(DECLARATIONS_KEY, b"{}"))), places


def text_table(text: str, header: Header, path: Path) -> tuple[DesignTable, list[str]]:
    """The same for the text of the file at `path`, with the declarations that lie beside that."""
    sheet = split_table(text, header)
    rows = typed_table(pd.DataFrame(list(sheet.rows.values()), columns=sheet.names, dtype=str), sheet.places)
    for name in map(column_name, sheet.names):
        if kind_of(name) is None and sheet.rows:
            rows[name] = pd.Series(inferred(rows[name].tolist()))
    sidecar = sidecar_of(path)
    with located(sidecar.name):
        declarations = _declarations(read_text(sidecar, MAX_TABLE_BYTES) if sidecar.exists() else "{}")
    return DesignTable(rows, declarations), sheet.places


def parquet_records(path: Path, reading: Reading) -> list[DesignRecord]:
    """The file may also have its owner's columns, like the EvoGym/robots data set."""
    cells, metadata = read_parquet(path)
    has_arrays = "body" in cells and any(isinstance(body, np.ndarray) for body in cells["body"])
    if is_design_table(list(map(column_name, cells))) and not (has_arrays or reading.keys):
        return design_records(*parquet_table(cells, metadata), path)
    return field_records(cells.to_dict("records"), row_places(cells), path, reading)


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
        known: dict[str, Any] = {name: row.get(name) for name in ("generation", "task", "arm", "seed")}
        known |= {"reward": row.get(REWARD), "own": own_cells(cells)}
        records.append(DesignRecord(body, str(path), row=row, scores=scores, place=place, **known))
    return records


def row_places(rows: pd.DataFrame) -> list[str]:
    return [f"row {number}" for number in range(1, len(rows) + 1)]


def sidecar_of(path: Path) -> Path:
    return path.with_suffix(".declarations.json")


def _declarations(stored: str | bytes) -> dict[str, Declaration]:
    declarations = parse_json(stored)
    if not isinstance(declarations, dict) or not all(isinstance(one, dict) for one in declarations.values()):
        raise InputError("the declarations are not a JSON object of objects; export the table again")
    return {name: read_declaration(each) for name, each in declarations.items()}
