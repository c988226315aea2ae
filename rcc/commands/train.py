"""Trains bodies outside any search."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from rcc.basics.errors import InputError
from rcc.io.writers import npz_bytes
from rcc.lab.dispatcher import Dispatcher, Job, log
from rcc.lab.given_bodies import fitting_bodies
from rcc.lab.procedures import environment_for, training_for
from rcc.lab.remarks import remarks, summarised, with_error
from rcc.lab.written import write_files
from rcc.options import defaults
from rcc.options.commands import Train
from rcc.policy.recipes import Recipe
from rcc.policy.training import Training, TrainingProcedure
from rcc.report.display import Displayed
from rcc.report.document import Block, Grid, Line, declaration_lines
from rcc.tracking.results import Outcome, trainings_of
from rcc.values.body import Body
from rcc.values.declarations import Ancestor, TrainingDeclaration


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
    bodies = fitting_bodies(path, environment, options["keys"])
    procedure = training_for(options, environment, options["seed"])
    if options["start"] is not None:
        procedure = _from_parent(dispatcher, procedure, options)
    found: dict[Body, TrainedBody] = {}
    if procedure.caveat:
        log.warning("%s", procedure.caveat)

    def use(job: Job, outcome: Outcome) -> None:
        assert isinstance(outcome.result, Training)
        body, training = job.body, outcome.result
        paths = write_files(out / body.id, {"body.npz": npz_bytes(body)} | training.exported()) if out else []
        found[body] = summarised(TrainedBody, training, files=list(map(str, paths)))

    dispatcher.each("Training", [Job(body, procedure) for body in bodies], use)
    return Trainings([found[body] for body in dict.fromkeys(bodies)])


def _from_parent(dispatcher: Dispatcher, procedure: TrainingProcedure, options: Train) -> TrainingProcedure:
    """Unless the options change the recipe or the trainer, they are the parent's."""
    start = options["start"]
    if isinstance(start, Training):
        body, declaration, reward = start.body, start.declaration, start.reward
    elif isinstance(start, TrainedBody):
        body, declaration, reward = Body.from_text(start.body, start.cuts), start.declaration, start.reward
    else:
        body, declaration, reward = _stored_parent(dispatcher, start, procedure.environment.task)
    if options["trainer"] is None and options["recipe"] == defaults.RECIPE:
        theirs = TrainingProcedure.as_declared(procedure.environment, declaration)
        procedure = replace(procedure, recipe=Recipe.of(theirs.recipe, options["ppo"]), trainer=theirs.trainer)
    return procedure.starting_from(start) if isinstance(start, Training) else procedure.after(body, declaration, reward)


def _stored_parent(dispatcher: Dispatcher, name: Any, task: str) -> Ancestor:
    """A body's id alone means its first training, so that the same command gives the same children again."""
    if not (isinstance(name, str) and (match := re.fullmatch(r"(b[0-9a-f]{12})(?::(\w+))?", name))):
        raise InputError(f"start is {name!r:.60}; give a design's whole id, or in Python a training")
    found = trainings_of(dispatcher.open_store(create=False), match[1], task)
    for body, score in found:
        if isinstance(score.declaration, TrainingDeclaration) and match[2] in (None, score.declaration.id):
            return Ancestor(body, score.declaration, score.value)
    choices = ", ".join(dict.fromkeys(score.declaration.id for _, score in found))
    fix = f"the body has {choices}" if found else "train the parent first"
    raise InputError(f"the experiment has no training of {name} on {task}; {fix}")
