"""What both backends offer: a number of independent rollouts of one body on one task.

The contract:

- Rollouts start reset. `which` picks some of them, each at most once, and results follow its order.
- A rollout's results depend on its own seed and actions alone. Once ended, it must be reset before another step.
- Seed s gives the episode of stock EvoGym's `random.seed(s); env.reset()`. No global generator is disturbed.
- The arrays that a batch returns are the caller's to keep.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rcc.tasks.rollout import Floats, Scene

Indices = NDArray[np.int64]


class Step(NamedTuple):
    rewards: Floats
    ended: NDArray[np.bool_]
    """The task ended the episode. Reaching the horizon is the caller's to notice."""
    unstable: NDArray[np.bool_]


class Batch(ABC):
    horizon: int
    observation_size: int

    def __init__(self, seeds: Sequence[int]) -> None:
        self.seeds = list(seeds)
        """Of each rollout's present episode."""
        self.later_seeds: Iterator[int] | None = None
        """If set, each reset takes its seed from here."""

    def reset(self, which: Indices, seeds: Sequence[int] | None = None) -> None:
        """Start episodes: those given, else the next of `later_seeds`, else the same ones again."""
        if seeds is None and self.later_seeds is not None:
            seeds = [next(self.later_seeds) for _ in which]
        if seeds is not None:
            for index, seed in zip(which, seeds, strict=True):
                self.seeds[index] = int(seed)
        self._restart(which)

    @abstractmethod
    def _restart(self, which: Indices) -> None: ...

    @abstractmethod
    def step(self, which: Indices, actions: Floats) -> Step:
        """`actions` is finite and (len(which), actuators). The backend clips it."""

    @abstractmethod
    def observe(self, which: Indices) -> Floats: ...

    @abstractmethod
    def points(self, index: int) -> Floats:
        """(2, points): everything in one rollout's world, now."""

    @abstractmethod
    def scene(self, points: Floats) -> Scene:
        """Stacked results of `points`, with the voxels that they belong to."""
