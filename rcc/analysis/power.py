"""How many paired seeds a study needs to show a gain in reward or in competence, judged from the spread in a pilot."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from rcc.analysis.arms import ArmAgainstBaseline, ArmSummary, BestScores, Spread
from rcc.analysis.design_experiment import DesignExperiment
from rcc.analysis.endpoints import Endpoint
from rcc.analysis.results import LEVEL, Maybe, Unsupported, computed, or_not_computable, require_count, value_or_stop
from rcc.analysis.statistics import LEAST_SEARCHES_FOR_AN_INTERVAL, is_constant
from rcc.analysis.thresholds import Thresholds
from rcc.table import REWARD, competence

POWER = 0.8
"""The chance of a significant result that a study should have, if the gain is real."""
MOST_SEEDS = 10_000
"""A count that reaches this means this many or more."""
USUAL_GAIN = 0.1
"""Where the user states no gain: this share of the baseline's score."""
_PLAIN_EFFECT = 100
"""A gain of this many standard deviations needs no more seeds than any larger one."""

Score = Literal["best in the band", "best in the search"]


@dataclass(frozen=True)
class SeedsNeeded:
    pilot: int
    """The pairs, or for an arm alone the searches, that the spread comes from."""
    sd: float
    """Of the difference between two arms at one seed."""
    sd_interval: tuple[float, float]
    """A 95% interval, which takes the differences to be normal."""
    gain: float
    gain_is_stated: bool
    seeds: int
    seeds_interval: tuple[int, int]
    """The seeds needed at the two ends of `sd_interval`."""


@dataclass(frozen=True)
class Pilot:
    task: str
    arm: str
    baseline: str | None
    """None for an arm alone. A second arm is then taken to vary as much, and to gain nothing from pairing."""
    score: Score
    needed: Maybe[SeedsNeeded]
    column: str
    """Of the table: task reward, or competence."""

    @property
    def place(self) -> str:
        return self.score.removeprefix("best ")


def seeds_for(effects: ArrayLike, significance: float) -> list[int]:
    """For each gain over its sd: the fewest pairs with which a two-sided paired t-test has the power `POWER`.

    It is never fewer than a verdict needs for its interval.
    """
    sizes = np.minimum(effects, _PLAIN_EFFECT)
    too_few, enough = np.full(len(sizes), LEAST_SEARCHES_FOR_AN_INTERVAL - 1), np.full(len(sizes), MOST_SEEDS)
    while (enough - too_few > 1).any():
        middle = (too_few + enough + 1) // 2
        falls_short = ~(_power(sizes, middle, significance) >= POWER)  # so that a NaN is never enough
        too_few = np.where(falls_short & (middle < enough), middle, too_few)
        enough = np.where(falls_short, enough, middle)
    return enough.tolist()


def _power(effects: np.ndarray, pairs: np.ndarray, significance: float) -> np.ndarray:
    """By t squared, which follows a noncentral F. SciPy's noncentral t gives NaN in its far tail."""
    critical = stats.t.isf(significance / 2, pairs - 1)
    return stats.ncf.sf(critical**2, 1, pairs - 1, effects**2 * pairs)


@or_not_computable
def seeds_needed(
    samples: Sequence[Sequence[float]], level: float, gain: float | None, significance: float
) -> SeedsNeeded:
    """From a pilot's difference at each seed, or from the scores of two arms that are not paired.

    `level` is the baseline's score, which sizes a gain that is None.
    """
    count = min(map(len, samples))
    require_count(count, 2, "seeds with a score")
    if all(map(is_constant, samples)):
        raise Unsupported("every seed gives the same value, so there is no spread to plan from")
    wanted = float(f"{USUAL_GAIN * abs(level):.2g}") if gain is None else gain
    if not wanted:
        raise Unsupported("the baseline scores zero, which gives no scale for a gain; state one with --gain")
    sd, degrees = math.sqrt(sum(np.var(each, ddof=1) for each in samples)), count - 1
    low, high = (sd * math.sqrt(degrees / bound) for bound in reversed(stats.chi2.interval(LEVEL, degrees)))
    fewest, likely, most = seeds_for([wanted / each for each in (low, sd, high)], significance)
    return SeedsNeeded(count, sd, (low, high), wanted, gain is not None, likely, (fewest, most))


def pilots(
    experiments: Sequence[DesignExperiment],
    comparisons: Sequence[ArmAgainstBaseline],
    arms: Sequence[ArmSummary],
    family: str,
    gain: float | None,
    thresholds: Thresholds,
) -> Iterator[Pilot]:
    """One for each design experiment, and in each score for each arm against its baseline, or else alone."""

    def needed(ours: Sequence[float], theirs: Sequence[float], paired: bool) -> Maybe[SeedsNeeded]:
        samples = [np.subtract(ours, theirs).tolist()] if paired else [ours, theirs]
        return seeds_needed(samples, float(np.mean(theirs)) if theirs else 0.0, gain, thresholds.significance)

    @or_not_computable
    def alone(best: Maybe[Spread]) -> Maybe[SeedsNeeded]:
        scores = list(value_or_stop(best).by_seed.values())
        return needed(scores, scores, paired=False)

    for found in experiments:
        if isinstance(found.endpoint, Endpoint):
            contests = computed(found.endpoint.contests).values()
            pairs = [(each.arm_best, each.reference_best) for each in contests if each.arm_best is not None]
            seeds = needed([ours for ours, _ in pairs], [theirs for _, theirs in pairs], paired=True)
            yield Pilot(found.task, found.arm, found.reference, "best in the band", seeds, competence(family))
    for column in (competence(family), REWARD):
        compared = set()
        for each in comparisons:
            if isinstance(best := each.best[column], BestScores):
                compared.add(each.task)
                seeds = needed(best.sides[0], best.sides[1], best.paired)
                yield Pilot(each.task, each.arm, each.baseline, "best in the search", seeds, column)
        for arm in arms:
            if arm.task not in compared:
                yield Pilot(arm.task, arm.arm, None, "best in the search", alone(arm.best[column]), column)
