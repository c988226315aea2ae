"""Tuning one body's gait for a crude driver: the procedure, and its result. It is no part of the competence score."""

import json
import statistics
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property

from rcc.competence.gait import Gait
from rcc.competence.measurement import MeasuringProcedure
from rcc.competence.result import GaitResult
from rcc.competence.tuner import UNSEEN_DRIVERS, CheckedGait, check, search, under_unseen_drivers
from rcc.options.commands import Tune
from rcc.options.derived import complete
from rcc.procedure import Procedure
from rcc.tasks.environment import Environment
from rcc.values.body import Body
from rcc.values.declarations import TuningDeclaration
from rcc.values.faults import DriverFaults

METHOD = "races-1"
"""Names the search and the check in `tuner.py`. Any change to their draws needs a new name."""


@dataclass(frozen=True, eq=False)
class TuningProcedure(Procedure):
    extensions = (".json",)

    start: MeasuringProcedure
    """The measurement whose trials the search starts from, and whose best gait it is compared with."""
    faults: DriverFaults
    rollouts: int
    seed: int

    def __post_init__(self) -> None:
        complete(Tune, {"rollouts": self.rollouts, "seed": self.seed})  # also for settings from a stored declaration

    @property
    def environment(self) -> Environment:  # type: ignore[override]
        return self.start.environment

    @cached_property
    def declaration(self) -> TuningDeclaration:
        start = self.start.declaration
        return TuningDeclaration(start.environment, start, self.faults, int(self.rollouts), int(self.seed), METHOD)

    @property
    def simulated_steps(self) -> int:
        steps_a_rollout = self.environment.horizon * len(self.environment.choosing)
        return self.start.simulated_steps + (self.rollouts + 2 * UNSEEN_DRIVERS) * steps_a_rollout

    @property
    def user_code(self) -> tuple[type, ...]:
        return self.start.user_code

    def run(self, body: Body) -> "Tuning":
        measurement = self.start.run(body)
        gaits = measurement.best_gait, search(measurement, self.faults, self.rollouts, self.seed)
        return Tuning(body, self, *(check(gait, self.faults, measurement.declaration.id) for gait in gaits))

    def restore(self, body: Body, files: Mapping[str, bytes]) -> "Tuning":
        try:
            stored = json.loads(files[".json"])
            return Tuning(body, self, CheckedGait(**stored["before"]), CheckedGait(**stored["after"]))
        except (KeyError, TypeError) as error:
            raise ValueError(f"the tuning is incomplete ({error})") from error


@dataclass(frozen=True, repr=False)
class Tuning(GaitResult):
    body: Body
    procedure: TuningProcedure
    before: CheckedGait
    """The measurement's best gait."""
    after: CheckedGait

    @property
    def declaration(self) -> TuningDeclaration:
        return self.procedure.declaration

    @property
    def score(self) -> float:
        """The tuned gait's mean return under the unseen drivers."""
        return statistics.fmean(self.after.driven)

    @property
    def unstable_best(self) -> int:
        return self.after.unstable

    @property
    def breaches(self) -> int | None:
        return self.after.breaches

    @cached_property
    def breached(self) -> int:
        """A breach under one of many drivers is forfeited in the mean, unless breaches paid when it was taken."""
        if self.breaches is None:
            return int(under_unseen_drivers(self.best_gait, self.procedure.faults).breached.sum())
        return self.breaches if self.procedure.environment.allow_breaches else 0

    @property
    def title(self) -> str:
        return self.declaration.purpose

    @property
    def undisturbed(self) -> float:
        return self.after.undisturbed

    @property
    def summary(self) -> str:
        return f"{super().summary} undisturbed, and a mean of {self.score:.2f} under unseen crude drivers"

    @property
    def best_gait(self) -> Gait:
        return Gait(self.body, self.procedure.environment, self.procedure.start.family, self.after.params)

    def files(self) -> dict[str, bytes]:
        stored = {"design": self.body.id, "score": self.score, "declaration": self.declaration.to_dict()}
        return {".json": json.dumps(stored | {"before": asdict(self.before), "after": asdict(self.after)}).encode()}
