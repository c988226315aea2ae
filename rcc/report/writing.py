"""Numbers, lists and counts as they stand in a sentence."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from rcc.analysis.results import LEVEL, Estimate, Interval, Maybe, NotComputable

K = TypeVar("K")
T = TypeVar("T")

DESIGN_LEVEL = "†"
_SEARCHES_NAMED = 4


def number(value: float, places: int = 2, sign: str = "") -> str:
    """What rounds to zero gets no sign, which would claim a direction."""
    return f"{value:{sign}.{places}f}" if round(value, places) else f"{0:.{places}f}"


def three_places(value: float) -> str:
    return number(value, 3)


def signed(value: float, places: int = 2) -> str:
    return number(value, places, "+")


def percent(share: float) -> str:
    return f"{number(100 * share, 1)}%"


def signed_percent(share: float, places: int = 1) -> str:
    return f"{signed(100 * share, places)}%"


def exact_percent(share: float) -> str:
    """A threshold, as it was set."""
    return f"{100 * share:g}%"


def p_value(p: float) -> str:
    if p < 0.001:
        return "<0.001"
    return f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_clause(p: Maybe[float]) -> str:
    if isinstance(p, NotComputable):
        return f"no p-value, as {p.reason}"
    return "p < 0.001" if p < 0.001 else f"p = {p_value(p)}"


def with_interval(estimate: Estimate, write: Callable[[float], str] = number) -> str:
    """Like '0.63 [0.55, 0.70]'; the value alone where there are too few searches for an interval."""
    return write(estimate.value) + _brackets(estimate.interval, write)


def signed_interval(estimate: Estimate) -> str:
    return with_interval(estimate, signed)


def arm_difference(estimate: Estimate) -> str:
    """Like '+2.01 [1.70, 2.32]'."""
    return signed(estimate.value) + _brackets(estimate.interval, number)


def _brackets(interval: Maybe[Interval], write: Callable[[float], str]) -> str:
    if not isinstance(interval, Interval):
        return ""
    mark = DESIGN_LEVEL if interval.unit == "design" else ""
    if interval.level < LEVEL:
        mark += f" (a {interval.level:.0%} interval)"
    return f" [{write(interval.low)}, {write(interval.high)}]{mark}"


def counted(count: int, noun: str) -> str:
    plural = noun + ("es" if noun.endswith("ch") else "s")
    if noun.endswith(("body", "family")):
        plural = noun.removesuffix("y") + "ies"
    return f"{count:,} {noun if count == 1 else plural}"


def listed(items: Iterable[object]) -> str:
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def grouped(items: Iterable[tuple[K, T]]) -> dict[K, list[T]]:
    """The values under each key, so that what several have in common is said once."""
    groups: dict[K, list[T]] = {}
    for key, value in items:
        groups.setdefault(key, []).append(value)
    return groups


def unfinished_caveat(names: Sequence[str]) -> str:
    which = "; ".join(names[:_SEARCHES_NAMED]) + ("; ..." if names[_SEARCHES_NAMED:] else "")
    return (
        f"These results are provisional, with {counted(len(names), 'search')} unfinished ({which}). An unfinished "
        "search looks worse than it is, so it is left out wherever arms are compared or seeds are counted. "
        "`rcc status` gives the commands that resume them."
    )


def span(values: Iterable[float], write: Callable[[float], str] = number) -> str:
    """Like '0.38 to 0.41', or one value where the ends read the same."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys([write(ordered[0]), write(ordered[-1])]))


def whole_percent(share: float) -> str:
    return f"{number(100 * share, 0)}%"


def times(condition: str) -> str:
    """A stored condition like 'mass x1.2', in which the x could be taken for a coordinate."""
    return re.sub(r"\bx ?(?=\d)", "\N{MULTIPLICATION SIGN} ", condition)


def designs_and_bodies(designs: int, bodies: int) -> str:
    return f"{counted(designs, 'design')} ({counted(bodies, 'distinct body')})"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"
