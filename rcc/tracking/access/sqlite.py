"""The same rows that MLflow's client would read and write, straight from a SQLite file.

Loading MLflow and building its objects would be most of a small command's time, and most of a large store's. Only
ordinary requests are served here. Any other goes to MLflow, which then does it or says why not.
"""

import contextlib
import math
import os
import re
import sqlite3
import sys
import threading
import uuid
import weakref
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from rcc.tracking.access.calls import StoreError
from rcc.tracking.access.client import TASK_AS_DATASET, Client, Experiment, now
from rcc.tracking.access.files import is_local
from rcc.tracking.long_tags import LONGEST_TAG, joined_tags
from rcc.tracking.run import Entry, Run
from rcc.tracking.schema import KIND, PARENT, RUN_NAME

SECONDS_TO_WAIT = 60
"""For another process that is writing."""
INDEXES = (
    "rcc_params_by_value ON params (key, value)",
    f"rcc_tags_by_value ON tags (key, value) WHERE key = '{KIND}' OR key = '{PARENT}'",
)
"""MLflow has none on values, so each look-up of a body or of a search's designs would read every design."""

_COLUMNS = {
    "experiments": "experiment_id name artifact_location lifecycle_stage creation_time last_update_time workspace",
    "experiment_tags": "key value experiment_id",
    "runs": "run_uuid name source_type source_name entry_point_name user_id status start_time end_time source_version "
    "lifecycle_stage artifact_uri experiment_id deleted_time",
    "params": "key value run_uuid",
    "tags": "key value run_uuid",
    "metrics": "key value timestamp run_uuid step is_nan",
    "latest_metrics": "key value timestamp step is_nan run_uuid",
    "datasets": "dataset_uuid experiment_id name digest dataset_source_type dataset_source dataset_schema "
    "dataset_profile",
    "inputs": "input_uuid source_type source_id destination_type destination_id step",
}
_TABLES = {"params": "params", "tags": "tags", "metrics": "latest_metrics"}
_CONDITION = re.compile(r"(params|tags|metrics|attributes)\.`?([\w.]+)`? (=|>=|LIKE) '?([^']*)'?")
_ORDINARY_NAME = re.compile(r"\w[\w.\- ]{0,249}")
_LONGEST_PARAM = 6000
_PAGE = 500


def has_known_tables(database: Path) -> bool:
    """Whether the tables that are used here have exactly the columns that this module was written for."""
    if any(name.startswith("MLFLOW_") and "WORKSPACE" in name for name in os.environ):
        return False
    with opened(database) as sql:
        for table, columns in _COLUMNS.items():
            if {row[1] for row in sql.execute(f"PRAGMA table_info({table})")} != set(columns.split()):
                return False
        return sql.execute("SELECT DISTINCT workspace FROM experiments").fetchall() == [("default",)]


def opened(database: Path) -> contextlib.closing[sqlite3.Connection]:
    return contextlib.closing(sqlite3.connect(database, timeout=SECONDS_TO_WAIT))


class SqliteClient(Client):
    def __init__(self, uri: str, database: Path) -> None:
        super().__init__(uri)
        self._sql = sqlite3.connect(database, SECONDS_TO_WAIT, isolation_level=None, check_same_thread=False)
        self._sql.execute("PRAGMA foreign_keys = ON")
        self._one_thread = threading.RLock()
        self._last_start = 0
        weakref.finalize(self, self._sql.close)

    def experiments(self) -> Iterator[Experiment]:
        return iter(self._experiments("lifecycle_stage", "active"))

    def experiment(self, experiment_id: str) -> Experiment:
        found = self._experiments("experiment_id", experiment_id)
        return found[0] if found else super().experiment(experiment_id)

    def experiment_named(self, name: str) -> Experiment | None:
        return next(iter(self._experiments("name", name)), None)

    def add_experiment(self, name: str, location: str | None) -> str:
        with self._transaction(writes=True) as sql:
            added = sql.execute(
                "INSERT INTO experiments (name, artifact_location, lifecycle_stage, creation_time, last_update_time) "
                "VALUES (:name, :location, 'active', :now, :now)",
                {"name": name, "location": location, "now": now()},
            )
        return str(added.lastrowid)

    def tag_experiment(self, experiment_id: str, name: str, text: str) -> None:
        if not (_are_ordinary({name: text}, LONGEST_TAG) and self.experiment(experiment_id).is_active):
            return super().tag_experiment(experiment_id, name, text)
        with self._transaction(writes=True) as sql:
            sql.execute(
                "REPLACE INTO experiment_tags (key, value, experiment_id) VALUES (?, ?, ?)", (name, text, experiment_id)
            )
        return None

    def run(self, run_id: str) -> Run:
        found = self._read([run_id])
        return found[0] if found else super().run(run_id)

    def runs(
        self,
        experiment_ids: Sequence[str],
        conditions: Sequence[str],
        limit: int | None = None,
        deleted: bool = False,
        oldest_first: bool = False,
    ) -> Iterator[Run]:
        clauses, values = _clauses(conditions)
        query = (
            f"SELECT run_uuid FROM runs WHERE experiment_id IN ({_marks(experiment_ids)}) AND lifecycle_stage = ? "
            f"{clauses} ORDER BY start_time {'ASC' if oldest_first else 'DESC'}, run_uuid LIMIT ?"
        )
        with self._transaction() as sql:
            stage = "deleted" if deleted else "active"
            ids = [run_id for (run_id,) in sql.execute(query, [*experiment_ids, stage, *values, limit or -1])]
        for start in range(0, len(ids), _PAGE):  # between pages, other processes can write
            yield from self._read(ids[start : start + _PAGE])

    def add_run(self, experiment_id: str, name: str, tags: Mapping[str, str], started: int | None) -> Run:
        experiment, named = self.experiment(experiment_id), {**tags, RUN_NAME: name}
        is_at_hand = experiment.is_active and is_local(experiment.location)
        if not (is_at_hand and name and RUN_NAME not in tags and _are_ordinary(named, LONGEST_TAG)):
            return super().add_run(experiment_id, name, tags, started)
        self._last_start = max(now(), self._last_start + 1)  # runs are told apart in time by this alone
        run_id, started = uuid.uuid4().hex, started or self._last_start
        location = f"{experiment.location.rstrip('/')}/{run_id}/artifacts"
        with self._transaction(writes=True) as sql:
            sql.execute(
                "INSERT INTO runs (run_uuid, name, start_time, artifact_uri, experiment_id, status, lifecycle_stage, "
                "user_id, source_type, source_name, entry_point_name, source_version) "
                "VALUES (?, ?, ?, ?, ?, 'RUNNING', 'active', 'unknown', 'UNKNOWN', '', '', '')",
                (run_id, name, started, location, experiment_id),
            )
            _put(sql, "tags", run_id, named)
        return Run(run_id, experiment_id, name, "RUNNING", started, location, {}, {}, joined_tags(named))

    def log(self, run_id: str, entry: Entry, timestamp: int = 0) -> None:
        params = {key: str(value) for key, value in entry.params.items()}
        names = dict.fromkeys((name for name, _, _ in entry.metrics), "")
        has_ordinary_names = RUN_NAME not in entry.tags and _are_ordinary(names, 0)
        if has_ordinary_names and _are_ordinary(entry.tags, LONGEST_TAG) and _are_ordinary(params, _LONGEST_PARAM):
            with self._transaction(writes=True) as sql:
                held = dict(sql.execute("SELECT key, value FROM params WHERE run_uuid = ?", (run_id,)))
                if _is_active(sql, run_id) and all(held.get(key, value) == value for key, value in params.items()):
                    _put(sql, "tags", run_id, entry.tags)
                    _put(sql, "params", run_id, params)
                    _add_points(sql, run_id, entry.metrics, timestamp)
                    return
        super().log(run_id, entry, timestamp)

    def name_task(self, run: Run, task: str) -> None:
        dataset = run.experiment_id, task, *TASK_AS_DATASET
        with self._transaction(writes=True) as sql:
            sql.execute(
                "INSERT OR IGNORE INTO datasets (dataset_uuid, experiment_id, name, digest, dataset_source_type, "
                "dataset_source) VALUES (?, ?, ?, ?, ?, ?)",
                (uuid.uuid4().hex, *dataset),
            )
            sql.execute(
                "INSERT OR IGNORE INTO inputs (input_uuid, source_type, source_id, destination_type, destination_id) "
                "SELECT ?, 'DATASET', dataset_uuid, 'RUN', ? FROM datasets "
                "WHERE experiment_id = ? AND name = ? AND digest = ?",
                (uuid.uuid4().hex, run.id, *dataset[:3]),
            )

    def set_status(self, run_id: str, status: str) -> None:
        with self._transaction(writes=True) as sql:
            if _is_active(sql, run_id):
                change = status, None if status == "RUNNING" else now(), run_id
                sql.execute("UPDATE runs SET status = ?, end_time = coalesce(?, end_time) WHERE run_uuid = ?", change)
                return
        super().set_status(run_id, status)

    def _experiments(self, column: str, value: str) -> list[Experiment]:
        found = []
        with self._transaction() as sql:
            for number, name, location, is_active, created in sql.execute(
                "SELECT experiment_id, name, artifact_location, lifecycle_stage = 'active', creation_time "
                f"FROM experiments WHERE {column} = ? ORDER BY creation_time DESC",
                (value,),
            ):
                tags = dict(sql.execute("SELECT key, value FROM experiment_tags WHERE experiment_id = ?", (number,)))
                found.append(Experiment(str(number), name, location, bool(is_active), created or 0, tags))
        return found

    def _read(self, ids: Sequence[str]) -> list[Run]:
        """In this order, and as they all were at one moment."""
        chosen = f"WHERE run_uuid IN ({_marks(ids)})"
        params, metrics, tags = ({run_id: dict[str, Any]() for run_id in ids} for _ in range(3))
        with self._transaction() as sql:
            columns = "run_uuid, CAST(experiment_id AS TEXT), name, status, start_time, artifact_uri"
            headers = {row[0]: row for row in sql.execute(f"SELECT {columns} FROM runs {chosen}", ids)}
            for table, cells in (("params", params), ("tags", tags)):
                for run_id, key, text in sql.execute(f"SELECT run_uuid, key, value FROM {table} {chosen}", ids):
                    cells[run_id][sys.intern(key)] = text or ""
            points = sql.execute(f"SELECT run_uuid, key, value, is_nan FROM latest_metrics {chosen}", ids)
            for run_id, key, value, is_nan in points:
                metrics[run_id][sys.intern(key)] = math.nan if is_nan else value
        return [
            Run(*headers[each], params=params[each], metrics=metrics[each], tags=joined_tags(tags[each]))  # type: ignore[misc]
            for each in ids
            if each in headers
        ]

    @contextlib.contextmanager
    def _transaction(self, writes: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            with self._one_thread, self._sql:
                self._sql.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                yield self._sql
        except (sqlite3.Error, OverflowError, UnicodeError) as error:
            raise StoreError(str(error)) from error


def _clauses(conditions: Iterable[str]) -> tuple[str, list[str]]:
    """The first condition on a parameter, tag or metric finds the runs, and the others only test them."""
    clauses, values = "", []
    for condition in conditions:
        if not (parts := _CONDITION.fullmatch(condition)):
            raise ValueError(f"{condition!r} is not of a form that this module translates")
        group, key, comparison, value = parts.groups()
        if group == "attributes":
            clauses += f" AND {key} {comparison} ?"
        else:
            rows = f"SELECT run_uuid FROM {_TABLES[group]} WHERE key = '{key}' AND value {comparison} ?"
            finds, tests = f" AND run_uuid IN ({rows})", f" AND EXISTS ({rows} AND run_uuid = runs.run_uuid)"
            clauses += tests if " IN (" in clauses else finds
        values.append(value)
    return clauses, values


def _marks(values: Sequence[object]) -> str:
    return ",".join("?" * len(values))


def _are_ordinary(texts: Mapping[str, str], longest: int) -> bool:
    return all(_ORDINARY_NAME.fullmatch(name) and len(text) <= longest for name, text in texts.items())


def _is_active(sql: sqlite3.Connection, run_id: str) -> bool:
    return sql.execute("SELECT lifecycle_stage FROM runs WHERE run_uuid = ?", (run_id,)).fetchone() == ("active",)


def _put(sql: sqlite3.Connection, table: str, run_id: str, texts: Mapping[str, str]) -> None:
    rows = ((key, text, run_id) for key, text in texts.items())
    sql.executemany(f"REPLACE INTO {table} (key, value, run_uuid) VALUES (?, ?, ?)", rows)


def _add_points(sql: sqlite3.Connection, run_id: str, points: Iterable[tuple[str, float, int]], timestamp: int) -> None:
    """MLflow keeps NaN as a marked 0 and infinity as the largest number. A later step is the latest point."""
    largest, rows = sys.float_info.max, []
    for name, value, step in points:
        is_nan = math.isnan(value)
        kept = 0 if is_nan else max(-largest, min(float(value), largest))
        rows.append((name, kept, is_nan, int(step), timestamp, run_id))
    into = "(key, value, is_nan, step, timestamp, run_uuid) VALUES (?, ?, ?, ?, ?, ?)"
    sql.executemany(f"INSERT INTO metrics {into} ON CONFLICT DO NOTHING", rows)
    sql.executemany(
        f"INSERT INTO latest_metrics {into} ON CONFLICT (key, run_uuid) DO UPDATE SET value = excluded.value, "
        "is_nan = excluded.is_nan, step = excluded.step, timestamp = excluded.timestamp "
        "WHERE (excluded.step, excluded.timestamp, excluded.value) > (step, timestamp, value)",
        rows,
    )
