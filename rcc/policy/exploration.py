"""Two ways in which rcc's PPO can find more in the same steps. Both use only arithmetic that is exact everywhere."""

import math

import numpy as np

from rcc.policy.kernels.arrays import Floats, Singles
from rcc.policy.kernels.chance import Chance
from rcc.tasks.environment import Environment
from rcc.tasks.vector import Episodes, Transition
from rcc.values.body import Body

_REVIEW_EVERY = 16
_NOTABLE = 0.02
"""A new high or low of an episode's return counts if it passes the old one by this share of the span between them."""


class Noise:
    """Standard normal draws, each of which has the correlation `memory` with that of the step before.

    An actuator takes about six steps to follow its target, so independent draws mostly cancel. PPO still treats these
    as independent, as in Hollenstein, Martius and Piater's *Colored Noise in PPO* (2024).
    """

    def __init__(self, memory: float) -> None:
        self._kept, self._new = np.float32(memory), np.float32(math.sqrt(1 - memory * memory))
        self._last: Singles | None = None

    def draw(self, chance: Chance, out: Singles) -> None:
        """`out` is (steps, environments, actuators), and follows on from the last call's."""
        out[:] = chance.normal(*out.shape)
        if self._kept:
            for step in out:
                self._last = step.copy() if self._last is None else self._kept * self._last + self._new * step
                step[:] = self._last


class ImpatientEpisodes(Episodes):
    """An episode runs out of time once its return has reached no new high or low for `patience` steps.

    A robot that is stuck, or has thrown its box, would otherwise spend most of a training on nothing.
    """

    def __init__(self, body: Body, environment: Environment, size: int, seed: int, patience: int) -> None:
        super().__init__(body, environment, size, seed)
        self._patience = patience
        self._progress = np.zeros((3, size))
        self._highs, self._lows, self._waited = self._progress

    def step(self, actions: Floats) -> Transition:
        transition = super().step(actions)
        if transition.final_observations is not transition.observations:
            self._progress[:, transition.terminated | transition.truncated] = 0
        if self._steps % _REVIEW_EVERY == 0:
            self._review()
        return transition

    def _review(self) -> None:
        returns, margins = self.batch.earned, _NOTABLE * (self._highs - self._lows)
        rose, fell = returns > self._highs + margins, returns < self._lows - margins
        self._highs[rose], self._lows[fell] = returns[rose], returns[fell]
        self._waited[:] = np.where(rose | fell, 0, self._waited + _REVIEW_EVERY)
        if (stalled := self._waited >= self._patience).any():
            self._cuts[stalled] = self._next_cut = self._steps + 1
