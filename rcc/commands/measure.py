"""Measures bodies outside any search, or an experiment's designs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from rcc.basics.errors import InputError
from rcc.competence.measurement import Measurement
from rcc.lab.designs import Designs
from rcc.lab.dispatcher import Dispatcher, Job
from rcc.lab.given_bodies import fitting_bodies
from rcc.lab.placement import Placement
from rcc.lab.procedures import environment_for, measuring_for
from rcc.lab.remarks import remarks, summarised, with_error
from rcc.options import defaults
from rcc.options.commands import Measure
from rcc.options.derived import set_in
from rcc.options.groups import FAMILY, FromTable
from rcc.report.display import Displayed
from rcc.report.document import Block, Grid, Line, declaration_lines
from rcc.table import main_column
from rcc.tracking.results import Outcome
from rcc.values.declarations import CompetenceDeclaration


@dataclass(frozen=True)
class RestartSummary:
    number: int
    score: float
    params: dict[str, float]
    """Of its best trial."""


@dataclass(frozen=True)
class MeasuredBody:
    """A measurement without its trials, so that thousands fit in memory."""

    design: str
    body: str
    cuts: str
    score: float
    unstable: int
    """How many of all its rollouts blew up."""
    unstable_best: int
    """How many of the restarts' best rollouts did."""
    declaration: CompetenceDeclaration
    restarts: list[RestartSummary]
    breached: int
    """How many of the restarts' best rollouts sank a point into another object."""
    standard_error: float | None
    """On a task with chance, of the mean over its episodes."""


@dataclass(frozen=True, repr=False)
class Measurements(Displayed):
    """What `measure` gives: an entry for each body and family."""

    measurements: list[MeasuredBody]
    notes: list[str] = field(default_factory=list)
    """On scores at other settings than the experiment's designs."""

    def blocks(self) -> Iterator[Block]:
        rows = []
        for each in self.measurements:
            restarts = " ".join(f"{restart.score:.2f}" for restart in each.restarts)
            family, declared = each.declaration.family.name, each.declaration.id
            rows.append(
                [each.design, family, with_error(each.score, each.standard_error), restarts, each.unstable, declared]
            )
        columns = ("design", "family", "mean over restarts", "best gait of each restart", "unstable", "declaration")
        yield Grid("Restricted-control competence: the mean of the returns of each restart's best gait", columns, rows)
        yield from remarks(
            self.measurements, [each.design for each in self.measurements if each.unstable_best], "score"
        )
        yield from declaration_lines({each.declaration.id: each.declaration for each in self.measurements})
        yield from (Line(note, "yellow") for note in self.notes)


def measure(dispatcher: Dispatcher, path: Any, task: Any, options: Measure) -> Measurements:
    if path is None:
        if options["keys"]:
            raise InputError("--keys names the keys or columns of PATH; give PATH, or leave it out")
        designs = Designs.chosen(dispatcher, {**options, "task": task}, as_recorded=True)
        wanted = [(index, name) for index in designs.rows.index for name in designs.procedures.families]
        jobs = [Job(designs.body(at), designs.procedures.measuring(at, name)) for at, name in wanted]
        return _measured(designs.placement, jobs)
    if set_in(FromTable, options):
        raise InputError("--table, --arm, --seeds and --search choose designs, as PATH does; give one or the other")
    environment = environment_for(options, dispatcher.tasks.resolvable(task or defaults.TASK))
    measurements = [measuring_for(options, environment, each) for each in options["family"] or [FAMILY]]
    bodies = fitting_bodies(path, environment, options["keys"], choose=task is not None)
    jobs = [Job(body, each) for body in bodies for each in measurements]
    return _measured(Placement.of_bodies(dispatcher, bodies), jobs)


def _measured(placement: Placement, jobs: Sequence[Job]) -> Measurements:
    found: dict[Job, MeasuredBody] = {}

    def use(job: Job, outcome: Outcome) -> None:
        assert isinstance(outcome.result, Measurement)
        restarts = [RestartSummary(each.number, each.score, each.params) for each in outcome.result.restarts]
        found[job] = summarised(MeasuredBody, outcome.result, restarts=restarts)

    placement.fill("Measuring", {job: main_column(job.procedure.declaration) for job in jobs}, use)
    return Measurements([found[job] for job in dict.fromkeys(jobs)], placement.notes)
