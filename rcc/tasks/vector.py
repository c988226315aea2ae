"""Rollouts for training, which start again as they end."""

from typing import NamedTuple

import numpy as np

from rcc.tasks.environment import Environment
from rcc.tasks.rollout import Floats
from rcc.values.body import Body


class Transition(NamedTuple):
    observations: Floats
    """Where an episode has just finished, the first of the next."""
    rewards: Floats
    terminated: np.ndarray
    truncated: np.ndarray
    """The horizon was reached, whether or not the task ended the episode too."""
    final_observations: Floats
    """What the step itself led to."""
    breached: np.ndarray


class Episodes:
    """On a task with chance, `seed` fixes the episodes, and none of them is a declared one."""

    def __init__(self, body: Body, environment: Environment, size: int, seed: int = 0) -> None:
        self.batch = environment.open_training(body, size, seed)
        self._everyone = np.arange(size, dtype=np.int64)
        self._ages = np.zeros(size, dtype=np.int64)

    def reset(self) -> Floats:
        self.batch.reset(self._everyone)
        self._ages[:] = 0
        return self.batch.observe(self._everyone)

    def step(self, actions: Floats) -> Transition:
        result = self.batch.step(self._everyone, actions)
        self._ages += 1
        observations = final = self.batch.observe(self._everyone)
        truncated = self._ages >= self.batch.horizon
        finished = (result.ended | truncated).nonzero()[0]
        if len(finished):
            self.batch.reset(finished)
            self._ages[finished] = 0
            observations = final.copy()
            observations[finished] = self.batch.observe(finished)
        return Transition(observations, result.rewards, result.ended, truncated, final, result.breached)
