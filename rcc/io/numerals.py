"""Numbers as people and spreadsheets write them."""

import math
import re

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


def is_caption(line: str) -> bool:
    """Whether a line above rows of numbers is a title or a header. A row with a typo in it is neither."""
    words = re.findall(r'[^\s,;"]+', line)
    numbers = sum(is_number(word) or word.lower() == "nan" for word in words)
    if not numbers:
        return not re.match(r"\W*[0-9]\S*$", line)
    return re.match(r"[^\w#]*[^\W\d]{2}", line) is not None and 2 * numbers <= len(words)
