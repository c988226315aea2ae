"""Writes `best.csv`, the best design of each search of the experiment `strong`, and prints the preset's gains.

Run it beside that store. The whole table has 10,000 designs, and is not committed.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from rcc.io.companions import write_together
from rcc.io.tables import read_table, table_files
from rcc.table import REWARD, SEARCH, STEPS, DesignTable, declaration_column
from rcc.tracking.designs import load_table
from rcc.tracking.store import Store

BEST = Path(__file__).with_name("best.csv")


def best_of(table: DesignTable) -> DesignTable:
    rows = table.without_fouls().rows.drop(columns="run_id")
    searches = rows.groupby(SEARCH)
    best = rows.assign(search_steps=searches[STEPS].transform("sum")).loc[searches[REWARD].idxmax()]
    return DesignTable(best, {name: table.declarations[name] for name in best[declaration_column(REWARD)]})


def rewards() -> pd.DataFrame:
    """A column for each arm, and a row for each task and seed."""
    return read_table(BEST).rows.pivot(index=["task", "seed"], columns="arm", values=REWARD)


def gain_over(other: pd.Series, strong: pd.Series) -> str:
    """The geometric mean of the pairs' ratios, with Student's 95% interval."""
    logs = np.log(strong / other)
    mean, low, high = np.expm1([logs.mean(), *stats.ttest_1samp(logs, 0).confidence_interval()])
    return f"{mean:+.0%} [{low:+.0%}, {high:+.0%}]"


def gains() -> dict[str, str]:
    """Of the whole preset over each other arm."""
    table = rewards()
    own = table.loc[["ditches", "hills"]]
    over_arms = {arm: gain_over(table[arm], table["strong"]) for arm in table.columns.drop("strong")}
    return over_arms | {"paper, on our own worlds": gain_over(own["paper"], own["strong"])}


def main() -> None:
    write_together(table_files(best_of(load_table(Store("strong", None, create=False))), BEST))
    print(rewards().round(2).to_string(), pd.Series(gains()).to_string(), sep="\n\n")


if __name__ == "__main__":
    main()
