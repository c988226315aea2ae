"""Whether one arm's searches end with better designs than another's, whatever sets the two apart.

The design experiment needs a reward-only arm and rewards throughout. This needs only a score, so it also serves
for arms that differ by algorithm, for searches that train nothing, and for those of another program.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

from rcc.analysis.declarations import Declarations
from rcc.analysis.results import Estimate, Interval, Maybe, or_not_computable, require_count
from rcc.analysis.statistics import LEAST_SEARCHES_FOR_AN_INTERVAL, holm, p_of, student_interval, t_test, welch
from rcc.analysis.table import REWARD_ONLY, finished, has_own_algorithm
from rcc.analysis.thresholds import Thresholds
from rcc.search.best import ranking
from rcc.table import REWARD, competence, family_of, fresh


@dataclass(frozen=True)
class BestScores:
    """The highest value of one score in each search."""

    by_seed: dict[int, tuple[float | None, float | None]]
    """The arm's, and the baseline's. Only arms that are not paired can lack one."""
    difference: Estimate
    """The arm's mean over searches minus the baseline's. Its count is that of the arm with fewer searches."""
    p: Maybe[float]
    """A t-test, Holm-corrected over both scores and all the arms of the task."""
    established: bool
    """Whether there are searches enough for a verdict, and the test is significant."""
    paired: bool
    """Whether the searches are compared seed by seed. If not, the test and the interval are Welch's."""
    remeasured: bool
    """Whether each search stands with its winner's competence at fresh restarts, in place of its highest."""

    @property
    def pairs(self) -> list[tuple[float, float]]:
        return [(ours, theirs) for ours, theirs in self.by_seed.values() if ours is not None and theirs is not None]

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


def against_baseline(
    rows: pd.DataFrame, family: str, declarations: Declarations, thresholds: Thresholds
) -> tuple[ArmAgainstBaseline, ...]:
    """Each of one task's arms against its baseline, by their finished searches. `rows` come from `tidy_rows`."""
    found = list(_comparisons(finished(rows), family, declarations))
    tested = [(each, name, best) for each in found for name, best in each.best.items() if isinstance(best, BestScores)]
    for (comparison, column, best), p in zip(tested, holm([best.p for *_, best in tested]), strict=True):
        is_significant = isinstance(p, float) and p < thresholds.significance
        comparison.best[column] = replace(best, p=p, established=is_significant and best.allows_verdict)
    return tuple(found)


def _comparisons(rows: pd.DataFrame, family: str, declarations: Declarations) -> Iterator[ArmAgainstBaseline]:
    arms = {str(arm): arm_rows for arm, arm_rows in rows.groupby("arm")}
    if len(arms) < 2:
        return
    baseline = min(arms, key=lambda arm: _distance_from_plain(arms[arm]))
    reference = arms.pop(baseline)
    for arm, arm_rows in arms.items():
        ours, theirs = arm_rows, reference
        seeds = set(ours["seed"]) & set(theirs["seed"])
        # A few shared seeds among many others are no reason to drop those others.
        paired = len(seeds) >= min(LEAST_SEARCHES_FOR_AN_INTERVAL, ours["seed"].nunique(), theirs["seed"].nunique())
        if paired:
            ours, theirs = (each[each["seed"].isin(seeds)] for each in (ours, theirs))
        yield ArmAgainstBaseline(
            ours["task"].iloc[0],
            arm,
            baseline,
            set(ours["selection"]) == set(theirs["selection"]),
            (len(ours) / ours["seed"].nunique(), len(theirs) / theirs["seed"].nunique()),
            {name: _best_scores(ours, theirs, name, paired, declarations) for name in (REWARD, competence(family))},
        )


def _distance_from_plain(arm: pd.DataFrame) -> tuple[bool, bool]:
    """The baseline is the arm that is most like a plain genetic algorithm on reward; of equals, the first by name."""
    return bool((arm["selection"] != REWARD_ONLY).any()), bool(has_own_algorithm(arm).any())


@or_not_computable
def _best_scores(
    ours: pd.DataFrame, theirs: pd.DataFrame, column: str, paired: bool, declarations: Declarations
) -> BestScores:
    declarations.require_uniform(pd.concat([ours, theirs]), column)
    scores = [_remeasured_by_seed(rows, column) for rows in (ours, theirs)]
    if not (remeasured := all(each.notna().all() for each in scores)):
        scores = [best_by_seed(rows, column) for rows in (ours, theirs)]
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
    return BestScores(by_seed, difference, p, False, paired, remeasured)


def _remeasured_by_seed(arm: pd.DataFrame, column: str) -> pd.Series:
    """NaN for a search that does not rank on this competence alone, or whose winner has no fresh score."""
    scores = pd.Series(float("nan"), index=arm["seed"].unique())
    if family := family_of(column):
        for seed, search in arm.groupby("seed"):
            ranked = ranking(search)
            if ranked.family == family and ranked.is_remeasured(winner := search.loc[ranked.order[0]]):
                scores[seed] = winner[fresh(family)]
    return scores


def best_by_seed(arm: pd.DataFrame, column: str) -> pd.Series:
    """Without the searches that lack the score for most designs, whose best may be among the others."""
    scores = arm.groupby("seed")[column]
    return scores.max()[scores.count() > scores.size() / 2]
