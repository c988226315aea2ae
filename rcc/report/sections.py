"""The means to write a section of a report: its verdicts, tables and notes, and its gaps with their reasons."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeGuard, TypeVar

from rcc.analysis.declarations import Declared
from rcc.analysis.results import Estimate, Interval, Maybe, NotComputable, mapped
from rcc.report.document import Grid, Line, Section
from rcc.report.writing import DESIGN_LEVEL, listed

T = TypeVar("T")
Cell = Maybe[str] | int
Row = dict[str, Cell]
"""By the heading of the column."""

GAP = "n/c"
TOO_SMALL = "too small to tell"
"""Said of a study, in place of a verdict that has no interval over searches behind it."""
MEAN_OF_RESTARTS = "Every competence here is a mean over restarts, and not the return of the best gait."
_NOT_APPLICABLE = "-"
_REASONS_SHOWN = 8
_TASKS_NAMED = 4


class SectionWriter:
    """Collects a section's sentences, table rows and notes; `finish` gives the Section."""

    def __init__(self, title: str, explanation: str = "") -> None:
        self._title, self._explanation = title, explanation
        self._verdicts: list[Line] = []
        self._gaps: dict[str, tuple[int, list[str]]] = {}
        """For each sentence on a gap: its place among the verdicts, and the tasks that it holds on."""
        self._rows: dict[str, list[Row]] = {}
        self._notes: list[str] = []

    def say(self, text: str, passed: bool | None = None) -> None:
        self._verdicts.append(Line(text, mark="none" if passed is None else "passed" if passed else "failed"))

    def say_not_computable(self, subject: str, reason: str, on: str | None = None) -> None:
        """`on` is a task. Tasks that lack the same thing for the same reason share one sentence."""
        text = f"{subject} is not computable: {reason}."
        place, tasks = self._gaps.setdefault(text, (len(self._verdicts), []))
        if on is not None and on not in tasks:
            tasks.append(on)
        said = f"{_named(tasks)}: {text}" if tasks else text
        self._verdicts[place : place + 1] = [Line(said, mark="none", is_gap=True)]

    def has(self, value: Maybe[T], subject: str, on: str | None = None) -> TypeGuard[T]:
        """Whether there is a value to tell of. If there is none, the section says why."""
        if isinstance(value, NotComputable):
            self.say_not_computable(subject, value.reason, on)
        return not isinstance(value, NotComputable)

    def note(self, text: str) -> None:
        self._notes.append(text)

    def row(self, table: str, /, **cells: Cell) -> Row:
        """A new row of the table with this title. Cells that are put in it later come after these."""
        self._rows.setdefault(table, []).append(cells)
        return cells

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


def has_interval(estimate: Maybe[Estimate]) -> bool:
    """Whether it has one over searches, without which there is no verdict."""
    interval = estimate.interval if isinstance(estimate, Estimate) else None
    return isinstance(interval, Interval) and interval.unit == "search"
