"""What survives a crude driver, other physics, a noisy or smaller policy, and another training budget."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import stats

from rcc.analysis.against_reward import retention_ratios
from rcc.analysis.declarations import Declarations, Declared
from rcc.analysis.results import (
    Estimate,
    Maybe,
    Unsupported,
    computed,
    mapped,
    or_not_computable,
    require_count,
    value_or_stop,
)
from rcc.analysis.statistics import (
    LEAST_DESIGNS,
    correlation,
    holm,
    is_constant,
    mean_over_searches,
    median_over,
    p_of,
    t_test,
)
from rcc.analysis.table import Pairing, as_numbers, checked_copy, column_or_nan, pairings, unshared, with_selection
from rcc.analysis.thresholds import Thresholds
from rcc.table import SEARCH
from rcc.values.declarations import Declaration

GAIT_GROUPS = ("driver", "start", "physics")
CONTROL = "control"
"""The group whose noise is too small to matter. Its conditions are named after what it was added to."""
GAIT, POLICY = "gait", "policy"
EFFORT = "effort"
BUDGET = "budget"
USUAL_BUDGET = "x1"

_CONTROL_OF = dict.fromkeys(GAIT_GROUPS, GAIT) | {POLICY: POLICY}


@dataclass(frozen=True)
class Disturbed:
    """What designs earn under one condition, and what share of their usual return that is."""

    designs: int
    median_value: float
    retained: Maybe[Estimate] | None
    """The median of value / nominal, where nominal reaches `retention_floor`. None for effort."""
    rho: Maybe[Estimate] | None
    unstable: int
    """The designs whose value comes, in whole or in part, from rollouts that blew up."""
    of_control: Maybe[Estimate] | None = None
    """Like `retained`, but of the design's return under the control. None where no control was run."""

    @property
    def share(self) -> Maybe[Estimate] | None:
        """The share to show: that of the control where there is one, since the nominal return is a lucky draw."""
        return self.retained if self.of_control is None else self.of_control


@dataclass(frozen=True)
class Condition:
    task: str
    group: str
    condition: str
    outcome: Maybe[Disturbed]


@dataclass(frozen=True)
class BudgetEffect:
    """Over the designs that were trained at every budget."""

    designs: int
    median_reward: float
    retention: Maybe[Estimate]
    """The median of competence / reward, over the designs where it is defined at every budget."""
    rho: Maybe[Estimate] | None
    """Of the retention ratios, with those at the usual budget; None at that budget."""
    unstable: int
    """The designs whose reward comes from a rollout that blew up."""


@dataclass(frozen=True)
class Difference:
    """Between the arms' median share retained, or their median effort. Both p-values are Holm-corrected."""

    arm_median: float
    reference_median: float
    per_search: Estimate
    """The mean, over pairs of searches, of the difference between their medians."""
    p: Maybe[float]
    design_level_p: Maybe[float]


@dataclass(frozen=True)
class ArmComparison:
    task: str
    arm: str
    reference: str
    differences: dict[str, Maybe[Difference]]
    """By 'group: condition'."""


@dataclass(frozen=True)
class StressSummary:
    thresholds: Thresholds
    conditions: tuple[Condition, ...]
    budgets: dict[str, Maybe[dict[str, BudgetEffect]]]
    """By task, then by budget."""
    comparisons: tuple[ArmComparison, ...]
    declarations: Declared
    """By group."""


def summarize_stress(
    stress: pd.DataFrame, declarations: Mapping[str, Declaration], thresholds: Thresholds
) -> StressSummary:
    """`stress` has a row per (search, design, group, condition), with its `nominal`, `value` and `unstable`."""
    described = Declarations(declarations)
    rows = with_selection(checked_copy(stress, [*SEARCH, "design", "group", "condition", "nominal", "value"]))
    nominal, value = as_numbers(rows["nominal"]), as_numbers(rows["value"])
    # A share of a return near zero, or below it, says nothing about what was kept.
    share = value / nominal.where(nominal >= thresholds.retention_floor)
    rows = rows.assign(
        nominal=nominal,
        value=value,
        compared=share.where(rows["group"] != EFFORT, value),
        declaration=rows.get("declaration", ""),
        unstable=as_numbers(column_or_nan(rows, "unstable")) > 0,
    )
    rows["control"] = _control_returns(rows)
    rows["of_control"] = value / rows["control"].where(rows["control"] >= thresholds.retention_floor)
    budgets, others = rows[rows["group"] == BUDGET], rows[rows["group"] != BUDGET]
    return StressSummary(
        thresholds,
        tuple(
            Condition(task, group, condition, _outcome(found, described))
            for (task, group, condition), found in others.groupby(["task", "group", "condition"], sort=False)
        ),
        {task: _budget_study(found, described, thresholds) for task, found in budgets.groupby("task")},
        tuple(compare_arms(pairing, described) for pairing in pairings(others[others["group"] != CONTROL])),
        {group: described.summaries(found["declaration"]) for group, found in rows.groupby("group", sort=False)},
    )


def _control_returns(rows: pd.DataFrame) -> list[float]:
    """For each row, what the same gait or policy earns under the control. NaN where that was not run."""
    designs = list(zip(*(rows[name] for name in (*SEARCH, "design")), strict=True))
    cells = zip(designs, rows["group"], rows["condition"], rows["value"], strict=True)
    controls = {(design, condition): value for design, group, condition, value in cells if group == CONTROL}
    subjects = map(_CONTROL_OF.get, rows["group"])
    return [controls.get(key, np.nan) for key in zip(designs, subjects, strict=True)]


def _usable(rows: pd.DataFrame, declarations: Declarations) -> pd.DataFrame:
    """One condition's rows that have a value, if they share a declaration."""
    group, condition = rows.iloc[0][["group", "condition"]]
    rows = rows.dropna(subset="value")
    require_count(len(rows), 1, "design with a value")
    declarations.require_comparable(rows["declaration"], f"{group} ({condition})", rows["arm"])
    return rows


@or_not_computable
def _outcome(rows: pd.DataFrame, declarations: Declarations) -> Disturbed:
    designs = _usable(rows, declarations).sort_values(SEARCH).drop_duplicates("design")
    median, unstable = float(designs["value"].median()), int(designs["unstable"].sum())
    if designs["group"].iloc[0] == EFFORT:
        return Disturbed(len(designs), median, None, None, unstable)
    rho = correlation(designs["nominal"], designs["value"], designs["seed"])
    of_control = _median_ratio(designs["of_control"]) if designs["control"].notna().any() else None
    return Disturbed(len(designs), median, _median_ratio(designs["compared"]), rho, unstable, of_control)


@or_not_computable
def _median_ratio(ratios: pd.Series) -> Maybe[Estimate]:
    require_count(ratios.count(), 1, "design whose return reaches retention_floor")
    return median_over(ratios.dropna().tolist(), "design")


@or_not_computable
def _budget_study(rows: pd.DataFrame, declarations: Declarations, thresholds: Thresholds) -> dict[str, BudgetEffect]:
    by_budget = {
        budget: _usable(found, declarations).sort_values(SEARCH).drop_duplicates("design").set_index("design")
        for budget, found in rows.groupby("condition", sort=False)
    }
    rewards = pd.DataFrame({budget: found["value"] for budget, found in by_budget.items()}).dropna()
    require_count(len(rewards), 1, "design trained at every budget")
    ratios = pd.DataFrame(
        {budget: retention_ratios(found["nominal"], found["value"], thresholds) for budget, found in by_budget.items()}
    ).dropna()

    @or_not_computable
    def ratios_at(budget: str) -> pd.Series:
        thresholds.require_bar("retention_floor", rows["task"].iloc[0])
        if budget not in ratios:
            raise Unsupported(f"no design was trained at {budget}")
        return ratios[budget]

    @or_not_computable
    def agreement(budget: str) -> Maybe[Estimate]:
        return correlation(value_or_stop(ratios_at(budget)), value_or_stop(ratios_at(USUAL_BUDGET)))

    return {
        budget: BudgetEffect(
            len(rewards),
            float(rewards[budget].median()),
            mapped(ratios_at(budget), _median_ratio),
            None if budget == USUAL_BUDGET else agreement(budget),
            int(found.loc[rewards.index, "unstable"].sum()),
        )
        for budget, found in by_budget.items()
    }


def compare_arms(pairing: Pairing, declarations: Declarations) -> ArmComparison:
    differences = {
        f"{group}: {condition}": _difference(found, pairing.arm, declarations)
        for (group, condition), found in pairing.rows.groupby(["group", "condition"], sort=False)
    }
    tested = computed(differences)
    by_search = holm([found.p for found in tested.values()])
    by_design = holm([found.design_level_p for found in tested.values()])
    for name, p, design_level_p in zip(tested, by_search, by_design, strict=True):
        differences[name] = replace(tested[name], p=p, design_level_p=design_level_p)
    return ArmComparison(pairing.task, pairing.arm, pairing.reference, differences)


@or_not_computable
def _difference(rows: pd.DataFrame, arm: str, declarations: Declarations) -> Difference:
    usable = _usable(rows, declarations).dropna(subset="compared")
    ours, theirs = unshared(usable[usable["arm"] == arm], usable[usable["arm"] != arm])
    by_seed = (ours.groupby("seed")["compared"].median() - theirs.groupby("seed")["compared"].median()).dropna()
    require_count(len(by_seed), 1, "pair of searches with designs of their own")
    first, second = (side.drop_duplicates("design")["compared"] for side in (ours, theirs))
    return Difference(
        float(first.median()),
        float(second.median()),
        value_or_stop(mean_over_searches(by_seed.tolist())),
        p_of(t_test(by_seed.tolist())),
        rank_sum_p(first, second),
    )


@or_not_computable
def rank_sum_p(first: pd.Series, second: pd.Series) -> float:
    require_count(min(len(first), len(second)), LEAST_DESIGNS, "designs in each arm")
    if is_constant(np.concatenate([first, second])):
        raise Unsupported("every design has the same value")
    return float(stats.mannwhitneyu(first, second).pvalue)
