"""Measuring and training bodies one by one, outside any search."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rcc.competence.measurement import Measurement
from rcc.io.files import write_atomically
from rcc.io.writers import write_npz
from rcc.lab.dispatcher import Dispatcher, Job, log
from rcc.lab.placing import place
from rcc.policy.procedure import TrainingProcedure
from rcc.policy.result import Training
from rcc.report.display import Displayed
from rcc.report.document import Block, Grid, Line, declaration_lines
from rcc.table import DesignTable, main_column
from rcc.tracking.results import Outcome
from rcc.values.body import Body
from rcc.values.declarations import CompetenceDeclaration, TrainingDeclaration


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
                [each.design, family, _with_error(each.score, each.standard_error), restarts, each.unstable, declared]
            )
        columns = ("design", "family", "mean over restarts", "best gait of each restart", "unstable", "declaration")
        yield Grid("Restricted-control competence: the mean of the returns of each restart's best gait", columns, rows)
        yield from _blown_up_lines([each.design for each in self.measurements if each.unstable_best], "score")
        yield from _episode_lines(self.measurements, "score")
        yield from declaration_lines({each.declaration.id: each.declaration for each in self.measurements})
        yield from (Line(note, "yellow") for note in self.notes)


@dataclass(frozen=True)
class TrainedBody:
    design: str
    body: str
    cuts: str
    reward: float
    unstable: int
    """How many of the rollouts behind the reward blew up."""
    arithmetic: str
    curve: tuple[tuple[int, float], ...]
    """Each checkpoint's PPO step and return."""
    declaration: TrainingDeclaration
    files: list[str]
    breached: int
    """Above 0 if the policy sank a point into another object."""
    standard_error: float | None
    """On a task with chance, of the mean over its episodes."""


@dataclass(frozen=True, repr=False)
class Trainings(Displayed):
    """What `train` gives: an entry for each body."""

    trainings: list[TrainedBody]

    def blocks(self) -> Iterator[Block]:
        rows = [
            [each.design, _with_error(each.reward, each.standard_error), each.arithmetic, each.declaration.id]
            for each in self.trainings
        ]
        yield Grid("Task reward: the best checkpoint's return", ("design", "reward", "arithmetic", "declaration"), rows)
        yield from _blown_up_lines([each.design for each in self.trainings if each.unstable], "reward")
        yield from _episode_lines(self.trainings, "reward")
        yield from (Line(f"Wrote {name}") for each in self.trainings for name in each.files)
        yield from declaration_lines({each.declaration.id: each.declaration for each in self.trainings})


def measure(dispatcher: Dispatcher, jobs: Sequence[Job], designs: DesignTable | None = None) -> Measurements:
    """`designs` are all of the experiment's, if they have been read already."""
    placement = place(dispatcher, jobs, designs)
    found: dict[Job, MeasuredBody] = {}

    def use(job: Job, outcome: Outcome) -> None:
        body, result = job.body, outcome.result
        assert isinstance(result, Measurement)
        restarts = [RestartSummary(each.number, each.score, each.params) for each in result.restarts]
        found[job] = MeasuredBody(
            design=body.id,
            body=body.text,
            cuts=body.cuts,
            score=result.score,
            unstable=result.unstable,
            unstable_best=result.unstable_best,
            declaration=result.declaration,
            restarts=restarts,
            breached=result.breached,
            standard_error=result.standard_error,
        )

    def column(job: Job) -> str | None:
        return None if job in placement.apart else main_column(job.procedure.declaration)

    dispatcher.each("Measuring", jobs, column, use)
    return Measurements([found[job] for job in dict.fromkeys(jobs)], placement.notes)


def train(dispatcher: Dispatcher, bodies: Sequence[Body], procedure: TrainingProcedure, out: Path | None) -> Trainings:
    """With `out`, each body and its policy go into a folder there that is named by the body's id."""
    found: dict[Body, TrainedBody] = {}
    if procedure.recipe.caveat:
        log.warning("%s", procedure.recipe.caveat)

    def use(job: Job, outcome: Outcome) -> None:
        body, result = job.body, outcome.result
        assert isinstance(result, Training)
        files = _write_policy(result, out / body.id) if out else []
        found[body] = TrainedBody(
            design=body.id,
            body=body.text,
            cuts=body.cuts,
            reward=result.reward,
            unstable=result.unstable,
            arithmetic=result.arithmetic,
            curve=result.curve,
            declaration=result.declaration,
            files=files,
            breached=result.breached,
            standard_error=result.standard_error,
        )

    dispatcher.each("Training", [Job(body, procedure) for body in bodies], lambda _: None, use)
    return Trainings([found[body] for body in dict.fromkeys(bodies)])


def _write_policy(training: Training, folder: Path) -> list[str]:
    from rcc.commands.export import policy_files  # loads the report's libraries

    write_npz(training.body, folder / "body.npz")
    files = policy_files(training)
    for name, content in files.items():
        write_atomically(folder / name, content)
    return [str(folder / name) for name in ("body.npz", *files)]


def _with_error(number: float, error: float | None) -> str:
    return f"{number:.3f}" + ("" if error is None else f" +- {error:.3f}")


def _episode_lines(results: Sequence[MeasuredBody | TrainedBody], number: str) -> Iterator[Line]:
    if any(each.standard_error is not None for each in results):
        yield Line(f"A {number} is a mean over episodes that had no part in any choice, +- its standard error.")
    if named := ", ".join(dict.fromkeys(each.design for each in results if each.breached)):
        yield Line(f"The {number} of {named} is from an episode in which a point sank into another object.", "yellow")


def _blown_up_lines(designs: list[str], number: str) -> Iterator[Line]:
    if designs:
        named = ", ".join(dict.fromkeys(designs))
        yield Line(f"The {number} of {named} is the return of a rollout that blew up, penalty included.", "yellow")
