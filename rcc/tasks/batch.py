"""What both backends offer: a number of independent rollouts of one body on one task.

The contract:

- Rollouts start reset. `which` picks some of them, each at most once, and results follow its order.
- A rollout's results depend on its own seed and actions alone. Once ended, it must be reset before another step.
- Seed s gives the episode of stock EvoGym's `random.seed(s); env.reset()`. No global generator is disturbed.
- The arrays that a batch returns are the caller's to keep.
- Its numbers are EvoGym's, unless it is told to `forfeit_breaches`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rcc.engine.constants import ACTION_RANGE
from rcc.tasks.rollout import PENALTY, Floats, Scene

Indices = NDArray[np.int64]

BREACH_DEPTH = 0.024
"""A point that lies deeper than this inside another object has breached it. docs/engine.md has the evidence."""


def as_actions(given: ArrayLike) -> Floats:
    """Floats of any width stay as they are, since `clipped` depends on it."""
    actions = np.asarray(given)
    return actions if actions.dtype.kind == "f" else np.asarray(given, np.float64)


def clipped(actions: Floats) -> Floats:
    """In their own precision, as in EvoGym. The limits of float32 actions are thus 0.60000002 and 1.60000002."""
    return actions.clip(*ACTION_RANGE)


class Step(NamedTuple):
    rewards: Floats
    ended: NDArray[np.bool_]
    """The task ended the episode. Reaching the horizon is the caller's to notice."""
    unstable: NDArray[np.bool_]
    breached: NDArray[np.bool_]
    """At this step or an earlier one of the episode, a point lay deep inside another object."""


Advance = tuple[Floats, NDArray[np.bool_], NDArray[np.bool_], Floats]
"""A step as EvoGym has it: the rewards, the ends and the unstable ends. Then how deep any point lies in an object."""


class Batch(ABC):
    horizon: int
    observation_size: int

    def __init__(self, seeds: Sequence[int]) -> None:
        self.seeds = list(seeds)
        """Of each rollout's present episode."""
        self.later_seeds: Iterator[int] | None = None
        """If set, each reset takes its seed from here."""
        self.breaches = 0
        """How many episodes have breached so far."""
        self._breached, self._earned = np.zeros(len(seeds), bool), np.zeros(len(seeds))
        self._return_at_rest: Callable[[int], float] | None = None

    def forfeit_breaches(self, return_at_rest: Callable[[int], float]) -> None:
        """From now on a breach ends its episode, with `forfeit` as the return. The function takes an episode's seed."""
        self._return_at_rest = return_at_rest

    def forfeit(self, index: int, earned: float) -> float:
        """Less than lying still earns, so that ending an episode early is no way out of negative rewards."""
        if self._return_at_rest is None:
            return earned
        return min(earned, self._return_at_rest(self.seeds[index])) - PENALTY

    def reset(self, which: Indices, seeds: Sequence[int] | None = None) -> None:
        """Start episodes: those given, else the next of `later_seeds`, else the same ones again."""
        if seeds is None and self.later_seeds is not None:
            seeds = [next(self.later_seeds) for _ in which]
        if seeds is not None:
            for index, seed in zip(which, seeds, strict=True):
                self.seeds[index] = int(seed)
        self._breached[which], self._earned[which] = False, 0.0
        self._restart(which)

    def step(self, which: Indices, actions: Floats) -> Step:
        """`actions` is finite and (len(which), actuators). The backend clips it."""
        rewards, ended, unstable, depths = self._advance(which, actions)
        if max(depths.tolist(), default=0.0) > BREACH_DEPTH:  # on so few numbers, lists are quicker than NumPy
            breached = depths > BREACH_DEPTH
            self.breaches += int(np.count_nonzero(breached & ~self._breached[which]))
            self._breached[which] |= breached
            if self._return_at_rest:
                rewards, ended = np.array(rewards, np.float64), ended | breached
                for slot, index in zip(np.flatnonzero(breached), which[breached], strict=True):
                    rewards[slot] = self.forfeit(index, self._earned[index]) - self._earned[index]
        if self._return_at_rest:
            self._earned[which] += rewards
        return Step(rewards, ended, unstable, self._breached[which])

    @abstractmethod
    def _restart(self, which: Indices) -> None: ...

    @abstractmethod
    def _advance(self, which: Indices, actions: Floats) -> Advance: ...

    @abstractmethod
    def observe(self, which: Indices) -> Floats: ...

    @abstractmethod
    def points(self, index: int) -> Floats:
        """(2, points): everything in one rollout's world, now."""

    @abstractmethod
    def scene(self, points: Floats) -> Scene:
        """Stacked results of `points`, with the voxels that they belong to."""
