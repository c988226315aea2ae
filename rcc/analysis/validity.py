"""The checks that make a restricted-control score a measurement, each against its threshold."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from rcc.analysis.against_reward import MiddleDecile, Share, middle_decile, share_under_bar
from rcc.analysis.convergence import Convergence, SamplerComparison, compare_samplers, convergence
from rcc.analysis.declarations import Declarations, Declared
from rcc.analysis.repeats import OtherPhysics, RewardNoise, other_physics, reward_noise
from rcc.analysis.results import (
    Estimate,
    Maybe,
    NotComputable,
    Unsupported,
    or_not_computable,
    require_count,
    value_or_stop,
)
from rcc.analysis.statistics import LEAST_DESIGNS, Floats, Reliability, correlation, is_constant, reliability
from rcc.analysis.table import as_numbers, checked_copy, in_family_order
from rcc.analysis.thresholds import Thresholds
from rcc.basics.errors import require_at_least
from rcc.table import DECLARATION, REWARD, competence
from rcc.values.declarations import Declaration

LADDER = ("C0", "C1", "C2")
PREREGISTERED_PAIR = ("C2", "C2x")
POLICY = "trained policy"
RETRAININGS = "training at new seeds"
OTHER_PHYSICS = "other physics"
_NOT_RUN = pd.DataFrame()


@dataclass(frozen=True)
class Invariance:
    family: str
    positional: bool
    designs: int
    relabellings: int
    largest_change: float
    invariant: bool


@dataclass(frozen=True)
class Discrimination:
    at_floor: Maybe[Share]
    unsaturated: Maybe[bool]
    middle_decile: Maybe[MiddleDecile]


@dataclass(frozen=True)
class Agreement:
    first: str
    second: str
    rho: Maybe[Estimate]
    passed: bool | None
    """None where no threshold was set beforehand, or there is no rho."""


@dataclass(frozen=True)
class Rung:
    designs: int
    median: float
    median_step: float | None
    """The median design's gain over the rung below; None on the lowest."""
    rho_with_declared: Maybe[Estimate] | None


@dataclass(frozen=True)
class Rollouts:
    family: str
    sampler: str
    count: int
    unstable: int


@dataclass(frozen=True)
class TaskValidity:
    task: str
    designs: int
    reliability: Maybe[Reliability]
    convergence: Maybe[Convergence]
    samplers: dict[str, Maybe[SamplerComparison]]
    discrimination: Maybe[Discrimination]
    agreements: tuple[Agreement, ...]
    ladder: dict[str, Maybe[Rung]]
    rollouts: tuple[Rollouts, ...]


@dataclass(frozen=True)
class Validity:
    family: str
    sampler: str
    budget: int
    thresholds: Thresholds
    invariance: tuple[Invariance, ...]
    tasks: tuple[TaskValidity, ...]
    declarations: Declared
    """By family; under another sampler, by 'family by sampler'."""
    reward_noise: tuple[RewardNoise, ...]
    other_physics: tuple[OtherPhysics, ...]


def validate(
    restarts: pd.DataFrame,
    invariance: pd.DataFrame,
    declarations: Mapping[str, Declaration],
    *,
    family: str,
    sampler: str,
    budget: int,
    thresholds: Thresholds,
    retrainings: pd.DataFrame = _NOT_RUN,
    designs: pd.DataFrame = _NOT_RUN,
    remeasured: pd.DataFrame = _NOT_RUN,
) -> Validity:
    """`restarts` has a row per (task, design, family, sampler, restart), with its `returns` in order.

    The last three tables are for the checks of `repeats.py`, which train or measure bodies again.
    """
    require_at_least("budget", budget, 1)
    described = Declarations(declarations)
    rows = checked_copy(restarts, ["task", "design", REWARD, "family", "sampler", "restart", "returns", "unstable"])
    rows = rows.assign(declaration=rows.get(DECLARATION, ""))
    rows[REWARD] = as_numbers(rows[REWARD])
    tasks = tuple(
        _TaskChecks(task_rows, described, family, sampler, budget, thresholds).checks(task)
        for task, task_rows in rows.groupby("task")
    )
    declared = {
        name if by == sampler else f"{name} by {by}": described.summaries(group["declaration"])
        for (name, by), group in rows.groupby(["family", "sampler"])
    }
    noise, physics = [], []
    for task in tasks:
        if len(rows := _on_task(retrainings, task.task)):
            noise.append(reward_noise(task.task, rows, _on_task(designs, task.task), task.reliability))
        if len(rows := _on_task(remeasured, task.task)):
            physics.append(other_physics(task.task, rows))
    for subject, rows in ((RETRAININGS, retrainings), (OTHER_PHYSICS, remeasured)):
        if len(rows):
            declared[subject] = described.summaries(rows[DECLARATION])
    relabelled = _invariance(invariance)
    return Validity(family, sampler, budget, thresholds, relabelled, tasks, declared, tuple(noise), tuple(physics))


def _on_task(rows: pd.DataFrame, task: str) -> pd.DataFrame:
    return rows[rows["task"] == task] if len(rows) else rows


def _invariance(table: pd.DataFrame) -> tuple[Invariance, ...]:
    if table.empty:
        return ()
    rows = checked_copy(table, ["design", "family", "positional", "relabellings", "largest_change"])
    groups = dict(list(rows.dropna(subset="largest_change").groupby("family")))
    return tuple(
        Invariance(
            family,
            bool(groups[family]["positional"].all()),
            groups[family]["design"].nunique(),
            int(groups[family]["relabellings"].min()),
            float(groups[family]["largest_change"].max()),
            bool((groups[family]["largest_change"] == 0).all()),
        )
        for family in in_family_order(groups)
    )


@dataclass(frozen=True, eq=False)
class _TaskChecks:
    """One task's restarts, and the declaration under test."""

    rows: pd.DataFrame
    declarations: Declarations
    family: str
    sampler: str
    budget: int
    thresholds: Thresholds

    def checks(self, task: str) -> TaskValidity:
        families = in_family_order(self.rows.loc[self.rows["sampler"] == self.sampler, "family"])
        samplers = set(self.rows.loc[self.rows["family"] == self.family, "sampler"]) - {self.sampler}
        scores = {family: self.scores(family) for family in [*families, self.family]}
        return TaskValidity(
            task,
            self.rows["design"].nunique(),
            self.reliability(),
            self.convergence(),
            {sampler: self.sampler_comparison(sampler) for sampler in sorted(samplers)},
            self.discrimination(scores[self.family]),
            tuple(self.agreement(first, second, scores) for first, second in combinations(families, 2)),
            self.ladder(scores),
            tuple(
                Rollouts(family, sampler, int(group["returns"].map(len).sum()), int(group["unstable"].sum()))
                for (family, sampler), group in self.rows.groupby(["family", "sampler"])
            ),
        )

    def returns(self, family: str, sampler: str, trials: int) -> tuple[pd.Index, Floats]:
        """The designs that have `trials` returns at every restart, and (designs, restarts, trials)."""
        rows = self.rows[(self.rows["family"] == family) & (self.rows["sampler"] == sampler)]
        self.declarations.require_comparable(rows["declaration"], competence(family))
        usable = [len(each) >= trials and bool(np.isfinite(each[:trials]).all()) for each in rows["returns"]]
        complete = rows.loc[usable].drop_duplicates(["design", "restart"])
        grid = complete.pivot(index="design", columns="restart", values="returns").dropna()
        if grid.empty:
            raise Unsupported(f"no design has {trials} trials of {family} by {sampler} at every restart")
        return grid.index, np.array([[each[:trials] for each in row] for row in grid.to_numpy()], dtype=float)

    @property
    def rewards(self) -> pd.Series:
        return self.rows.groupby("design")[REWARD].first()

    @or_not_computable
    def scores(self, family: str) -> pd.Series:
        designs, returns = self.returns(family, self.sampler, self.budget)
        return pd.Series(returns.max(axis=2).mean(axis=1), index=designs)

    @or_not_computable
    def reliability(self) -> Maybe[Reliability]:
        _, returns = self.returns(self.family, self.sampler, self.budget)
        return reliability(returns.max(axis=2), self.thresholds.icc_floor)

    @or_not_computable
    def convergence(self) -> Maybe[Convergence]:
        _, returns = self.returns(self.family, self.sampler, 2 * self.budget)
        return convergence(returns, self.budget, self.thresholds)

    @or_not_computable
    def sampler_comparison(self, sampler: str) -> SamplerComparison:
        ours, other = self.returns(self.family, sampler, self.budget)
        theirs, declared = self.returns(self.family, self.sampler, self.budget)
        require_count(len(ours.intersection(theirs)), 1, "design measured by both samplers")
        return compare_samplers(other[ours.isin(theirs)], declared[theirs.isin(ours)])

    @or_not_computable
    def discrimination(self, scores: Maybe[pd.Series]) -> Discrimination:
        values = value_or_stop(scores)
        require_count(len(values), LEAST_DESIGNS, "measured designs")
        if is_constant(values):
            raise Unsupported("every design has the same score")
        designs = pd.DataFrame({"task": self.rows["task"].iloc[0], REWARD: self.rewards, "score": values})
        low = share_under_bar(designs, "score", self.thresholds)
        unsaturated = low.share < self.thresholds.floor_share if isinstance(low, Share) else low
        return Discrimination(low, unsaturated, middle_decile(designs, "score"))

    def agreement(self, first: str, second: str, scores: dict[str, Maybe[pd.Series]]) -> Agreement:
        rho = _rho(scores[first], scores[second])
        if (first, second) != PREREGISTERED_PAIR or isinstance(rho, NotComputable):
            return Agreement(first, second, rho, None)
        return Agreement(first, second, rho, rho.value >= self.thresholds.family_agreement)

    def ladder(self, scores: dict[str, Maybe[pd.Series]]) -> dict[str, Maybe[Rung]]:
        steps = {name: scores[name] for name in (*LADDER, self.family) if name in scores}
        steps[POLICY] = self.rewards.dropna()
        rungs: dict[str, Maybe[Rung]] = {}
        below = None
        for name, values in steps.items():
            if isinstance(values, NotComputable):
                rungs[name] = values
            elif values.empty:
                rungs[name] = NotComputable("no design has a task reward")
            else:
                rise = pd.Series([], dtype=float) if below is None else (values - below).dropna()
                step = float(rise.median()) if len(rise) else None
                rho = None if name == self.family else _rho(values, scores[self.family])
                rungs[name], below = Rung(len(values), float(values.median()), step, rho), values
        return rungs


@or_not_computable
def _rho(first: Maybe[pd.Series], second: Maybe[pd.Series]) -> Maybe[Estimate]:
    first, second = value_or_stop(first).align(value_or_stop(second))
    return correlation(first, second)
