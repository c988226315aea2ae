"""The design table on disk, as CSV or Parquet."""

import json
from pathlib import Path

import pandas as pd

from rcc.basics.errors import InputError, located
from rcc.basics.text_files import parse_json, read_text
from rcc.io.cells import inferred_column, typed_table
from rcc.io.companions import write_together
from rcc.io.design_identity import identified, with_repeats_agreed
from rcc.io.files import MAX_TABLE_BYTES
from rcc.io.parquet import parquet_bytes, read_parquet
from rcc.io.sheets import guard, parse_sheet
from rcc.table import DesignTable, column_name, kind_of
from rcc.values.declarations import Declaration, read_declaration

_DECLARATIONS_KEY = b"rcc.declarations"


def read_table(path: str | Path) -> DesignTable:
    """A design table in which each `design` is one body, and a search's repeated rows agree."""
    path = Path(path)
    with located(path):
        if path.suffix.lower() == ".parquet":
            table, places = parquet_table(*read_parquet(path))
        elif path.suffix.lower() in (".csv", ".tsv", ".txt"):
            table, places = text_table(read_text(path, MAX_TABLE_BYTES), path)
        else:
            raise InputError("this is not a table file; give a .csv, .tsv, .txt or .parquet file")
        return DesignTable(with_repeats_agreed(identified(table.rows, places), places), table.declarations)


def parquet_table(cells: pd.DataFrame, metadata: dict[bytes, bytes]) -> tuple[DesignTable, list[str]]:
    """The table as the file has it, and what to call each row in an error."""
    places = row_places(cells)
    return DesignTable(typed_table(cells, places), _declarations(metadata.get(_DECLARATIONS_KEY, b"{}"))), places


def text_table(text: str, path: Path) -> tuple[DesignTable, list[str]]:
    """The same for the text of the file at `path`, with the declarations that lie beside that."""
    sheet = parse_sheet(text)
    places = [f"line {line}" for line in sheet.lines]
    rows = typed_table(pd.DataFrame(sheet.rows, columns=sheet.names, dtype=str), places)
    for name in map(column_name, sheet.names):
        if kind_of(name) is None:
            rows[name] = inferred_column(rows[name])
    sidecar = sidecar_of(path)
    with located(sidecar.name):
        declarations = _declarations(read_text(sidecar, MAX_TABLE_BYTES) if sidecar.exists() else "{}")
    return DesignTable(rows, declarations), places


def write_table(table: DesignTable, path: str | Path) -> None:
    write_together(table_files(table, Path(path)))


def table_files(table: DesignTable, path: Path) -> dict[Path, bytes]:
    """What to write for CSV or Parquet, by the extension. A table that could not be read back is refused."""
    stored = json.dumps({name: each.to_dict() for name, each in sorted(table.declarations.items())}, indent=2).encode()
    is_parquet = path.suffix.lower() == ".parquet"
    with located(path):
        if not is_parquet and path.suffix.lower() != ".csv":
            raise InputError("a table cannot be written in this format; end the name in .csv, .parquet or .zip")
        typed = typed_table(table.rows, row_places(table.rows))
        content = parquet_bytes(typed, {_DECLARATIONS_KEY: stored}) if is_parquet else csv_text(typed).encode()
    has_sidecar = not is_parquet and (table.declarations or sidecar_of(path).exists())
    return {path: content} | ({sidecar_of(path): stored} if has_sidecar else {})


def row_places(rows: pd.DataFrame) -> list[str]:
    return [f"row {number}" for number in range(1, len(rows) + 1)]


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


def _declarations(stored: str | bytes) -> dict[str, Declaration]:
    declarations = parse_json(stored)
    if not isinstance(declarations, dict) or not all(isinstance(one, dict) for one in declarations.values()):
        raise InputError("the declarations are not a JSON object of objects; export the table again")
    return {name: read_declaration(each) for name, each in declarations.items()}
