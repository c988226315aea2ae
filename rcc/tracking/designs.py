"""The design table, read from the store."""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import pandas as pd

from rcc.options import groups
from rcc.table import (
    REQUIRED,
    REWARD_FLOOR,
    SEARCH_STATE,
    UNFINISHED,
    DesignTable,
    Score,
    competence,
    declaration_column,
    families_in,
    is_score,
    kind_of,
)
from rcc.tracking.schema import DECLARATION, FINISHED_AT, FLOOR, KIND, LAST_GENERATION, PARENT, SEARCH_ID, WITHOUT_FILES
from rcc.tracking.store import Run, Store
from rcc.values.declarations import Declaration, read_declaration

OWN_COLUMNS = "own_columns"
"""The tag with the cells of a user's own columns, as a JSON object."""
MAX_OWN_CHARACTERS = 5000
"""Within MLflow's limit for a tag."""

_TEXT = ("cuts", "search", "parent", "selection", "selected_on", "recipe", "status", "error", "run_id")


@dataclass(frozen=True)
class StoredRow:
    """What one run holds about a body, under the design table's column names and without blanks."""

    cells: dict[str, Any]
    declarations: Mapping[str, Declaration]
    """By id."""
    without_files: str = ""
    """The ids of those declarations whose scores came without their policy or trials."""

    @classmethod
    def of(cls, run: Run) -> "StoredRow":
        data = run.data
        cells: dict[str, Any] = {name: value for name, value in data.params.items() if kind_of(name)}
        cells |= {name: value for name, value in data.metrics.items() if kind_of(name) == "number"}
        cells |= {name: value for name, value in data.tags.items() if kind_of(name) == "text"}
        cells |= {name: int(cells[name]) for name in ("seed", "generation") if name in cells}
        cells |= {"status": run.info.status.lower(), "run_id": run.info.run_id}
        cells |= _own_cells(data.tags.get(OWN_COLUMNS, "{}"))
        texts = (text for name, text in data.tags.items() if name.startswith(DECLARATION))
        return cls(
            cells,
            {declaration.id: declaration for declaration in map(_parsed, texts)},
            data.tags.get(WITHOUT_FILES, ""),
        )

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


def is_whole(run: Run) -> bool:
    """Whether a design's run was written to its end, be the design scored or failed."""
    return run.info.status in ("FINISHED", "FAILED")


def last_generation(search: Run) -> int | None:
    """The one that it is to run to, if that is on record."""
    tags = search.data.tags
    return max((int(tags[name]) for name in (LAST_GENERATION, FINISHED_AT) if name in tags), default=None)


def is_finished(search: Run) -> bool:
    """A search that finished may since have been asked for more generations, and be waiting for its turn."""
    done = search.data.tags.get(FINISHED_AT)
    return search.info.status == "FINISHED" and (done is None or int(done) == last_generation(search))


def design_runs(store: Store) -> Iterator[tuple[Run, Run]]:
    """Each whole design's run with its search's, newest first. The children of a deleted search are skipped."""
    searches = {run.info.run_id: run for run in store.runs(f"tags.{KIND} = 'search'")}
    for run in store.runs(f"tags.{KIND} = 'design'"):
        if is_whole(run) and run.data.tags[PARENT] in searches:
            yield run, searches[run.data.tags[PARENT]]


def load_table(store: Store) -> DesignTable:
    rows: dict[tuple[str, str], StoredRow] = {}
    for run, search in design_runs(store):
        key, row = (search.data.tags[SEARCH_ID], run.data.params["design"]), StoredRow.of(run)
        if FLOOR in search.data.tags:
            row.cells[REWARD_FLOOR] = float(search.data.tags[FLOOR])
        if not is_finished(search):
            row.cells[SEARCH_STATE] = UNFINISHED
        rows[key] = _with_twin(rows[key], row) if key in rows else row
    usable = [row for row in rows.values() if row.cells["seed"] <= groups.MAX_SEED]
    if len(usable) < len(rows):
        logging.getLogger("rcc").warning(
            "%d designs are left out, since their search's seed is past the limit of %d; delete that search in MLflow.",
            len(rows) - len(usable),
            groups.MAX_SEED,
        )
    table = table_of(usable)
    table.rows = table.rows.sort_values(["task", "arm", "seed", "generation", "design"], ignore_index=True)
    return table


def table_of(stored: Iterable[StoredRow]) -> DesignTable:
    """These rows, in their order."""
    stored = list(stored)
    found = {column for row in stored for column in row.cells}
    leading = [*REQUIRED, *map(competence, sorted(families_in(found))), *_TEXT]
    rows = pd.DataFrame([row.cells for row in stored], columns=[*leading, *sorted(found - set(leading))])
    for column in rows:
        if kind_of(column) is None:
            # Imports may disagree on a column's type, and Parquet holds only one.
            if rows[column].dtype == object:
                rows[column] = rows[column].where(rows[column].notna(), "").astype(str)
            elif pd.api.types.is_string_dtype(rows[column]):
                rows[column] = rows[column].fillna("")
        elif kind_of(column) == "text":
            rows[column] = rows[column].astype(object).where(rows[column].notna(), "").astype(str)
        else:
            rows[column] = rows[column].astype(float if kind_of(column) == "number" else "int64")
    with_files = {
        (row.cells["run_id"], column)
        for row in stored
        for column in filter(is_score, row.cells)
        if row.cells.get(declaration_column(column), "") not in row.without_files
    }
    return DesignTable(rows, {name: each for row in stored for name, each in row.declarations.items()}, with_files)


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
    return StoredRow(cells, {**older.declarations, **newer.declarations}, newer.without_files)


@lru_cache(maxsize=4096)
def _parsed(text: str) -> Declaration:
    return read_declaration(json.loads(text))
