"""What the design experiment measures: the best competence in the band, and the reward given up."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from rcc.analysis.results import (
    Estimate,
    Interval,
    Maybe,
    NotComputable,
    Unsupported,
    computed,
    mapped,
    or_not_computable,
    require_count,
    value_or_stop,
)
from rcc.analysis.statistics import SEED, TTest, mean_over_searches, median_over, t_test
from rcc.analysis.table import column_or_nan
from rcc.analysis.thresholds import Thresholds
from rcc.table import REWARD

SUBSAMPLES = 20_000

Searches = dict[int, tuple[pd.DataFrame, pd.DataFrame]]
"""By seed: the arm's rows and the reward-only arm's."""
BestRewards = dict[int, tuple[float, float]]
"""By seed: the arm's best reward and the reward-only arm's. NaN for a search that has none."""


@dataclass(frozen=True)
class Contest:
    """A row of Table I. Where the arm's band is empty, its best, the gain and the control are None."""

    threshold: float
    arm_band: int
    arm_best: float | None
    reference_band: int
    reference_best: float
    gain: float | None
    outcome: Literal["win", "tie", "loss", "empty"]
    matched_win_share: float | None
    """How often the arm wins once the larger band is subsampled to the size of the smaller."""


@dataclass(frozen=True)
class Endpoint:
    column: str
    contests: dict[int, Maybe[Contest]]
    """By seed."""
    wins: int
    clean_wins: int
    """The wins that survive the band-size control."""
    empty_bands: int
    wins_needed: int
    median_gain: Maybe[Estimate]
    """Over the pairs in which both bands hold a design."""
    passed: Maybe[bool]


@dataclass(frozen=True)
class Ceilings:
    """Each search's best task reward."""

    arm: float
    reference: float
    change: Maybe[float]
    """The difference, as a share of the reward-only arm's."""


@dataclass(frozen=True)
class NonInferiority:
    """Whether the arm's best reward is, typically, no further under the reward-only arm's than the margin."""

    ceilings: dict[int, Maybe[Ceilings]]
    mean_change: Maybe[Estimate]
    test: Maybe[TTest]
    """The paper's test, of the mean change. Noise raises a mean of ratios, so no verdict rests on it."""
    typical_change: Maybe[Estimate]
    """The geometric mean of the arm's best reward over the reward-only arm's, less 1."""
    log_ratio_test: Maybe[TTest]
    """One-sided, against a loss as large as the margin."""
    passed: Maybe[bool]


def bands(
    ours: pd.DataFrame, theirs: pd.DataFrame, thresholds: Thresholds, reward: str = REWARD
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Both searches' designs above one threshold, which the reward-only search sets."""
    edge = thresholds.band_edge(theirs[reward].max())
    return ours[ours[reward] >= edge], theirs[theirs[reward] >= edge]


def endpoint(searches: Searches, column: str, thresholds: Thresholds, reward: str = REWARD) -> Endpoint:
    contests = {seed: _contest(*pair, column, thresholds, reward) for seed, pair in searches.items()}
    decided = computed(contests).values()
    wins = [contest for contest in decided if contest.outcome == "win"]
    needed = math.ceil(round(thresholds.win_share * len(contests), 9))
    median = median_over([contest.gain for contest in decided if contest.gain is not None], "search")
    if isinstance(median, NotComputable):
        median = NotComputable("no pair of searches has a measured design in both bands")
    return Endpoint(
        column,
        contests,
        len(wins),
        sum((win.matched_win_share or 0) >= 1 - thresholds.significance for win in wins),
        sum(contest.outcome == "empty" for contest in decided),
        needed,
        median,
        _meets_bar(len(wins), needed, len(decided), len(contests), median, thresholds),
    )


@or_not_computable
def _meets_bar(
    wins: int, needed: int, decided: int, pairs: int, median: Maybe[Estimate], thresholds: Thresholds
) -> bool:
    require_count(pairs, thresholds.pairs_needed, "pairs of searches")
    if wins + pairs - decided < needed:
        return False
    if decided < pairs:
        raise Unsupported(f"{pairs - decided} of {pairs} pairs could not be decided")
    return value_or_stop(median).value > 0


@or_not_computable
def _contest(ours: pd.DataFrame, theirs: pd.DataFrame, column: str, thresholds: Thresholds, reward: str) -> Contest:
    require_count(min(ours[reward].count(), theirs[reward].count()), 1, f"design with {reward} in each search")
    edge = thresholds.band_edge(float(theirs[reward].max()))
    arm, reference = (column_or_nan(band, column).to_numpy() for band in bands(ours, theirs, thresholds, reward))
    unmeasured = np.isnan(arm).sum() + np.isnan(reference).sum()
    if unmeasured:
        raise Unsupported(f"{column} is missing for {unmeasured} of the designs in the band")
    rival = float(reference.max())
    if not len(arm):
        return Contest(edge, 0, None, len(reference), rival, None, "empty", None)
    best = float(arm.max())
    outcome: Literal["win", "tie", "loss"] = "win" if best > rival else "tie" if best == rival else "loss"
    control = _matched_win_share(arm, reference)
    return Contest(edge, len(arm), best, len(reference), rival, best - rival, outcome, control)


def _matched_win_share(arm: np.ndarray, reference: np.ndarray) -> float:
    # A subsample's maximum wins or loses by whether it drew a decisive design, so only that count is drawn.
    arm_is_larger = len(arm) >= len(reference)
    decisive = arm > reference.max() if arm_is_larger else reference >= arm.max()
    drawn = np.random.default_rng(SEED).hypergeometric(
        decisive.sum(), (~decisive).sum(), min(len(arm), len(reference)), SUBSAMPLES
    )
    return float(np.mean(drawn > 0 if arm_is_larger else drawn == 0))


def best_rewards(searches: Searches, reward: str = REWARD) -> BestRewards:
    return {seed: (float(ours[reward].max()), float(theirs[reward].max())) for seed, (ours, theirs) in searches.items()}


@or_not_computable
def ceilings(arm: float, reference: float, thresholds: Thresholds) -> Ceilings:
    if math.isnan(arm) or math.isnan(reference):
        raise Unsupported("one of the searches has no design with a reward")
    if abs(reference) < thresholds.retention_floor:
        return Ceilings(arm, reference, NotComputable("the reward-only arm's best reward is under retention_floor"))
    return Ceilings(arm, reference, (arm - reference) / abs(reference))


def non_inferiority(best: BestRewards, thresholds: Thresholds) -> NonInferiority:
    margin = thresholds.noninferiority_margin
    by_seed = {seed: ceilings(*pair, thresholds) for seed, pair in best.items()}
    changes = [pair.change for pair in computed(by_seed).values() if isinstance(pair.change, float)]
    log_ratios = _log_ratios(best)
    typical = mapped(log_ratios, _typical_change)
    test = mapped(log_ratios, lambda ratios: t_test(ratios, math.log(1 - margin), "greater"))

    @or_not_computable
    def passed() -> bool:
        require_count(len(value_or_stop(log_ratios)), thresholds.pairs_needed, "pairs of searches")
        return value_or_stop(test).p < thresholds.significance

    papers_test = t_test(changes, -margin, "greater")
    return NonInferiority(by_seed, mean_over_searches(changes), papers_test, typical, test, passed())


@or_not_computable
def _log_ratios(best: BestRewards) -> list[float]:
    log_ratios = []
    for seed, (arm, reference) in best.items():
        # Leaving such a pair out would hide the very searches that lost the most.
        if arm <= 0 or reference <= 0:
            raise Unsupported(f"a best reward at seed {seed} is not above zero, so a loss cannot be put as a share")
        if not math.isnan(arm / reference):
            log_ratios.append(math.log(arm / reference))
    return log_ratios


@or_not_computable
def _typical_change(log_ratios: list[float]) -> Estimate:
    mean = value_or_stop(mean_over_searches(log_ratios))
    interval = mapped(mean.interval, lambda logs: Interval(math.expm1(logs.low), math.expm1(logs.high), "search"))
    return Estimate(math.expm1(mean.value), mean.count, interval)
