"""Whether one arm's searches end with better designs than another's, whatever sets the two apart.

The design experiment needs a reward-only arm and rewards throughout. This needs only shared seeds, so it also serves
for arms that differ by algorithm, and for searches that train nothing.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

from rcc.analysis.declarations import Declarations
from rcc.analysis.results import Estimate, Interval, Maybe, or_not_computable, require_count, value_or_stop
from rcc.analysis.statistics import holm, mean_over_searches, p_of, t_test
from rcc.analysis.table import REWARD_ONLY, has_own_algorithm
from rcc.analysis.thresholds import Thresholds
from rcc.declarations import IMPORTED
from rcc.table import REWARD, competence


@dataclass(frozen=True)
class BestScores:
    """The highest value of one score in each search."""

    by_seed: dict[int, tuple[float, float]]
    """The arm's, and the baseline's."""
    difference: Estimate
    """The mean, over seeds, of the arm's minus the baseline's."""
    p: Maybe[float]
    """A paired t-test, Holm-corrected over both scores and all the arms of the task."""
    established: bool
    """Whether there is an interval over searches, and the test is significant."""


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
    """Each of one task's arms against its baseline, at the seeds that they share. `rows` come from `tidy_rows`."""
    found = list(_comparisons(rows[rows["selection"] != IMPORTED], family, declarations))
    tested = [(each, name, best) for each in found for name, best in each.best.items() if isinstance(best, BestScores)]
    for (comparison, column, best), p in zip(tested, holm([best.p for *_, best in tested]), strict=True):
        is_significant = isinstance(p, float) and p < thresholds.significance
        has_interval = isinstance(best.difference.interval, Interval)
        comparison.best[column] = replace(best, p=p, established=is_significant and has_interval)
    return tuple(found)


def _comparisons(rows: pd.DataFrame, family: str, declarations: Declarations) -> Iterator[ArmAgainstBaseline]:
    arms = {str(arm): arm_rows for arm, arm_rows in rows.groupby("arm")}
    if len(arms) < 2:
        return
    baseline = min(arms, key=lambda arm: _distance_from_plain(arms[arm]))
    reference = arms.pop(baseline)
    for arm, arm_rows in arms.items():
        if seeds := set(arm_rows["seed"]) & set(reference["seed"]):
            ours, theirs = (each[each["seed"].isin(seeds)] for each in (arm_rows, reference))
            yield ArmAgainstBaseline(
                ours["task"].iloc[0],
                arm,
                baseline,
                set(ours["selection"]) == set(theirs["selection"]),
                (len(ours) / len(seeds), len(theirs) / len(seeds)),
                {column: _best_scores(ours, theirs, column, declarations) for column in (REWARD, competence(family))},
            )


def _distance_from_plain(arm: pd.DataFrame) -> tuple[bool, bool]:
    """The baseline is the arm that is most like a plain genetic algorithm on reward; of equals, the first by name."""
    return bool((arm["selection"] != REWARD_ONLY).any()), bool(has_own_algorithm(arm).any())


@or_not_computable
def _best_scores(ours: pd.DataFrame, theirs: pd.DataFrame, column: str, declarations: Declarations) -> BestScores:
    declarations.require_uniform(pd.concat([ours, theirs]), column)
    best = pd.concat([best_by_seed(rows, column) for rows in (ours, theirs)], axis="columns").dropna().sort_index()
    require_count(len(best), 1, f"seed at which both searches have {column} for most of their designs")
    by_seed = {int(seed): (float(arm), float(baseline)) for seed, arm, baseline in best.itertuples()}
    differences = [arm - baseline for arm, baseline in by_seed.values()]
    return BestScores(by_seed, value_or_stop(mean_over_searches(differences)), p_of(t_test(differences)), False)


def best_by_seed(arm: pd.DataFrame, column: str) -> pd.Series:
    """Without the searches that lack the score for most designs, whose best may be among the others."""
    scores = arm.groupby("seed")[column]
    return scores.max()[scores.count() > scores.size() / 2]
