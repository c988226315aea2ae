"""Rollouts that start again as they end."""

from typing import NamedTuple

import numpy as np

from rcc.body import Body
from rcc.tasks.environment import Environment
from rcc.tasks.rollout import Floats


class Transition(NamedTuple):
    observations: Floats
    rewards: Floats
    terminated: np.ndarray
    truncated: np.ndarray
    final_observations: Floats


class Episodes:
    def __init__(self, body: Body, environment: Environment, size: int) -> None:
        self._batch = environment.open(body, size)
        self._everyone = np.arange(size, dtype=np.int64)
        self._ages = np.zeros(size, dtype=np.int64)

    def reset(self) -> Floats:
        self._batch.reset(self._everyone)
        self._ages[:] = 0
        return self._batch.observe(self._everyone)

    def step(self, actions: Floats) -> Transition:
        result = self._batch.step(self._everyone, actions)
        self._ages += 1
        observations = final = self._batch.observe(self._everyone)
        truncated = self._ages >= self._batch.horizon
        finished = (result.ended | truncated).nonzero()[0]
        if len(finished):
            self._batch.reset(finished)
            self._ages[finished] = 0
            observations = final.copy()
            observations[finished] = self._batch.observe(finished)
        return Transition(observations, result.rewards, result.ended, truncated, final)
