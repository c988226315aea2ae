"""Pairs of designs that task reward cannot tell apart."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rcc.analysis.declarations import Declarations
from rcc.analysis.results import Unsupported, or_not_computable, require_count, value_or_stop
from rcc.analysis.statistics import Floats
from rcc.analysis.table import distinct_designs, is_trained_afterwards
from rcc.analysis.thresholds import Thresholds
from rcc.table import REWARD, competence, fresh

REVERSALS_KEPT = 24


@dataclass(frozen=True)
class Reversals:
    matched: int
    reversed: int
    """The matched pairs that two families put in opposite orders."""
    widest: tuple[tuple[str, str], ...]
    """Design ids of the reversals that are widest in percentile rank under both families."""


@dataclass(frozen=True)
class MatchedPair:
    """An extreme case, not a typical one. The more competent design comes first."""

    designs: tuple[str, str]
    rewards: tuple[float, float]
    scores: tuple[float, float]
    from_upper_half: bool
    """Whether it was looked for in the upper half of reward alone."""
    among: int
    """How many matched pairs it is the widest of."""
    mean_gap: float
    """The mean difference in competence over those pairs."""
    fresh_scores: tuple[float, float] | None = None
    """At restarts that had no part in the choice. The gap between `scores` is overstated, being the widest of many."""

    @property
    def reported_scores(self) -> tuple[float, float]:
        return self.fresh_scores or self.scores


@or_not_computable
def reversals(designs: pd.DataFrame, first: str, second: str, thresholds: Thresholds) -> Reversals:
    scored = designs.dropna(subset=[REWARD, first, second]).sort_values([REWARD, "design"])
    require_count(len(scored), 2, "designs with a reward and both scores")
    x, y = scored[[first, second]].rank(pct=True).to_numpy().T
    matched, flipped, widest = 0, 0, []
    for one, others in _matches(scored[REWARD].to_numpy(), thresholds.matched_reward):
        across, up = x[others] - x[one], y[others] - y[one]
        widths = np.minimum(np.abs(across), np.abs(up)) * (across * up < 0)
        matched += len(widths)
        if widths.any():
            flipped += int(np.count_nonzero(widths))
            widest.append((widths.max(), one, others.start + widths.argmax()))
    names = scored["design"].tolist()
    kept = heapq.nlargest(REVERSALS_KEPT, widest)
    return Reversals(matched, flipped, tuple((names[one], names[other]) for _, one, other in kept))


@or_not_computable
def widest_pair(designs: pd.DataFrame, column: str, thresholds: Thresholds) -> MatchedPair:
    """The matched pair furthest apart in competence, from the upper half of reward if it has one."""
    scored = designs.dropna(subset=[REWARD, column]).sort_values([REWARD, "design"])
    wanted = "measured designs"
    if len(scored) and thresholds.bar_fits("retention_floor", scored["task"].iloc[0]):
        scored = scored[scored[REWARD] >= thresholds.retention_floor]
        wanted += f" with a reward of {thresholds.retention_floor:g} or more"
    for pool in (scored.iloc[len(scored) // 2 :], scored):
        scores = pool[column].to_numpy()
        candidates, among, total = [], 0, 0.0
        for one, others in _matches(pool[REWARD].to_numpy(), thresholds.matched_reward):
            gaps = np.abs(scores[others] - scores[one])
            candidates.append((gaps.max(), one, others.start + gaps.argmax()))
            among, total = among + len(gaps), total + float(gaps.sum())
        if candidates:
            _, one, other = max(candidates)
            pair = pool.iloc[[one, other]].sort_values(column, ascending=False)
            names, rewards, competences = (tuple(pair[each]) for each in ("design", REWARD, column))
            return MatchedPair(names, rewards, competences, pool is not scored, among, total / among)
    raise Unsupported(f"no two {wanted} are within {100 * thresholds.matched_reward:g}% of each other")


def rows_of_pair(rows: pd.DataFrame, pair: MatchedPair) -> list[int]:
    """Index labels among one task's rows."""
    matches = zip(pair.designs, pair.rewards, strict=True)
    return [int(rows.index[(rows["design"] == design) & (rows[REWARD] == reward)][0]) for design, reward in matches]


@or_not_computable
def reported_pair(rows: pd.DataFrame, family: str, declarations: Declarations, thresholds: Thresholds) -> MatchedPair:
    """From one task's tidy rows, with the pair's fresh scores if both have one."""
    rows = rows.assign(**{REWARD: rows[REWARD].mask(is_trained_afterwards(rows))})
    declarations.require_uniform(rows, REWARD, competence(family))
    pair = value_or_stop(widest_pair(distinct_designs(rows), competence(family), thresholds))
    both = rows.loc[rows_of_pair(rows, pair)]
    if not declarations.is_uniform(both, fresh(family)):
        return pair
    first, second = both[fresh(family)].tolist()
    return pair if np.isnan(first - second) else replace(pair, fresh_scores=(first, second))


def _matches(rewards: Floats, tolerance: float) -> Iterator[tuple[int, slice]]:
    """For ascending rewards, each position with the later ones that match it: no table of all pairs."""
    kept = max(1 - tolerance, 1e-12)
    ends = np.searchsorted(rewards, np.where(rewards > 0, rewards / kept, rewards * kept), side="right")
    return ((one, slice(one + 1, end)) for one, end in enumerate(ends.tolist()) if end > one + 1)
