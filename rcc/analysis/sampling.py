"""Samples of a design table that cover its range of scores."""

import numpy as np
import pandas as pd

from rcc.analysis.table import column_or_nan, tidy_rows
from rcc.basics.errors import require_at_least
from rcc.table import REWARD, competence


def spread_sample(table: pd.DataFrame, count: int, family: str | None = None) -> pd.DataFrame:
    """Up to `count` rows a task, of distinct designs, evenly spaced in reward rank from the best down.

    Given a family, the rank is that of its competence on a task where most designs have no reward.
    """
    require_at_least("count", count, 1)
    positions: list[int] = []
    for _, rows in tidy_rows(table).groupby("task"):
        column = REWARD
        if family and column_or_nan(rows, competence(family)).count() > 2 * rows[REWARD].count():
            column = competence(family)
        positions += list(evenly_by(rows.dropna(subset=column).drop_duplicates("design"), column, count).index)
    return table.iloc[positions]


def evenly_by(rows: pd.DataFrame, column: str, count: int) -> pd.DataFrame:
    """Up to `count` rows, evenly spaced in the rank of `column`, the highest first."""
    ranked = rows.sort_values([column, "design"], ascending=[False, True])
    return ranked.iloc[np.linspace(0, len(ranked) - 1, min(count, len(ranked))).round().astype(int)]
