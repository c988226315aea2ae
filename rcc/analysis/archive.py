"""The archives of a table's MAP-Elites searches, built again from their rows."""

from dataclasses import dataclass

import pandas as pd

from rcc.analysis.table import tidy_rows
from rcc.basics.errors import located
from rcc.search.archive import Axis, Elite, archive_of, parse_axes
from rcc.search.best import shared_objective
from rcc.search.objectives import Scalar
from rcc.table import AXES, SEARCH, DesignTable, declaration_column, is_main_score


@dataclass(frozen=True)
class SearchArchive:
    """One search's archive after its last generation."""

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


def archives_in(table: DesignTable) -> tuple[SearchArchive, ...]:
    """Empty if no search of the table is MAP-Elites."""
    if AXES not in table.rows:
        return ()
    rows = tidy_rows(table.rows)
    searches = (_archive(table, search) for _, search in rows[rows[AXES] != ""].groupby([*SEARCH, AXES]))
    return tuple(archive for archive in searches if archive)


def _archive(table: DesignTable, rows: pd.DataFrame) -> SearchArchive | None:
    first, objective = rows.iloc[0], shared_objective(rows)
    with located(f"column {AXES}"):
        axes = parse_axes(first[AXES])
    if not isinstance(objective, Scalar) or not (archive := archive_of(rows, axes, objective)):
        return None
    scores = [*objective.columns, *(axis.name for axis in axes if is_main_score(axis.name))]
    ids = {name for column in scores for name in rows.get(declaration_column(column), ())}
    return SearchArchive(
        task=first["task"],
        arm=first["arm"],
        seed=int(first["seed"]),
        designs=len(rows),
        quality=tuple(objective.columns),
        axes=archive.axes,
        follows_designs=any(axis.span is None for axis in axes),
        elites=archive.elites,
        coverage=archive.coverage,
        qd_score=archive.qd_score,
        declarations={name: str(each) for name, each in sorted(table.declarations.items()) if name in ids},
    )
