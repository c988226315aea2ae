"""Writes the winner and the policy of each finished search of the experiment `records`. Run it beside that store.

The winners of other tasks stay as they are, so the study can be published as it grows, from more than one store.
"""

import shutil
import tempfile
from pathlib import Path

import pandas as pd

import rcc
from rcc.io.companions import write_together
from rcc.io.tables import read_table, table_files
from rcc.table import REWARD, SEARCH_STATE, STEPS, UNFINISHED, DesignTable
from rcc.tracking.designs import load_table
from rcc.tracking.store import Store

EXPERIMENT = "records"
WINNERS = Path(__file__).with_name("winners.csv")
POLICIES = Path(__file__).with_name("policies")


def winners_of(table: DesignTable) -> pd.DataFrame:
    rows = table.without_fouls().rows.drop(columns="run_id")
    if SEARCH_STATE in rows:
        rows = rows[rows.pop(SEARCH_STATE) != UNFINISHED]
    searches = rows.groupby("task")
    totals = {"search_steps": searches[STEPS].transform("sum"), "search_designs": searches[STEPS].transform("size")}
    return rows.assign(**totals).loc[searches[REWARD].idxmax()]


def main() -> None:
    stored = load_table(Store(EXPERIMENT, None, create=False))
    published = read_table(WINNERS) if WINNERS.exists() else DesignTable(pd.DataFrame(columns=["task"]))
    new = winners_of(stored)
    others = published.rows[~published.rows["task"].isin(new["task"])]
    POLICIES.mkdir(exist_ok=True)
    with rcc.Experiment(EXPERIMENT, workers=1) as lab, tempfile.TemporaryDirectory() as scratch:
        for task, design in zip(new["task"], new["design"], strict=True):
            lab.export(out=Path(scratch, task), design=design, task=task)
            shutil.copy(Path(scratch, task, "policy.npz"), POLICIES / f"{task}.npz")
    rows = pd.concat([new, others]).sort_values("task", ignore_index=True)
    named = set(rows.filter(like="declaration.").stack())
    declarations = {
        name: each for name, each in (stored.declarations | published.declarations).items() if name in named
    }
    write_together(table_files(DesignTable(rows, declarations), WINNERS))


if __name__ == "__main__":
    main()
