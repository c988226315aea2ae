"""What a SQLite store needs beyond MLflow's API: a safe creation, an index, and files that move with their folder."""

import contextlib
import logging
import os
import sqlite3
import tempfile
from pathlib import Path
from urllib.parse import unquote, urlsplit

from rcc.identity import content_id

SQLITE = "sqlite:///"
SERVER_FILES = "mlflow-artifacts:"
"""The start of the location of files that only an MLflow server can reach."""

_FILES = "mlruns"
_DEFAULT_EXPERIMENT = "0"
_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)
_SECONDS_TO_WAIT = 60


def files_of(database: Path, experiment: str) -> str:
    """Beside the database, since the working directory may be a clone that `mlflow run` will remove."""
    return str(database.parent / _FILES / content_id("e", experiment))


def create_database(database: Path, scratch: Path) -> None:
    """Build it aside and rename it, since a kill midway would corrupt it. The caller holds a lock."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        draft = Path(folder) / "draft.db"
        SqlAlchemyStore(f"{SQLITE}{draft}", str(database.parent / _FILES)).engine.dispose()
        draft.replace(database)


def prepare(database: Path) -> None:
    """Follow a move of the store's folder, and add the index that reuse needs. A read-only store stays as it is."""
    if not (os.access(database, os.W_OK) and os.access(database.parent, os.W_OK)):
        return
    with _opened(database) as sql:
        with sql:
            _follow_move(sql, database)
        # MLflow has none on a parameter's value, so each look-up of a body would read every design.
        with contextlib.suppress(sqlite3.OperationalError):  # a full disk must not keep anyone from reading
            sql.execute("CREATE INDEX IF NOT EXISTS rcc_params_by_value ON params (key, value)")


def keep_files_locally(database: Path, experiment_id: str, experiment: str) -> None:
    """Give an experiment without runs a folder beside the database, in place of the server's that the UI gave it."""
    with _opened(database) as sql, sql:
        sql.execute(
            "UPDATE experiments SET artifact_location = :folder WHERE experiment_id = :id "
            "AND NOT EXISTS (SELECT 1 FROM runs WHERE experiment_id = :id)",
            {"folder": files_of(database, experiment), "id": int(experiment_id)},
        )


def _opened(database: Path) -> contextlib.closing[sqlite3.Connection]:
    return contextlib.closing(sqlite3.connect(database, timeout=_SECONDS_TO_WAIT))


def _follow_move(sql: sqlite3.Connection, database: Path) -> None:
    """MLflow records full paths, which still name the old folder after a move, a renaming or a copy."""
    old_homes = set()
    for number, name, location in sql.execute(
        "SELECT experiment_id, name, artifact_location FROM experiments"
    ).fetchall():
        if (new := _new_location(sql, database, number, name, location or "")) is not None:
            old_homes.add(_local_path(location).parents[1])
            for table, column in _PATH_COLUMNS:
                sql.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                    {"old": location, "new": str(new)},
                )
    for home in sorted(old_homes):
        logging.getLogger("rcc").info("The store was in %s; it now keeps its files in %s.", home, database.parent)


def _new_location(sql: sqlite3.Connection, database: Path, experiment: int, name: str, location: str) -> Path | None:
    """None if the experiment's files are where the store says, as when only the database was moved."""
    old = _local_path(location)
    new = database.parent / _FILES / old.name
    if not old.is_absolute() or old.parent.name != _FILES or old.resolve() == new.resolve():
        return None
    runs = [run for (run,) in sql.execute("SELECT run_uuid FROM runs WHERE experiment_id = ?", (experiment,))]
    if any((new / run).exists() for run in runs):
        return new
    # With no files to go by, only a folder that rcc itself put beside the database is taken to have moved. Another
    # may lie on a disk that is not mounted. Unlike Path.exists, this does not raise where it is someone else's.
    is_ours = old.name in (Path(files_of(database, name)).name, _DEFAULT_EXPERIMENT)
    return new if is_ours and not os.path.exists(old.parents[1] if runs else old) else None  # noqa: PTH110


def _local_path(location: str) -> Path:
    return Path(unquote(urlsplit(location).path) if location.startswith("file:") else location)
