"""The design table on disk, as CSV or Parquet."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from rcc.errors import InputError, located
from rcc.io.cells import inferred_column, typed_table
from rcc.io.files import MAX_TABLE_BYTES, parse_json, read_text, write_atomically
from rcc.io.parquet import parquet_bytes, read_parquet
from rcc.io.sheets import guard, parse_sheet
from rcc.table import column_name, kind_of

_DECLARATIONS_KEY = b"rcc.declarations"


def read_table(path: str | Path) -> pd.DataFrame:
    """A design table, with its declarations by id in `attrs["declarations"]`."""
    path = Path(path)
    with located(path):
        if path.suffix.lower() == ".parquet":
            return parquet_table(*read_parquet(path))
        if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
            raise InputError("this is not a table file; give a .csv, .tsv, .txt or .parquet file")
        return text_table(read_text(path, MAX_TABLE_BYTES), path)


def parquet_table(cells: pd.DataFrame, metadata: dict[bytes, bytes]) -> pd.DataFrame:
    table = typed_table(cells)
    table.attrs["declarations"] = _declarations(metadata.get(_DECLARATIONS_KEY, b"{}"))
    return table


def text_table(text: str, path: Path) -> pd.DataFrame:
    """The table in the text of the file at `path`, with the declarations that lie beside that."""
    sheet = parse_sheet(text)
    cells = pd.DataFrame(sheet.rows, columns=sheet.names, dtype=str)
    table = typed_table(cells, [f"line {line}" for line in sheet.lines])
    for name in map(column_name, sheet.names):
        if kind_of(name) is None:
            table[name] = inferred_column(table[name])
    sidecar = sidecar_of(path)
    with located(sidecar.name):
        table.attrs["declarations"] = _declarations(read_text(sidecar, MAX_TABLE_BYTES) if sidecar.exists() else "{}")
    return table


def write_table(table: pd.DataFrame, path: str | Path) -> None:
    """Write CSV or Parquet, by the extension. A table that could not be read back is refused."""
    path = Path(path)
    declarations = table.attrs.get("declarations", {})
    stored = json.dumps(declarations, indent=2).encode()
    is_parquet = path.suffix.lower() == ".parquet"
    with located(path):
        if not is_parquet and path.suffix.lower() != ".csv":
            raise InputError("a table cannot be written in this format; end the name in .csv or .parquet")
        typed = typed_table(table)
        content = parquet_bytes(typed, {_DECLARATIONS_KEY: stored}) if is_parquet else csv_text(typed).encode()
    # The sidecar goes first, so that a new table never stands beside old declarations.
    if not is_parquet and (declarations or sidecar_of(path).exists()):
        write_atomically(sidecar_of(path), stored)
    write_atomically(path, content)


def csv_text(table: pd.DataFrame) -> str:
    """Any table as CSV without its index. Text that a spreadsheet would run gets a leading apostrophe."""
    guarded = table.astype(object).map(_guarded).rename(columns=_guarded)
    text = guarded.to_csv(index=False, lineterminator="\n")
    # Python's writer may leave a carriage return unquoted unless it is part of the line ending.
    return guarded.to_csv(index=False, lineterminator="\r\n") if "\r" in text else text


def _guarded(cell: object) -> object:
    return guard(cell) if isinstance(cell, str) else cell


def sidecar_of(path: Path) -> Path:
    return path.with_suffix(".declarations.json")


def _declarations(stored: str | bytes) -> dict[str, dict[str, Any]]:
    declarations = parse_json(stored)
    if not isinstance(declarations, dict) or not all(isinstance(one, dict) for one in declarations.values()):
        raise InputError("the declarations are not a JSON object of objects; export the table again")
    return declarations
