"""The design table, read from the store, and where a design's run keeps each cell of its row."""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from rcc.options import groups
from rcc.table import (
    REQUIRED,
    REWARD_FLOOR,
    SEARCH_STATE,
    TRAINED_AFTERWARDS,
    UNFINISHED,
    DesignTable,
    Score,
    competence,
    declaration_column,
    families_in,
    is_score,
    kind_of,
)
from rcc.tracking import upgrade
from rcc.tracking.run import Entry, Run, ids_without_files
from rcc.tracking.schema import DECLARATION, OWN_COLUMNS, PARENT
from rcc.tracking.searches import Search, all_searches
from rcc.tracking.store import Store
from rcc.values.declarations import Declaration, read_declaration

MAX_OWN_CHARACTERS = 5000
"""For the cells of a user's own columns in one design, as JSON."""

_LONGEST_ERROR = 2000
_TEXT = ("cuts", "search", "parent", "selection", "selected_on", "recipe", "status", "error", "run_id")


@dataclass(frozen=True)
class StoredRow:
    """What one run holds about a body, under the design table's column names and without blanks."""

    cells: dict[str, Any]
    declarations: Mapping[str, Declaration]
    """By id."""
    without_files: Set[str] = frozenset()
    """The ids of those declarations whose scores came without their policy or trials."""

    @classmethod
    def of(cls, run: Run) -> "StoredRow":
        cells: dict[str, Any] = {name: value for name, value in run.params.items() if kind_of(name)}
        cells |= {name: value for name, value in run.metrics.items() if kind_of(name) == "number"}
        cells |= {name: value for name, value in run.tags.items() if kind_of(name) == "text"}
        cells |= {name: int(cells[name]) for name in ("seed", "generation") if name in cells}
        cells |= {"status": run.status.lower(), "run_id": run.id}
        if OWN_COLUMNS in run.tags:
            cells |= _own_cells(run.tags[OWN_COLUMNS])
        texts = (text for name, text in run.tags.items() if name.startswith(DECLARATION))
        return cls(cells, {each.id: each for each in map(_parsed, texts)}, ids_without_files(run.tags))

    @property
    def failed(self) -> bool:
        return self.cells["status"] == "failed"

    @property
    def scores(self) -> dict[str, Score]:
        """By column."""
        return {column: score for column in filter(is_score, self.cells) if (score := self.score(column))}

    def score(self, column: str) -> Score | None:
        declaration = self.declarations.get(self.cells.get(declaration_column(column), ""))
        return Score.from_cells(self.cells, column, declaration) if declaration and column in self.cells else None


def sound_values(designs: Iterable[StoredRow], column: str) -> list[float]:
    """Their scores in a column, without those that came from a breach or a blow-up."""
    scores = (design.score(column) for design in designs)
    return [score.value for score in scores if score and not score.is_foul]


def cells_entry(cells: Mapping[str, Any]) -> Entry:
    """What to write for the cells of a row that are not those of a score. Reverses `StoredRow.of`."""
    entry = Entry()
    for column, cell in cells.items():
        if column in ("error", TRAINED_AFTERWARDS):  # a parameter could not be added later
            entry.tags[column] = cell[:_LONGEST_ERROR]
        elif kind_of(column) == "number":
            entry.metrics.append((column, cell, 0))
        elif kind_of(column):
            entry.params[column] = cell
    if (own := {column: cell for column, cell in cells.items() if not kind_of(column)}) and has_room_for(own):
        entry.tags[OWN_COLUMNS] = json.dumps(own)
    return entry


def has_room_for(own_cells: Mapping[str, Any]) -> bool:
    return len(json.dumps(dict(own_cells))) <= MAX_OWN_CHARACTERS


def stored_design(store: Store, run_id: str) -> StoredRow:
    return StoredRow.of(store.run(run_id))


def holds_design(store: Store, design: str) -> bool:
    """Whether any search of the experiment has the design with this id."""
    return any(store.runs(f"params.design = '{design}'", kind="design", limit=1))


def designs_of(store: Store, search: Search) -> dict[str, StoredRow]:
    """Those that are written so far, by id."""
    runs = reversed(design_runs_of(store, search.run_id))
    return {run.params["design"]: StoredRow.of(run) for run in runs if run.is_whole}


def design_runs_of(store: Store, search_run_id: str, deleted: bool = False) -> list[Run]:
    """The newest first."""
    return list(store.runs(f"tags.`{PARENT}` = '{search_run_id}'", kind="design", deleted=deleted))


def design_runs(store: Store) -> Iterator[tuple[Run, Search]]:
    """Each whole design's run with its search, newest first. The children of a deleted search are skipped."""
    searches = {search.run_id: search for search in all_searches(store)}
    for run in store.runs(kind="design"):
        if run.is_whole and run.tags[PARENT] in searches:
            yield run, searches[run.tags[PARENT]]


def load_table(store: Store) -> DesignTable:
    rows: dict[tuple[str, str], StoredRow] = {}
    for run, search in design_runs(store):
        key, row = (search.id, run.params["design"]), StoredRow.of(run)
        if search.reward_floor is not None:
            row.cells[REWARD_FLOOR] = search.reward_floor
        if not search.is_finished:
            row.cells[SEARCH_STATE] = UNFINISHED
        rows[key] = _with_twin(rows[key], row) if key in rows else row
    usable = [row for row in rows.values() if upgrade.has_usable_seed(row.cells)]
    if len(usable) < len(rows):
        logging.getLogger("rcc").warning(
            "%d designs are left out, since their search's seed is past the limit of %d; delete that search in MLflow.",
            len(rows) - len(usable),
            groups.MAX_SEED,
        )
    table = table_of(usable)
    table.rows = table.rows.sort_values(["task", "arm", "seed", "generation", "design"], ignore_index=True)
    upgrade.mark_trained_afterwards(table)
    return table


def table_of(stored: Iterable[StoredRow]) -> DesignTable:
    """These rows, in their order."""
    stored = list(stored)
    found = {column for row in stored for column in row.cells}
    leading = [*REQUIRED, *map(competence, sorted(families_in(found))), *_TEXT]
    names = [*leading, *sorted(found - set(leading))]
    rows = pd.DataFrame({name: _column(name, stored) for name in names})
    scores = {column: declaration_column(column) for column in found if is_score(column)}
    with_files = {
        (row.cells["run_id"], column)
        for row in stored
        for column, declared in scores.items()
        if column in row.cells and row.cells.get(declared, "") not in row.without_files
    }
    return DesignTable(rows, {name: each for row in stored for name, each in row.declarations.items()}, with_files)


def _column(name: str, stored: list[StoredRow]) -> Any:
    kind = kind_of(name)
    if kind == "text":
        return np.array([row.cells.get(name, "") for row in stored], object) if stored else pd.Series([], dtype=str)
    cells = [row.cells.get(name, np.nan) for row in stored]
    if kind:
        return np.array(cells, float if kind == "number" else np.int64)
    own = pd.Series(cells)
    # Imports may disagree on a column's type, and Parquet holds only one.
    is_text = own.dtype == object or pd.api.types.is_string_dtype(own)
    return (own.where(own.notna(), "").astype(str) if is_text else own).values


def _own_cells(text: str) -> dict[str, Any]:
    """Anyone can edit the tag in MLflow's UI, and that must not make the table unreadable."""
    try:
        return {name: cell for name, cell in json.loads(text).items() if not kind_of(name)}
    except (ValueError, AttributeError):
        return {}


def _with_twin(newer: StoredRow, older: StoredRow) -> StoredRow:
    """A run that was deleted, made again and then restored is one design. The search went on from the newer run."""
    if newer.failed:
        return newer
    cells = dict(newer.cells)
    for column, score in older.scores.items():
        if column not in cells:
            cells |= score.cells(column)
    without_files = {*newer.without_files, *(older.without_files - newer.declarations.keys())}
    return StoredRow(cells, {**older.declarations, **newer.declarations}, without_files)


@lru_cache(maxsize=4096)
def _parsed(text: str) -> Declaration:
    return read_declaration(json.loads(text))
