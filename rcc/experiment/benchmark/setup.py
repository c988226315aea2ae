"""What the suites share."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from rcc import defaults
from rcc.body import Body
from rcc.search.variation import random_body

T = TypeVar("T")
Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Sizes:
    bodies: int
    stock_rollouts: int
    ppo_steps: int
    designs: int
    seed: int

    def random_bodies(self, shape: tuple[int, int] = defaults.SHAPE) -> list[Body]:
        rng = np.random.default_rng(self.seed)
        return [random_body(rng, shape) for _ in range(self.bodies)]


def timed(work: Callable[..., T], *arguments: Any, **keywords: Any) -> tuple[float, T]:
    """Seconds on the clock, and the result."""
    start = time.perf_counter()
    result = work(*arguments, **keywords)
    return time.perf_counter() - start, result
