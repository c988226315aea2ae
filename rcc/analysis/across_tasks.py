"""An arm against its baseline over several tasks, by the aggregates of Agarwal et al. (2021), known from rliable.

Their percentile bootstrap is too narrow at a few seeds, so the intervals here are wider than rliable's. The library
itself is not used, since it pins a release of `arch` that does not import under pandas 3.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from rcc.analysis.arms import ArmAgainstBaseline, BestScores
from rcc.analysis.results import LEVEL, Estimate, Interval, Maybe, Unsupported, or_not_computable, require_count
from rcc.analysis.statistics import LEAST_SEARCHES_FOR_AN_INTERVAL, SEED, Floats, holm, improvement, student_reach
from rcc.analysis.thresholds import Thresholds

_RESAMPLES = 2000


@dataclass(frozen=True)
class Aggregates:
    """Of the searches' best scores, each as a share of the highest that any search of its task reached."""

    iqm: Estimate
    """The interquartile mean: of the middle half of all the searches."""
    median: Estimate
    """Of the tasks' means, as is `mean`."""
    mean: Estimate
    optimality_gap: Estimate
    """How far the mean falls short of 1."""


@dataclass(frozen=True)
class AcrossTasks:
    arm: str
    baseline: str
    column: str
    tasks: tuple[str, ...]
    aggregates: tuple[Aggregates, Aggregates]
    """The arm's, and the baseline's."""
    improvement: Estimate
    """The chance that a search of the arm beats one of the baseline, as a mean over the tasks."""
    p: Maybe[float]
    """Of the test that this chance is a half, Holm-corrected over all the arms and scores."""
    established: bool
    """Whether there are searches enough for a verdict, and the test is significant."""

    @property
    def allows_verdict(self) -> bool:
        has_spread = all(isinstance(each.iqm.interval, Interval) for each in self.aggregates)
        return has_spread and self.improvement.count >= LEAST_SEARCHES_FOR_AN_INTERVAL


def across_tasks(comparisons: Sequence[ArmAgainstBaseline], thresholds: Thresholds) -> tuple[AcrossTasks, ...]:
    """One for each score in which an arm meets the same baseline on two tasks or more."""
    met: dict[tuple[str, str, str], dict[str, BestScores]] = defaultdict(dict)
    seen: dict[tuple[str, str], list[float]] = defaultdict(list)
    for each in comparisons:
        for column, best in each.best.items():
            if isinstance(best, BestScores):
                met[each.arm, each.baseline, column][each.task] = best
                seen[each.task, column] += [score for side in best.sides for score in side]
    found = []
    for (arm, baseline, column), by_task in met.items():
        if len(by_task) > 1:
            ours, theirs = (
                [as_shares(best.sides[side], seen[task, column]) for task, best in by_task.items()] for side in (0, 1)
            )
            chance, p = improvement(list(zip(ours, theirs, strict=True)))
            both = aggregates(ours), aggregates(theirs)
            found.append(AcrossTasks(arm, baseline, column, tuple(by_task), both, chance, p, established=False))
    return tuple(
        replace(each, p=p, established=each.allows_verdict and isinstance(p, float) and p < thresholds.significance)
        for each, p in zip(found, holm([each.p for each in found]), strict=True)
    )


def as_shares(scores: Sequence[float], of_the_task: Sequence[float]) -> Floats:
    """1 is the task's highest. 0 is a score of zero, or the task's lowest if that is negative."""
    low = min(0, *of_the_task)
    return (np.array(scores) - low) / (max(of_the_task) - low or 1)


def aggregates(by_task: Sequence[Floats]) -> Aggregates:
    """`by_task` holds the score of each search. The tasks are taken as given, and only the seeds as chance."""

    def estimate(statistic: Callable[[Sequence[Floats]], Floats], interval: Maybe[Interval]) -> Estimate:
        return Estimate(float(statistic(by_task)), sum(map(len, by_task)), interval)

    return Aggregates(
        estimate(_iqm, _bootstrapped(_iqm, by_task)),
        estimate(lambda each: np.median(_means(each), axis=0), _median_interval(by_task)),
        estimate(_mean, _bootstrapped(_mean, by_task)),
        estimate(_gap, _bootstrapped(_gap, by_task)),
    )


def _means(by_task: Sequence[Floats]) -> Floats:
    return np.array([scores.mean(axis=-1) for scores in by_task])


def _mean(by_task: Sequence[Floats]) -> Floats:
    return _means(by_task).mean(axis=0)


def _gap(by_task: Sequence[Floats]) -> Floats:
    return 1 - _mean(by_task)


def _iqm(by_task: Sequence[Floats]) -> Floats:
    return stats.trim_mean(np.concatenate(by_task, axis=-1), 0.25, axis=-1)


def _spreads(by_task: Sequence[Floats]) -> tuple[Floats, Floats]:
    """Each task's number of searches, and their standard deviation."""
    counts = np.array([len(scores) for scores in by_task])
    require_count(counts.min(), 2, "searches on every task for an interval")
    if not (deviations := np.array([scores.std(ddof=1) for scores in by_task])).any():
        raise Unsupported("the searches of each task give the same value, so there is no spread for an interval")
    return counts, deviations


@or_not_computable
def _bootstrapped(statistic: Callable[[Sequence[Floats]], Floats], by_task: Sequence[Floats]) -> Interval:
    """Student's interval, with the standard error from drawing each task's searches again."""
    (counts, deviations), rng = _spreads(by_task), np.random.default_rng(SEED)
    drawn = statistic([rng.choice(scores, (_RESAMPLES, len(scores))) for scores in by_task])
    # Drawing n of n understates a variance by (n - 1) / n. The degrees of freedom are Satterthwaite's.
    error, variances = drawn.std() * np.sqrt(counts.min() / (counts.min() - 1)), deviations**2 / counts
    degrees = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
    value, reach = statistic(by_task), error * stats.t.ppf((1 + LEVEL) / 2, degrees)
    return Interval(float(value - reach), float(value + reach), "search")


@or_not_computable
def _median_interval(by_task: Sequence[Floats]) -> Interval:
    """The medians of the ends of the tasks' own intervals. A median rests on one or two of the tasks."""
    counts, deviations = _spreads(by_task)
    means, reaches = _means(by_task), student_reach(deviations, counts)
    return Interval(float(np.median(means - reaches)), float(np.median(means + reaches)), "search")
