"""Numbers as people and spreadsheets write them."""

import math
import re
from typing import Any

from rcc.basics.errors import InputError

_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][-+]?[0-9]+)?")
_MISSING = {"", "-", "na", "n/a", "#n/a", "<na>", "nan", "none", "null"}


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def parse_number(text: str) -> float:
    """The value of a cell with a decimal point or comma, or NaN where it is marked as missing."""
    if text.lower() in _MISSING:
        return math.nan
    if is_number(text):
        value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        if math.isfinite(value):
            return value
    raise InputError(f"{text[:40]!r} is not a finite number; write it plainly, like 3 or 1234.5")


def optional_number(text: str) -> float | None:
    return None if math.isnan(number := parse_number(text)) else number


def parse_whole(cell: object) -> int:
    text = str(cell)
    if not (value := parse_number(text)).is_integer() or not 0 <= value < 2**63:
        raise InputError(f"{cell!r:.40} is not a whole number; give one from 0 up")
    # A float would round a long seed.
    return int(text) if text.isdigit() else int(value)


def inferred(cells: list[str]) -> list[Any]:
    """A column of the user's own: numbers or truth values if all its cells are, and otherwise text."""
    filled = [cell for cell in cells if cell]
    if set(cells) <= {"True", "False"}:
        return [cell == "True" for cell in cells]
    # A leading zero marks a label.
    if not filled or not all(is_number(cell) and not re.match("0[0-9]", cell) for cell in filled):
        return cells
    try:
        whole = all(re.fullmatch("-?[0-9]+", cell) for cell in cells)
        return [(int if whole else parse_number)(cell) for cell in cells]
    except ValueError:
        return cells


def is_caption(line: str) -> bool:
    """Whether a line above rows of numbers is a title or a header. A row with a typo in it is neither."""
    words = re.findall(r'[^\s,;"]+', line)
    numbers = sum(is_number(word) or word.lower() == "nan" for word in words)
    if not numbers:
        return not re.match(r"\W*[0-9]\S*$", line)
    return re.match(r"[^\w#]*[^\W\d]{2}", line) is not None and 2 * numbers <= len(words)
