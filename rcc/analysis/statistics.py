"""Small statistics on arrays. Each refuses data that cannot support it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import optimize, stats
from statsmodels.stats.weightstats import CompareMeans

from rcc.analysis.results import (
    LEVEL,
    Estimate,
    Interval,
    Maybe,
    NotComputable,
    Unsupported,
    or_not_computable,
    require_count,
    value_or_stop,
)

Floats = NDArray[np.float64]

LEAST_DESIGNS = 5
LEAST_SEARCHES_FOR_AN_INTERVAL = 5
SEED = 0
_UPPER_QUANTILE = (1 + LEVEL) / 2


@dataclass(frozen=True)
class TTest:
    t: float
    degrees: float
    p: float


@dataclass(frozen=True)
class SignTest:
    """One-sided, for gains above zero. Ties take no side."""

    higher: int
    lower: int
    ties: int
    p: Maybe[float]


@dataclass(frozen=True)
class Reliability:
    """Whether restarts agree: Shrout and Fleiss's ICC(2,1) and ICC(2,k), with McGraw and Wong's intervals."""

    restarts: int
    single: Estimate
    """ICC(2,1)"""
    mean: Estimate
    """ICC(2,k), for the mean of all the restarts."""
    passed: bool


def is_constant(values: ArrayLike) -> bool:
    """True also when the values differ by rounding error alone."""
    array = np.asarray(values)
    return bool(np.ptp(array) <= 1e-12 * max(1.0, np.abs(array).max()))


@or_not_computable
def mean_over_searches(per_search: Sequence[float]) -> Estimate:
    """With Student's interval, which agrees with `t_test`."""
    require_count(len(per_search), 1, "search with a value")
    interval = student_interval(per_search, LEAST_SEARCHES_FOR_AN_INTERVAL)
    return Estimate(float(np.mean(per_search)), len(per_search), interval)


@or_not_computable
def student_interval(values: Sequence[float], least: int = 2) -> Interval:
    """Of the mean over searches, if there are `least` or more."""
    require_count(len(values), least, "independent searches for an interval")
    if is_constant(values):
        raise Unsupported("every search gives the same value, so there is no spread for an interval")
    mean, reach = np.mean(values), student_reach(np.std(values, ddof=1), len(values))
    return Interval(float(mean - reach), float(mean + reach), "search")


def student_reach(deviation: Floats | np.floating, count: Floats | int) -> Floats:
    """Half the width of Student's interval for a mean of `count` values."""
    return stats.t.ppf(_UPPER_QUANTILE, count - 1) * deviation / np.sqrt(count)


@or_not_computable
def skewed_mean(per_search: Sequence[float]) -> Maybe[Estimate]:
    """For values like gains, of which many are zero and a few are large.

    Student's interval falls short on the side of the long tail, so it is widened to hold that of Willink (2005),
    which allows for the skewness.
    """
    mean, count = value_or_stop(mean_over_searches(per_search)), len(per_search)
    if not isinstance(mean.interval, Interval):
        return mean
    lean, t = stats.skew(per_search, bias=False) / (6 * np.sqrt(count)), stats.t.ppf(_UPPER_QUANTILE, count - 1)
    shifted = np.array([t, -t]) - lean
    root = np.cbrt(1 + 6 * lean * shifted)
    # Willink's (root - 1) / (2 lean), in a form that holds at a skewness of zero too.
    low, high = mean.value - stats.sem(per_search) * 3 * shifted / (root**2 + root + 1)
    widened = Interval(min(float(low), mean.interval.low), max(float(high), mean.interval.high), "search")
    return Estimate(mean.value, count, widened)


def improvement(tasks: Sequence[tuple[Floats, Floats]]) -> tuple[Estimate, float]:
    """The chance that a search of one arm beats a search of another, as a mean over tasks, and its p-value against 0.5.

    The interval is the score interval of Newcombe (2006, method 5). Unlike a bootstrap's, it keeps its width when every
    search wins.
    """
    chance = float(np.mean([(1 + np.sign(ours[:, None] - theirs)).mean() / 2 for ours, theirs in tasks]))
    sizes = np.array([[len(ours), len(theirs)] for ours, theirs in tasks])

    def z(true: float) -> float:
        shared = (sizes.mean(axis=1) - 1) * ((1 - true) / (2 - true) + true / (1 + true))
        variances = true * (1 - true) * (1 + shared) / sizes.prod(axis=1)
        return abs(chance - true) * len(tasks) / np.sqrt(variances.sum())

    def end(extreme: float) -> float:
        """Where `z` reaches its limit, between the estimate and 0 or 1."""
        inner, outer = np.clip([chance, extreme], 1e-9, 1 - 1e-9)
        limit = stats.norm.ppf(_UPPER_QUANTILE)
        return extreme if chance == extreme else optimize.brentq(lambda true: z(true) - limit, inner, outer)

    interval = Interval(end(0.0), end(1.0), "search")
    return Estimate(chance, int(sizes.min(axis=1).sum()), interval), float(2 * stats.norm.sf(z(0.5)))


@or_not_computable
def median_over(values: Sequence[float], unit: Literal["search", "design"]) -> Estimate:
    """With an interval between two of the values, which holds its level whatever their distribution."""
    require_count(len(values), 1, f"{unit} with a value")
    return Estimate(float(np.median(values)), len(values), _median_interval(values, unit))


@or_not_computable
def _median_interval(values: Sequence[float], unit: Literal["search", "design"]) -> Interval:
    low, high = stats.quantile_test(values).confidence_interval(LEVEL)
    if np.isfinite([low, high]).all():
        return Interval(float(low), float(high), unit)
    if unit == "design":
        raise Unsupported("an interval for a median needs at least 6 designs")
    # Five searches are the usual study. Their range misses the median when all of them fall on one side of it.
    require_count(len(values), LEAST_SEARCHES_FOR_AN_INTERVAL, "independent searches for an interval")
    return Interval(float(min(values)), float(max(values)), unit, level=1 - 2 / 2 ** len(values))


@or_not_computable
def correlation(
    first: ArrayLike,
    second: ArrayLike,
    lineages: ArrayLike | None = None,
    method: Literal["spearman", "pearson"] = "spearman",
) -> Estimate:
    """Over the designs that have both values.

    The interval is Fisher's, over designs. Where there are enough lineages, it is widened to hold a
    jackknife over them: a few lineages can agree by luck, so the jackknife never narrows it.
    """
    x, y = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    both = np.isfinite(x) & np.isfinite(y)
    x, y = x[both], y[both]
    require_count(len(x), LEAST_DESIGNS, "designs with both scores")
    if is_constant(x) or is_constant(y):
        raise Unsupported("one of the scores is the same for every design")
    if method == "spearman":
        x, y = stats.rankdata(x), stats.rankdata(y)
    r = float(stats.pearsonr(x, y).statistic)
    low, high = _rank_bounds(r, len(x)) if method == "spearman" else _fisher_bounds(r, len(x))
    if lineages is not None:
        lineages = np.asarray(lineages)[both]
        if len(set(lineages)) >= LEAST_SEARCHES_FOR_AN_INTERVAL:
            wide_low, wide_high = _jackknife_bounds(r, x, y, lineages)
            return Estimate(r, len(x), Interval(min(low, wide_low), max(high, wide_high), "search"))
    return Estimate(r, len(x), Interval(low, high, "design"))


def _fisher_bounds(r: float, count: int, widening: float = 1.0) -> tuple[float, float]:
    reach = float(np.tanh(stats.norm.ppf(_UPPER_QUANTILE) * widening / np.sqrt(count - 3)))
    return (r - reach) / (1 - r * reach), (r + reach) / (1 + r * reach)


def _rank_bounds(rho: float, count: int) -> tuple[float, float]:
    # Fisher's interval has no width at 1, which a few ranks reach by luck; take that of one swap of neighbours.
    one_swap = 1 - 12 / (count * (count**2 - 1))
    centre = min(max(rho, -one_swap), one_swap)
    # Bonett and Wright (2000): ranks widen the interval by this factor.
    low, high = _fisher_bounds(centre, count, np.sqrt(1 + centre**2 / 2))
    return min(low, rho), max(high, rho)


def _jackknife_bounds(r: float, x: Floats, y: Floats, lineages: np.ndarray) -> tuple[float, float]:
    """Student's interval for Fisher's z, from how far z moves as each lineage in turn is left out."""
    # Subtracting a lineage's sums from the totals takes one pass over the designs, however many lineages there are.
    x, y = stats.zscore(x), stats.zscore(y)
    sums = pd.DataFrame(np.column_stack([np.ones_like(x), x, y, x * x, y * y, x * y])).groupby(lineages).sum()
    n, sum_x, sum_y, sum_xx, sum_yy, sum_xy = (sums.sum() - sums).to_numpy().T
    variances = (n * sum_xx - sum_x**2) * (n * sum_yy - sum_y**2)
    left_out = (n * sum_xy - sum_x * sum_y) / np.sqrt(np.maximum(variances, 1e-9))
    z, degrees = _fisher_z(r), len(sums) - 1
    reach = stats.t.ppf(_UPPER_QUANTILE, degrees) * np.sqrt(degrees * np.mean((_fisher_z(left_out) - z) ** 2))
    return float(np.tanh(z - reach)), float(np.tanh(z + reach))


def _fisher_z(r: ArrayLike) -> Floats:
    return np.arctanh(np.clip(r, -1 + 1e-12, 1 - 1e-12))


@or_not_computable
def t_test(per_search: Sequence[float], against: float = 0.0, alternative: str = "two-sided") -> TTest:
    require_count(len(per_search), 2, "pairs of searches")
    if is_constant(per_search):
        raise Unsupported("every pair of searches differs by the same amount, so there is no spread to test")
    test = stats.ttest_1samp(per_search, against, alternative=alternative)
    return TTest(float(test.statistic), float(test.df), float(test.pvalue))


def welch(ours: Sequence[float], theirs: Sequence[float]) -> tuple[Maybe[Interval], Maybe[float]]:
    """The interval and the p-value of the difference between the means of two sets of searches that are not paired."""
    if min(len(ours), len(theirs)) < 2 or (is_constant(ours) and is_constant(theirs)):
        gap = NotComputable("it needs at least 2 searches in each arm, and some spread among them")
        return gap, gap
    test = CompareMeans.from_data(np.asarray(ours), np.asarray(theirs))
    low, high = test.tconfint_diff(1 - LEVEL, usevar="unequal")
    return Interval(float(low), float(high), "search"), float(test.ttest_ind(usevar="unequal")[1])


def sign_test(gains: Sequence[float]) -> SignTest:
    higher, lower = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
    p: Maybe[float] = NotComputable("fewer than 2 searches show a gain or a loss")
    if higher + lower >= 2:
        p = float(stats.binomtest(higher, higher + lower, alternative="greater").pvalue)
    return SignTest(higher, lower, len(gains) - higher - lower, p)


def critical_difference(deviations: Floats, sampled: int, averaged: int, significance: float) -> float:
    """The least difference of two means that a two-sided Welch test takes for real.

    Each of the two `deviations` comes from `sampled` values, and each mean from `averaged` values.
    """
    variances = deviations**2
    if variances.sum() == 0:
        return 0.0
    degrees = (sampled - 1) * variances.sum() ** 2 / (variances**2).sum()
    return float(stats.t.isf(significance / 2, degrees) * np.sqrt(variances.sum() / averaged))


def p_of(test: Maybe[TTest]) -> Maybe[float]:
    return test if isinstance(test, NotComputable) else test.p


def holm(p_values: Sequence[Maybe[float]]) -> list[Maybe[float]]:
    """Holm's correction over the tests that could be run. Statsmodels' own collects garbage at every call."""
    run = np.array([p for p in p_values if not isinstance(p, NotComputable)], dtype=float)
    order = run.argsort()
    run[order] = np.maximum.accumulate(run[order] * np.arange(len(run), 0, -1)).clip(max=1)
    corrected = iter(run.tolist())
    return [p if isinstance(p, NotComputable) else next(corrected) for p in p_values]


@or_not_computable
def reliability(scores: Floats, bar: float) -> Reliability:
    """`scores` is (designs, restarts)."""
    n, k = scores.shape
    require_count(n, LEAST_DESIGNS, "designs measured at every restart")
    require_count(k, 2, "restarts")
    if is_constant(scores.mean(axis=1)):
        raise Unsupported("every design has the same score")
    designs = k * scores.mean(axis=1).var(ddof=1)
    restarts = n * scores.mean(axis=0).var(ddof=1)
    residuals = scores - scores.mean(axis=1, keepdims=True) - scores.mean(axis=0) + scores.mean()
    error = (residuals**2).sum() / ((n - 1) * (k - 1))
    single = float((designs - error) / (designs + (k - 1) * error + k * (restarts - error) / n))
    if 1 + (k - 1) * single <= 0:
        raise Unsupported("the restarts differ so much more than the designs that ICC(2,k) is undefined")

    def of_mean(icc: float) -> float:
        return k * icc / (1 + (k - 1) * icc)

    interval = _icc_interval(single, n, k, designs, restarts, error)
    mean_interval = interval
    if isinstance(interval, Interval):
        mean_interval = NotComputable("the interval of ICC(2,k) has no lower end")
        if 1 + (k - 1) * interval.low > 0:
            mean_interval = Interval(of_mean(interval.low), of_mean(interval.high), "design")
    mean = Estimate(of_mean(single), n, mean_interval)
    return Reliability(k, Estimate(single, n, interval), mean, mean.value >= bar)


def _icc_interval(icc: float, n: int, k: int, designs: float, restarts: float, error: float) -> Maybe[Interval]:
    if icc > 1 - 1e-12:
        return NotComputable("the restarts agree exactly, so there is no spread for an interval")
    # Satterthwaite's degrees of freedom for the blend of the two noise terms.
    between = k * icc * restarts
    within = (n * (1 - icc) + k * icc * (n - 1)) * error
    degrees = (between + within) ** 2 / (between**2 / (k - 1) + within**2 / ((n - 1) * (k - 1)))
    noise = k * restarts + (k * n - k - n) * error
    ratios = (1 / stats.f.ppf(0.975, n - 1, degrees), stats.f.ppf(0.975, degrees, n - 1))
    low, high = (float(n * (f * designs - error) / (noise + n * f * designs)) for f in ratios)
    if not np.isfinite([low, high]).all():
        return NotComputable("the designs differ too little for an interval")
    return Interval(low, high, "design")
