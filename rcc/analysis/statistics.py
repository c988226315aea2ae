"""Small statistics on arrays. Each refuses data that cannot support it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats
from statsmodels.stats.multitest import multipletests

from rcc.analysis.results import Estimate, Interval, Maybe, NotComputable, Unsupported, or_not_computable, require_count

Floats = NDArray[np.float64]

LEAST_DESIGNS = 5
# The range of n values holds their median with probability 1 - 2 / 2**n, so fewer cannot approach 95%.
LEAST_SEARCHES_TO_RESAMPLE = 5
RESAMPLES = 5000
SEED = 0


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


def is_constant(values: ArrayLike) -> bool:
    """True also when the values differ by rounding error alone."""
    array = np.asarray(values)
    return bool(np.ptp(array) <= 1e-12 * max(1.0, np.abs(array).max()))


@or_not_computable
def bootstrap(per_search: ArrayLike, statistic: Callable[..., Floats]) -> Interval:
    """A seeded percentile interval; `statistic` takes an `axis`."""
    values = np.asarray(per_search)
    require_count(len(values), LEAST_SEARCHES_TO_RESAMPLE, "independent searches for an interval")
    # Hesterberg (2015): plain percentiles are too narrow for small samples, so take wider ones.
    n = len(values)
    level = 2 * stats.norm.cdf(np.sqrt(n / (n - 1)) * stats.t.ppf(0.975, n - 1)) - 1
    low, high = stats.bootstrap(
        (values,), statistic, n_resamples=RESAMPLES, confidence_level=level, method="percentile", rng=SEED
    ).confidence_interval
    return Interval(float(low), float(high), "search")


@or_not_computable
def across_searches(per_search: Sequence[float], statistic: Callable[..., Floats] = np.median) -> Estimate:
    require_count(len(per_search), 1, "search with a value")
    return Estimate(float(statistic(per_search)), len(per_search), bootstrap(per_search, statistic))


@or_not_computable
def correlation(
    first: ArrayLike,
    second: ArrayLike,
    lineages: ArrayLike | None = None,
    method: Literal["spearman", "pearson"] = "spearman",
) -> Estimate:
    """Over the designs that have both values.

    The interval is Fisher's, over designs. Where there are enough lineages, it is widened to hold a
    bootstrap over them: a few lineages can agree by luck, so the bootstrap never narrows it.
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
    resampled = None if lineages is None else _resampled_correlation(x, y, np.asarray(lineages)[both])
    if isinstance(resampled, Interval):
        return Estimate(r, len(x), Interval(min(low, resampled.low), max(high, resampled.high), "search"))
    return Estimate(r, len(x), Interval(low, high, "design"))


def _fisher_bounds(r: float, count: int, widening: float = 1.0) -> tuple[float, float]:
    reach = float(np.tanh(stats.norm.ppf(0.975) * widening / np.sqrt(count - 3)))
    return (r - reach) / (1 - r * reach), (r + reach) / (1 + r * reach)


def _rank_bounds(rho: float, count: int) -> tuple[float, float]:
    # Fisher's interval has no width at 1, which a few ranks reach by luck; take that of one swap of neighbours.
    one_swap = 1 - 12 / (count * (count**2 - 1))
    centre = min(max(rho, -one_swap), one_swap)
    # Bonett and Wright (2000): ranks widen the interval by this factor.
    low, high = _fisher_bounds(centre, count, np.sqrt(1 + centre**2 / 2))
    return min(low, rho), max(high, rho)


def _resampled_correlation(x: Floats, y: Floats, lineages: np.ndarray) -> Maybe[Interval]:
    # Adding up each lineage's moments makes a resample cost its lineages, not its designs.
    x, y = stats.zscore(x), stats.zscore(y)
    moments = pd.DataFrame(np.column_stack([np.ones_like(x), x, y, x * x, y * y, x * y]))
    sums = moments.groupby(lineages).sum().to_numpy().T

    def pearson(drawn: np.ndarray, axis: int) -> Floats:
        n, sx, sy, sxx, syy, sxy = sums[:, drawn.astype(int)].sum(axis=-1)
        variances = (n * sxx - sx**2) * (n * syy - sy**2)
        return np.clip((n * sxy - sx * sy) / np.sqrt(np.maximum(variances, 1e-9)), -1, 1)

    return bootstrap(np.arange(sums.shape[1]), pearson)


@or_not_computable
def t_test(per_search: Sequence[float], against: float = 0.0, alternative: str = "two-sided") -> TTest:
    require_count(len(per_search), 2, "pairs of searches")
    if is_constant(per_search):
        raise Unsupported("every pair of searches differs by the same amount, so there is no spread to test")
    test = stats.ttest_1samp(per_search, against, alternative=alternative)
    return TTest(float(test.statistic), float(test.df), float(test.pvalue))


def sign_test(gains: Sequence[float]) -> SignTest:
    higher, lower = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
    p: Maybe[float] = NotComputable("fewer than 2 searches show a gain or a loss")
    if higher + lower >= 2:
        p = float(stats.binomtest(higher, higher + lower, alternative="greater").pvalue)
    return SignTest(higher, lower, len(gains) - higher - lower, p)


def p_of(test: Maybe[TTest]) -> Maybe[float]:
    return test if isinstance(test, NotComputable) else test.p


def holm(p_values: Sequence[Maybe[float]]) -> list[Maybe[float]]:
    """Holm's correction over the tests that could be run."""
    run = [p for p in p_values if not isinstance(p, NotComputable)]
    corrected = iter(multipletests(run, method="holm")[1].tolist() if run else [])
    return [p if isinstance(p, NotComputable) else next(corrected) for p in p_values]
