"""Everything that a design table says: the measurement's results and its two uses in design."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import TypeVar

import pandas as pd

from rcc.analysis import against_reward
from rcc.analysis.against_reward import Ceiling, Explained, MiddleDecile, Retention, Share
from rcc.analysis.declarations import Declarations, Declared
from rcc.analysis.design_experiment import CensoredSearch, DesignExperiment, design_experiment
from rcc.analysis.matched_pairs import MatchedPair, Reversals, reversals, widest_pair
from rcc.analysis.matched_reward import ArmAtMatchedReward, at_matched_reward
from rcc.analysis.prediction import Prediction, predict_from_geometry
from rcc.analysis.results import Estimate, Maybe, NotComputable, or_not_computable
from rcc.analysis.screening import Screening, screen_rows
from rcc.analysis.statistics import correlation
from rcc.analysis.table import REWARD_ONLY, distinct_designs, measured_families, pairings, tidy_rows
from rcc.analysis.thresholds import Thresholds
from rcc.table import REWARD, SEARCH, DesignTable, competence

T = TypeVar("T")


@dataclass(frozen=True)
class FamilyPair:
    first: str
    second: str
    rho: Maybe[Estimate]
    reversals: Maybe[Reversals]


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


def analyze(table: DesignTable, *, family: str, thresholds: Thresholds) -> Findings:
    declarations, rows = Declarations(table.declarations), tidy_rows(table.rows)
    tasks = tuple(_task(task, found, family, declarations, thresholds) for task, found in rows.groupby("task"))
    experiments = tuple(design_experiment(each, family, declarations, thresholds) for each in pairings(rows))
    reward_only = rows[rows["selection"] == REWARD_ONLY]
    screening: Maybe[Screening] = NotComputable("the table has no reward-only search")
    if len(reward_only):
        screening = screen_rows(reward_only, declarations, [family], thresholds)
    censored = tuple(search for experiment in experiments for search in experiment.censored)
    return Findings(family, thresholds, tasks, experiments, censored, screening, declarations.summaries_by_column(rows))


def _task(
    task: str, rows: pd.DataFrame, family: str, declarations: Declarations, thresholds: Thresholds
) -> TaskFindings:
    designs, score = distinct_designs(rows), competence(family)

    @or_not_computable
    def reading(columns: list[str], statistic: Callable[..., Maybe[T]], *arguments: object) -> Maybe[T]:
        """The statistic of the designs, unless one of the columns that it reads is empty or mixed."""
        declarations.require_uniform(rows, *columns)
        return statistic(designs, *arguments)

    def family_pair(first: str, second: str) -> FamilyPair:
        columns = [competence(first), competence(second)]
        rho = reading(columns, _rank_agreement, *columns)
        return FamilyPair(first, second, rho, reading([REWARD, *columns], reversals, *columns, thresholds))

    both = [REWARD, score]
    return TaskFindings(
        task,
        rows.groupby(SEARCH).ngroups,
        len(designs),
        int(designs[REWARD].isna().sum()),
        reading([REWARD], against_reward.at_ceiling, thresholds),
        reading([score], against_reward.at_floor, score, thresholds),
        reading(both, against_reward.explained, score),
        reading(both, against_reward.middle_decile, score),
        reading(both, against_reward.retention, score, thresholds),
        reading(both, widest_pair, score, thresholds),
        tuple(family_pair(*pair) for pair in combinations(measured_families(rows), 2)),
        reading(both, predict_from_geometry, score),
        tuple(at_matched_reward(pairing, declarations, thresholds) for pairing in pairings(rows)),
    )


def _rank_agreement(designs: pd.DataFrame, first: str, second: str) -> Maybe[Estimate]:
    return correlation(designs[first], designs[second], designs["lineage"])
