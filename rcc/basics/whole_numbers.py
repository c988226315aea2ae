"""Whole numbers as people write them."""

import numbers
import re
from decimal import Decimal
from typing import Any

# The short exponent keeps 1e999999999 from being written out.
_NUMERAL = re.compile(r"[-+]?[0-9][0-9_]{0,40}(\.[0-9]{0,40})?([eE][-+]?[0-9]{1,2})?")


def as_whole(value: Any) -> Any:
    """An int for 6e5, 600000.0 or "600_000". Anything else comes back as it is, for the caller's check to refuse."""
    if isinstance(value, str) and _NUMERAL.fullmatch(value.strip()):
        exact = Decimal(value.replace("_", ""))
        return int(exact) if exact == int(exact) else value
    return from_whole_float(value)


def from_whole_float(value: Any) -> Any:
    """As `as_whole`, for an argument that may not be text. Python makes 6e5 a float."""
    # Past 2**53 a float may no longer be the number that was typed.
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral) and abs(float(value)) <= 2**53:
        return int(float(value)) if float(value).is_integer() else value
    return value
