"""A grid typed as text, printed from NumPy or saved from a spreadsheet."""

import itertools
import re
from typing import NamedTuple

from rcc.basics.errors import InputError, located
from rcc.io.formats.grid_labels import Rows, without_labels
from rcc.io.formats.numerals import is_caption, parse_number
from rcc.io.formats.shapes import bodies_in, cells_in, is_wide_and_flat
from rcc.io.formats.splitter import find_separator, split_line
from rcc.values.body import MAX_SIDE, Body

# A spreadsheet's errors, like #N/A and #REF!, are cells and not comments.
_COMMENT = re.compile(r"(#(?!N/A|[A-Z/0]+[!?])|```).*")
_NESTED = re.compile(r"\[\s*\[")
_DIGIT_ROWS = re.compile(r"[0-9]{2,}|[0-9]+(/[0-9]+)+")
_FILLED = re.compile(r'[^\s,;|"]')


class _Block(NamedTuple):
    caption: str
    """The line of words just above it."""
    rows: dict[int, str]
    """By line number."""


def parse_grids(text: str) -> list[Body]:
    """A body for each block of lines, or for each line that holds slashes or is too long to be a grid's row."""
    data = _data_lines(text)
    cells = [cell for line in data if (cell := line.strip('",;'))]
    if any("/" in cell for cell in cells) and all(map(_DIGIT_ROWS.fullmatch, cells)):
        return [Body.from_text(cell) for cell in cells]
    rows = []
    for line in data:
        if not is_wide_and_flat(len(row := cells_in(re.sub('[;"]', " ", line)) or [])):
            return _parse_blocks(text)
        rows.append(row)
    return bodies_in(rows) if rows else _parse_blocks(text)


def is_mostly_voxels(text: str) -> bool:
    """Whether text that is no valid grid was meant as one."""
    data = _data_lines(text[:100_000])
    words = [word for line in data for word in re.findall(r'[^\s,;|"\[\]]+', line)]
    code = r"[0-5/]+" if len(words) == len(data) else r"[0-5](\.0*)?(e\+00)?"
    return 2 * sum(re.fullmatch(code, word) is not None for word in words) > len(words)


def _data_lines(text: str) -> list[str]:
    """Without comments, blank lines and the titles at the top."""
    lines = (_COMMENT.sub("", line).strip() for line in text.splitlines())
    return list(itertools.dropwhile(is_caption, filter(None, lines)))


def _parse_blocks(text: str) -> list[Body]:
    if _NESTED.search(printed := "\n".join(_COMMENT.sub("", line) for line in text.splitlines())):
        return _parse_printed(printed)
    blocks = _blocks(text)
    if not blocks:
        raise InputError("no grid found; write one row of voxel codes 0-4 on each line")
    grids = [_cells(block) for block in blocks]
    shapes = [f"{len(grid)} x {len(grid[0])}" for grid in grids]
    for block, shape in zip(blocks, shapes, strict=True):
        if shape != shapes[0]:
            raise InputError(
                f"the block from line {min(block.rows)} is {shape} and the first is {shapes[0]}; "
                "remove the blank lines within a body, or keep one shape in each file"
            )
    return [Body(grids[0])] if len(grids) == 1 else bodies_in(grids)


def _blocks(text: str) -> list[_Block]:
    """A block ends at a title, or at more blank lines than the fewest between two rows: a grid may be double-spaced."""
    rows: list[tuple[int, str, int, str | None]] = []
    commented, blanks, caption = [], 0, None
    for number, written in enumerate(text.splitlines(), start=1):
        if _FILLED.search(line := _COMMENT.sub("", written)):
            # Unless the first grid has a title too, words straight under a row are a fault in the grid.
            if is_caption(line) and (not rows or blanks or rows[0][3] is not None):
                caption = line
            else:
                rows.append((number, line, blanks, caption))
                blanks, caption = 0, None
        elif line == written:
            blanks += 1
        else:
            commented.append(len(rows))
    if rows and caption is not None:
        raise InputError(f"{caption.strip()[:40]!r} follows the grid; remove it, or start it with #")
    spacing = min((blanks for _, _, blanks, caption in rows[1:] if caption is None), default=0)
    blocks: list[_Block] = []
    for number, line, blanks, caption in rows:
        if not blocks or blanks > spacing or caption is not None:
            blocks.append(_Block(caption or "", {}))
        blocks[-1].rows[number] = line
    # As numpy.savetxt writes several grids, each under its header.
    starts = sorted(set(commented) - {len(rows)})
    if len(blocks) == 1 and starts[1:] and starts[1] > 1 and starts == list(range(0, len(rows), starts[1])):
        raise InputError(
            f"the comment above line {rows[starts[1]][0]} may start another body; remove it, or put a blank line there"
        )
    return blocks


def _cells(block: _Block) -> list[list[float]]:
    # Two spare lines, so that a header or a footer gets the message that names it.
    if len(block.rows) > MAX_SIDE + 2:
        raise InputError(f"the grid has {len(block.rows)} rows; the limit is {MAX_SIDE} x {MAX_SIDE}")
    if all(_DIGIT_ROWS.fullmatch(line.strip()) for line in block.rows.values()):
        return _numbers({number: list(line.strip()) for number, line in block.rows.items()})
    return _numbers(_split(block))


def _parse_printed(text: str) -> list[Body]:
    """Nested brackets, in which a row may wrap over several lines."""
    arrays = re.split(r"(?<=\])[\s,]*\n\s*\n\s*(?=\[\s*\[)", text[text.index("[") :])
    if any(len(_NESTED.findall(array)) > 1 for array in arrays):
        raise InputError("the file holds several arrays; put only a blank line between them, or keep one in each file")
    arrays = [array[start.start() :] for array in arrays if (start := _NESTED.search(array))]
    if sum(array.count("[") - array.count("]") for array in arrays):
        raise InputError("the brackets do not match; paste the whole array")
    grids = [
        [[parse_number(cell) for cell in row.replace(",", " ").split()] for row in re.findall(r"\[([^][]*)\]", array)]
        for array in arrays
    ]
    return [Body(grids[0])] if len(grids) == 1 else bodies_in(grids)


def _split(block: _Block) -> Rows:
    # A tab before a grid whose cells are set apart in another way is only an indent.
    text = "\n".join(line.strip() for line in block.rows.values())
    # Digits on either side of a space make any comma a decimal one.
    separator = None if re.search(r"[0-9.] +[0-9]", text) else find_separator(text)
    rows = {number: split_line(line, separator, number) for number, line in block.rows.items()}
    if separator is None:
        # Such a grid is mostly typed by hand, so 0 and 1 alone are no sign of labels.
        return without_labels(rows, [], least=3)
    heading = split_line(block.caption, separator, min(rows) - 1)
    left, right = _margins(rows)
    return without_labels({number: row[left:right] for number, row in rows.items()}, heading[left:right], least=2)


def _margins(rows: Rows) -> tuple[int, int]:
    """Where a grid that sits in the middle of a sheet starts and ends."""
    left = min(next((at for at, cell in enumerate(row) if cell), 0) for row in rows.values())
    right = max(at for row in rows.values() for at, cell in enumerate(row) if cell or not at)
    return left, right + 1


def _numbers(rows: Rows) -> list[list[float]]:
    grid: list[list[float]] = []
    for number, cells in rows.items():
        with located(f"line {number}"):
            if "" in cells:
                raise InputError(f"column {cells.index('') + 1} is blank; write 0 for an empty voxel")
            grid.append([parse_number(cell) for cell in cells])
            if len(cells) != len(grid[0]):
                raise InputError(f"{len(cells)} cells follow rows of {len(grid[0])}; make them equally long")
    return grid
