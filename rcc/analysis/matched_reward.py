"""Arms compared at matched task reward: within each pair of searches, and then across the pairs."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS

from rcc.analysis.declarations import Declarations
from rcc.analysis.results import (
    Estimate,
    Interval,
    Maybe,
    NotComputable,
    Unsupported,
    or_not_computable,
    require_count,
    value_or_stop,
)
from rcc.analysis.statistics import LEAST_DESIGNS, holm, is_constant, mean_over_searches, p_of, t_test
from rcc.analysis.table import Pairing, measured_families, unshared
from rcc.analysis.thresholds import Thresholds
from rcc.table import REWARD, competence

BINS = 5


@dataclass(frozen=True)
class PairEffect:
    """The arm's competence minus the reward-only arm's, at equal reward."""

    designs: int
    by_bins: float
    by_regression: float
    by_curve: float
    """The regression again, on a line through reward that may bend at the edges of the bins."""
    design_level_p: Maybe[float]


@dataclass(frozen=True)
class Effect:
    pairs: dict[int, Maybe[PairEffect]]
    """By seed."""
    by_bins: Estimate
    by_regression: Estimate
    """The mean over pairs, as is `by_bins`."""
    sd: Maybe[float]
    methods_agree: bool
    p: Maybe[float]
    """A t-test of the pairs' regression effects, Holm-corrected over the families."""
    curve_p: Maybe[float]
    """Likewise, of their effects by the curve."""
    established: bool
    """Whether the methods agree in sign, both tests are significant, and there are pairs enough for an interval."""


@dataclass(frozen=True)
class ArmAtMatchedReward:
    arm: str
    reference: str
    selected_on: tuple[str, ...]
    effects: dict[str, Maybe[Effect]]
    """By family."""


def at_matched_reward(pairing: Pairing, declarations: Declarations, thresholds: Thresholds) -> ArmAtMatchedReward:
    rows = pairing.rows
    searches = {seed: unshared(*pair) for seed, pair in pairing.searches.items()}
    effects = {family: _effect(rows, searches, competence(family), declarations) for family in measured_families(rows)}
    tested = {family: effect for family, effect in effects.items() if isinstance(effect, Effect)}
    line_ps, curve_ps = holm([each.p for each in tested.values()]), holm([each.curve_p for each in tested.values()])
    for (family, effect), p, curve_p in zip(tested.items(), line_ps, curve_ps, strict=True):
        # Where competence curves with reward, a straight line credits the bend to the arm that crowds one end.
        is_significant = all(isinstance(each, float) and each < thresholds.significance for each in (p, curve_p))
        established = effect.methods_agree and is_significant and isinstance(effect.by_regression.interval, Interval)
        effects[family] = replace(effect, p=p, curve_p=curve_p, established=established)
    selected_on = set(rows.loc[rows["arm"] == pairing.arm, "selected_on"]) - {""}
    return ArmAtMatchedReward(pairing.arm, pairing.reference, tuple(sorted(selected_on)), effects)


@or_not_computable
def _effect(
    rows: pd.DataFrame,
    searches: dict[int, tuple[pd.DataFrame, pd.DataFrame]],
    column: str,
    declarations: Declarations,
) -> Effect:
    declarations.require_uniform(rows, REWARD, column)
    pairs = {seed: pair_effect(ours, theirs, column) for seed, (ours, theirs) in searches.items()}
    usable = [pair for pair in pairs.values() if isinstance(pair, PairEffect)]
    if not usable:
        value_or_stop(next(iter(pairs.values())))
    effects = [pair.by_regression for pair in usable]
    by_bins = value_or_stop(mean_over_searches([pair.by_bins for pair in usable]))
    by_regression = value_or_stop(mean_over_searches(effects))
    sd = float(np.std(effects, ddof=1)) if len(effects) > 1 else NotComputable("one pair has no spread")
    by_curve = [pair.by_curve for pair in usable]
    agree = by_bins.value * by_regression.value > 0 and float(np.mean(by_curve)) * by_regression.value > 0
    p, curve_p = p_of(t_test(effects)), p_of(t_test(by_curve))
    return Effect(pairs, by_bins, by_regression, sd, agree, p, curve_p, established=False)


@or_not_computable
def pair_effect(ours: pd.DataFrame, theirs: pd.DataFrame, column: str) -> PairEffect:
    arm, reference = (rows[[REWARD, column]].dropna().to_numpy() for rows in (ours, theirs))
    require_count(min(len(arm), len(reference)), LEAST_DESIGNS, "measured designs of its own in each search")
    reward, score = np.concatenate([arm, reference]).T
    in_arm = np.arange(len(reward)) < len(arm)
    if is_constant(score):
        raise Unsupported("every design has the same score")
    if arm[:, 0].min() > reference[:, 0].max() or reference[:, 0].min() > arm[:, 0].max():
        raise Unsupported("the two searches' rewards do not overlap")
    edges = np.quantile(reward, np.arange(1, BINS) / BINS)
    by_bins = _binned_effect(np.searchsorted(edges, reward), score, in_arm)
    predictors = [in_arm, np.ones(len(score))]
    # A constant reward is already matched, and would only duplicate the intercept.
    if not is_constant(reward):
        predictors.append(reward)
    fit = OLS(score, np.column_stack(predictors)).fit()
    p = NotComputable("the fit is exact") if is_constant(fit.resid) else float(fit.pvalues[0])
    bends = np.maximum(reward[:, None] - edges, 0)
    by_curve = np.linalg.lstsq(np.column_stack([*predictors, bends]), score, rcond=None)[0][0]
    return PairEffect(len(score), by_bins, float(fit.params[0]), float(by_curve), p)


def _binned_effect(bins: np.ndarray, score: np.ndarray, in_arm: np.ndarray) -> float:
    differences, weights = [], []
    for number in range(BINS):
        ours, theirs = score[(bins == number) & in_arm], score[(bins == number) & ~in_arm]
        if len(ours) and len(theirs):
            differences.append(ours.mean() - theirs.mean())
            weights.append(1 / (1 / len(ours) + 1 / len(theirs)))
    require_count(len(differences), 1, "reward bin with designs of both arms")
    return float(np.average(differences, weights=weights))
