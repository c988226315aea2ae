"""The five selection rules, as pymoo objectives and survivals."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from pymoo.algorithms.soo.nonconvex.ga import FitnessSurvival
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.core.survival import Survival
from pymoo.operators.survival.rank_and_crowding import RankAndCrowding

from rcc.errors import InputError
from rcc.search.rules import SELECTIONS


class Selection(Survival):
    """Keeps the best individuals, best first, by their `reward` and `competence` attributes."""

    def __init__(self, rule: str, floor: float | None) -> None:
        if rule not in SELECTIONS:
            raise InputError(f"unknown selection {rule!r}; choose from {', '.join(SELECTIONS)}")
        if rule == "constrained" and (floor is None or not math.isfinite(floor)):
            raise InputError("constrained selection needs a floor; give the least task reward to accept")
        if rule != "constrained" and floor is not None:
            raise InputError(f"{rule} selection has no floor; leave it out, or select with constrained")
        super().__init__(filter_infeasible=False)
        self.rule = rule
        self.floor = floor
        self._rewards: list[float] = []
        self._competences: list[float] = []

    def record(self, rewards: Sequence[float], competences: Sequence[float]) -> None:
        """Count newly scored designs towards `weight` and `feasible_share`."""
        self._rewards += rewards
        self._competences += competences

    @property
    def weight(self) -> float | None:
        if self.rule != "weighted":
            return None
        # Where one score is constant, any positive weight ranks by the other alone.
        if not np.ptp(self._rewards) or not np.ptp(self._competences):
            return 1.0
        return float(np.std(self._rewards) / np.std(self._competences))

    @property
    def feasible_share(self) -> float | None:
        return None if self.floor is None else float(np.mean(np.array(self._rewards) >= self.floor))

    def _do(self, problem: Problem, pop: Population, *_: Any, n_survive: Any = None, **__: Any) -> Population:
        reward, competence = pop.get("reward", "competence")
        # pymoo minimises. Objectives are set afresh each time, because the weight moves.
        pop.set("F", -np.column_stack(self._objectives(reward, competence)))
        if self.floor is not None:
            pop.set("G", (self.floor - reward)[:, None])
        if self.rule != "nsga2":
            return FitnessSurvival().do(problem, pop, n_survive=n_survive)
        # pymoo's own cut leaves fronts unordered and breaks ties with a sort that varies by processor.
        ranked = RankAndCrowding().do(problem, pop)
        front, crowding, reward = ranked.get("rank", "crowding", "reward")
        return ranked[np.lexsort([-reward, -crowding, front])[:n_survive]]

    def _objectives(self, reward: np.ndarray, competence: np.ndarray) -> list[np.ndarray]:
        if (weight := self.weight) is not None:
            return [reward + weight * competence]
        return {
            "reward": [reward],
            "competence": [competence],
            "constrained": [competence],
            "nsga2": [reward, competence],
        }[self.rule]
