"""How far each arm's searches get, at what cost, and whether further than another's, whatever sets the two apart.

The design experiment needs a reward-only arm and rewards throughout. This needs only a score, so it also serves
for arms that differ by algorithm or by training, for searches that train nothing, and for those of another program.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rcc.analysis.declarations import Declarations
from rcc.analysis.results import Estimate, Interval, Maybe, Unsupported, or_not_computable, require_count
from rcc.analysis.statistics import (
    LEAST_SEARCHES_FOR_AN_INTERVAL,
    holm,
    improvement,
    p_of,
    student_interval,
    student_reach,
    t_test,
    welch,
)
from rcc.analysis.table import REWARD_ONLY, finished, has_own_algorithm
from rcc.analysis.thresholds import Thresholds
from rcc.search.best import ranking
from rcc.table import REWARD, competence, family_of, fresh, steps_in

_MOST_POINTS = 200
_LIKE_COST = 1.1
"""Arms are compared at equal cost too, once the searches of one cost more than so many times the other's."""


@dataclass(frozen=True)
class Spread:
    """One arm's best scores, one from each search."""

    by_seed: dict[int, float]
    mean: Estimate
    sd: float | None
    """None for a single search."""
    remeasured: bool
    """Whether each search stands with its winner's competence at fresh restarts, in place of its highest."""


@dataclass(frozen=True)
class Progress:
    """The mean over searches of the best reward so far. Each value holds until the next cost."""

    costs: tuple[float, ...]
    means: tuple[float, ...]
    lows: tuple[float, ...]
    highs: tuple[float, ...]
    is_interval: bool
    """Whether those are Student's 95% interval, as from five searches on. Otherwise they are the searches' range."""


@dataclass(frozen=True)
class ArmSummary:
    task: str
    arm: str
    costs: dict[str, float]
    """Of the mean search: in evaluations, and in steps where those are known. Empty if the table holds only a part."""
    best: dict[str, Maybe[Spread]]
    """By column of the table: task reward, and competence."""
    progress: dict[str, Maybe[Progress]]
    """Of task reward, against each of the costs."""


@dataclass(frozen=True)
class BestScores:
    """The highest value of one score in each search."""

    by_seed: dict[int, tuple[float | None, float | None]]
    """The arm's, and the baseline's. Only arms that are not paired can lack one."""
    difference: Estimate
    """The arm's mean over searches minus the baseline's. Its count is that of the arm with fewer searches."""
    p: Maybe[float]
    """A t-test, Holm-corrected over all the comparisons on the task."""
    established: bool
    """Whether there are searches enough for a verdict, and the test is significant."""
    paired: bool
    """Whether the searches are compared seed by seed. If not, the test and the interval are Welch's."""
    remeasured: bool
    """Whether each search stands with its winner's competence at fresh restarts, in place of its highest."""
    improvement: Estimate
    """The chance that a search of the arm beats one of the baseline, whatever their seeds. A tie counts half."""

    @property
    def sides(self) -> list[list[float]]:
        """The arm's scores, and the baseline's."""
        return [[each for each in side if each is not None] for side in zip(*self.by_seed.values(), strict=True)]

    @property
    def allows_verdict(self) -> bool:
        difference = self.difference
        return isinstance(difference.interval, Interval) and difference.count >= LEAST_SEARCHES_FOR_AN_INTERVAL


@dataclass(frozen=True)
class ArmAgainstBaseline:
    task: str
    arm: str
    baseline: str
    same_selection: bool
    """Whether the two rank on the same thing, so that they differ in something else, such as the algorithm."""
    designs: tuple[float, float]
    """The mean number in a search of the arm, and of the baseline. More designs give a higher best."""
    best: dict[str, Maybe[BestScores]]
    """By column of the table: task reward, and competence."""
    same_training: bool
    """Whether the rewards of the two come from trainings that differ in their seed alone."""
    unit: str | None
    """What `costs` count: steps where those are known, or else evaluations. None if the table holds only a part."""
    costs: tuple[float, float] | None
    """Of the mean search of the arm, and of the baseline."""
    within: dict[float, Maybe[BestScores]]
    """Where the costs differ: the best rewards again, by the cost at which the cheaper arm's searches had all ended."""


def mean_of(scores: Sequence[float]) -> Estimate:
    return Estimate(float(np.mean(scores)), len(scores), student_interval(scores))


def arm_summaries(rows: pd.DataFrame, family: str, declarations: Declarations) -> Iterator[ArmSummary]:
    """Of the finished searches of each of one task's arms. `rows` come from `tidy_rows`."""
    rows, units = _with_costs(finished(rows), declarations)
    for name, arm in rows.groupby("arm"):
        best = {column: _spread(arm, column, declarations) for column in (REWARD, competence(family))}
        rewards = best[REWARD]
        curves = {
            unit: _progress(arm[arm["seed"].isin(rewards.by_seed)], unit) if isinstance(rewards, Spread) else rewards
            for unit in units
        }
        yield ArmSummary(arm["task"].iloc[0], str(name), {unit: _cost(arm, unit) for unit in units}, best, curves)


def against_baseline(
    rows: pd.DataFrame, family: str, declarations: Declarations, thresholds: Thresholds
) -> tuple[ArmAgainstBaseline, ...]:
    """Each of one task's arms against its baseline, by their finished searches. `rows` come from `tidy_rows`."""
    found = list(_comparisons(finished(rows), family, declarations))
    holders: list[dict] = [holder for each in found for holder in (each.best, each.within)]
    tested = [(holder, key, best) for holder in holders for key, best in holder.items() if isinstance(best, BestScores)]
    for (holder, key, best), p in zip(tested, holm([best.p for *_, best in tested]), strict=True):
        is_significant = isinstance(p, float) and p < thresholds.significance
        holder[key] = replace(best, p=p, established=is_significant and best.allows_verdict)
    return tuple(found)


def _comparisons(rows: pd.DataFrame, family: str, declarations: Declarations) -> Iterator[ArmAgainstBaseline]:
    rows, units = _with_costs(rows, declarations)
    unit = units[-1] if units else None
    arms = {str(arm): arm_rows for arm, arm_rows in rows.groupby("arm")}
    if len(arms) < 2:
        return
    baseline = min(arms, key=lambda arm: _distance_from_plain(arms[arm], declarations))
    reference = arms.pop(baseline)
    for arm, arm_rows in arms.items():
        ours, theirs = arm_rows, reference
        seeds = set(ours["seed"]) & set(theirs["seed"])
        # A few shared seeds among many others are no reason to drop those others.
        paired = len(seeds) >= min(LEAST_SEARCHES_FOR_AN_INTERVAL, ours["seed"].nunique(), theirs["seed"].nunique())
        if paired:
            ours, theirs = (each[each["seed"].isin(seeds)] for each in (ours, theirs))
        best = {name: _best_scores(ours, theirs, name, paired, declarations) for name in (REWARD, competence(family))}
        costs, within = (_cost(ours, unit), _cost(theirs, unit)) if unit else None, {}
        if unit and costs and isinstance(best[REWARD], BestScores) and max(costs) > _LIKE_COST * min(costs):
            limit = float((ours if costs[0] < costs[1] else theirs).groupby("seed")[unit].sum().max())
            within[limit] = _best_within(limit, unit, ours, theirs, paired, declarations)
        yield ArmAgainstBaseline(
            ours["task"].iloc[0],
            arm,
            baseline,
            set(ours["selection"]) == set(theirs["selection"]),
            (len(ours) / ours["seed"].nunique(), len(theirs) / theirs["seed"].nunique()),
            best,
            declarations.is_uniform(pd.concat([ours, theirs]), REWARD),
            unit,
            costs,
            within,
        )


def _distance_from_plain(arm: pd.DataFrame, declarations: Declarations) -> tuple[bool, bool, int]:
    """The baseline is the arm most like a genetic algorithm on reward with plain PPO; of equals, the first by name."""
    selects_otherwise = bool((arm["selection"] != REWARD_ONLY).any())
    return selects_otherwise, bool(has_own_algorithm(arm).any()), declarations.departures(arm)


def _with_costs(rows: pd.DataFrame, declarations: Declarations) -> tuple[pd.DataFrame, list[str]]:
    """One task's rows with a column for each way to count what a design cost, and their names, the most exact last.

    Steps are counted only where they are known of every design that has a reward. Nothing is counted where a search
    lacks its start, as in a table of winners: its rows are only a part of what it cost.
    """
    if (rows.groupby(["arm", "seed"])["generation"].min() > 1).any():  # some programs count from 1
        return rows, []
    costs = {"evaluations": pd.Series(1.0, index=rows.index)}
    for unit, steps in (("simulator steps", steps_in(rows)), ("training steps", declarations.training_steps(rows))):
        if steps.count() and steps[rows[REWARD].notna()].notna().all():
            costs[unit] = steps.fillna(0)
            break
    return rows.assign(**costs), list(costs)


def _spent(arm: pd.DataFrame, unit: str) -> pd.Series:
    """For each design, what its search had cost by the end of its generation, within which there is no order."""
    if arm["generation"].isna().any():
        raise Unsupported("some designs have no generation")
    totals = arm.groupby(["seed", "generation"])[unit].sum().groupby("seed").cumsum()
    return arm[["seed", "generation"]].join(totals, on=["seed", "generation"])[unit]


@or_not_computable
def _progress(arm: pd.DataFrame, unit: str) -> Progress:
    """It starts where every search has a reward. A search that has ended keeps its best."""
    best = arm[REWARD].groupby([_spent(arm, unit), arm["seed"]]).max().unstack().cummax().ffill().dropna()
    require_count(len(best), 2, "generations with rewards")
    best = best.iloc[np.linspace(0, len(best) - 1, min(len(best), _MOST_POINTS)).round().astype(int)]
    means, lows, highs = (best.agg(name, axis="columns") for name in ("mean", "min", "max"))
    if is_interval := best.shape[1] >= LEAST_SEARCHES_FOR_AN_INTERVAL:
        reaches = student_reach(best.std(axis="columns").to_numpy(), best.shape[1])
        lows, highs = means - reaches, means + reaches
    return Progress(tuple(best.index), tuple(means), tuple(lows), tuple(highs), is_interval)


def _cost(arm: pd.DataFrame, unit: str) -> float:
    return float(arm[unit].sum() / arm["seed"].nunique())


@or_not_computable
def _spread(arm: pd.DataFrame, column: str, declarations: Declarations) -> Spread:
    declarations.require_uniform(arm, column)
    (best,), remeasured = _best_of_searches([arm], column)
    require_count(len(best), 1, f"search with {column} for most of its designs")
    by_seed = {int(seed): float(score) for seed, score in best.items()}
    return Spread(by_seed, mean_of(best.tolist()), float(best.std()) if len(best) > 1 else None, remeasured)


@or_not_computable
def _best_scores(
    ours: pd.DataFrame, theirs: pd.DataFrame, column: str, paired: bool, declarations: Declarations
) -> BestScores:
    declarations.require_rivals(ours, theirs, column)
    scores, remeasured = _best_of_searches([ours, theirs], column)
    best = pd.concat(scores, axis="columns", keys=[0, 1]).sort_index()
    arm, baseline = ((best.dropna() if paired else best)[side].dropna() for side in best)
    count = min(len(arm), len(baseline))
    require_count(count, 1, f"search in each arm with {column} for most of its designs")
    if paired:
        differences = (arm - baseline).tolist()
        interval, p = student_interval(differences), p_of(t_test(differences))
    else:
        interval, p = welch(arm.tolist(), baseline.tolist())
    sides = arm.to_dict(), baseline.to_dict()
    by_seed = {int(seed): (sides[0].get(seed), sides[1].get(seed)) for seed in sorted(sides[0] | sides[1])}
    difference = Estimate(float(arm.mean() - baseline.mean()), count, interval)
    chance, _ = improvement([(arm.to_numpy(), baseline.to_numpy())])
    return BestScores(by_seed, difference, p, False, paired, remeasured, chance)


@or_not_computable
def _best_within(
    limit: float, unit: str, ours: pd.DataFrame, theirs: pd.DataFrame, paired: bool, declarations: Declarations
) -> Maybe[BestScores]:
    early = [arm[_spent(arm, unit) <= limit] for arm in (ours, theirs)]
    if sum(arm["seed"].nunique() for arm in early) < ours["seed"].nunique() + theirs["seed"].nunique():
        raise Unsupported("the first generation of one arm costs more than a whole search of the other")
    return _best_scores(early[0], early[1], REWARD, paired, declarations)


def _best_of_searches(arms: list[pd.DataFrame], column: str) -> tuple[list[pd.Series], bool]:
    """Each arm's by seed, and whether they are the winners' fresh scores, as they are if every search has one."""
    scores = [_remeasured_by_seed(arm, column) for arm in arms]
    if all(each.notna().all() for each in scores):
        return scores, True
    return [_best_by_seed(arm, column) for arm in arms], False


def _remeasured_by_seed(arm: pd.DataFrame, column: str) -> pd.Series:
    """NaN for a search that does not rank on this competence alone, or whose winner has no fresh score."""
    scores = pd.Series(float("nan"), index=arm["seed"].unique())
    if (family := family_of(column)) and fresh(family) in arm:
        for seed, search in arm.groupby("seed"):
            ranked = ranking(search)
            if ranked.family == family and ranked.is_remeasured(winner := search.loc[ranked.order[0]]):
                scores[seed] = winner[fresh(family)]
    return scores


def _best_by_seed(arm: pd.DataFrame, column: str) -> pd.Series:
    """Without the searches that lack the score for most designs, whose best may be among the others."""
    scores = arm.groupby("seed")[column]
    return scores.max()[scores.count() > scores.size() / 2]
