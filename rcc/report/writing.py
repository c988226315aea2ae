"""A section of a report, and the means to write one: numbers as text, gaps with their reasons."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, TypeVar

import pandas as pd

from rcc.analysis.declarations import Declared
from rcc.analysis.results import LEVEL, Estimate, Interval, Maybe, NotComputable

T = TypeVar("T")
Cell = Maybe[str] | int

GAP = "n/c"
DESIGN_LEVEL = "†"
TOO_SMALL = "too small to tell"
"""Said of a study, in place of a verdict that has no interval over searches behind it."""
MEAN_OF_RESTARTS = "Every competence here is a mean over restarts, and not the return of the best gait."
_NOT_APPLICABLE = "-"
_REASONS_SHOWN = 8


@dataclass(frozen=True)
class Verdict:
    text: str
    mark: Literal["passed", "failed", "none"] = "none"
    """Only a comparison with a threshold that was fixed beforehand passes or fails."""
    is_gap: bool = False
    """Whether it only says that something is not computable. The page gathers these in one place."""


@dataclass(frozen=True, eq=False)
class Section:
    title: str
    verdicts: tuple[Verdict, ...]
    tables: dict[str, pd.DataFrame]
    """By caption. Every cell is text, ready to print."""
    notes: tuple[str, ...]
    """What the tables' marks mean, and why their gaps are there. Print them under the tables."""
    declarations: dict[str, str]
    """{id: summary}"""
    explanation: str = ""
    """What the section asks, for a reader who is new to the method."""


class SectionWriter:
    """Collects a section's sentences, table rows and notes; `finish` gives the Section."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._verdicts: list[Verdict] = []
        self._rows: dict[str, list[dict[str, str]]] = {}
        self._notes: list[str] = []
        self._reasons: dict[str, None] = {}
        self._explanation = ""

    def explain(self, text: str) -> None:
        self._explanation = text

    def say(self, text: str, passed: bool | None = None) -> None:
        self._verdicts.append(Verdict(text) if passed is None else Verdict(text, "passed" if passed else "failed"))

    def say_not_computable(self, subject: str, gap: NotComputable) -> None:
        self._verdicts.append(Verdict(f"{subject} is not computable: {gap.reason}.", is_gap=True))

    def note(self, text: str) -> None:
        self._notes.append(text)

    def row(self, table: str, cells: Mapping[str, Cell]) -> None:
        self._reasons |= {cell.reason: None for cell in cells.values() if isinstance(cell, NotComputable)}
        texts = {name: GAP if isinstance(cell, NotComputable) else str(cell) for name, cell in cells.items()}
        self._rows.setdefault(table, []).append(texts)

    def finish(self, declared: Declared, subjects: Iterable[str] | None = None) -> Section:
        """`subjects` names the entries of `declared` that the numbers rest on; by default, all."""
        tables = {name: pd.DataFrame(rows).fillna(_NOT_APPLICABLE) for name, rows in self._rows.items()}
        notes = list(self._notes) if tables else []
        texts = [text for rows in self._rows.values() for row in rows for text in (*row, *row.values())]
        if any(DESIGN_LEVEL in text for text in [*texts, *(verdict.text for verdict in self._verdicts)]):
            notes.append(
                f"{DESIGN_LEVEL} Design-level: it treats related designs as independent, and so overstates "
                "the evidence. Unmarked intervals and p-values take the search as the unit."
            )
        reasons = list(self._reasons)
        notes += [f"{GAP}, not computable: {reason}." for reason in reasons[:_REASONS_SHOWN]]
        if len(reasons) > _REASONS_SHOWN:
            notes.append(f"{GAP}: the JSON output gives {len(reasons) - _REASONS_SHOWN} more reasons.")
        chosen = declared if subjects is None else subjects
        summaries = {name: text for subject in chosen for name, text in declared.get(subject, {}).items()}
        if tables and not summaries:
            notes.append("The table declares none of these scores, so how they were made cannot be checked.")
        return Section(self._title, tuple(self._verdicts), tables, tuple(notes), summaries, self._explanation)


def cell(value: Maybe[T] | None, write: Callable[[T], Cell]) -> Cell:
    """`write(value)`, where there is a value. None means that the question does not arise."""
    if value is None:
        return _NOT_APPLICABLE
    return value if isinstance(value, NotComputable) else write(value)


def number(value: float) -> str:
    return f"{value:.2f}".replace("-0.00", "0.00")


def three_places(value: float) -> str:
    return f"{value:.3f}"


def signed(value: float) -> str:
    return f"{value:+.2f}" if round(value, 2) else "0.00"


def percent(share: float) -> str:
    return f"{100 * share:.1f}%"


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
    interval = estimate.interval
    if not isinstance(interval, Interval):
        return write(estimate.value)
    mark = DESIGN_LEVEL if interval.unit == "design" else ""
    if interval.level < LEVEL:
        mark += f" (a {interval.level:.0%} interval)"
    return f"{write(estimate.value)} [{write(interval.low)}, {write(interval.high)}]{mark}"


def signed_interval(estimate: Estimate) -> str:
    return with_interval(estimate, signed)


def counted(count: int, noun: str) -> str:
    plural = noun + ("es" if noun.endswith("ch") else "s")
    if noun.endswith(("body", "family")):
        plural = noun.removesuffix("y") + "ies"
    return f"{count:,} {noun if count == 1 else plural}"


def listed(items: Iterable[object]) -> str:
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def span(values: Iterable[float], write: Callable[[float], str] = number) -> str:
    """Like '0.38 to 0.41', or one value where the ends read the same."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys([write(ordered[0]), write(ordered[-1])]))


def whole_percent(share: float) -> str:
    return f"{share:.0%}"


def designs_and_bodies(designs: int, bodies: int) -> str:
    return f"{counted(designs, 'design')} ({counted(bodies, 'distinct body')})"


def has_interval(estimate: Maybe[Estimate]) -> bool:
    """Whether it has one over searches, without which there is no verdict."""
    interval = estimate.interval if isinstance(estimate, Estimate) else None
    return isinstance(interval, Interval) and interval.unit == "search"
