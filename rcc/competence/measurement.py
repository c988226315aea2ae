"""A competence score, with all that went into it."""

import json
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from rcc.competence.gait import Gait
from rcc.competence.procedure import MeasuringProcedure
from rcc.tasks.episodes import best_candidate, play_candidates, standard_error
from rcc.tasks.rollout import Floats
from rcc.values.body import Body
from rcc.values.declarations import CompetenceDeclaration


@dataclass(frozen=True)
class Trial:
    params: dict[str, float]
    total_reward: float
    steps: int
    unstable: bool
    breached: bool | None = None
    """None if that was not looked for."""

    @property
    def is_foul(self) -> bool:
        return bool(self.unstable or self.breached)


@dataclass(frozen=True)
class Restart:
    number: int
    trials: tuple[Trial, ...]
    best: Trial
    held_out: tuple[float, ...] = ()
    """On a task with chance, the best gait's returns in episodes that had no part in choosing it."""

    @property
    def score(self) -> float:
        return statistics.fmean(self.held_out) if self.held_out else self.best.total_reward

    @property
    def params(self) -> dict[str, float]:
        return dict(self.best.params)

    @property
    def unstable(self) -> int:
        return sum(trial.unstable for trial in self.trials)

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
    def best_restart(self) -> Restart:
        """By the returns that its gait was chosen on, so that any held-out ones stay out of this choice too."""
        return self.restarts[best_trial(self.procedure, [restart.best for restart in self.restarts])]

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
                | ({"held_out": list(restart.held_out)} if restart.held_out else {})
                | ({"trials": [dict(vars(trial)) for trial in restart.trials]} if with_trials else {})
                for restart in self.restarts
            ],
        }

    def files(self) -> dict[str, bytes]:
        return {".json": json.dumps(self.to_dict()).encode()}

    @classmethod
    def from_dict(cls, stored: dict[str, Any], procedure: MeasuringProcedure) -> "Measurement":
        restarts = []
        for restart in stored["restarts"]:
            trials = tuple(Trial(**trial) for trial in restart["trials"])
            best = trials[[trial.params for trial in trials].index(restart["params"])]
            restarts.append(Restart(restart["number"], trials, best, tuple(restart.get("held_out", ()))))
        return cls(Body.from_text(stored["body"], stored["cuts"]), procedure, tuple(restarts))

    def __repr__(self) -> str:
        return f"<Measurement of {self.body.id}: {self.score:.3f} under {self.declaration.id}, {self.declaration}>"


def best_trial(procedure: MeasuringProcedure, trials: Sequence[Trial]) -> int:
    totals, fouls = [trial.total_reward for trial in trials], [trial.is_foul for trial in trials]
    return best_candidate(procedure.environment, totals, fouls)
