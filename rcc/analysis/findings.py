"""Everything that a design table says: the measurement's results and its two uses in design."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import TypeVar

import pandas as pd

from rcc.analysis import against_reward
from rcc.analysis.across_tasks import AcrossTasks, across_tasks
from rcc.analysis.against_reward import Ceiling, Explained, MiddleDecile, Retention, Share
from rcc.analysis.arms import ArmAgainstBaseline, ArmSummary, against_baseline, arm_summaries
from rcc.analysis.declarations import Declarations, Declared
from rcc.analysis.design_experiment import CensoredSearch, DesignExperiment, design_experiment
from rcc.analysis.elite_maps import SearchMap, elite_maps_in
from rcc.analysis.matched_pairs import MatchedPair, Reversals, reported_pair, reversals
from rcc.analysis.matched_reward import ArmAtMatchedReward, PooledArms, at_matched_reward, pooled_arms
from rcc.analysis.power import Pilot, pilots
from rcc.analysis.prediction import Prediction, predict_from_geometry
from rcc.analysis.results import Estimate, Maybe, NotComputable, or_not_computable
from rcc.analysis.screening import Screening, screen
from rcc.analysis.statistics import correlation
from rcc.analysis.table import (
    REWARD_ONLY,
    column_or_nan,
    distinct_designs,
    is_trained_afterwards,
    measured_families,
    tidy_rows,
    trained_pairings,
    unfinished_names,
)
from rcc.analysis.thresholds import Thresholds
from rcc.search.best import Ranking
from rcc.search.objectives import Competence
from rcc.table import REWARD, SEARCH, DesignTable, competence

T = TypeVar("T")


@dataclass(frozen=True)
class FamilyPair:
    first: str
    second: str
    rho: Maybe[Estimate]
    reversals: Maybe[Reversals]


@dataclass(frozen=True)
class MostCompetent:
    design: str
    arm: str
    score: float
    reward: float | None
    median_score: float
    """Of all the task's measured bodies."""
    remeasured: bool
    """Whether `score` is from fresh restarts. If not, it is the highest of many, and so too high."""


@dataclass(frozen=True)
class TaskFindings:
    task: str
    searches: int
    designs: int
    """Distinct bodies."""
    without_reward: int
    ceiling: Maybe[Ceiling]
    at_floor: Maybe[Share]
    explained: Maybe[Explained]
    middle_decile: Maybe[MiddleDecile]
    retention: Maybe[Retention]
    matched_pair: Maybe[MatchedPair]
    family_pairs: tuple[FamilyPair, ...]
    geometry: Maybe[Prediction]
    arms: tuple[ArmAtMatchedReward, ...]
    designs_with_repeats: int
    """A body counts once for each search that holds it."""
    measured: int
    """The distinct bodies that have a score under the family."""
    trained_afterwards: int
    """The rewards that searches without training got later, for their best few. No statistic pools them."""
    most_competent: Maybe[MostCompetent]

    @property
    def is_on_reward(self) -> bool:
        """Whether most trained bodies have no competence, as after a search that measures only its best."""
        return 2 * self.measured < self.designs - self.without_reward


@dataclass(frozen=True)
class Findings:
    family: str
    thresholds: Thresholds
    tasks: tuple[TaskFindings, ...]
    experiments: tuple[DesignExperiment, ...]
    censored: tuple[CensoredSearch, ...]
    screening: Maybe[Screening]
    declarations: Declared
    """By column of the table."""
    bodies: int
    """Distinct over all the tasks."""
    comparisons: tuple[ArmAgainstBaseline, ...]
    pilots: tuple[Pilot, ...]
    archives: tuple[SearchMap, ...]
    """The elite maps of the searches by MAP-Elites. The name is a key of `--json`."""
    unfinished: tuple[str, ...]
    """The searches with generations still to run. No comparison of arms and no count of seeds takes them in."""
    has_competence: bool
    """Whether any design is measured under any family. If none is, a report tells of reward alone."""
    arms: tuple[ArmSummary, ...]
    across_tasks: tuple[AcrossTasks, ...]
    pooled: tuple[PooledArms, ...]


def analyze(table: DesignTable, *, family: str, thresholds: Thresholds, gain: float | None = None) -> Findings:
    """`gain` is the difference between arms that a later study should be able to show."""
    declarations, rows = Declarations(table.declarations), tidy_rows(table.rows)
    by_task = dict(iter(rows.groupby("task")))
    tasks = tuple(_task(task, found, family, declarations, thresholds) for task, found in by_task.items())
    experiments = tuple(design_experiment(each, family, declarations, thresholds) for each in trained_pairings(rows))
    comparisons = tuple(
        each for found in by_task.values() for each in against_baseline(found, family, declarations, thresholds)
    )
    arms = tuple(each for found in by_task.values() for each in arm_summaries(found, family, declarations))
    reward_only = rows[rows["selection"] == REWARD_ONLY]
    screening: Maybe[Screening] = NotComputable("the table has no reward-only search")
    if len(reward_only):
        screening = screen(DesignTable(reward_only, table.declarations), families=[family], thresholds=thresholds)
    censored = tuple(search for experiment in experiments for search in experiment.censored)
    declared, bodies = declarations.summaries_by_column(rows), rows["design"].nunique()
    return Findings(
        family,
        thresholds,
        tasks,
        experiments,
        censored,
        screening,
        declared,
        bodies,
        comparisons,
        tuple(pilots(experiments, comparisons, arms, family, gain, thresholds)),
        elite_maps_in(table),
        unfinished_names(rows),
        bool(measured_families(rows)),
        arms,
        across_tasks(comparisons, thresholds),
        tuple(pooled_arms({task.task: task.arms for task in tasks}, family, thresholds)),
    )


def _task(
    task: str, rows: pd.DataFrame, family: str, declarations: Declarations, thresholds: Thresholds
) -> TaskFindings:
    score, every_row, every_design = competence(family), rows, distinct_designs(rows)
    is_afterwards = is_trained_afterwards(rows)
    pairings = list(trained_pairings(rows))
    rows = rows.assign(**{REWARD: rows[REWARD].mask(is_afterwards)})
    designs = distinct_designs(rows) if is_afterwards.any() else every_design

    @or_not_computable
    def reading(columns: list[str], statistic: Callable[..., Maybe[T]], *arguments: object) -> Maybe[T]:
        """The statistic of the designs, unless one of the columns that it reads is empty or mixed."""
        if REWARD in columns and is_afterwards.any() and not rows[REWARD].count():
            return NotComputable("only designs that were chosen after their search have a reward")
        declarations.require_uniform(rows, *columns)
        return statistic(designs, *arguments)

    def family_pair(first: str, second: str) -> FamilyPair:
        columns = [competence(first), competence(second)]
        rho = reading(columns, lambda found: correlation(found[columns[0]], found[columns[1]], found["lineage"]))
        return FamilyPair(first, second, rho, reading([REWARD, *columns], reversals, *columns, thresholds))

    both = [REWARD, score]
    return TaskFindings(
        task,
        rows.groupby(SEARCH).ngroups,
        len(designs),
        int(every_design[REWARD].isna().sum()),
        reading([REWARD], against_reward.at_ceiling, thresholds),
        reading([score], against_reward.share_under_bar, score, thresholds),
        reading(both, against_reward.explained, score),
        reading(both, against_reward.middle_decile, score),
        reading(both, against_reward.retention, score, thresholds),
        reading(both, lambda _: reported_pair(every_row, family, declarations, thresholds)),
        tuple(family_pair(*pair) for pair in combinations(measured_families(rows), 2)),
        reading(both, predict_from_geometry, score),
        tuple(at_matched_reward(pairing, declarations, thresholds) for pairing in pairings),
        len(rows),
        int(column_or_nan(designs, score).count()),
        int(is_afterwards.sum()),
        reading([score], lambda _: _most_competent(every_row, every_design, family)),
    )


def _most_competent(rows: pd.DataFrame, designs: pd.DataFrame, family: str) -> MostCompetent:
    ranked, column = Ranking.by(Competence(family, None), rows), competence(family)
    row = rows.loc[ranked.order[0]]
    rewards = rows.loc[rows["design"] == row["design"], REWARD].dropna().tolist()
    score, median = float(row[ranked.reported(row, column)]), float(designs[column].median())
    return MostCompetent(row["design"], row["arm"], score, next(iter(rewards), None), median, ranked.is_remeasured(row))
