"""The values that every analysis returns, and their JSON form."""

import dataclasses
import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, ParamSpec, TypeAlias, TypeVar

T = TypeVar("T")
P = ParamSpec("P")


@dataclass(frozen=True)
class NotComputable:
    """Stands where a number would, when the data do not support one."""

    reason: str


Maybe: TypeAlias = T | NotComputable


@dataclass(frozen=True)
class Interval:
    """A 95% interval. One whose unit is the design treats relatives as independent, so it is too narrow."""

    low: float
    high: float
    unit: Literal["search", "design"]


@dataclass(frozen=True)
class Estimate:
    value: float
    count: int
    interval: Maybe[Interval]


class Unsupported(Exception):
    """Ends a `computed` function early; its message becomes the reason."""


def computed(statistic: Callable[P, T]) -> Callable[P, Maybe[T]]:
    """Make a function that raises Unsupported return NotComputable instead."""

    @functools.wraps(statistic)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> Maybe[T]:
        try:
            return statistic(*args, **kwargs)
        except Unsupported as cause:
            return NotComputable(str(cause))

    return guarded


def known(value: Maybe[T]) -> T:
    """The value itself; inside a `computed` function, a NotComputable passes its reason on."""
    if isinstance(value, NotComputable):
        raise Unsupported(value.reason)
    return value


def require(count: int, least: int, what: str) -> None:
    if count < least:
        raise Unsupported(f"it needs at least {least} {what}, and has {count}")


def to_json(result: Any) -> Any:
    """Plain dicts, lists and unrounded numbers. NotComputable becomes {"not_computable": reason}."""
    if isinstance(result, NotComputable):
        return {"not_computable": result.reason}
    if dataclasses.is_dataclass(result):
        return {field.name: to_json(getattr(result, field.name)) for field in dataclasses.fields(result)}
    if isinstance(result, Mapping):
        return {str(key): to_json(value) for key, value in result.items()}
    if isinstance(result, list | tuple):
        return [to_json(item) for item in result]
    if isinstance(result, float) and not math.isfinite(result):
        return {"not_computable": "the value is not a finite number"}
    return result
