"""The design table on disk, as CSV or Parquet."""

import json
from pathlib import Path

import pandas as pd

from rcc.basics.errors import InputError, located
from rcc.basics.text_files import read_text
from rcc.io.design_identity import identified, with_repeats_agreed
from rcc.io.files import MAX_TABLE_BYTES
from rcc.io.finished_searches import read_finished_searches
from rcc.io.formats.cells import typed_table
from rcc.io.formats.design_tables import DECLARATIONS_KEY, parquet_table, row_places, sidecar_of, text_table
from rcc.io.formats.parquet import parquet_bytes, read_parquet
from rcc.io.formats.splitter import find_header, guard
from rcc.io.formats.text import TEXT_SUFFIXES
from rcc.io.records import DesignRecord
from rcc.table import REQUIRED, REWARD, DesignTable
from rcc.values.declarations import IMPORTED


def read_table(path: str | Path) -> DesignTable:
    """A design table in which each `design` is one body, and a search's repeated rows agree."""
    path = Path(path)
    with located(path):
        if path.suffix.lower() == ".parquet":
            table, places = parquet_table(*read_parquet(path))
        elif path.suffix.lower() in TEXT_SUFFIXES:
            header = find_header(text := read_text(path, MAX_TABLE_BYTES))
            if not (header and header.has_our_names):
                raise InputError(f"no header found; start the table with the columns {', '.join(REQUIRED)}")
            table, places = text_table(text, header, path)
        else:
            raise InputError("this is not a table file; give a .csv, .tsv, .txt or .parquet file")
        return DesignTable(with_repeats_agreed(identified(table.rows, places), places), table.declarations)


def read_any_table(path: Path) -> DesignTable:
    """A design table, or any other table that gives bodies and their task, read as `rcc import` reads it."""
    try:
        return read_table(path)
    except InputError:
        if path.suffix.lower() not in (*TEXT_SUFFIXES, ".parquet"):
            raise
        records = read_finished_searches(path)
        if any(record.row or record.task is None for record in records):
            raise
    return DesignTable(pd.DataFrame(map(_row, records)).astype({REWARD: float}))


def table_files(table: DesignTable, path: Path) -> dict[Path, bytes]:
    """What to write for CSV or Parquet, by the extension. A table that could not be read back is refused."""
    stored = json.dumps({name: each.to_dict() for name, each in sorted(table.declarations.items())}, indent=2).encode()
    is_parquet = path.suffix.lower() == ".parquet"
    with located(path):
        if not is_parquet and path.suffix.lower() != ".csv":
            raise InputError("a table cannot be written in this format; end the name in .csv, .parquet or .zip")
        typed = typed_table(table.rows, row_places(table.rows))
        content = parquet_bytes(typed, {DECLARATIONS_KEY: stored}) if is_parquet else csv_text(typed).encode()
    has_sidecar = not is_parquet and (table.declarations or sidecar_of(path).exists())
    return {path: content} | ({sidecar_of(path): stored} if has_sidecar else {})


def csv_text(table: pd.DataFrame) -> str:
    """Any table as CSV without its index. Text that a spreadsheet would run gets a leading apostrophe."""
    guarded = table.astype(object).map(guard).rename(columns=guard)
    text = guarded.to_csv(index=False, lineterminator="\n")
    # Python's writer may leave a carriage return unquoted unless it is part of the line ending.
    return guarded.to_csv(index=False, lineterminator="\r\n") if "\r" in text else text


def _row(record: DesignRecord) -> dict[str, object]:
    body = record.body
    return {
        "design": body.id,
        "task": record.task,
        "arm": record.arm or IMPORTED,
        "seed": record.seed or 0,
        "generation": record.generation,
        "body": body.text,
        "cuts": body.cuts,
        REWARD: record.reward,
        **record.own,
    }
