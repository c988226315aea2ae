"""Finds the stored numbers that came from a breach or a blow-up, from before rcc looked for those."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from rcc.basics.errors import InputError
from rcc.lab.dispatcher import Dispatcher, Job, log
from rcc.lab.procedures import Procedures
from rcc.policy.arithmetic import PORTABLE
from rcc.table import ARITHMETIC, BREACHED, SEARCH, DesignTable, detail_column, is_main_score, is_score
from rcc.tracking.designs import designs_of, table_of
from rcc.tracking.results import Outcome, fouls_of, mark_fouls
from rcc.tracking.searches import Search, note_outdated
from rcc.workers.jobs import Failure

Cell = tuple[int, str]
"""A row's index and a score's column."""


def examine(dispatcher: Dispatcher, table: DesignTable, may_repeat: bool = True) -> None:
    """Mark such numbers in the table and in the store, so that this is done once.

    A number with its policy or trials at hand is replayed. Any other must be computed again, which is worth it only
    for a search's highest: that is where a breach puts a number, and what a search is judged by.
    """
    columns = filter(is_score, table.rows.columns)
    cells = [(index, column) for column in columns for index in table.unexamined(column)]
    if cells:
        examiner = _Examiner(dispatcher, table, cells)
        examiner.replay()
        while may_repeat and examiner.repeat_leaders():
            pass


def is_outdated(dispatcher: Dispatcher, search: Search) -> bool:
    """Whether a stored search selected on such numbers, so that it cannot go on."""
    store, count = dispatcher.store, search.outdated
    if count is None:
        designs = designs_of(store, search).values()
        scores = [score for design in designs for score in design.scores.items()]
        if any(BREACHED not in score.details for _, score in scores):
            examine(dispatcher, table_of(designs))
            scores = [score for design in designs_of(store, search).values() for score in design.scores.items()]
        count = sum(is_main_score(column) and score.is_outdated for column, score in scores)
        note_outdated(store, search, count)
    if count:
        log.warning(
            "In the stored search %s, %d of the scores came from a breach or a blow-up. It stays as it is, and a new "
            "search takes its place.",
            search,
            count,
        )
    return bool(count)


def with_raw_returns(job: Job) -> Job:
    """The job as it ran before breaches were looked for."""
    procedure: Any = job.procedure
    return Job(job.body, replace(procedure, environment=procedure.environment.allowing_breaches()))


def foul_notes(table: DesignTable) -> list[str]:
    """A sentence for each score column with numbers that are left out."""
    notes = []
    for column in filter(is_score, table.rows.columns):
        if count := int(table.fouls(column).sum()):
            notes.append(
                f"The {column} of {count} of the designs is left out: it came from an episode in which the simulation "
                "blew up, or a point sank into another object."
            )
    return notes


class _Examiner:
    def __init__(self, dispatcher: Dispatcher, table: DesignTable, cells: list[Cell]) -> None:
        self._dispatcher, self._table, self._open = dispatcher, table, set(cells)
        self._procedures = Procedures(table, {}, dispatcher.tasks)

    def replay(self) -> None:
        dispatcher, rows = self._dispatcher, self._table.rows
        with_files = (
            (index, column)
            for index, column in sorted(self._open)
            if "run_id" in rows and (rows.at[index, "run_id"], column) in self._table.with_files
        )
        if not (jobs := self._jobs(with_files)):
            return
        advance = dispatcher.site.bar("Looking for breaches", len(jobs))

        def receive(job: Job, value: float, fouls: Any) -> None:
            if not isinstance(fouls, Failure):
                self._mark(job, jobs[job], value, fouls)
            advance()

        for job in jobs:
            if result := dispatcher.stored(job, even_if_foul=True):
                dispatcher.delegate(partial(fouls_of, result), job.procedure, partial(receive, job, result.score))
                dispatcher.run(backlog=100)
        dispatcher.run()

    def repeat_leaders(self) -> bool:
        """Returns whether there were any. One that proves foul makes the next a leader."""
        rows, leaders = self._table.without_fouls().rows, []
        for column in sorted({column for _, column in self._open}):
            highest = rows.dropna(subset=column).groupby(SEARCH)[column].idxmax()
            leaders += [(index, column) for index in highest if (index, column) in self._open]
        self._open -= set(leaders)
        jobs = {with_raw_returns(job): (job, cells) for job, cells in self._jobs(leaders, to_repeat=True).items()}

        def use(raw: Job, outcome: Outcome) -> None:
            assert outcome.result
            self._mark(*jobs[raw], outcome.score.value, fouls_of(outcome.result))

        self._dispatcher.each("Looking for breaches", jobs, use)
        return bool(leaders)

    def _jobs(self, cells: Iterable[Cell], to_repeat: bool = False) -> dict[Job, list[Cell]]:
        jobs: dict[Job, list[Cell]] = {}
        for index, column in cells:
            declaration = self._table.declaration(index, column)
            assert declaration
            try:
                procedure = self._procedures.as_declared(declaration)
            except InputError:  # someone else's training, or code that is not at hand
                continue
            arithmetic = self._table.rows.loc[index].get(detail_column(ARITHMETIC, column))
            if not (to_repeat and procedure.arithmetic and arithmetic != PORTABLE):
                jobs.setdefault(Job(self._table.body(index), procedure), []).append((index, column))
        return jobs

    def _mark(self, job: Job, cells: list[Cell], value: float, fouls: dict[str, float]) -> None:
        rows = self._table.rows
        for index, column in (cell for cell in cells if rows.at[cell] == value):
            self._open.discard((index, column))
            for detail, count in fouls.items():
                rows.loc[index, detail_column(detail, column)] = count
        if store := self._dispatcher.store_if_any():
            mark_fouls(store, self._dispatcher.records(job, even_if_foul=True), value, fouls)
