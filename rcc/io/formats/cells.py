"""Checks a design table's cells and gives each column its type."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from rcc.basics.errors import InputError
from rcc.io.formats.fields import require_distinct
from rcc.io.formats.numerals import parse_number, parse_whole
from rcc.table import REQUIRED, column_name, kind_of
from rcc.values.body import MAX_SIDE

_BODY = re.compile(r"[0-4]+(/[0-4]+)*")
_NEVER_BLANK = ("design", "task", "seed", "generation", "body")


def typed_table(cells: pd.DataFrame, places: Sequence[str]) -> pd.DataFrame:
    """A design table from raw cells. Errors name a row by its entry in `places`."""
    names = [column_name(str(heading)) for heading in cells.columns]
    if missing := [name for name in REQUIRED if name not in names]:
        raise InputError(f"the table lacks {', '.join(missing)}; it needs the columns {', '.join(REQUIRED)}")
    require_distinct(names)
    table = cells.set_axis(names, axis="columns").reset_index(drop=True)
    _require_one_decimal_mark(table, places)
    return pd.DataFrame({name: _typed_column(table[name], name, places) for name in names})


def _typed_column(column: pd.Series, name: str, places: Sequence[str]) -> pd.Series:
    kind = kind_of(name)
    if kind is None:
        return column
    convert, dtype = _CONVERSIONS["body" if name == "body" else kind]
    values = []
    for place, cell, missing in zip(places, column.tolist(), column.isna().tolist(), strict=True):
        text = "" if missing else str(cell)
        try:
            if not text and name in _NEVER_BLANK:
                raise InputError("the cell is blank; fill it in, or remove the row")
            values.append(convert(text))
        except InputError as error:
            raise InputError(f"{place}, column {name}: {error}") from None
    return pd.Series(values, dtype=dtype)


def _require_one_decimal_mark(table: pd.DataFrame, places: Sequence[str]) -> None:
    """Beside decimal points, 1,234 may well be a thousand and more."""
    written = [
        (place, name, cell)
        for name in table.columns
        if kind_of(name) in ("number", "whole")
        for place, cell in zip(places, table[name].tolist(), strict=True)
        if isinstance(cell, str)
    ]
    comma = next((entry for entry in written if "," in entry[2]), None)
    point = next((entry for entry in written if "." in entry[2]), None)
    if comma and point:
        raise InputError(
            f"{comma[0]}, column {comma[1]}: {comma[2][:40]!r} has a comma but {point[2][:40]!r} on "
            f"{point[0]} has a point; use one decimal mark and no thousands separator"
        )


def _body_text(text: str) -> str:
    """Only the form is checked here: building every `Body` would take longer than reading the table."""
    rows = text.split("/")
    if not _BODY.fullmatch(text) or len(set(map(len, rows))) > 1:
        raise InputError(f"{text[:40]!r} is not a body; join equal rows of digits 0-4 with '/', like 333/303")
    if max(len(rows), len(rows[0])) > MAX_SIDE:
        raise InputError(f"the grid is {len(rows)} x {len(rows[0])}; the limit is {MAX_SIDE} x {MAX_SIDE}")
    return text


_CONVERSIONS: dict[str, tuple[Callable[[str], Any], Any]] = {
    "text": (str, str),
    "body": (_body_text, str),
    "whole": (parse_whole, "int64"),
    "number": (parse_number, "float64"),
}
