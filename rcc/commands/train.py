"""Trains bodies outside any search."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rcc.io.files import write_atomically
from rcc.io.writers import write_npz
from rcc.lab.dispatcher import Dispatcher, Job, log
from rcc.lab.given_bodies import fitting_bodies
from rcc.lab.procedures import environment_for, training_for
from rcc.lab.remarks import remarks, summarised, with_error
from rcc.options.commands import Train
from rcc.policy.training import Training
from rcc.report.display import Displayed
from rcc.report.document import Block, Grid, Line, declaration_lines
from rcc.tracking.results import Outcome
from rcc.values.body import Body
from rcc.values.declarations import TrainingDeclaration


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
            [each.design, with_error(each.reward, each.standard_error), each.arithmetic, each.declaration.id]
            for each in self.trainings
        ]
        yield Grid("Task reward: the best checkpoint's return", ("design", "reward", "arithmetic", "declaration"), rows)
        yield from remarks(self.trainings, [each.design for each in self.trainings if each.unstable], "reward")
        yield from (Line(f"Wrote {name}") for each in self.trainings for name in each.files)
        yield from declaration_lines({each.declaration.id: each.declaration for each in self.trainings})


def train(dispatcher: Dispatcher, path: Any, task: Any, options: Train) -> Trainings:
    environment, out = environment_for(options, dispatcher.tasks.resolvable(task)), options["out"]
    procedure = training_for(options, environment, options["seed"])
    bodies = fitting_bodies(path, environment, options["keys"])
    found: dict[Body, TrainedBody] = {}
    if procedure.recipe.caveat:
        log.warning("%s", procedure.recipe.caveat)

    def use(job: Job, outcome: Outcome) -> None:
        assert isinstance(outcome.result, Training)
        files = _write_policy(outcome.result, out / job.body.id) if out else []
        found[job.body] = summarised(TrainedBody, outcome.result, files=files)

    dispatcher.each("Training", [Job(body, procedure) for body in bodies], use)
    return Trainings([found[body] for body in dict.fromkeys(bodies)])


def _write_policy(training: Training, folder: Path) -> list[str]:
    write_npz(training.body, folder / "body.npz")
    files = training.exported()
    for name, content in files.items():
        write_atomically(folder / name, content)
    return [str(folder / name) for name in ("body.npz", *files)]
