"""What the suites share."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from rcc.basics.errors import require_at_least, require_whole
from rcc.options import defaults
from rcc.search.variation import random_body
from rcc.values.body import Body

T = TypeVar("T")
Rows = list[dict[str, Any]]

_LEAST_DESIGNS = 120  # two default searches


@dataclass(frozen=True)
class Sizes:
    bodies: int
    stock_rollouts: int
    ppo_steps: int
    designs: int
    seed: int

    def __post_init__(self) -> None:
        require_at_least("bodies", self.bodies, 1)
        require_whole("stock rollouts", self.stock_rollouts, 1, defaults.BUDGET * defaults.RESTARTS)
        require_at_least("the number of PPO steps", self.ppo_steps, 1)
        require_at_least("designs", self.designs, _LEAST_DESIGNS)
        require_at_least("seed", self.seed, 0)

    def random_bodies(self, shape: tuple[int, int] = defaults.SHAPE) -> list[Body]:
        rng = np.random.default_rng(self.seed)
        return [random_body(rng, shape) for _ in range(self.bodies)]


def timed(work: Callable[..., T], *arguments: Any, **keywords: Any) -> tuple[float, T]:
    """Seconds on the clock, and the result."""
    start = time.perf_counter()
    result = work(*arguments, **keywords)
    return time.perf_counter() - start, result
