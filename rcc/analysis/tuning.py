"""What tuning gained: the tuned gait against the measurement's best, under disturbances that neither was chosen on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from rcc.analysis.results import LEVEL

Stressed = Mapping[str, Mapping[str, float]]
"""A gait's mean returns, by group and condition."""


@dataclass(frozen=True)
class Gain:
    """Mean returns under the same drivers, and Student's 95% interval for their paired difference."""

    drivers: int
    before: float
    after: float
    gain: float
    low: float
    high: float


@dataclass(frozen=True)
class Comparison:
    condition: str
    before: float
    after: float


def paired_gain(before: Sequence[float], after: Sequence[float]) -> Gain:
    gains = np.subtract(after, before)
    gain = float(gains.mean())
    reach = float(stats.t.ppf((1 + LEVEL) / 2, len(gains) - 1) * stats.sem(gains))
    return Gain(len(gains), float(np.mean(before)), float(np.mean(after)), gain, gain - reach, gain + reach)


def comparisons(before: Stressed, after: Stressed) -> list[Comparison]:
    """A change of physics is one chaotic rollout, so only the mean over all such changes is worth comparing."""
    found = [Comparison("control", before["control"]["gait"], after["control"]["gait"])]
    for group in ("driver", "start"):
        found += [Comparison(name, value, after[group][name]) for name, value in before.get(group, {}).items()]
    if "physics" in before:
        means = (float(np.mean(list(side["physics"].values()))) for side in (before, after))
        found.append(Comparison("other physics", *means))
    return found
