"""Numbers, lists and counts as they stand in a sentence."""

import re
from collections.abc import Callable, Iterable, Sequence, Sized
from dataclasses import dataclass, replace
from typing import TypeVar

from rcc.analysis.results import LEVEL, Estimate, Interval, Maybe, NotComputable

K = TypeVar("K")
T = TypeVar("T")

DESIGN_LEVEL = "†"
_SEARCHES_NAMED = 4
_MOST_EXTRA_PLACES = 2


@dataclass(frozen=True)
class Notation:
    """One way to write a number."""

    places: int = 2
    sign: str = ""
    in_percent: bool = False

    def __call__(self, value: float, places: int | None = None) -> str:
        """What rounds to zero gets no sign, which would claim a direction."""
        places = self.places if places is None else places
        value, unit = (100 * value, "%") if self.in_percent else (value, "")
        return (f"{value:{self.sign}.{places}f}" if round(value, places) else f"{0:.{places}f}") + unit

    def fine_enough_for(self, interval: Maybe[Interval]) -> "Notation":
        """With more places where rounding would make the ends one number, or make an end zero."""
        if not isinstance(interval, Interval):
            return self
        marks = {interval.low, interval.high, 0.0}
        finer = (replace(self, places=self.places + more) for more in range(_MOST_EXTRA_PLACES + 1))
        return next((write for write in finer if len(set(map(write, marks))) == len(marks)), self)


number = Notation()
three_places = Notation(3)
signed = Notation(sign="+")
percent = Notation(1, in_percent=True)
signed_percent = Notation(1, "+", in_percent=True)
whole_percent = Notation(0, in_percent=True)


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


def with_interval(estimate: Estimate, write: Notation = number) -> str:
    """Like '0.63 [0.55, 0.70]'; the value alone where there are too few searches for an interval."""
    write = write.fine_enough_for(estimate.interval)
    return write(estimate.value) + _brackets(estimate.interval, write)


def signed_interval(estimate: Estimate) -> str:
    return with_interval(estimate, signed)


def arm_difference(estimate: Estimate) -> str:
    """Like '+2.01 [1.70, 2.32]'."""
    write = number.fine_enough_for(estimate.interval)
    return signed(estimate.value, write.places) + _brackets(estimate.interval, write)


def _brackets(interval: Maybe[Interval], write: Notation) -> str:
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


def more_comparisons(others: Sized, remark: str = "") -> str:
    """Ends an opening finding that tells of one comparison among several."""
    return f" The report has {counted(len(others), 'more such comparison')}{remark}." if len(others) else ""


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


def times(condition: str) -> str:
    """A stored condition like 'mass x1.2', in which the x could be taken for a coordinate."""
    return re.sub(r"\bx ?(?=\d)", "\N{MULTIPLICATION SIGN} ", condition)


def designs_and_bodies(designs: int, bodies: int) -> str:
    return f"{counted(designs, 'design')} ({counted(bodies, 'distinct body')})"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"
