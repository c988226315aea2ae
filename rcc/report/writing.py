"""The means to write a section of a report: numbers as text, and gaps with their reasons."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeGuard, TypeVar

from rcc.analysis.declarations import Declared
from rcc.analysis.results import LEVEL, Estimate, Interval, Maybe, NotComputable, mapped
from rcc.report.document import Grid, Line, Section

T = TypeVar("T")
Cell = Maybe[str] | int

GAP = "n/c"
DESIGN_LEVEL = "†"
TOO_SMALL = "too small to tell"
"""Said of a study, in place of a verdict that has no interval over searches behind it."""
MEAN_OF_RESTARTS = "Every competence here is a mean over restarts, and not the return of the best gait."
_NOT_APPLICABLE = "-"
_REASONS_SHOWN = 8
_TASKS_NAMED = _SEARCHES_NAMED = 4


class SectionWriter:
    """Collects a section's sentences, table rows and notes; `finish` gives the Section."""

    def __init__(self, title: str, explanation: str = "") -> None:
        self._title, self._explanation = title, explanation
        self._verdicts: list[Line] = []
        self._gaps: dict[str, tuple[int, list[str]]] = {}
        """For each sentence on a gap: its place among the verdicts, and the tasks that it holds on."""
        self._rows: dict[str, list[Mapping[str, Cell]]] = {}
        self._notes: list[str] = []

    def say(self, text: str, passed: bool | None = None) -> None:
        self._verdicts.append(Line(text, mark="none" if passed is None else "passed" if passed else "failed"))

    def say_not_computable(self, subject: str, gap: NotComputable, on: str | None = None) -> None:
        """`on` is a task. Tasks that lack the same thing for the same reason share one sentence."""
        text = f"{subject} is not computable: {gap.reason}."
        place, tasks = self._gaps.setdefault(text, (len(self._verdicts), []))
        if on is not None and on not in tasks:
            tasks.append(on)
        said = f"{_named(tasks)}: {text}" if tasks else text
        self._verdicts[place : place + 1] = [Line(said, mark="none", is_gap=True)]

    def has(self, value: Maybe[T], subject: str, on: str | None = None) -> TypeGuard[T]:
        """Whether there is a value to tell of. If there is none, the section says why."""
        if isinstance(value, NotComputable):
            self.say_not_computable(subject, value, on)
        return not isinstance(value, NotComputable)

    def note(self, text: str) -> None:
        self._notes.append(text)

    def row(self, table: str, cells: Mapping[str, Cell]) -> None:
        self._rows.setdefault(table, []).append(dict(cells))

    def finish(self, declared: Declared, subjects: Iterable[str] | None = None) -> Section:
        """`subjects` names the entries of `declared` that the numbers rest on; by default, all."""
        kept, left_out = self._without_empty_columns()
        tables = tuple(_grid(caption, columns) for caption, columns in kept.items())
        notes = list(self._notes) if tables else []
        texts = [text for table in tables for row in (table.columns, *table.rows) for text in row]
        if any(DESIGN_LEVEL in text for text in [*texts, *(verdict.text for verdict in self._verdicts)]):
            notes.append(
                f"{DESIGN_LEVEL} Design-level: it treats related designs as independent, and so overstates "
                "the evidence. Unmarked intervals and p-values take the search as the unit."
            )
        reasons = _reasons(cell for columns in kept.values() for cells in columns.values() for cell in cells)
        notes += [f"{GAP}, not computable: {reason}." for reason in reasons[:_REASONS_SHOWN]]
        if len(reasons) > _REASONS_SHOWN:
            notes.append(f"{GAP}: the JSON output gives {len(reasons) - _REASONS_SHOWN} more reasons.")
        chosen = declared if subjects is None else subjects
        summaries = {name: text for subject in chosen for name, text in declared.get(subject, {}).items()}
        if tables and not summaries:
            notes.append("The table declares none of these scores, so how they were made cannot be checked.")
        return Section(self._title, tuple(self._verdicts), tables, tuple(notes), summaries, self._explanation, left_out)

    def _without_empty_columns(self) -> tuple[dict[str, dict[str, list[Cell]]], tuple[str, ...]]:
        """Each table's cells by column, and a sentence on what it lacks. One column alone is no table."""
        tables, left_out = {}, []
        for caption, rows in self._rows.items():
            names = dict.fromkeys(name for row in rows for name in row)
            columns = {name: [row.get(name, _NOT_APPLICABLE) for row in rows] for name in names}
            empty = [name for name in names if all(isinstance(cell, NotComputable) for cell in columns[name])]
            if reasons := _reasons([cell for name in empty for cell in columns.pop(name)]):
                shown = "; ".join(reasons[:_REASONS_SHOWN])
                left_out.append(f"Left out of the table '{caption}' as not computable ({shown}): {', '.join(empty)}.")
            if len(columns) > 1 or not empty:
                tables[caption] = columns
        return tables, tuple(left_out)


def _named(tasks: list[str]) -> str:
    if len(tasks) <= _TASKS_NAMED:
        return listed(tasks)
    return listed([*tasks[: _TASKS_NAMED - 1], f"{len(tasks) - _TASKS_NAMED + 1} more tasks"])


def _grid(caption: str, columns: Mapping[str, list[Cell]]) -> Grid:
    texts = [[GAP if isinstance(cell, NotComputable) else str(cell) for cell in cells] for cells in columns.values()]
    return Grid(caption, list(columns), list(zip(*texts, strict=True)))


def _reasons(cells: Iterable[Cell]) -> list[str]:
    return list(dict.fromkeys(cell.reason for cell in cells if isinstance(cell, NotComputable)))


def cell(value: Maybe[T] | None, write: Callable[[T], Cell]) -> Cell:
    """`write(value)`, where there is a value. None means that the question does not arise."""
    return _NOT_APPLICABLE if value is None else mapped(value, write)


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


def has_interval(estimate: Maybe[Estimate]) -> bool:
    """Whether it has one over searches, without which there is no verdict."""
    interval = estimate.interval if isinstance(estimate, Estimate) else None
    return isinstance(interval, Interval) and interval.unit == "search"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"
