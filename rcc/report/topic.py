"""What a topic of a report is, and what its figures are drawn from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, TypeVar

import pandas as pd

from rcc.analysis.declarations import Declarations
from rcc.analysis.table import distinct_designs, tidy_rows
from rcc.io.study_record import SearchSettings
from rcc.report.document import Exhibits, Headline, Section, Term
from rcc.report.pictures.canvas import MARKERS
from rcc.report.pictures.film import Controller
from rcc.table import DesignTable
from rcc.tasks.rollout import Rollout
from rcc.tasks.task import Task

T = TypeVar("T")
Colours = Mapping[str, str]
"""By arm."""
ReplayByIndex = Callable[[int, Controller], Rollout | None]
"""Gives the rollout of a table's row under its policy or its gait, or None if that is not stored."""


@dataclass(frozen=True, eq=False)
class Setup:
    """What Methods needs and a design table does not hold."""

    settings: Mapping[tuple[str, str, int], SearchSettings] = field(default_factory=dict)
    """By task, arm and seed. Absent where they are not on record."""
    own_tasks: Mapping[str, Task] = field(default_factory=dict)
    """By the id of their world and code."""


UNKNOWN_SETUP = Setup()


@dataclass(frozen=True, eq=False)
class Material:
    """The designs behind a result. A report that is made without them, such as that of `rcc stress`, has none."""

    table: DesignTable = field(default_factory=lambda: DesignTable(pd.DataFrame()))
    colours: Colours = field(default_factory=dict)
    replay_by_index: ReplayByIndex = lambda index, controller: None
    setup: Setup = UNKNOWN_SETUP

    @cached_property
    def rows(self) -> pd.DataFrame:
        return tidy_rows(self.table.rows)

    @cached_property
    def declarations(self) -> Declarations:
        return Declarations(self.table.declarations)

    def rows_of(self, task: str) -> pd.DataFrame:
        return self.rows[self.rows["task"] == task]

    def designs_of(self, task: str) -> pd.DataFrame:
        """One row for each distinct body."""
        return distinct_designs(self.rows_of(task))

    def marker(self, arm: str) -> str:
        """Shapes differ as colours do, for print without colour."""
        return MARKERS[list(self.colours).index(arm) % len(MARKERS)]

    def replay(self, row: pd.Series, controller: Controller) -> Rollout | None:
        return self.replay_by_index(self.table.rows.index[row.name], controller)


@dataclass(frozen=True, eq=False, kw_only=True)
class Topic(Generic[T]):
    """One subject of a report. Any that a file in `topics/` defines is on the page, in the terminal and in LaTeX."""

    about: type[T]
    """The kind of result that it tells of, and that its functions are given."""
    applies: Callable[[T], bool] = lambda result: True
    chapter: str
    """The title of its chapter on the page. Topics that give the same title share the chapter."""
    place: int
    """Topics are shown from the lowest place to the highest."""
    sections: Callable[[T], Sequence[Section]] = lambda result: ()
    exhibits: Callable[[T, Material], Exhibits] = lambda result, material: {}
    paragraphs: Callable[[T, Material], Sequence[str]] = lambda result, material: ()
    results: Callable[[T], Sequence[str]] = lambda result: ()
    """Paragraphs that are ready for a paper's results, each with its interval and its test."""
    headlines: Mapping[int, Callable[[T], Headline | None]] = field(default_factory=dict)
    """By rank. A report opens with the five findings whose ranks are lowest."""
    terms: Sequence[Term] = ()
    """The words that it brings in. Those of the whole report are in `terms.py`."""
