"""The design experiment's two endpoints: the best competence in the band, and the reward given up."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from rcc.analysis.results import (
    Estimate,
    Maybe,
    NotComputable,
    Unsupported,
    or_not_computable,
    require_count,
    value_or_stop,
)
from rcc.analysis.statistics import SEED, TTest, across_searches, t_test
from rcc.analysis.table import column_or_nan
from rcc.analysis.thresholds import Thresholds
from rcc.table import REWARD

SUBSAMPLES = 20_000

Searches = dict[int, tuple[pd.DataFrame, pd.DataFrame]]
"""By seed: the arm's rows and the reward-only arm's."""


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
    change: float
    """The difference, as a share of the reward-only arm's."""


@dataclass(frozen=True)
class NonInferiority:
    ceilings: dict[int, Maybe[Ceilings]]
    mean_change: Maybe[Estimate]
    test: Maybe[TTest]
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
    decided = [contest for contest in contests.values() if isinstance(contest, Contest)]
    wins = [contest for contest in decided if contest.outcome == "win"]
    needed = math.ceil(round(thresholds.win_share * len(contests), 9))
    median = across_searches([contest.gain for contest in decided if contest.gain is not None])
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
    edge = thresholds.band_edge(_best_rewards(ours, theirs, reward)[1])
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


def _best_rewards(ours: pd.DataFrame, theirs: pd.DataFrame, reward: str) -> tuple[float, float]:
    require_count(min(ours[reward].count(), theirs[reward].count()), 1, f"design with {reward} in each search")
    return float(ours[reward].max()), float(theirs[reward].max())


@or_not_computable
def ceilings(ours: pd.DataFrame, theirs: pd.DataFrame, thresholds: Thresholds, reward: str) -> Ceilings:
    arm, reference = _best_rewards(ours, theirs, reward)
    if abs(reference) < thresholds.retention_floor:
        raise Unsupported("the reward-only search's best reward is too near zero for a relative change")
    return Ceilings(arm, reference, (arm - reference) / abs(reference))


def non_inferiority(searches: Searches, thresholds: Thresholds) -> NonInferiority:
    by_seed = {seed: ceilings(*pair, thresholds, REWARD) for seed, pair in searches.items()}
    changes = [pair.change for pair in by_seed.values() if isinstance(pair, Ceilings)]
    test = t_test(changes, -thresholds.noninferiority_margin, "greater")

    @or_not_computable
    def passed() -> bool:
        usable = "" if len(changes) == len(by_seed) else " whose best reward is far enough from zero for a ratio"
        require_count(len(changes), thresholds.pairs_needed, f"pairs of searches{usable}")
        return value_or_stop(test).p < thresholds.significance

    return NonInferiority(by_seed, across_searches(changes, np.mean), test, passed())
