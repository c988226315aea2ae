"""The trials of a measurement, and the restarts that they make up."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rcc.tasks.environment import Environment
from rcc.tasks.episodes import best_candidate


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

    def to_dict(self) -> dict[str, Any]:
        best = {"number": self.number, "score": self.score, "params": self.params}
        held_out = {"held_out": list(self.held_out)} if self.held_out else {}
        return best | held_out | {"trials": [dict(vars(trial)) for trial in self.trials]}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Restart":
        trials = tuple(Trial(**trial) for trial in stored["trials"])
        best = trials[[trial.params for trial in trials].index(stored["params"])]
        return cls(stored["number"], trials, best, tuple(stored.get("held_out", ())))

    def __repr__(self) -> str:
        return f"<Restart {self.number}: best of {len(self.trials)} is {self.score:.3f}>"


def best_trial(environment: Environment, trials: Sequence[Trial]) -> int:
    totals, fouls = [trial.total_reward for trial in trials], [trial.is_foul for trial in trials]
    return best_candidate(environment, totals, fouls)
