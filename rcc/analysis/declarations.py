"""Keeps scores that were made under different declarations out of one analysis."""

from collections.abc import Mapping

import pandas as pd

from rcc.analysis.results import Unsupported, or_not_computable
from rcc.table import RETRAINED, REWARD, declaration_column, is_score
from rcc.values.declarations import CompetenceDeclaration, Declaration, TrainingDeclaration

Declared = Mapping[str, Mapping[str, str]]
"""{what was scored: {declaration id: summary}}"""

_IDS_NAMED = 6


class Declarations:
    """Answers whether scores may be analysed together, given the declarations that a table describes, by id."""

    def __init__(self, described: Mapping[str, Declaration]) -> None:
        self._described = described
        self._trainings = {name: each for name, each in described.items() if isinstance(each, TrainingDeclaration)}
        self._inherited = {name: each for name, each in self._trainings.items() if each.is_inherited}

    def require_uniform(self, rows: pd.DataFrame, *columns: str) -> None:
        """Stop at a design-table column that is empty, or mixes declarations, among one task's `rows`."""
        for column in columns:
            if column not in rows or rows[column].isna().all():
                raise Unsupported(f"no design has {column}")
            arms = rows.loc[rows[column].notna(), "arm"] if "arm" in rows else None
            self.require_comparable(_ids_behind(rows, column), column, arms)

    def require_rivals(self, ours: pd.DataFrame, theirs: pd.DataFrame, column: str) -> None:
        """Stop unless one arm's scores may be set against another's.

        How controllers are trained may be the very thing that two arms test, so their rewards need only be earned in
        the same environment.
        """
        both = pd.concat([ours, theirs])
        ids = set(_ids_behind(both, column)) - {""} if column in both else set()
        is_described = ids <= set(self._described)
        is_one_world = is_described and len({self._described[name].environment for name in ids}) < 2
        for rows in (ours, theirs) if column == REWARD and is_one_world else (both,):
            self.require_uniform(rows, column)

    def is_uniform(self, rows: pd.DataFrame, column: str) -> bool:
        """Whether `require_uniform` lets the column pass."""
        return or_not_computable(self.require_uniform)(rows, column) is None

    def require_comparable(self, ids: pd.Series, what: str, arms: pd.Series | None = None) -> None:
        """`arms` has each row's. In one that inherits, the rewards that its lines began with count as inherited."""
        names = [first for first, *_ in self._comparable_groups(ids, arms)]
        if len(names) > 1:
            listed = ", ".join(name or "none declared" for name in names[:_IDS_NAMED])
            if len(names) > _IDS_NAMED:
                listed += ", ..."
            # Trainings that differ in their seed alone are comparable, but only a description can show that.
            is_in_doubt = what in (REWARD, RETRAINED) and any(name and name not in self._described for name in names)
            caveat = " that the table does not all describe" if is_in_doubt else ""
            raise Unsupported(f"{what} mixes {len(names)} declarations{caveat} ({listed})")

    def departures(self, rows: pd.DataFrame) -> int:
        """How many of two things set the rows' trainings apart from plain PPO: inheritance, and another trainer."""
        trainings = [self._trainings[name] for name in set(_ids_behind(rows, REWARD)) & set(self._trainings)]
        return any(each.is_inherited for each in trainings) + any(each.trainer for each in trainings)

    def training_steps(self, rows: pd.DataFrame) -> pd.Series:
        """As declared with each row's reward. NaN where rcc did not train it."""
        steps = {name: each.steps for name, each in self._trainings.items()}
        return rows.get(declaration_column(REWARD), pd.Series("", index=rows.index)).map(steps).astype(float)

    def summaries(self, ids: pd.Series) -> dict[str, str]:
        """By id. One entry stands for all the trainings that differ from it in their seed or ancestors."""
        summaries = {}
        for first, *others in self._comparable_groups(ids[ids != ""]):
            summary = str(self._described.get(first, "the table does not describe it"))
            how = "from other ancestors" if first in self._inherited else "at other seeds"
            summaries[first] = summary + (f" (and {len(others)} more {how})" if others else "")
        return summaries

    def summaries_by_column(self, rows: pd.DataFrame) -> Declared:
        """For every score column of a design table."""
        return {column: self.summaries(_ids_behind(rows, column)) for column in rows if is_score(column)}

    def restart_count(self, row: pd.Series, column: str) -> int:
        """How many restarts the row's score in `column` averages."""
        declaration = self._described.get(row.get(declaration_column(column), ""))
        if not isinstance(declaration, CompetenceDeclaration):
            raise Unsupported(f"the table does not declare how many restarts {column} averages")
        return len(declaration.restarts)

    def _comparable_groups(self, ids: pd.Series, arms: pd.Series | None = None) -> list[list[str]]:
        found = set(zip(ids, [None] * len(ids) if arms is None else arms, strict=False))
        lengths: dict[object, set[int]] = {}  # of the inherited trainings of each arm that has any
        for name, arm in found:
            if arm is not None and name in self._inherited:
                lengths.setdefault(arm, set()).add(self._inherited[name].steps)
        groups: dict[object, list[str]] = {}
        for name, heirs in sorted({(name, tuple(sorted(lengths.get(arm, ())))) for name, arm in found}):
            each = self._described.get(name)
            key = name if each is None else (each.heir_key, heirs) if heirs else each.comparison_key
            groups.setdefault(key, []).append(name)
        return list(groups.values())


def _ids_behind(rows: pd.DataFrame, column: str) -> pd.Series:
    if declaration_column(column) not in rows:
        return pd.Series([], dtype=str)
    return rows[declaration_column(column)][rows[column].notna()]
