"""Arms compared at matched task reward: within each pair of searches, and then across the pairs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace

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
    computed,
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
    selection: str


@dataclass(frozen=True)
class PooledArms:
    """The arms that share a rule of selection, over all their tasks. This contrast is never pre-registered."""

    selection: str
    selected_on: str
    arms: tuple[str, ...]
    searches: tuple[tuple[str, int], ...]
    """The task and the seed of each pair."""
    effects: dict[str, Maybe[Effect]]
    """Under the family that they selected on, and that of the analysis. Their `pairs` go by place in `searches`."""


def at_matched_reward(pairing: Pairing, declarations: Declarations, thresholds: Thresholds) -> ArmAtMatchedReward:
    rows = pairing.rows
    searches = {seed: unshared(*pair) for seed, pair in pairing.searches.items()}

    @or_not_computable
    def effect(column: str) -> Maybe[Effect]:
        declarations.require_uniform(rows, REWARD, column)
        return _over_pairs({seed: pair_effect(*pair, column) for seed, pair in searches.items()})

    effects = _judged({family: effect(competence(family)) for family in measured_families(rows)}, thresholds)
    ours = rows[rows["arm"] == pairing.arm]
    selected_on = tuple(sorted(set(ours["selected_on"]) - {""}))
    return ArmAtMatchedReward(pairing.arm, pairing.reference, selected_on, effects, ours["selection"].iloc[0])


def pooled_arms(
    by_task: dict[str, Sequence[ArmAtMatchedReward]], family: str, thresholds: Thresholds
) -> Iterator[PooledArms]:
    """For each rule that selects on competence and was run on several tasks.

    Arms on one task and at one seed start from the same bodies and meet the same rival, so they count as one pair.
    """
    rules = defaultdict(list)
    for task, arms in by_task.items():
        for arm in arms:
            if len(arm.selected_on) == 1:
                rules[arm.selection, arm.selected_on[0]].append((task, arm))
    for (selection, selected_on), members in rules.items():
        found: dict[str, dict[tuple[str, int], list[PairEffect]]] = {selected_on: {}, family: {}}
        for task, arm in members:
            for name, pairs in found.items():
                if isinstance(effect := arm.effects.get(name), Effect):
                    for seed, pair in computed(effect.pairs).items():
                        pairs.setdefault((task, seed), []).append(pair)
        searches = sorted({search for pairs in found.values() for search in pairs})
        if len({task for task, _ in searches}) > 1:
            effects = {
                name: _over_pairs({searches.index(search): _as_one(alike) for search, alike in pairs.items()})
                for name, pairs in found.items()
                if pairs
            }
            names = tuple(sorted({arm.arm for _, arm in members}))
            yield PooledArms(selection, selected_on, names, tuple(searches), _judged(effects, thresholds))


def _as_one(pairs: list[PairEffect]) -> PairEffect:
    if len(pairs) == 1:
        return pairs[0]
    designs, by_bins, by_regression, by_curve = np.mean([astuple(pair)[:4] for pair in pairs], axis=0).tolist()
    return PairEffect(round(designs), by_bins, by_regression, by_curve, NotComputable("it is a mean over several arms"))


def _judged(effects: dict[str, Maybe[Effect]], thresholds: Thresholds) -> dict[str, Maybe[Effect]]:
    """With their verdicts, and with p-values that are corrected over the families."""
    tested = computed(effects)
    line_ps, curve_ps = holm([each.p for each in tested.values()]), holm([each.curve_p for each in tested.values()])
    for (family, effect), p, curve_p in zip(tested.items(), line_ps, curve_ps, strict=True):
        # Where competence curves with reward, a straight line credits the bend to the arm that crowds one end.
        is_significant = all(isinstance(each, float) and each < thresholds.significance for each in (p, curve_p))
        established = effect.methods_agree and is_significant and isinstance(effect.by_regression.interval, Interval)
        tested[family] = replace(effect, p=p, curve_p=curve_p, established=established)
    return effects | tested


@or_not_computable
def _over_pairs(pairs: dict[int, Maybe[PairEffect]]) -> Effect:
    usable = computed(pairs).values()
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
    # Such as the band alone, which would stand for the whole arm and raise the other families' corrected p.
    if 2 * len(arm) <= ours[REWARD].count() or 2 * len(reference) <= theirs[REWARD].count():
        raise Unsupported(f"half or more of a search's trained designs lack {column}")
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
