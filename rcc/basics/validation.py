"""Checks a value against an annotation with pydantic, and says in one line what is wrong."""

import dataclasses
import operator
from collections.abc import Iterable
from functools import cache
from typing import Annotated, Any

import pydantic

from rcc.basics.errors import InputError, unknown
from rcc.basics.whole_numbers import as_whole


def _as_int(value: Any) -> Any:
    whole = as_whole(value)
    return operator.index(whole) if hasattr(whole, "__index__") and not isinstance(whole, bool) else whole


Whole = Annotated[int, pydantic.Strict(), pydantic.BeforeValidator(_as_int)]
"""A whole number, which may be written like 6e5."""
Number = Annotated[float, pydantic.AllowInfNan(False)]
"""Always a float afterwards, since ids are hashes of values, and 80 and 80.0 must give the same one."""

_LEAST = {"ge": "of at least", "gt": "above"}


def validated(name: str, value: Any, annotation: Any) -> Any:
    """The value in its one form. Raises InputError, which calls it `name`."""
    try:
        return _adapter(annotation).validate_python(value)
    except pydantic.ValidationError as error:
        raise input_error(error, name) from None


def check_fields(value: Any) -> None:
    """Bring each field of a frozen dataclass into its one form, by its annotation. Call it in `__post_init__`."""
    for field in dataclasses.fields(value):
        object.__setattr__(value, field.name, validated(field.name, getattr(value, field.name), field.type))


def input_error(error: pydantic.ValidationError, name: str = "", known: Iterable[str] = ()) -> InputError:
    """The first fault. It is called `name`, or else by its place. `known` are the keys that a slip may stand for."""
    first = error.errors()[0]
    limits, kind, given = first.get("ctx", {}), first["type"], first["input"]
    place = name or ".".join(map(str, first["loc"]))
    if isinstance(cause := limits.get("error"), InputError):
        return cause if name or not place else InputError(f"{place}: {cause}")
    if kind in ("extra_forbidden", "unexpected_keyword_argument"):
        *within, key = map(str, first["loc"])
        return InputError(": ".join([".".join(within)] * bool(within) + [str(unknown("key", key, known))]))
    if kind == "missing":
        return InputError(f"{place} is missing; add it")
    if isinstance(given, str) and limits.keys() & {"le", "lt", *_LEAST}:  # a number from a command line
        given = as_whole(given) if isinstance(as_whole(given), int) else float(given)
    if "le" in limits:
        return InputError(f"{place} is {_shown(given)}; the limit is {_shown(limits['le'])}")
    least = next((f" {words} {_shown(limits[key])}" for key, words in _LEAST.items() if key in limits), "")
    if "lt" in limits:
        fix = f"give a number under {_shown(limits['lt'])}"
    elif least:
        fix = f"give a {'number' if isinstance(limits.get('ge', limits.get('gt')), float) else 'whole number'}{least}"
    elif kind.startswith(("int_", "float_", "finite_")):
        fix = "give a whole number" if kind.startswith("int_") else "give a finite number"
    elif kind.startswith("bool_"):
        fix = "give true or false"
    else:
        fix = first["msg"].replace("Input should be", "give").replace("Input is not", "give").partition(",")[0]
    return InputError(f"{place} is {_shown(given)}; {fix}")


def _shown(value: Any) -> str:
    if type(value) is int and abs(value) < 10**40:
        return f"{value:,}"
    return f"{value!r:.60}".removesuffix(".0")


@cache
def _adapter(annotation: Any) -> pydantic.TypeAdapter[Any]:
    return pydantic.TypeAdapter(annotation)
