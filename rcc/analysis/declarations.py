"""Keeps scores that were made under different declarations out of one analysis."""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from rcc.analysis.results import Unsupported
from rcc.table import RETRAINED, REWARD, declaration_column, is_score

Declared = Mapping[str, Mapping[str, str]]
"""{what was scored: {declaration id: summary}}"""

TRAINED_COLUMNS = (REWARD, RETRAINED)
_IDS_NAMED = 6


class Declarations:
    """The declarations that a table describes in its `attrs`."""

    def __init__(self, table: pd.DataFrame) -> None:
        self._described: Mapping[str, Mapping[str, Any]] = table.attrs.get("declarations", {})

    def require_uniform(self, rows: pd.DataFrame, *columns: str) -> None:
        """Refuse design-table columns that are empty, or mix declarations, among one task's `rows`."""
        for column in columns:
            if column not in rows or rows[column].isna().all():
                raise Unsupported(f"no design has {column}")
            self.require_one(_ids_behind(rows, column), column, any_seed=column in TRAINED_COLUMNS)

    def require_one(self, ids: pd.Series, what: str, *, any_seed: bool = False) -> None:
        """With `any_seed`, declarations that differ in their seed alone count as one."""
        kinds = self._kinds(ids, any_seed)
        if len(kinds) > 1:
            names = [same[0] or "none declared" for same in kinds]
            listed = ", ".join(names[:_IDS_NAMED]) + (", ..." if len(names) > _IDS_NAMED else "")
            undescribed = any(name and name not in self._described for name, *_ in kinds)
            caveat = " that the table does not all describe" if undescribed and any_seed else ""
            raise Unsupported(f"{what} mixes {len(names)} declarations{caveat} ({listed})")

    def summaries(self, ids: pd.Series, *, any_seed: bool = False) -> dict[str, str]:
        """With `any_seed`, one entry stands for all that differ from it in their seed alone."""
        summaries = {}
        for first, *others in self._kinds(ids[ids != ""], any_seed):
            summary = str(self._described.get(first, {}).get("summary", "the table does not describe it"))
            summaries[first] = summary + (f" (and {len(others)} more at other seeds)" if others else "")
        return summaries

    def behind(self, rows: pd.DataFrame) -> Declared:
        """The declarations of every score column of a design table."""
        return {
            column: self.summaries(_ids_behind(rows, column), any_seed=column in TRAINED_COLUMNS)
            for column in rows
            if is_score(column)
        }

    def restart_count(self, row: pd.Series, column: str) -> int:
        """How many restarts the row's score in `column` averages."""
        restarts = self._described.get(row.get(declaration_column(column), ""), {}).get("restarts")
        if not restarts:
            raise Unsupported(f"the table does not declare how many restarts {column} averages")
        return len(restarts)

    def _kinds(self, ids: pd.Series, any_seed: bool) -> list[list[str]]:
        kinds: dict[str, list[str]] = {}
        for name in sorted(ids.unique()):
            key = name
            if any_seed and name in self._described:
                fields = self._described[name].items()
                kept = {field: value for field, value in fields if field not in ("id", "seed", "summary")}
                key = json.dumps(kept, sort_keys=True, default=str)
            kinds.setdefault(key, []).append(name)
        return list(kinds.values())


def _ids_behind(rows: pd.DataFrame, column: str) -> pd.Series:
    if declaration_column(column) not in rows:
        return pd.Series([], dtype=str)
    return rows[declaration_column(column)][rows[column].notna()]
