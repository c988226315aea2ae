"""What a search ranks designs on.

The contract, which `tests/search/test_objectives.py` holds every objective to:

- An objective keeps no state. Its order depends on the rows that it is given, and not on the processor.
- It never puts a design behind one that is worse on both reward and competence.
- A design that lacks a score that the objective reads is left out. One that failed lacks them all.

To add one, write a subclass with `order`, or a `Scalar` with `values`, and list it in `OBJECTIVES`.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from rcc.basics.errors import InputError, unknown
from rcc.options import groups
from rcc.table import REWARD, competence


@dataclass(frozen=True)
class Objective(ABC):
    """An order on design-table rows. `history` has the `columns` of every row that the search has been told."""

    family: str
    """The family whose competence counts."""
    floor: float | None
    """The least task reward to accept, for an objective that `needs_floor`."""

    best_has: ClassVar[str]
    """What sets the first design of the order apart, to follow "the". It may name `{family}` and `{floor}`."""
    selects_on: ClassVar[str]
    """To follow "the search selects on"."""
    uses_reward: ClassVar[bool] = True
    uses_competence: ClassVar[bool] = True
    uses_first_restart: ClassVar[bool] = False
    """Whether the search is told the first restart's score in place of the mean over restarts."""
    needs_floor: ClassVar[bool] = False

    @abstractmethod
    def order(self, designs: pd.DataFrame, history: pd.DataFrame) -> list[int]:
        """The positions of `designs`, best first. Every row of both tables has its scores."""

    def curves(self, history: pd.DataFrame) -> dict[str, float]:
        """Numbers to log each generation. Every row has its scores."""
        return {}

    def best_first(self, designs: pd.DataFrame, history: pd.DataFrame | None = None) -> pd.DataFrame:
        """The rows of `designs` that have their scores, best first. The history is `designs` unless given."""
        scored = self.scored(designs)
        if scored.empty:
            return scored
        return scored.iloc[self.order(scored, scored if history is None else self.scored(history))]

    def scored(self, designs: pd.DataFrame) -> pd.DataFrame:
        """The rows that have every score that this objective reads."""
        has_scores = np.isfinite([designs[column].to_numpy(float) for column in self.columns]).all(axis=0)
        return designs if has_scores.all() else designs[has_scores]

    @property
    def columns(self) -> list[str]:
        """Those of the design table that this objective reads."""
        is_read = {REWARD: self.uses_reward, competence(self.family): self.uses_competence}
        return [column for column in is_read if is_read[column]]

    def reward(self, designs: pd.DataFrame) -> np.ndarray:
        return designs[REWARD].to_numpy(float)

    def competence(self, designs: pd.DataFrame) -> np.ndarray:
        return designs[competence(self.family)].to_numpy(float)


class Scalar(Objective):
    """An objective that gives each design one number, which MAP-Elites needs."""

    @abstractmethod
    def values(self, designs: pd.DataFrame, history: pd.DataFrame) -> np.ndarray:
        """Higher is better. Every row of both tables has its scores."""

    def order(self, designs: pd.DataFrame, history: pd.DataFrame) -> list[int]:
        return _highest_first(self.values(designs, history))


class Reward(Scalar):
    """Task reward alone."""

    best_has = "highest reward"
    selects_on = "task reward"
    uses_competence = False

    def values(self, designs: pd.DataFrame, history: pd.DataFrame) -> np.ndarray:
        return self.reward(designs)


class Competence(Scalar):
    """Competence alone."""

    best_has = "highest {family} competence"
    selects_on = "competence"
    uses_reward = False

    def values(self, designs: pd.DataFrame, history: pd.DataFrame) -> np.ndarray:
        return self.competence(designs)


class Weighted(Scalar):
    """Reward + weight * competence, where the weight gives both the same spread over the history."""

    best_has = "highest weighted sum of reward and {family} competence"
    selects_on = "a weighted sum of task reward and competence"

    def values(self, designs: pd.DataFrame, history: pd.DataFrame) -> np.ndarray:
        return self.reward(designs) + self._weight(history) * self.competence(designs)

    def curves(self, history: pd.DataFrame) -> dict[str, float]:
        return {"weight": self._weight(history)}

    def _weight(self, history: pd.DataFrame) -> float:
        rewards, scores = self.reward(history), self.competence(history)
        # Where one score is constant, any positive weight ranks by the other alone.
        if rewards.min() == rewards.max() or scores.min() == scores.max():
            return 1.0
        return float(rewards.std() / scores.std())


class Constrained(Objective):
    """Deb's rule: the designs that reach the floor, by competence, and then the others, by reward."""

    best_has = "highest {family} competence at a reward of {floor:.2f} or more, or else the highest reward"
    selects_on = "competence, among the designs that reach a floor of task reward"
    needs_floor = True
    floor: float

    def order(self, designs: pd.DataFrame, history: pd.DataFrame) -> list[int]:
        shortfall = (self.floor - self.reward(designs)).clip(min=0)
        return _highest_first(-shortfall, self.competence(designs))

    def curves(self, history: pd.DataFrame) -> dict[str, float]:
        return {"feasible_share": float((self.reward(history) >= self.floor).mean())}


class Pareto(Objective):
    """NSGA-II's order: by front in reward and competence, then the least crowded, then by reward."""

    best_has = "highest reward on the front of reward and {family} competence"
    selects_on = "both task reward and competence (NSGA-II)"
    uses_first_restart = True

    def order(self, designs: pd.DataFrame, history: pd.DataFrame) -> list[int]:
        from pymoo.core.population import Population
        from pymoo.core.problem import Problem
        from pymoo.operators.survival.rank_and_crowding import RankAndCrowding

        reward = self.reward(designs)
        population = Population.new(F=-np.column_stack([reward, self.competence(designs)]))  # pymoo minimises
        # This only marks each design: pymoo's own cut breaks ties with a sort that varies by processor.
        RankAndCrowding().do(Problem(n_obj=2), population)
        front, crowding = population.get("rank", "crowding")
        return _highest_first(-front, crowding, reward)


OBJECTIVES: dict[str, type[Objective]] = {
    "reward": Reward,
    "competence": Competence,
    "weighted": Weighted,
    "constrained": Constrained,
    "nsga2": Pareto,
}


def objective_named(selection: str, family: str = groups.FAMILY, floor: float | None = None) -> Objective:
    """The objective that `--selection` names."""
    if selection not in OBJECTIVES:
        raise unknown("selection", selection, OBJECTIVES)
    kind = OBJECTIVES[selection]
    if kind.needs_floor and (floor is None or not math.isfinite(floor)):
        raise InputError(f"{selection} selection needs a floor; give the least task reward to accept")
    if not kind.needs_floor and floor is not None:
        raise InputError(f"{selection} selection has no floor; leave it out, or select with constrained")
    return kind(family, floor)


def _highest_first(*keys: np.ndarray) -> list[int]:
    """Positions by the first key, then by the next. A tie goes to the earlier row."""
    return sorted(range(len(keys[0])), key=lambda position: [-key[position] for key in keys])
