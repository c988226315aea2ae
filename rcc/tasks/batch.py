"""What both backends offer: a number of independent rollouts of one body on one task."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from rcc.tasks.rollout import Floats, Scene

Indices = NDArray[np.int64]


class Step(NamedTuple):
    rewards: Floats
    ended: NDArray[np.bool_]
    """The task ended the episode. Reaching the horizon is the caller's to notice."""
    unstable: NDArray[np.bool_]


class Batch(Protocol):
    """Rollouts start reset. `which` picks some of them, and results follow its order.

    A rollout's result depends on its own actions alone. Once ended, it must be reset before another step.
    """

    horizon: int
    observation_size: int

    def reset(self, which: Indices) -> None: ...

    def step(self, which: Indices, actions: Floats) -> Step:
        """`actions` is finite and (len(which), actuators). The backend clips it."""

    def observe(self, which: Indices) -> Floats: ...

    def points(self, index: int) -> Floats:
        """(2, points): everything in one rollout's world, now."""

    def scene(self, points: Floats) -> Scene:
        """Stacked results of `points`, with the voxels that they belong to."""
