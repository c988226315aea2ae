"""Decides where a new score goes: into its design's column, which is written once and for good, or a run of its own.

A score goes into the column if it was made as the design's own search would have made it. A design that rcc never
measured or trained, like an import, follows its task's other searches, and otherwise takes any.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property
from typing import Any

from rcc.basics import shell
from rcc.lab.dispatcher import Dispatcher, Job
from rcc.lab.procedures import Procedures, at_next_restarts, sampling_of
from rcc.options.derived import command_line
from rcc.table import RETRAINED, DesignTable, competence, family_of
from rcc.tracking.designs import holds_design, load_table, table_of
from rcc.tracking.results import Outcome
from rcc.tracking.searches import stored_searches
from rcc.values.body import Body
from rcc.values.declarations import CompetenceDeclaration, Declaration


class Placement:
    """For all the designs of an experiment, or of a file. No score goes into a file."""

    def __init__(self, dispatcher: Dispatcher, designs: DesignTable, is_file: bool = False) -> None:
        self._dispatcher, self._designs, self._is_file = dispatcher, designs, is_file
        self._measured_as, self._usual_on = cache(self._find_measured_as), cache(self._find_usual_on)
        self._remarks = Counter[str]()

    @classmethod
    def of_bodies(cls, dispatcher: Dispatcher, bodies: Iterable[Body]) -> "Placement":
        """For scoring given bodies, which the experiment may hold as designs.

        Reading every design takes a while, so that is left out unless one may be an import. A design that rcc searched
        has a score, and the store puts none at unlike settings beside it.
        """
        store = dispatcher.store_if_any()
        has_imports = store and any(search.identity.is_import for search in stored_searches(store).values())
        if store and has_imports and any(holds_design(store, body.id) for body in set(bodies)):
            return cls(dispatcher, load_table(store))
        return cls(dispatcher, table_of([]))

    @property
    def notes(self) -> list[str]:
        """On the competence scores that were kept apart, or that cannot be compared with the other designs'."""
        return [f"The scores of {count:,} of the designs are {remark}" for remark, count in self._remarks.items()]

    def fill(self, label: str, columns: Mapping[Job, str | None], use: Callable[[Job, Outcome], None]) -> None:
        """Get each job's outcome and pass it to `use`. The store keeps it: in the column given, if it belongs there."""
        places = {job: self.column_for(job, column) for job, column in columns.items()}
        self._dispatcher.each(label, places, use, places.get)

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
        expected = [self._measured_as(self._as_searched.search_of(index), column) for index in blank or held]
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

    def _find_measured_as(self, search: tuple[Any, ...], column: str) -> CompetenceDeclaration | None:
        family = family_of(column) or ""
        found = self._as_searched.inherited(self._as_searched.searches[search][0], family)
        return at_next_restarts(found) if found and column != competence(family) else found

    def _find_usual_on(self, task: str, column: str) -> Declaration | None:
        rows = self._designs.rows
        return self._designs.usual_declaration(rows.index[rows["task"] == task], [column])

    @cached_property
    def _as_searched(self) -> Procedures:
        return Procedures(self._designs, {}, self._dispatcher.tasks)

    @cached_property
    def _rows_of(self) -> Any:
        return self._designs.rows.groupby(["task", "design"]).groups


def _is_alike(declaration: CompetenceDeclaration, expected: CompetenceDeclaration | None) -> bool:
    if expected is None:
        return True
    return declaration.restarts == expected.restarts and _settings(declaration) == _settings(expected)


def _settings(declaration: CompetenceDeclaration | None) -> str:
    """As options."""
    if declaration is None:
        return ""
    sampling, environment = sampling_of(declaration), declaration.environment
    options = {name: sampling[name] for name in ("budget", "restarts", "seed")} | sampling
    options |= {"physics": environment.physics, "allow_breaches": environment.allow_breaches}
    return shell.pasteable(command_line("measure", options)).removeprefix("rcc measure ")
