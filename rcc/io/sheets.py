"""The design table's cells in CSV, and the guard that keeps spreadsheets from running text as formulas."""

import csv
import io
import itertools
import re
from dataclasses import dataclass

from rcc.basics.errors import InputError
from rcc.io.numerals import is_number
from rcc.table import REQUIRED, column_name

_MAX_TITLE_LINES = 50

# Padding is guarded too, because reading strips it from unguarded cells. So is text that looks guarded.
_NEEDS_GUARD = re.compile(r"'*[-=+@\s]|.*\s\Z", re.DOTALL)
_ONE_CELL = re.compile(r'"[^"]*"|\[[^"]*\]')


@dataclass(frozen=True)
class Sheet:
    names: list[str]
    rows: list[list[str]]
    lines: list[int]
    """The line of the file on which each row starts."""


def guard(text: str) -> str:
    return f"'{text}" if _NEEDS_GUARD.match(text) else text


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NEEDS_GUARD.match(cell, 1) else cell.strip()


def find_header(text: str) -> tuple[int, str] | None:
    """The number of lines above the header, and its delimiter. None if this is no design table."""
    lines = itertools.islice(io.StringIO(text, newline=""), _MAX_TITLE_LINES + 1)
    headers = {
        (above, delimiter): len(set(REQUIRED) & {column_name(cell.strip(' "')) for cell in cells})
        for above, line in enumerate(lines)
        for delimiter in ",;\t| "
        if len(cells := line.rstrip().split(delimiter, 1000)) > 1
    }
    # The best match, since a title may use some of the same words.
    best = max(headers, key=headers.__getitem__, default=None)
    return best if best and headers[best] >= (len(REQUIRED) if best[1] == " " else 2) else None


def find_any_header(text: str) -> tuple[int, str] | None:
    """The same for a table with any columns: the first line of words that is about as wide as the widest."""
    lines = [line[:50_000].rstrip() for line in itertools.islice(io.StringIO(text, newline=""), _MAX_TITLE_LINES + 1)]
    headers = {}
    for delimiter in ",;\t":
        split = (_ONE_CELL.sub(lambda cell: re.sub("[,;]", ".", cell[0]), line).split(delimiter) for line in lines)
        rows = [[word for cell in cells if (word := cell.strip(' "'))] for cells in split]
        # One fewer, since pandas leaves the heading of its index blank.
        least = max(2, max(map(len, rows), default=0) - 1)
        for above, cells in enumerate(rows[:-1]):
            if len(cells) >= least and not any(map(is_number, cells)):
                headers[above, delimiter] = len(cells)
                break
    return max(headers, key=headers.__getitem__, default=None)


def header_names(text: str, header: tuple[int, str]) -> list[str]:
    line = next(itertools.islice(io.StringIO(text, newline=""), header[0], None))
    return [column_name(cell.strip(' "')) for cell in line.rstrip().split(header[1], 1000)]


def is_design_table(names: list[str]) -> bool:
    """One that lacks a column or two is still meant as one, and is told what it lacks."""
    return "design" in names and len(set(REQUIRED) - set(names)) <= 2


def parse_sheet(text: str, header: tuple[int, str] | None = None) -> Sheet:
    header = header or find_header(text)
    if header is None:
        raise InputError(f"no header found; start the table with the columns {', '.join(REQUIRED)}")
    (_, headings), *records = _records(text, *header)
    named = [at for at, heading in enumerate(headings) if heading]
    # Left of the first heading lies a margin or a row index.
    unnamed = [at for at in range(named[0], named[-1]) if not headings[at]]
    rows, lines = [], []
    for line, cells in records:
        if cells == headings:
            continue
        if len(cells) <= named[-1] or any(cells[named[-1] + 1 :]) or any(cells[at] for at in unnamed):
            raise InputError(
                f"line {line}: its {len(cells)} cells do not line up with the {len(named)} headings; "
                f"give one cell for each, and quote any that contains {header[1]!r}"
            )
        rows.append([cells[at] for at in named])
        lines.append(line)
    return Sheet([headings[at] for at in named], rows, lines)


def _records(text: str, above: int, delimiter: str) -> list[tuple[int, list[str]]]:
    """The rows that are not blank, each with its line."""
    lines = itertools.islice(io.StringIO(text, newline=""), above, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    records, line = [], above + 1
    try:
        for raw in reader:
            if any(cells := [unguard(cell) for cell in raw]):
                records.append((line, cells))
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: not valid CSV ({error}); check its quotes and encoding") from None
    return records
