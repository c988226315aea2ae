"""What the suites share."""

import statistics
import time
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from rcc.options import defaults
from rcc.options.commands import Benchmark
from rcc.search.variation import random_body
from rcc.values.body import Body

T = TypeVar("T")
Rows = list[dict[str, Any]]


def random_bodies(options: Benchmark, shape: tuple[int, int] = defaults.SHAPE) -> list[Body]:
    rng = np.random.default_rng(options["seed"])
    return [random_body(rng, shape) for _ in range(options["bodies"])]


def timed(work: Callable[..., T], *arguments: Any, **keywords: Any) -> tuple[float, T]:
    """Seconds on the clock, and the result."""
    start = time.perf_counter()
    result = work(*arguments, **keywords)
    return time.perf_counter() - start, result


def computed(work: Callable[..., T], *arguments: Any, **keywords: Any) -> tuple[float, T]:
    """Seconds of this process's processor time, which other programs hardly change, and the result."""
    start = time.process_time()
    result = work(*arguments, **keywords)
    return time.process_time() - start, result


def mean_row(name: str, rows: Rows) -> dict[str, Any]:
    """Of the ratios and the rates."""
    columns = [column for column in rows[0] if "ratio" in column or "steps_a_second" in column]
    return {"task": name} | {column: statistics.geometric_mean(row[column] for row in rows) for column in columns}
