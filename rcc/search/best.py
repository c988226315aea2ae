"""Which designs of a table are the best: those that their own search would put first."""

from dataclasses import dataclass

import pandas as pd

from rcc import defaults
from rcc.search.objectives import OBJECTIVES, Competence, Objective, Reward
from rcc.table import REWARD, REWARD_FLOOR, competence, families_in


@dataclass(frozen=True)
class Ranking:
    order: list[int]
    """Index labels of the rows, best first. Rows without the scores are left out."""
    words: str
    """What the first has, like "highest reward"."""
    columns: list[str]
    """The scores that were compared."""

    @classmethod
    def by(cls, objective: Objective, rows: pd.DataFrame) -> "Ranking":
        words = objective.best_has.format(family=objective.family, floor=objective.floor)
        return cls(objective.best_first(rows).index.tolist(), words, objective.columns)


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
    return max([defaults.FAMILY, *families_in(rows)], key=lambda family: _count(rows, competence(family)))


def _values(rows: pd.DataFrame, column: str) -> list:
    return [value for value in rows[column].dropna().unique() if value != ""] if column in rows else []


def _count(rows: pd.DataFrame, column: str) -> int:
    return int(rows[column].count()) if column in rows else 0
