"""Measuring a body's competence: the procedure, and the score with all that went into it."""

import json
import statistics
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from importlib import metadata
from typing import Annotated, Any

from pydantic import Field
from typing_extensions import Unpack

from rcc.basics.errors import require_whole
from rcc.competence import refiner
from rcc.competence.custom import FamilyLike, code_id, resolve_family
from rcc.competence.drive import action_field, actuator_positions
from rcc.competence.families import Family, is_built_in
from rcc.competence.gait import Gait
from rcc.competence.result import GaitResult
from rcc.competence.trials import Restart, Trial, best_trial
from rcc.options.derived import DECLARED, checked, complete, set_in, with_options
from rcc.options.groups import (
    A_FAMILY,
    FAMILY,
    MAX_ROLLOUTS,
    Budget,
    GivenTask,
    MeasureSeed,
    Measuring,
    Restarts,
    Robot,
    Scored,
    Scoring,
)
from rcc.procedure import Procedure
from rcc.table import RESTART_SD, UNSTABLE
from rcc.tasks.environment import Environment
from rcc.tasks.episodes import play_candidates, report_scripts, standard_error
from rcc.tasks.rollout import Floats
from rcc.values.body import Body
from rcc.values.declarations import CompetenceDeclaration, FamilyDeclaration

FRESH_RESTARTS = 3


@dataclass(frozen=True, eq=False)
class MeasuringProcedure(Procedure):
    extensions = (".json",)

    family: Family
    environment: Environment
    budget: int
    restarts: tuple[int, ...]
    """The restarts' numbers. Each fixes its own draws."""
    seed: int
    sampler: str

    def __post_init__(self) -> None:
        # Settings that come from a stored declaration are checked too.
        complete(Measuring, vars(self) | {"restarts": len(self.restarts)})
        require_whole("budget times restarts", self.budget * len(self.restarts), 1, MAX_ROLLOUTS)
        _ = self.declaration  # probes a user's family, so that a faulty one is refused at once

    @classmethod
    def of(cls, environment: Environment, family: FamilyLike = FAMILY, **options: Any) -> "MeasuringProcedure":
        """`options` are those of `Measuring`, and the `seed`."""
        settings, seed = complete(Measuring, options), checked("seed", MeasureSeed, options.get("seed"))
        settings["restarts"] = tuple(range(settings["restarts"]))
        return cls(resolve_family(family), environment, seed=seed, **settings)

    def fresh(self, used: Iterable[int] = ()) -> "MeasuringProcedure":
        """The same, at restarts that are neither its own nor among those `used` elsewhere."""
        first = max((*self.restarts, *used)) + 1
        return replace(self, restarts=tuple(range(first, first + FRESH_RESTARTS)))

    @cached_property
    def declaration(self) -> CompetenceDeclaration:
        family = self.family
        declared_family = FamilyDeclaration(
            family.name,
            tuple((name, float(low), float(high)) for name, (low, high) in family.bounds.items()),
            float(family.centre),
            float(family.amplitude),
            float(family.dt),
            "" if is_built_in(family) else code_id(family, self.environment.horizon),
        )
        return CompetenceDeclaration(
            self.environment.declaration,
            declared_family,
            self.sampler,
            int(self.budget),
            self.restarts,
            int(self.seed),
            "" if self.sampler in ("random", "refine") else _optuna_release(),
        )

    @property
    def simulated_steps(self) -> int:
        environment = self.environment
        episodes = self.budget * len(environment.choosing) + environment.has_held_out * len(environment.episodes)
        return len(self.restarts) * episodes * environment.horizon

    @property
    def user_code(self) -> tuple[type, ...]:
        return (*super().user_code, type(self.family))

    def run(self, body: Body) -> "Measurement":
        from rcc.competence import optimizer  # loads Optuna

        search = refiner.search if self.sampler == "refine" else optimizer.search
        trials = search(self.declaration, partial(self._play, body))
        return Measurement(body, self, tuple(self._restart(body, number, trials[number]) for number in self.restarts))

    def restore(self, body: Body, files: Mapping[str, bytes]) -> "Measurement":
        try:
            return Measurement(body, self, tuple(map(Restart.from_dict, json.loads(files[".json"])["restarts"])))
        except (KeyError, TypeError) as error:
            raise ValueError(f"the trials are incomplete ({error})") from error

    def _play(self, body: Body, candidates: list[dict[str, float]]) -> Iterator[Trial]:
        positions = actuator_positions(body)
        scripts = (action_field(self.family, params, positions, self.environment.horizon) for params in candidates)
        played = play_candidates(self.environment, body, scripts)
        for params, total, unstable, steps, breached in zip(candidates, *played, strict=True):
            yield Trial(params, float(total), int(steps), bool(unstable), bool(breached))

    def _restart(self, body: Body, number: int, trials: list[Trial]) -> Restart:
        environment, best = self.environment, trials[best_trial(self.environment, trials)]
        if not environment.has_held_out:
            return Restart(number, tuple(trials), best)
        gait = Gait(body, environment, self.family, best.params).actions()
        return Restart(number, tuple(trials), best, tuple(report_scripts(environment, body, [gait]).totals.tolist()))


@dataclass(frozen=True, repr=False)
class Measurement(GaitResult):
    body: Body
    procedure: MeasuringProcedure
    restarts: tuple[Restart, ...]

    @property
    def declaration(self) -> CompetenceDeclaration:
        return self.procedure.declaration

    @property
    def score(self) -> float:
        """The mean over restarts of each one's best return."""
        return statistics.fmean(restart.score for restart in self.restarts)

    @property
    def first_restart(self) -> float:
        return self.restarts[0].score

    @property
    def restart_sd(self) -> float | None:
        scores = [restart.score for restart in self.restarts]
        return statistics.stdev(scores) if len(scores) > 1 else None

    @property
    def unstable(self) -> int:
        """How many rollouts went unstable. Each is scored up to its end."""
        return sum(restart.unstable for restart in self.restarts)

    @property
    def standard_error(self) -> float | None:
        """Of the score, from the chance in its episodes alone. None on a task without chance."""
        return standard_error(
            [statistics.fmean(each) for each in zip(*(r.held_out for r in self.restarts), strict=True)]
        )

    @property
    def unstable_best(self) -> int:
        """How many of the restarts' best gaits blew up. One does only if every trial of its restart was foul."""
        return sum(restart.best.unstable for restart in self.restarts)

    @property
    def breaches(self) -> int | None:
        """How many trials breached. None for a stored measurement from before that was looked for."""
        found = [trial.breached for restart in self.restarts for trial in restart.trials]
        return None if None in found else sum(map(bool, found))

    @cached_property
    def breached(self) -> int:
        """How many of the restarts' best gaits breached."""
        if self.breaches is not None:
            return sum(bool(restart.best.breached) for restart in self.restarts)
        scripts = [replace(self.best_gait, params=restart.params).actions() for restart in self.restarts]
        return int(play_candidates(self.procedure.environment, self.body, scripts).breached.sum())

    @property
    def details(self) -> dict[str, float | str | None]:
        return {UNSTABLE: self.unstable, RESTART_SD: self.restart_sd} | super().details

    @property
    def title(self) -> str:
        return f"best {self.declaration.purpose}"

    @property
    def undisturbed(self) -> float:
        return self.best_restart.score

    @property
    def summary(self) -> str:
        restarts = f"{len(self.restarts):,} restart{'s' if self.restarts[1:] else ''}"
        return f"{super().summary}. Its competence, the mean of {restarts}, is {self.score:.2f}"

    @property
    def best_params(self) -> dict[str, float]:
        return self.best_restart.params

    @property
    def best_restart(self) -> Restart:
        """By the returns that its gait was chosen on, so that any held-out ones stay out of this choice too."""
        return self.restarts[best_trial(self.procedure.environment, [restart.best for restart in self.restarts])]

    @property
    def best_gait(self) -> Gait:
        return Gait(self.body, self.procedure.environment, self.procedure.family, self.best_params)

    def gait(self, clock: float = 1.0) -> Floats:
        """(horizon, actuators): the actions of the best trial of all."""
        return self.best_gait.actions(clock)

    def to_dict(self) -> dict[str, Any]:
        return {
            "design": self.body.id,
            "body": self.body.text,
            "cuts": self.body.cuts,
            "score": self.score,
            "unstable": self.unstable,
            "declaration": self.declaration.to_dict(),
            "restarts": [restart.to_dict() for restart in self.restarts],
        }

    def files(self) -> dict[str, bytes]:
        return {".json": json.dumps(self.to_dict()).encode()}


@with_options
def measure(
    body: Robot,
    task: GivenTask,
    family: Annotated[Any, Field(FAMILY, description=f"The controller family to search. {A_FAMILY}")] = DECLARED,
    budget: Budget = DECLARED,
    restarts: Restarts = DECLARED,
    seed: MeasureSeed = DECLARED,
    **options: Unpack[Scored],
) -> Measurement:
    """Measure a body's restricted-control competence. Nothing is logged.

    Returns:
        The measurement. Its `score` is the mean over restarts of each one's best return.

    Raises:
        InputError: A name is unknown, a number is out of range, or the body does not fit the task.

    Example:
        >>> import rcc
        >>> measurement = rcc.measure(rcc.Body([[3, 3, 3]]), "Walker-v0", budget=4, restarts=2)
        >>> [len(restart.trials) for restart in measurement.restarts]
        [4, 4]
    """
    environment = Environment(task, **set_in(Scoring, options))
    sampling = {**options, "budget": budget, "restarts": restarts, "seed": seed}
    return MeasuringProcedure.of(environment, family, **sampling).run(body)


@cache
def _optuna_release() -> str:
    return ".".join(metadata.version("optuna").split(".")[:2])
