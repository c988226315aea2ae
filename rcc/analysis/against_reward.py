"""What task reward says about competence. Each function takes one task's distinct designs."""

from dataclasses import dataclass

import pandas as pd

from rcc.analysis.results import Estimate, or_not_computable, require_count, value_or_stop
from rcc.analysis.statistics import LEAST_DESIGNS, correlation
from rcc.analysis.thresholds import Thresholds
from rcc.engine.constants import VOXEL_SIZE
from rcc.table import REWARD
from rcc.tasks.task import built_in_tasks

MIDDLE_DECILE = (0.45, 0.55)


@dataclass(frozen=True)
class Share:
    count: int
    total: int
    share: float


@dataclass(frozen=True)
class Explained:
    pearson: Estimate
    variance: float
    """The share of the variance of competence that a line through reward accounts for."""
    by_seed: dict[int, float]
    """That share among the bodies of each seed alone, where they are enough for one."""


@dataclass(frozen=True)
class MiddleDecile:
    """The designs from the 45th to the 55th percentile of reward."""

    rewards: tuple[float, ...]
    scores: tuple[float, ...]
    reward_span: float
    competence_span: float


@dataclass(frozen=True)
class Retention:
    """Competence over task reward: reported, never compared on."""

    median: float
    quartiles: tuple[float, float]
    defined: int
    undefined: int


@dataclass(frozen=True)
class Ceiling:
    """The designs so near the best reward seen that reward no longer tells them apart."""

    best_reward: float
    designs: Share
    is_task_limit: bool
    """Whether the best is known to be all that the task pays. If not, it is no ceiling: a search may have stalled."""


def share_of(flags: pd.Series) -> Share:
    return Share(int(flags.sum()), len(flags), float(flags.mean()))


@or_not_computable
def explained(designs: pd.DataFrame, column: str) -> Explained:
    pearson = value_or_stop(correlation(designs[REWARD], designs[column], designs["lineage"], "pearson"))
    within = {
        int(seed): correlation(rows[REWARD], rows[column], method="pearson")
        for seed, rows in (designs.groupby("seed") if "seed" in designs else ())
    }
    shares = {seed: r.value**2 for seed, r in within.items() if isinstance(r, Estimate)}
    return Explained(pearson, pearson.value**2, shares)


@or_not_computable
def middle_decile(designs: pd.DataFrame, column: str) -> MiddleDecile:
    scored = designs.dropna(subset=[REWARD, column])
    middle = scored[scored[REWARD].between(*scored[REWARD].quantile(MIDDLE_DECILE))]
    require_count(len(middle), 2, "designs in the middle decile of reward")
    rewards, scores = tuple(middle[REWARD].tolist()), tuple(middle[column].tolist())
    return MiddleDecile(rewards, scores, max(rewards) - min(rewards), max(scores) - min(scores))


@or_not_computable
def share_under_bar(designs: pd.DataFrame, column: str, thresholds: Thresholds) -> Share:
    scores = designs[column].dropna()
    require_count(len(scores), LEAST_DESIGNS, "measured designs")
    thresholds.require_bar("competence_floor", designs["task"].iloc[0])
    return share_of(scores < thresholds.competence_floor)


@or_not_computable
def at_ceiling(designs: pd.DataFrame, thresholds: Thresholds) -> Ceiling:
    rewards = designs[REWARD].dropna()
    require_count(len(rewards), LEAST_DESIGNS, "trained designs")
    best = float(rewards.max())
    near_best = share_of(rewards >= best - thresholds.reward_ceiling * abs(best))
    return Ceiling(best, near_best, _crossed_finish_line(designs.loc[rewards.idxmax()]))


def _crossed_finish_line(design: pd.Series) -> bool:
    """Where a task pays for distance, only an episode that ends at the finish line earns all of it and the bonus."""
    task = built_in_tasks().get(design["task"])
    if task is None or not task.has_walker_scale or (finish := getattr(task, "finish", None)) is None:
        return False
    # The robot's centre starts somewhere within the width of its grid.
    longest, width = (finish - task.start[0]) * VOXEL_SIZE, len(design["body"].split("/")[0]) * VOXEL_SIZE
    most = longest + getattr(task, "bonus", 1.0)
    return bool(max(longest, most - width) < design[REWARD] <= most + VOXEL_SIZE)


def retention_ratios(competence: pd.Series, reward: pd.Series, thresholds: Thresholds) -> pd.Series:
    return competence / reward.where(reward.abs() >= thresholds.retention_floor)


@or_not_computable
def retention(designs: pd.DataFrame, column: str, thresholds: Thresholds) -> Retention:
    thresholds.require_bar("retention_floor", designs["task"].iloc[0])
    scored = designs.dropna(subset=[REWARD, column])
    ratios = retention_ratios(scored[column], scored[REWARD], thresholds).dropna()
    require_count(len(ratios), 1, f"measured design with |reward| of {thresholds.retention_floor:g} or more")
    low, median, high = ratios.quantile([0.25, 0.5, 0.75]).tolist()
    return Retention(median, (low, high), len(ratios), len(scored) - len(ratios))
