"""The names and arithmetic of a search."""

import math
from collections.abc import Sequence

import numpy as np

from rcc.basics.errors import InputError, require_at_least


def child_count(population: int) -> int:
    """The new designs in each generation after the first. Survivors get an odd population's spare place."""
    require_at_least("population", population, 2)
    return population // 2


def percentile_floor(rewards_by_generation: Sequence[Sequence[float]], percentile: float) -> float:
    """A percentile (0 to 100) of the rewards in the last half of the generations, the middle one included."""
    if not 0 <= percentile <= 100:
        raise InputError(f"the floor's percentile is {percentile}; give a number from 0 to 100")
    late = rewards_by_generation[len(rewards_by_generation) // 2 :]
    rewards = [reward for generation in late for reward in generation if math.isfinite(reward)]
    if not rewards:
        raise InputError("the late generations have no reward to take a floor from; give it as a number")
    return float(np.percentile(rewards, percentile))
