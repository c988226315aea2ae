"""Whether the budget is enough: the best-of-Q curve, and other samplers at the same budget.

`returns` is (designs, restarts, trials) throughout, in trial order.
"""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from rcc.analysis.results import (
    Estimate,
    Maybe,
    NotComputable,
    Unsupported,
    or_not_computable,
    require_count,
    value_or_stop,
)
from rcc.analysis.statistics import LEAST_DESIGNS, Floats, correlation, is_constant, median_over
from rcc.analysis.thresholds import Thresholds


@dataclass(frozen=True)
class Doubling:
    """What going from `budget` to twice as many trials does."""

    budget: int
    gain: float
    """The median design's rise, as a share of the range of the scores at the doubled budget."""
    rho: Estimate
    passed: bool
    """The paper's rule, which sets the two figures against their bars as if they were exact."""
    rise: Estimate
    """`gain`, with its interval."""

    def verdict(self, thresholds: Thresholds) -> bool | None:
        """None if the intervals allow both that the search has converged and that it has not."""
        too_steep, keeps_order = (
            self.rise.is_above(thresholds.convergence_gain),
            self.rho.is_above(thresholds.convergence_rho),
        )
        if too_steep or keeps_order is False:
            return False
        return True if too_steep is False and keeps_order else None


@dataclass(frozen=True)
class Convergence:
    at_budget: Doubling
    smallest_budget: Maybe[int]
    """The least budget that passes, along with every larger one up to the declared budget."""
    doublings: tuple[Maybe[Doubling], ...]
    """From a budget of 1 up to the declared one."""
    median_scores: tuple[float, ...]
    """From a budget of 1 up to twice the declared one, as are `gaps`."""
    gaps: tuple[float, ...]
    """The median shortfall from the score at twice the declared budget, as a share of that score's range."""


@dataclass(frozen=True)
class SamplerComparison:
    """Another sampler against the declared one, on the same designs at the same budget."""

    designs: int
    median_scores: tuple[float, ...]
    median_gain: float
    share_higher: float
    rho: Maybe[Estimate]
    design_level_p: Maybe[float]
    """Wilcoxon's signed-rank test."""


def best_so_far(returns: Floats) -> Floats:
    """(designs, trials): the score that each budget would have given."""
    return np.maximum.accumulate(returns, axis=2).mean(axis=1)


@or_not_computable
def convergence(returns: Floats, budget: int, thresholds: Thresholds) -> Convergence:
    require_count(len(returns), LEAST_DESIGNS, "designs")
    require_count(returns.shape[2], 2 * budget, "trials a restart")
    curves = best_so_far(returns[:, :, : 2 * budget])
    doublings = tuple(_doubling(curves, trials, thresholds) for trials in range(1, budget + 1))
    at_budget = value_or_stop(doublings[-1])
    failing = [q for q, step in enumerate(doublings, 1) if not (isinstance(step, Doubling) and step.passed)]
    smallest = max(failing, default=0) + 1
    gaps = np.median(curves[:, -1:] - curves, axis=0) / np.ptp(curves[:, -1])
    return Convergence(
        at_budget,
        smallest if at_budget.passed else NotComputable(f"the declared budget of {budget} does not pass"),
        doublings,
        tuple(np.median(curves, axis=0).tolist()),
        tuple(gaps.tolist()),
    )


@or_not_computable
def _doubling(curves: Floats, budget: int, thresholds: Thresholds) -> Doubling:
    before, after = curves[:, budget - 1], curves[:, 2 * budget - 1]
    rho = value_or_stop(correlation(before, after))
    rise = value_or_stop(median_over(((after - before) / np.ptp(after)).tolist(), "design"))
    passed = rise.value < thresholds.convergence_gain and rho.value >= thresholds.convergence_rho
    return Doubling(budget, rise.value, rho, passed, rise)


def compare_samplers(other: Floats, declared: Floats) -> SamplerComparison:
    """Both hold the same designs in the same order, and the same number of trials."""
    curves, reference = best_so_far(other), best_so_far(declared)[:, -1]
    gains = curves[:, -1] - reference
    return SamplerComparison(
        len(gains),
        tuple(np.median(curves, axis=0).tolist()),
        float(np.median(gains)),
        float((gains > 0).mean()),
        correlation(curves[:, -1], reference),
        _signed_rank_p(gains),
    )


@or_not_computable
def _signed_rank_p(gains: Floats) -> float:
    require_count(len(gains), LEAST_DESIGNS, "designs")
    if is_constant(np.append(gains, 0)):
        raise Unsupported("the two samplers give the same scores")
    return float(stats.wilcoxon(gains[gains != 0]).pvalue)
