"""Decides where a new score goes: into its design's column, which is written once and for good, or a run of its own.

A score goes into the column if it was made as the design's own search would have made it. A design that rcc never
measured or trained, like an import, follows its task's other searches, and otherwise takes any.
"""

from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import Any

from rcc.competence.measurement import FRESH_RESTARTS
from rcc.lab.dispatcher import Job
from rcc.lab.own_tasks import TaskFinder
from rcc.lab.procedures import Procedures, sampling_of
from rcc.options.derived import command_line
from rcc.table import RETRAINED, SEARCH, DesignTable, competence, family_of
from rcc.values.declarations import CompetenceDeclaration, Declaration


class Placement:
    """For all the designs of an experiment, or of a file. No score goes into a file."""

    def __init__(self, designs: DesignTable, tasks: TaskFinder, is_file: bool) -> None:
        self._designs, self._tasks, self._is_file = designs, tasks, is_file
        self._expected: dict[tuple[Any, ...], CompetenceDeclaration | None] = {}
        self._usual: dict[tuple[str, str], Declaration | None] = {}
        self._remarks = Counter[str]()

    @property
    def notes(self) -> list[str]:
        """On the competence scores that were kept apart, or that cannot be compared with the other designs'."""
        return [f"The scores of {count:,} of the designs are {remark}" for remark, count in self._remarks.items()]

    def column_for(self, job: Job, column: str | None) -> str | None:
        """The `column` that the job is to fill, or None if its score must be kept apart."""
        declaration, task = job.procedure.declaration, job.procedure.environment.task
        if column is None or self._is_file:
            return None
        held = list(self._rows_of.get((task, job.body.id), ()))
        blank = [index for index in held if self._designs.declaration(index, column) is None]
        if column == RETRAINED:
            trained = [index for index in blank or held if self._as_searched.own_training(index)]
            alike = any(job.procedure == self._as_searched.retraining(index) for index in trained)
            return column if alike or not trained else None
        if not held or not isinstance(declaration, CompetenceDeclaration):
            return column
        expected = [self._measured_as(self._search_of(index), column) for index in blank or held]
        if not any(_is_alike(declaration, each) for each in expected):
            self._remarks[
                f"kept apart from the designs' {column}, since their settings ({_settings(declaration)}) are not those "
                f"of the experiment's designs on {task}. To fill that column, give {min(map(_settings, expected))}."
            ] += 1
            return None
        if blank and (usual := self._usual_on(task, column)) and usual != declaration:
            self._remarks[
                f"under {declaration.id}, while the {column} of other designs on {task} is under {usual.id}: "
                f"{usual}. Reports will not compare the two."
            ] += 1
        return column

    def is_as_searched(self, search: tuple[Any, ...], declaration: CompetenceDeclaration) -> bool:
        return _is_alike(declaration, self._measured_as(search, competence(declaration.family_name)))

    def _measured_as(self, search: tuple[Any, ...], column: str) -> CompetenceDeclaration | None:
        if (search, column) not in self._expected:
            family = family_of(column) or ""
            found = self._as_searched.inherited(self._searches[search][0], family)
            if found and column != competence(family):
                first = max(found.restarts) + 1
                found = replace(found, restarts=tuple(range(first, first + FRESH_RESTARTS)))
            self._expected[search, column] = found
        return self._expected[search, column]

    def _usual_on(self, task: str, column: str) -> Declaration | None:
        if (task, column) not in self._usual:
            rows = self._designs.rows
            self._usual[task, column] = self._designs.usual_declaration(rows.index[rows["task"] == task], [column])
        return self._usual[task, column]

    def _search_of(self, index: int) -> tuple[Any, ...]:
        return tuple(self._designs.rows.at[index, column] for column in SEARCH)

    @cached_property
    def _as_searched(self) -> Procedures:
        return Procedures(self._designs, {}, self._tasks)

    @cached_property
    def _searches(self) -> Any:
        return self._designs.rows.groupby(SEARCH).groups

    @cached_property
    def _rows_of(self) -> Any:
        return self._designs.rows.groupby(["task", "design"]).groups


def _is_alike(declaration: CompetenceDeclaration, expected: CompetenceDeclaration | None) -> bool:
    return expected is None or (declaration.restarts, _settings(declaration)) == (
        expected.restarts,
        _settings(expected),
    )


def _settings(declaration: CompetenceDeclaration | None) -> str:
    """As options."""
    if declaration is None:
        return ""
    sampling, environment = sampling_of(declaration), declaration.environment
    options = {name: sampling[name] for name in ("budget", "restarts", "seed")} | sampling
    options |= {"physics": environment.physics, "allow_breaches": environment.allow_breaches}
    return command_line("measure", options).removeprefix("rcc measure ")
