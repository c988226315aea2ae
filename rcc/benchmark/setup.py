"""What the suites share."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from rcc.options import defaults
from rcc.options.commands import Benchmark
from rcc.search.variation import random_body
from rcc.tasks.rollout import Floats
from rcc.values.body import Body

T = TypeVar("T")
Rows = list[dict[str, Any]]


def random_bodies(options: Benchmark, shape: tuple[int, int] = defaults.SHAPE) -> list[Body]:
    rng = np.random.default_rng(options["seed"])
    return [random_body(rng, shape) for _ in range(options["bodies"])]


def stock_return(env: Any, script: Floats) -> float:
    """Of a plain EvoGym loop, in an environment that has been reset."""
    total = 0.0
    for action in script:
        _, reward, ended, _, _ = env.step(action)
        total += reward
        if ended:
            break
    return float(total)


def timed(work: Callable[..., T], *arguments: Any, **keywords: Any) -> tuple[float, T]:
    """Seconds on the clock, and the result."""
    start = time.perf_counter()
    result = work(*arguments, **keywords)
    return time.perf_counter() - start, result
