"""What both backends offer: a number of independent rollouts of one body on one task.

The contract:

- Rollouts start reset. `which` picks some of them, each at most once, and results follow its order.
- A rollout's results depend on its own seed and actions alone. Once ended, it must be reset before another step.
- Seed s gives the episode of stock EvoGym's `random.seed(s); env.reset()`. No global generator is disturbed.
- The arrays that a batch returns are the caller's to keep. `latest` and `earned` are its own, and change as it runs.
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
        self.latest = Step(np.zeros(len(seeds)), *(np.zeros(len(seeds), bool) for _ in range(3)))
        """Each rollout's last step, by its number."""
        self.earned = np.zeros(len(seeds))
        """The sum of each present episode's rewards."""
        self._depths = np.zeros(len(seeds))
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
        self.latest.breached[which], self.earned[which] = False, 0.0
        self._restart(which)

    def step(self, which: Indices, actions: Floats) -> Step:
        """`actions` is finite and (len(which), actuators). The backend clips it."""
        self.move(which, actions)
        return self.last_step(which)

    def move(self, which: Indices, actions: Floats) -> bool:
        """As `step`, for a loop that reads `latest`. Returns whether any ended, or has a point deep in an object."""
        if not self._advance(which, actions):
            return False
        rewards, ended, _, breached = self.latest
        for index in which[self._depths[which] > BREACH_DEPTH].tolist():
            self.breaches += not breached[index]
            breached[index] = True
            if self._return_at_rest:
                rewards[index], ended[index] = self.forfeit(index, self.earned[index]) - self.earned[index], True
            self.earned[index] += rewards[index]
        return True

    def last_step(self, which: Indices) -> Step:
        rewards, ended, unstable, breached = self.latest
        return Step(rewards[which], ended[which], unstable[which], breached[which])

    def first_alike(self) -> Indices:
        """For each rollout that has just been reset, the first one whose episode is known to be the same."""
        return np.arange(len(self.seeds), dtype=np.int64)

    @abstractmethod
    def _restart(self, which: Indices) -> None: ...

    @abstractmethod
    def _advance(self, which: Indices, actions: Floats) -> bool:
        """Put a step as EvoGym has it in `latest`, and in `_depths` how deep any point lies. Returns as `move` does.

        Add each reward to `earned`, unless the depth is past `BREACH_DEPTH`. `move` then decides what the step pays.
        """

    @abstractmethod
    def observe(self, which: Indices) -> Floats: ...

    @abstractmethod
    def points(self, index: int) -> Floats:
        """(2, points): everything in one rollout's world, now."""

    @abstractmethod
    def scene(self, points: Floats) -> Scene:
        """Stacked results of `points`, with the voxels that they belong to."""
