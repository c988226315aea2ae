"""Splits text into cells. Only this module guesses what separates them, and where a table's header is."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rcc.basics.errors import InputError
from rcc.io.formats.numerals import is_number
from rcc.table import REQUIRED, column_name

_MAX_TITLE_LINES = 50
_MAX_LINE = 50_000

# Padding is guarded too, because reading strips it from unguarded cells. So is text that looks guarded.
_NEEDS_GUARD = re.compile(r"'*[-=+@\s]|.*\s\Z", re.DOTALL)
_ONE_CELL = re.compile(r'"[^"]*"|\[[^"]*\]')


@dataclass(frozen=True)
class Header:
    above: int
    """The number of lines above it."""
    separator: str
    names: list[str]
    cells_below: int
    """How many cells of the next row are filled."""
    has_our_names: bool
    """Whether the text names several of the design table's columns."""


@dataclass(frozen=True)
class Sheet:
    names: list[str]
    rows: dict[int, list[str]]
    """By the line of the file on which each starts."""

    @property
    def places(self) -> list[str]:
        return [f"line {line}" for line in self.rows]


def find_header(text: str) -> Header | None:
    """The header of a design table, or else of a table with any columns. A title may stand above it."""
    lines = [line[:_MAX_LINE].rstrip() for line in itertools.islice(_lines(text), 2 * _MAX_TITLE_LINES)]
    ours = _with_our_names(lines[: _MAX_TITLE_LINES + 1])
    is_whole = ours and is_design_table(_names(lines[ours[0]], ours[1]))
    if not (found := ours if is_whole else _first_line_of_words(lines[: _MAX_TITLE_LINES + 1]) or ours):
        return None
    above, separator = found
    below = next((line for line in lines[above + 1 :] if re.search(r"\w", line)), "")
    filled = sum(bool(cell.strip()) for cell in below.split(separator))
    return Header(above, separator, _names(lines[above], separator), filled, ours is not None)


def is_design_table(names: list[str]) -> bool:
    """One that lacks a column or two is still meant as one, and is told what it lacks."""
    return "design" in names and len(set(REQUIRED) - set(names)) <= 2


def split_table(text: str, header: Header) -> Sheet:
    """The cells that have a heading, without blank rows and repeats of the header."""
    rows = _rows(itertools.islice(_lines(text), header.above, None), header.separator, header.above + 1, strict=True)
    (_, headings), *records = [(line, cells) for line, raw in rows if any(cells := list(map(_unguard, raw)))]
    named = [at for at, heading in enumerate(headings) if heading]
    # Left of the first heading lies a margin or a row index.
    unnamed = [at for at in range(named[0], named[-1]) if not headings[at]]
    sheet = Sheet([headings[at] for at in named], {})
    for line, cells in records:
        if len(cells) <= named[-1] or any(cells[named[-1] + 1 :]) or any(cells[at] for at in unnamed):
            raise InputError(
                f"line {line}: its {len(cells)} cells do not line up with the {len(named)} headings; "
                f"give one cell for each, and quote any that contains {header.separator!r}"
            )
        if cells != headings:
            sheet.rows[line] = [cells[at] for at in named]
    return sheet


def find_separator(text: str) -> str | None:
    """What separates the cells of text that has no header. None if only spaces can."""
    marks = [mark for mark in ";\t|," if mark in text]
    # A word ends at the first mark. Among numbers, a comma that stands beside another mark is a decimal one.
    return min(marks, key=text.index if re.search("[A-Za-z]{2}", text) else marks.index, default=None)


def split_line(line: str, separator: str | None, number: int) -> list[str]:
    """Without a separator, its words. An error calls the line by its `number`."""
    if separator is None:
        return line.replace('"', "").split()
    return [cell.strip() for cell in next(_rows([line], separator, number, strict=False))[1]]


def guard(cell: object) -> object:
    """With an apostrophe in front, if it is text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _NEEDS_GUARD.match(cell) else cell


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NEEDS_GUARD.match(cell, 1) else cell.strip()


def _lines(text: str) -> Iterator[str]:
    return io.StringIO(text, newline="")


def _rows(lines: Iterable[str], separator: str, first: int, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line on which it starts."""
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict), first
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        raise InputError(f"line {line}: not valid CSV ({error}); check its quotes and encoding") from None


def _names(line: str, separator: str) -> list[str]:
    return [column_name(cell.strip(' "')) for cell in line.split(separator, 1000)]


def _with_our_names(lines: list[str]) -> tuple[int, str] | None:
    """The line and separator that give the most of a design table's columns, since a title may use some too."""
    counts = {
        (above, separator): len(set(REQUIRED) & set(_names(line, separator)))
        for above, line in enumerate(lines)
        for separator in ",;\t| "
        if separator in line
    }
    best = max(counts, key=counts.__getitem__, default=None)
    return best if best and counts[best] >= (len(REQUIRED) if best[1] == " " else 2) else None


def _first_line_of_words(lines: list[str]) -> tuple[int, str] | None:
    """The first that is about as wide as the widest line, under the separator that makes it widest."""
    masked = [_ONE_CELL.sub(lambda cell: re.sub("[,;]", ".", cell[0]), line) for line in lines]
    widths = {}
    for separator in ",;\t":
        rows = [[word for cell in line.split(separator) if (word := cell.strip(' "'))] for line in masked]
        # One fewer, since pandas leaves the heading of its index blank.
        least = max(2, max(map(len, rows), default=0) - 1)
        for above, cells in enumerate(rows[:-1]):
            if len(cells) >= least and not any(map(is_number, cells)):
                widths[above, separator] = len(cells)
                break
    return max(widths, key=widths.__getitem__, default=None)
