"""Which designs to spend a costly study on."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from rcc.analysis.table import column_or_nan, tidy_rows
from rcc.basics.errors import require_at_least
from rcc.table import REWARD, competence


def across_reward_range(table: pd.DataFrame, count: int) -> pd.DataFrame:
    """Up to `count` rows a task, of distinct designs, evenly spaced in reward rank from the best down."""
    return _sample(table, count, lambda _: REWARD)


def spread_sample(table: pd.DataFrame, count: int, family: str) -> pd.DataFrame:
    """As `across_reward_range`, but by competence on a task where most designs have no reward."""

    def column(rows: pd.DataFrame) -> str:
        is_mostly_untrained = column_or_nan(rows, competence(family)).count() > 2 * rows[REWARD].count()
        return competence(family) if is_mostly_untrained else REWARD

    return _sample(table, count, column)


def _sample(table: pd.DataFrame, count: int, column_of: Callable[[pd.DataFrame], str]) -> pd.DataFrame:
    require_at_least("count", count, 1)
    positions: list[int] = []
    for _, rows in tidy_rows(table).groupby("task"):
        column = column_of(rows)
        positions += list(evenly_by(rows.dropna(subset=column).drop_duplicates("design"), column, count).index)
    return table.iloc[positions]


def evenly_by(rows: pd.DataFrame, column: str, count: int) -> pd.DataFrame:
    """Up to `count` rows, evenly spaced in the rank of `column`, the highest first."""
    ranked = rows.sort_values([column, "design"], ascending=[False, True])
    return ranked.iloc[np.linspace(0, len(ranked) - 1, min(count, len(ranked))).round().astype(int)]
