"""Rollouts for training, which start again as they end."""

from typing import NamedTuple

import numpy as np

from rcc.tasks.environment import Environment
from rcc.tasks.rollout import Floats
from rcc.values.body import Body


class Transition(NamedTuple):
    """Its rewards and flags hold only until the next step."""

    observations: Floats
    """Where an episode has just finished, the first of the next."""
    rewards: Floats
    terminated: np.ndarray
    truncated: np.ndarray
    """The horizon was reached, whether or not the task ended the episode too."""
    final_observations: Floats
    """What the step itself led to. If this is the same array as `observations`, no episode finished."""
    breached: np.ndarray


class Episodes:
    """On a task with chance, `seed` fixes the episodes, and none of them is a declared one."""

    def __init__(self, body: Body, environment: Environment, size: int, seed: int = 0) -> None:
        self.batch = environment.open_training(body, size, seed)
        self._everyone = np.arange(size, dtype=np.int64)
        self._steps, self._next_cut = 0, self.batch.horizon
        self._cuts = np.full(size, self._next_cut)
        """The step at which each episode runs out of time."""

    def reset(self) -> Floats:
        self.batch.reset(self._everyone)
        self._cuts[:] = self._next_cut = self._steps + self.batch.horizon
        return self.batch.observe(self._everyone)

    def step(self, actions: Floats) -> Transition:
        batch = self.batch
        is_eventful = batch.move(self._everyone, actions)
        self._steps += 1
        final = batch.observe(self._everyone)
        if not is_eventful and self._steps < self._next_cut:
            rewards, none, _, breached = batch.latest
            return Transition(final, rewards, none, none, final, breached)
        result, truncated, observations = batch.last_step(self._everyone), self._cuts == self._steps, final.copy()
        if len(finished := np.flatnonzero(result.ended | truncated)):
            batch.reset(finished)
            self._cuts[finished] = self._steps + batch.horizon
            self._next_cut = int(self._cuts.min())
            observations[finished] = batch.observe(finished)
        return Transition(observations, result.rewards, result.ended, truncated, final, result.breached)
