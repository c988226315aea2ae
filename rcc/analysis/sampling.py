"""Which designs to spend a costly study on."""

import numpy as np
import pandas as pd

from rcc.analysis.table import tidy_rows
from rcc.errors import require_at_least
from rcc.table import REWARD


def across_reward_range(table: pd.DataFrame, count: int) -> pd.DataFrame:
    """Up to `count` rows a task, of distinct designs, evenly spaced in reward rank from the best down."""
    require_at_least("count", count, 1)
    designs = tidy_rows(table).dropna(subset=REWARD).drop_duplicates(["task", "design"])
    return table.iloc[
        [position for _, rows in designs.groupby("task") for position in evenly_by(rows, REWARD, count).index]
    ]


def evenly_by(rows: pd.DataFrame, column: str, count: int) -> pd.DataFrame:
    """Up to `count` rows, evenly spaced in the rank of `column`, the highest first."""
    ranked = rows.sort_values([column, "design"], ascending=[False, True])
    return ranked.iloc[np.linspace(0, len(ranked) - 1, min(count, len(ranked))).round().astype(int)]
