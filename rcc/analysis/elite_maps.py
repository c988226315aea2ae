"""The elite maps of a table's MAP-Elites searches, built again from their rows."""

from dataclasses import dataclass

import pandas as pd

from rcc.analysis.table import tidy_rows
from rcc.basics.errors import located
from rcc.search.best import shared_objective
from rcc.search.elite_map import Axis, Elite, elite_map_of, parse_axes
from rcc.search.objectives import Scalar
from rcc.table import AXES, SEARCH, DesignTable, declaration_column, is_main_score


@dataclass(frozen=True)
class SearchMap:
    """One search's elite map after its last generation."""

    task: str
    arm: str
    seed: int
    designs: int
    quality: tuple[str, ...]
    """The columns that an elite's quality comes from. Two make a weighted sum."""
    axes: tuple[Axis, ...]
    follows_designs: bool
    """Whether an axis spans this search's own scores, so that its cells are unlike those of other searches."""
    elites: tuple[Elite, ...]
    """The best first."""
    coverage: float
    qd_score: float
    declarations: dict[str, str]
    """{id: summary}"""


def elite_maps_in(table: DesignTable) -> tuple[SearchMap, ...]:
    """Empty if no search of the table is MAP-Elites."""
    if AXES not in table.rows:
        return ()
    rows = tidy_rows(table.rows)
    searches = (_search_map(table, search) for _, search in rows[rows[AXES] != ""].groupby([*SEARCH, AXES]))
    return tuple(elite_map for elite_map in searches if elite_map)


def _search_map(table: DesignTable, rows: pd.DataFrame) -> SearchMap | None:
    first, objective = rows.iloc[0], shared_objective(rows)
    with located(f"column {AXES}"):
        axes = parse_axes(first[AXES])
    if not isinstance(objective, Scalar) or not (elite_map := elite_map_of(rows, axes, objective)):
        return None
    scores = [*objective.columns, *(axis.name for axis in axes if is_main_score(axis.name))]
    ids = {name for column in scores for name in rows.get(declaration_column(column), ())}
    return SearchMap(
        task=first["task"],
        arm=first["arm"],
        seed=int(first["seed"]),
        designs=len(rows),
        quality=tuple(objective.columns),
        axes=elite_map.axes,
        follows_designs=any(axis.span is None for axis in axes),
        elites=elite_map.elites,
        coverage=elite_map.coverage,
        qd_score=elite_map.qd_score,
        declarations={name: str(each) for name, each in sorted(table.declarations.items()) if name in ids},
    )
