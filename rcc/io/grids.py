"""A grid typed as text, printed from NumPy or saved from a spreadsheet."""

import csv
import itertools
import re

from rcc.body import MAX_SIDE, Body
from rcc.errors import InputError, located
from rcc.io.numerals import is_caption, parse_number
from rcc.io.shapes import bodies_in, cells_in, is_wide_and_flat

Rows = dict[int, list[str]]
"""Cells by line number."""

# A spreadsheet's errors, like #N/A and #REF!, are cells and not comments.
_COMMENT = re.compile(r"(#(?!N/A|[A-Z/0]+[!?])|```).*")
_NESTED = re.compile(r"\[\s*\[")
_DIGIT_ROWS = re.compile(r"[0-9]{2,}|[0-9]+(/[0-9]+)+")


def parse_grids(text: str) -> list[Body]:
    """One grid, or a body for each line where the lines hold slashes or are too long to be a grid's rows."""
    lines = (_COMMENT.sub("", line).strip() for line in text.splitlines())
    data, rows = list(itertools.dropwhile(is_caption, filter(None, lines))), []
    cells = [cell for line in data if (cell := line.strip('",;'))]
    if any("/" in cell for cell in cells) and all(map(_DIGIT_ROWS.fullmatch, cells)):
        return [Body.from_text(cell) for cell in cells]
    for line in data:
        if not is_wide_and_flat(len(row := cells_in(re.sub('[;"]', " ", line)) or [])):
            return [_parse_grid(text)]
        rows.append(row)
    return bodies_in(rows) if rows else [_parse_grid(text)]


def is_mostly_voxels(text: str) -> bool:
    """Whether text that is no valid grid was meant as one."""
    lines = [_COMMENT.sub("", line).strip() for line in text[:100_000].splitlines()]
    data = list(itertools.dropwhile(is_caption, filter(None, lines)))
    words = [word for line in data for word in re.findall(r'[^\s,;|"\[\]]+', line)]
    code = r"[0-5/]+" if len(words) == len(data) else r"[0-5](\.0*)?(e\+00)?"
    return 2 * sum(re.fullmatch(code, word) is not None for word in words) > len(words)


def _parse_grid(text: str) -> Body:
    # Comments go, but their lines stay, so that errors give true line numbers.
    lines = [_COMMENT.sub("", line) for line in text.splitlines()]
    if _NESTED.search(printed := "\n".join(lines)):
        return _parse_printed(printed)
    filled = ((number, line) for number, line in enumerate(lines, start=1) if re.search(r'[^\s,;|"]', line))
    data = dict(itertools.dropwhile(lambda numbered: is_caption(numbered[1]), filled))
    if not data:
        raise InputError("no grid found; write one row of voxel codes 0-4 on each line")
    # Two spare lines, so that a header or a footer gets the message that names it.
    if len(data) > MAX_SIDE + 2:
        raise InputError(f"the grid has {len(data)} rows; the limit is {MAX_SIDE} x {MAX_SIDE}")
    if all(_DIGIT_ROWS.fullmatch(line.strip()) for line in data.values()):
        return Body.from_text("/".join(line.strip() for line in data.values()))
    return _body(_split(data))


def _parse_printed(text: str) -> Body:
    """Nested brackets, in which a row may wrap over several lines."""
    starts = list(_NESTED.finditer(text))
    if len(starts) > 1:
        raise InputError("the file holds several arrays; keep one grid in each text file")
    array = text[starts[0].start() :]
    if array.count("[") != array.count("]"):
        raise InputError("the brackets do not match; paste the whole array")
    rows = re.findall(r"\[([^\[\]]*)\]", array)
    return Body([[parse_number(cell) for cell in row.replace(",", " ").split()] for row in rows])


def _split(lines: dict[int, str]) -> Rows:
    # A tab before a grid whose cells are set apart in another way is only an indent.
    text = "\n".join(line.strip() for line in lines.values())
    delimiter = next((mark for mark in ";\t|," if mark in text), None)
    # Digits on either side of a space make any comma a decimal one.
    if delimiter is None or re.search(r"[0-9.] +[0-9]", text):
        return {number: line.replace('"', "").split() for number, line in lines.items()}
    rows = {}
    for number, line in lines.items():
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"line {number}: {error}; save the grid as UTF-8 text") from None
        rows[number] = [cell.strip() for cell in cells]
    return _without_labels(_without_margins(rows))


def _without_margins(rows: Rows) -> Rows:
    """Drop the blank cells left and right of a grid that sits in the middle of a sheet."""
    left = min(next((at for at, cell in enumerate(row) if cell), 0) for row in rows.values())
    right = max(at for row in rows.values() for at, cell in enumerate(row) if cell or not at)
    return {number: row[left : right + 1] for number, row in rows.items()}


def _without_labels(rows: Rows) -> Rows:
    """Drop the row and column numbers that pandas writes, where its blank corner shows them to be that."""
    (number, top), *rest = rows.items()
    counting = [str(column) for column in range(len(top))]
    if top == ["", *counting[:-1]] and all(row[:1] == [str(at)] for at, (_, row) in enumerate(rest)):
        return {number: row[1:] for number, row in rest}
    if top == counting and len(top) > 3:
        raise InputError(
            f"line {number} may be column numbers or voxels; remove it, or write voxels as 0.0, 1.0 and so on"
        )
    return rows


def _body(rows: Rows) -> Body:
    grid: list[list[float]] = []
    for number, cells in rows.items():
        with located(f"line {number}"):
            if "" in cells:
                raise InputError(f"column {cells.index('') + 1} is blank; write 0 for an empty voxel")
            grid.append([parse_number(cell) for cell in cells])
            if len(cells) != len(grid[0]):
                raise InputError(f"{len(cells)} cells follow rows of {len(grid[0])}; make them equally long")
    return Body(grid)
