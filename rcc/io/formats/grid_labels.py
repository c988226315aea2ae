"""Tells a grid's voxels from the row and column labels that pandas and R write around them."""

import re

from rcc.basics.errors import InputError
from rcc.basics.whole_numbers import as_whole
from rcc.io.formats.numerals import is_number

Rows = dict[int, list[str]]
"""Cells by line number."""

_NO_NAME = re.compile(r"|Unnamed: [0-9.]+|index")
_VOXEL_CODES = 5


def without_labels(rows: Rows, heading: list[str], least: int) -> Rows:
    """`heading` is the line of words above the rows, if any. `least` cells that count from 0 may be labels."""
    (number, top), *rest = rows.items()
    if rest and (labels := _label_columns(top, [row for _, row in rest])) is not None:
        return {number: row[labels:] for number, row in rest}
    if len(heading) == len(top) and 0 < (labels := _unnamed(heading)) < len(top) - 1 and all(heading[labels:]):
        return {number: row[labels:] for number, row in rows.items()}
    if rest and _are_labels(top, [cell for _, row in rest for cell in row], least, f"line {number}", "column"):
        rows = dict(rest)
    first, others = [row[0] for row in rows.values()], [cell for row in rows.values() for cell in row[1:]]
    if others and _are_labels(first, others, least, "the first column", "row"):
        return {number: row[1:] for number, row in rows.items()}
    return rows


def _label_columns(top: list[str], below: list[list[str]]) -> int | None:
    """If rows and columns are both numbered, round a corner that is blank, named or missing: the corner's width."""
    corner = next((at for at, cell in enumerate(top) if is_number(cell)), len(top))
    if not top[corner:] or len(below[0]) != len(top) + (not corner):
        return None
    columns = [str(as_whole(cell)) for cell in top[corner:]]
    index = sorted((str(as_whole(row[0])) for row in below), key=lambda cell: (len(cell), cell))
    if any(_counts(columns, first) and _counts(index, first) for first in (0, 1)):
        return max(corner, 1)
    if corner and len(columns) > 1 and _counts(columns):
        raise InputError("the first line numbers the columns, but the rows are not numbered from 0; remove all labels")
    return None


def _unnamed(heading: list[str]) -> int:
    return next((at for at, name in enumerate(heading) if not _NO_NAME.fullmatch(name)), 0)


def _counts(cells: list[str], first: int = 0) -> bool:
    return cells == [str(first + at) for at in range(len(cells))]


def _are_labels(cells: list[str], others: list[str], least: int, place: str, kind: str) -> bool:
    if len(cells) < least or not _counts(cells):
        return False
    if len(cells) > _VOXEL_CODES or all(re.fullmatch(r"[0-9][.,]0+", cell) for cell in others):
        return True
    raise InputError(f"{place} may be {kind} numbers or voxels; remove it, or write every voxel as 0.0, 1.0 and so on")
