"""A design table from a table that another program wrote, read as `rcc import` reads it."""

from pathlib import Path

import pandas as pd

from rcc.basics.errors import InputError
from rcc.io.finished_searches import read_finished_searches
from rcc.io.formats.text import TEXT_SUFFIXES
from rcc.io.records import DesignRecord
from rcc.io.tables import read_table
from rcc.table import REWARD, DesignTable
from rcc.values.declarations import IMPORTED


def read_any_table(path: Path) -> DesignTable:
    """A design table, or any other table that gives bodies and their task."""
    try:
        return read_table(path)
    except InputError:
        if path.suffix.lower() not in (*TEXT_SUFFIXES, ".parquet"):
            raise
        records = read_finished_searches(path)
        if any(record.row or record.task is None for record in records):
            raise
    return DesignTable(pd.DataFrame(map(_row, records)).astype({REWARD: float}))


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
