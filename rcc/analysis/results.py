"""The values that every analysis returns, and their JSON form.

Where the data cannot support a number, a `NotComputable` with the reason stands in its place, and the rest of the
analysis goes on. A statistic is written as if all were well, and stops by raising `Unsupported`; the decorator
`or_not_computable` turns that into its result.
"""

import dataclasses
import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, ParamSpec, TypeAlias, TypeVar

from rcc.values.declarations import Declaration

T = TypeVar("T")
U = TypeVar("U")
K = TypeVar("K")
P = ParamSpec("P")

LEVEL = 0.95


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
    level: float = LEVEL
    """Less than 0.95 only for the median of five searches, whose widest interval cannot reach that."""


@dataclass(frozen=True)
class Estimate:
    value: float
    count: int
    interval: Maybe[Interval]

    def is_above(self, bar: float) -> bool | None:
        """Whether the whole interval is at or above the bar. None if it lies on both sides, or if there is none."""
        if not isinstance(self.interval, Interval) or self.interval.low < bar <= self.interval.high:
            return None
        return self.interval.low >= bar


class Unsupported(Exception):
    """Stops a statistic that the data cannot support; its message becomes the reason."""


def or_not_computable(statistic: Callable[P, Maybe[T]]) -> Callable[P, Maybe[T]]:
    """Make a function that raises Unsupported return NotComputable instead."""

    @functools.wraps(statistic)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> Maybe[T]:
        try:
            return statistic(*args, **kwargs)
        except Unsupported as cause:
            return NotComputable(str(cause))

    return guarded


def value_or_stop(value: Maybe[T]) -> T:
    """The value itself. A NotComputable stops the statistic that needs it, for the same reason."""
    if isinstance(value, NotComputable):
        raise Unsupported(value.reason)
    return value


def mapped(value: Maybe[T], change: Callable[[T], Maybe[U]]) -> Maybe[U]:
    """`change(value)`. A NotComputable is passed on as it is."""
    return value if isinstance(value, NotComputable) else change(value)


def computed(values: Mapping[K, Maybe[T]]) -> dict[K, T]:
    """The entries that have a value."""
    return {key: value for key, value in values.items() if not isinstance(value, NotComputable)}


def require_count(count: int, least: int, what: str) -> None:
    if count < least:
        raise Unsupported(f"it needs at least {least} {what}, and has {count}")


def to_json(result: Any) -> Any:
    """Plain dicts, lists and unrounded numbers. NotComputable becomes {"not_computable": reason}."""
    if isinstance(result, NotComputable):
        return {"not_computable": result.reason}
    if isinstance(result, Declaration):
        return result.to_dict()
    if dataclasses.is_dataclass(result):
        return {field.name: to_json(getattr(result, field.name)) for field in dataclasses.fields(result)}
    if isinstance(result, Mapping):
        return {str(key): to_json(value) for key, value in result.items()}
    if isinstance(result, list | tuple):
        return [to_json(item) for item in result]
    if isinstance(result, float) and not math.isfinite(result):
        return {"not_computable": "the value is not a finite number"}
    return result
