"""Whole numbers as people write them."""

import functools
import inspect
import numbers
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

# The short exponent keeps 1e999999999 from being written out.
_NUMERAL = re.compile(r"[-+]?[0-9][0-9_]{0,40}(\.[0-9]{0,40})?([eE][-+]?[0-9]{1,2})?")


def as_whole(value: Any) -> Any:
    """An int for 6e5, 600000.0 or "600_000". Anything else comes back as it is, for the caller's check to refuse."""
    if isinstance(value, str) and _NUMERAL.fullmatch(value.strip()):
        exact = Decimal(value.replace("_", ""))
        return int(exact) if exact == int(exact) else value
    # Past 2**53 a float may no longer be the number that was typed.
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral) and abs(float(value)) <= 2**53:
        return int(float(value)) if float(value).is_integer() else value
    return value


def accepts_whole_floats(function: Function) -> Function:
    """Let an argument that is annotated as an int be 6e5, which Python makes a float."""
    parameters = inspect.signature(function).parameters
    whole = {name for name, each in parameters.items() if each.annotation in (int, int | None, "int", "int | None")}

    def converted(name: str, value: Any) -> Any:
        return as_whole(value) if name in whole and not isinstance(value, str) else value

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        positional = [*map(converted, parameters, arguments), *arguments[len(parameters) :]]
        return function(*positional, **{name: converted(name, value) for name, value in keywords.items()})

    return call  # type: ignore[return-value]
