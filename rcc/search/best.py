"""Which designs of a table are the best: those that their own search would put first."""

from dataclasses import dataclass

import pandas as pd

from rcc.options import groups
from rcc.search.objectives import OBJECTIVES, Competence, Objective, Reward
from rcc.table import REWARD, REWARD_FLOOR, SEARCH, competence, families_in, fresh

LEADERS = 5
"""How many of a search's most competent designs are measured again before one is named."""


def runoff(family: str) -> str:
    """The column with the leaders' second scores, on which the best is chosen. No stored table has it."""
    return f"runoff.{family}"


@dataclass(frozen=True)
class Ranking:
    order: list[int]
    """Index labels of the rows, best first. Rows without the scores are left out."""
    words: str
    """What the first has, like "highest reward"."""
    columns: list[str]
    """The scores that were compared."""
    family: str | None = None
    """The one whose competence alone decides, if any does."""
    leaders: tuple[int, ...] = ()
    """Each search's first few on that competence. Once all have a `runoff` score, they come first, in its order."""

    @classmethod
    def by(cls, objective: Objective, rows: pd.DataFrame) -> "Ranking":
        words = objective.best_has.format(family=objective.family, floor=objective.floor)
        ranked = objective.best_first(rows)
        order = ranked.index.tolist()
        if not isinstance(objective, Competence) or len(ranked) < 2:
            return cls(order, words, objective.columns)
        place = ranked.reindex(columns=SEARCH).groupby(SEARCH, dropna=False).cumcount()
        leaders, column = ranked[place < LEADERS], runoff(objective.family)
        if _count(leaders, column) == len(leaders):
            first = leaders.sort_values(column, ascending=False, kind="stable").index
            order = [*first.tolist(), *ranked.index.drop(first).tolist()]
        return cls(order, words, objective.columns, objective.family, tuple(leaders.index.tolist()))

    def is_remeasured(self, row: pd.Series) -> bool:
        """Whether the row has the deciding competence at restarts that had no part in the ranking."""
        return self.family is not None and bool(pd.notna(row.get(fresh(self.family))))

    def reported(self, row: pd.Series, column: str) -> str:
        """The column to report in place of `column`: if possible, not the one that the row was chosen on."""
        is_deciding = self.family is not None and column == competence(self.family)
        return fresh(str(self.family)) if is_deciding and self.is_remeasured(row) else column


def ranking(rows: pd.DataFrame) -> Ranking:
    """Rank rows on the objective that their searches share.

    If they share none that rcc knows, they are ranked on reward, or on competence if most that have
    one lack a reward.
    """
    return Ranking.by(shared_objective(rows) or _commonest_score(rows), rows)


def shared_objective(rows: pd.DataFrame) -> Objective | None:
    """What all these rows were selected on, if rcc knows that rule and the rows have its scores."""
    selections, floors = _values(rows, "selection"), _values(rows, REWARD_FLOOR)
    families = _values(rows, "selected_on") or [_commonest_family(rows)]
    if len(selections) != 1 or selections[0] not in OBJECTIVES or len(families) != 1:
        return None
    kind = OBJECTIVES[selections[0]]
    if kind.needs_floor and len(floors) != 1:
        return None
    objective = kind(families[0], floors[0] if kind.needs_floor else None)
    return objective if all(_count(rows, column) for column in objective.columns) else None


def _commonest_score(rows: pd.DataFrame) -> Objective:
    family = _commonest_family(rows)
    kind = Competence if _count(rows, competence(family)) > 2 * _count(rows, REWARD) else Reward
    return kind(family, None)


def _commonest_family(rows: pd.DataFrame) -> str:
    return max([groups.FAMILY, *families_in(rows)], key=lambda family: _count(rows, competence(family)))


def _values(rows: pd.DataFrame, column: str) -> list:
    return [value for value in rows[column].dropna().unique() if value != ""] if column in rows else []


def _count(rows: pd.DataFrame, column: str) -> int:
    return int(rows[column].count()) if column in rows else 0
