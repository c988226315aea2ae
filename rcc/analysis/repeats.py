"""What repeating shows: the luck in one training, and whether bodies keep their order under other physics."""

import math
from dataclasses import dataclass

import pandas as pd

from rcc.analysis.against_reward import explained
from rcc.analysis.results import Estimate, Interval, Maybe, Unsupported, mapped, or_not_computable, value_or_stop
from rcc.analysis.statistics import Reliability, correlation, reliability
from rcc.table import REWARD

CONTROL = "nothing changed"
"""The condition that shows how far a new search alone reorders the bodies."""


@dataclass(frozen=True)
class RewardNoise:
    task: str
    designs: int
    seeds: int
    spread: float
    """The standard deviation of one body's reward over training seeds, pooled over the bodies."""
    reward_reliability: Maybe[Estimate]
    """ICC(2,1), since a design's reward comes from one training."""
    competence_reliability: Maybe[Estimate]
    """ICC(2,k), since a score is the mean of its restarts."""
    observed: Maybe[Estimate]
    """The share of the variance of competence that reward explains, over all the task's designs."""
    corrected: Maybe[Estimate]
    """That share if neither number were noisy."""


def reward_noise(
    task: str, retrainings: pd.DataFrame, designs: pd.DataFrame, restarts: Maybe[Reliability]
) -> RewardNoise:
    """`retrainings` has a `value` by design and seed; `designs` has each design's reward, `score` and lineage."""
    rewards = retrainings.pivot(index="design", columns="seed", values="value").to_numpy()
    of_reward = mapped(reliability(rewards, bar=0), lambda found: found.single)
    of_competence = mapped(restarts, lambda found: found.mean)
    observed = _observed_share(designs)
    bodies, seeds = rewards.shape
    spread = math.sqrt(rewards.var(axis=1, ddof=1).mean())
    corrected = corrected_share(observed, of_reward, of_competence)
    return RewardNoise(task, bodies, seeds, spread, of_reward, of_competence, observed, corrected)


@or_not_computable
def corrected_share(observed: Maybe[Estimate], first: Maybe[Estimate], second: Maybe[Estimate]) -> Estimate:
    """Spearman's correction for attenuation: the share over the product of the two reliabilities, up to 1.

    Each end of the interval takes the least favourable end of all three intervals, so it errs on the wide side.
    """
    share, first, second = value_or_stop(observed), value_or_stop(first), value_or_stop(second)
    if min(first.value, second.value) <= 0:
        raise Unsupported("a score varies as much between repeats as between bodies, so it cannot be corrected")
    value = _divided(share.value, first.value, second.value)
    return Estimate(value, min(first.count, second.count), _corrected_interval(share, first, second))


@or_not_computable
def _corrected_interval(*estimates: Estimate) -> Interval:
    share, first, second = (value_or_stop(each.interval) for each in estimates)
    low, high = _divided(share.low, first.high, second.high), _divided(share.high, first.low, second.low)
    return Interval(low, high, "design")


def _divided(share: float, first: float, second: float) -> float:
    return min(1.0, share / (first * second)) if min(first, second) > 0 else 1.0


@or_not_computable
def _observed_share(designs: pd.DataFrame) -> Estimate:
    if designs.empty:
        raise Unsupported(f"no design has both a {REWARD} and a score under this declaration")
    r = value_or_stop(explained(designs, "score")).pearson
    return Estimate(r.value**2, r.count, mapped(r.interval, _squared))


def _squared(r: Interval) -> Interval:
    low, high = sorted([r.low**2, r.high**2])
    return Interval(0.0 if r.low < 0 < r.high else low, high, r.unit)


@dataclass(frozen=True)
class Reordering:
    condition: str
    rho: Maybe[Estimate]
    """Spearman's, with the scores as declared."""
    median: float
    rollouts: int
    unstable: int


@dataclass(frozen=True)
class OtherPhysics:
    task: str
    designs: int
    median: float
    """Of the scores as declared."""
    control: Reordering
    changes: tuple[Reordering, ...]


def other_physics(task: str, remeasured: pd.DataFrame) -> OtherPhysics:
    """`remeasured` has a row for each (design, condition), with its `value` and the design's `nominal` score."""
    found = {
        condition: Reordering(
            condition,
            correlation(rows["nominal"], rows["value"], rows["lineage"]),
            float(rows["value"].median()),
            int(rows["rollouts"].sum()),
            int(rows["unstable"].sum()),
        )
        for condition, rows in remeasured.groupby("condition", sort=False)
    }
    nominal, control = remeasured.groupby("design")["nominal"].first(), found.pop(CONTROL)
    return OtherPhysics(task, len(nominal), float(nominal.median()), control, tuple(found.values()))
