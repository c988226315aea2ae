"""How the best reward of an arm's searches rises with what they have spent."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rcc.analysis.declarations import Declarations
from rcc.analysis.results import Unsupported, or_not_computable, require_count
from rcc.analysis.statistics import LEAST_SEARCHES_FOR_AN_INTERVAL, student_reach
from rcc.table import REWARD, steps_in

EVALUATIONS = "evaluations"
_MOST_POINTS = 200


@dataclass(frozen=True)
class Progress:
    """The mean over searches of the best reward so far. Each value holds until the next cost."""

    costs: tuple[float, ...]
    means: tuple[float, ...]
    lows: tuple[float, ...]
    highs: tuple[float, ...]
    is_interval: bool
    """Whether those are Student's 95% interval, as from five searches on. Otherwise they are the searches' range."""


def with_costs(rows: pd.DataFrame, declarations: Declarations) -> tuple[pd.DataFrame, list[str]]:
    """One task's rows with a column for each way to count what a design cost, and their names, the most exact last.

    Steps are counted only where they are known of every design that has a reward.
    """
    costs = {EVALUATIONS: pd.Series(1.0, index=rows.index)}
    for unit, steps in (("simulator steps", steps_in(rows)), ("training steps", declarations.training_steps(rows))):
        if steps.count() and steps[rows[REWARD].notna()].notna().all():
            costs[unit] = steps.fillna(0)
            break
    return rows.assign(**costs), list(costs)


def spent(arm: pd.DataFrame, unit: str) -> pd.Series:
    """For each design, what its search had cost by the end of its generation, within which there is no order."""
    if arm["generation"].isna().any():
        raise Unsupported("some designs have no generation")
    totals = arm.groupby(["seed", "generation"])[unit].sum().groupby("seed").cumsum()
    return arm[["seed", "generation"]].join(totals, on=["seed", "generation"])[unit]


@or_not_computable
def progress(arm: pd.DataFrame, unit: str) -> Progress:
    """It starts where every search has a reward. A search that has ended keeps its best."""
    best = arm[REWARD].groupby([spent(arm, unit), arm["seed"]]).max().unstack().cummax().ffill().dropna()
    require_count(len(best), 2, "generations with rewards")
    best = best.iloc[np.linspace(0, len(best) - 1, min(len(best), _MOST_POINTS)).round().astype(int)]
    means, lows, highs = (best.agg(name, axis="columns") for name in ("mean", "min", "max"))
    if is_interval := best.shape[1] >= LEAST_SEARCHES_FOR_AN_INTERVAL:
        reaches = student_reach(best.std(axis="columns").to_numpy(), best.shape[1])
        lows, highs = means - reaches, means + reaches
    return Progress(tuple(best.index), tuple(means), tuple(lows), tuple(highs), is_interval)
