"""Whether restarts agree: Shrout and Fleiss's ICC(2,1) and ICC(2,k), with McGraw and Wong's intervals."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from rcc.analysis.results import Estimate, Interval, Maybe, NotComputable, Unsupported, or_not_computable, require_count
from rcc.analysis.statistics import LEAST_DESIGNS, Floats, is_constant


@dataclass(frozen=True)
class Reliability:
    restarts: int
    single: Estimate
    """ICC(2,1)"""
    mean: Estimate
    """ICC(2,k), for the mean of all the restarts."""
    passed: bool


@or_not_computable
def reliability(scores: Floats, floor: float) -> Reliability:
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

    interval = _interval(single, n, k, designs, restarts, error)
    mean_interval = interval
    if isinstance(interval, Interval):
        mean_interval = NotComputable("the interval of ICC(2,k) has no lower end")
        if 1 + (k - 1) * interval.low > 0:
            mean_interval = Interval(of_mean(interval.low), of_mean(interval.high), "design")
    mean = Estimate(of_mean(single), n, mean_interval)
    return Reliability(k, Estimate(single, n, interval), mean, mean.value >= floor)


def _interval(icc: float, n: int, k: int, designs: float, restarts: float, error: float) -> Maybe[Interval]:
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
