"""A competence score, with all that went into it."""

import json
import statistics
from dataclasses import dataclass
from typing import Any

from rcc.body import Body
from rcc.competence.gait import Gait
from rcc.competence.procedure import MeasuringProcedure
from rcc.declarations import CompetenceDeclaration
from rcc.tasks.rollout import Floats


@dataclass(frozen=True)
class Trial:
    params: dict[str, float]
    total_reward: float
    steps: int
    unstable: bool


@dataclass(frozen=True)
class Restart:
    number: int
    trials: tuple[Trial, ...]

    @property
    def score(self) -> float:
        return self._best.total_reward

    @property
    def params(self) -> dict[str, float]:
        return dict(self._best.params)

    @property
    def unstable(self) -> int:
        return sum(trial.unstable for trial in self.trials)

    @property
    def _best(self) -> Trial:
        return max(self.trials, key=lambda trial: trial.total_reward)

    def __repr__(self) -> str:
        return f"<Restart {self.number}: best of {len(self.trials)} is {self.score:.3f}>"


@dataclass(frozen=True)
class Measurement:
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
    def restart_sd(self) -> float | None:
        scores = [restart.score for restart in self.restarts]
        return statistics.stdev(scores) if len(scores) > 1 else None

    @property
    def unstable(self) -> int:
        """How many rollouts went unstable. Each is scored up to its end."""
        return sum(restart.unstable for restart in self.restarts)

    @property
    def best_restart(self) -> Restart:
        return max(self.restarts, key=lambda restart: restart.score)

    @property
    def best_gait(self) -> Gait:
        return Gait(self.body, self.procedure.environment, self.procedure.family, self.best_restart.params)

    def gait(self, clock: float = 1.0) -> Floats:
        """(horizon, actuators): the actions of the best trial of all."""
        return self.best_gait.actions(clock)

    def to_dict(self, with_trials: bool = True) -> dict[str, Any]:
        return {
            "design": self.body.id,
            "body": self.body.text,
            "cuts": self.body.cuts,
            "score": self.score,
            "unstable": self.unstable,
            "declaration": self.declaration.to_dict(),
            "restarts": [
                {"number": restart.number, "score": restart.score, "params": restart.params}
                | ({"trials": [dict(vars(trial)) for trial in restart.trials]} if with_trials else {})
                for restart in self.restarts
            ],
        }

    def files(self) -> dict[str, bytes]:
        return {".json": json.dumps(self.to_dict()).encode()}

    @classmethod
    def from_dict(cls, stored: dict[str, Any], procedure: MeasuringProcedure) -> "Measurement":
        restarts = tuple(
            Restart(restart["number"], tuple(Trial(**trial) for trial in restart["trials"]))
            for restart in stored["restarts"]
        )
        return cls(Body.from_text(stored["body"], stored["cuts"]), procedure, restarts)

    def __repr__(self) -> str:
        return f"<Measurement of {self.body.id}: {self.score:.3f} under {self.declaration.id}, {self.declaration}>"
