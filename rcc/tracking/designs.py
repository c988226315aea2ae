"""The design table, read from the store."""

import json
from typing import Any

import pandas as pd

from rcc.table import REQUIRED, REWARD, declaration_column, kind_of
from rcc.tracking.schema import DECLARATION, KIND, PARENT
from rcc.tracking.store import Run, Store

_TEXT = ("cuts", "search", "parent", "selection", "selected_on", "recipe", "status", "error", "run_id")


def load_designs(experiment: str | None = None, *, tracking_uri: str | None = None) -> pd.DataFrame:
    """An experiment's design table: a row for each design of each search.

    `declaration.*` columns give the id of the declaration behind each score, and `attrs["declarations"]`
    describes each id. The store is MLflow's current one unless `tracking_uri` is given.
    """
    return design_table(Store(experiment, tracking_uri, create=False))


def design_table(store: Store) -> pd.DataFrame:
    live = {run.info.run_id for run in store.runs(f"tags.{KIND} = 'search'")}
    described: dict[str, Any] = {}
    rows = []
    for run in store.runs(f"tags.{KIND} = 'design'"):
        # Deleting a search in the UI may leave its children behind.
        if is_whole(run) and run.data.tags[PARENT] in live:
            rows.append(_row(run))
            for name, text in run.data.tags.items():
                if name.startswith(DECLARATION) and name.removeprefix(DECLARATION) not in described:
                    described[name.removeprefix(DECLARATION)] = json.loads(text)
    found = {column for row in rows for column in row}
    scores = sorted(column for column in found if column.startswith("competence."))
    leading = [*REQUIRED, *scores, *_TEXT]
    table = pd.DataFrame(rows, columns=[*leading, *sorted(found - set(leading))])
    for column in table:
        kind = kind_of(column)
        if kind == "text":
            table[column] = table[column].astype(object).fillna("").astype(str)
        else:
            table[column] = table[column].astype(float if kind == "number" else int)
    table = table.sort_values(["task", "arm", "seed", "generation", "design"], ignore_index=True)
    table.attrs["declarations"] = dict(sorted(described.items()))
    return table


def is_whole(run: Run) -> bool:
    """Whether a design's run was written to its end, be the design scored or failed."""
    return run.info.status in ("FINISHED", "FAILED")


def _row(run: Run) -> dict[str, Any]:
    data = run.data
    row: dict[str, Any] = {name: value for name, value in data.params.items() if kind_of(name)}
    for name, value in data.metrics.items():
        if kind_of(name) == "number":
            row[name] = value
            if declaration_column(name) in data.tags:
                row[declaration_column(name)] = data.tags[declaration_column(name)]
    row.setdefault(REWARD, float("nan"))
    return row | {
        "status": run.info.status.lower(),
        "error": data.tags.get("error", ""),
        "run_id": run.info.run_id,
    }
