"""What a SQLite store needs beyond MLflow's API: a safe creation, an index, and files that move with their folder."""

import contextlib
import logging
import os
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from mlflow.utils.file_utils import local_file_uri_to_path
from sqlalchemy.engine import URL, make_url

from rcc.basics.identity import content_id
from rcc.tracking import upgrade

SQLITE = "sqlite:///"
SERVER_FILES = "mlflow-artifacts:"
"""The start of the location of files that only an MLflow server can reach."""

_FILES = "mlruns"
_DRAFT = "draft.db"
_DEFAULT_EXPERIMENT = "0"
_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)
_SECONDS_TO_WAIT = 60


def parse_uri(uri: str) -> tuple[Path, dict[str, Any]]:
    """The file that a SQLite address names, and its options."""
    address, mark, rest = uri.rpartition("?")
    if not (mark and re.match(r"\w+=[^/]*$", rest)):  # any other ? is part of a folder's name
        address = uri
    options = dict(make_url(SQLITE + uri[len(address) :]).query)
    path = address.removeprefix(SQLITE) if "?" in address else make_url(address).database or ""
    if options.pop("uri", None):
        path = unquote(path.removeprefix("file:"))
    return Path(path).absolute(), options


def uri_of(database: Path, options: Mapping[str, Any] | None = None) -> str:
    """The address under which MLflow opens this file."""
    url = URL.create("sqlite", database=str(database), query=options or {})
    if make_url(url.render_as_string()).database != url.database:
        # Only SQLite's own form can hold a ?. Its slashes are escaped too, or MLflow would make folders of them.
        url = url.set(database=f"file:{quote(str(database), safe='')}").update_query_dict({"uri": "true"})
    return url.render_as_string()


def local_path(location: str) -> Path:
    """Where MLflow keeps the files of a location. It takes %41 for A even in a plain path."""
    return Path(local_file_uri_to_path(location))


def files_of(database: Path, experiment: str) -> str:
    """Beside the database, so that the two can be moved together."""
    return _location_of(database.parent / _FILES / content_id("e", experiment))


def create_database(database: Path, scratch: Path) -> None:
    """Build it aside and rename it, since a kill midway would corrupt it. The caller holds a lock."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    for abandoned in scratch.glob(f"*/{_DRAFT}"):
        shutil.rmtree(abandoned.parent, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        draft = Path(folder) / _DRAFT
        SqlAlchemyStore(uri_of(draft), _location_of(database.parent / _FILES)).engine.dispose()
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


def _location_of(folder: Path) -> str:
    """The plain path, unless MLflow would misread it as an address."""
    return folder.as_uri() if re.search(r"[%?#]", str(folder)) else str(folder)


def _follow_move(sql: sqlite3.Connection, database: Path) -> None:
    """MLflow records full paths, which still name the old folder after a move, a renaming or a copy."""
    old_homes = set()
    for number, name, location in sql.execute(
        "SELECT experiment_id, name, artifact_location FROM experiments WHERE artifact_location IS NOT NULL"
    ).fetchall():
        old = local_path(location)
        new = database.parent / _FILES / old.name
        if not old.is_absolute() or old.parent.name.lower() != _FILES or location == _location_of(new):
            continue
        is_ours = old.name in (content_id("e", name), _DEFAULT_EXPERIMENT)
        if old == local_path(str(new)) or (is_ours and upgrade.is_misread(location, old)):
            upgrade.fetch_strays(_runs_of(sql, number), old, new)
        elif _is_same(old, new) or not _has_moved(_runs_of(sql, number), old, new, is_ours):
            continue
        if old != new:
            old_homes.add(old.parents[1])
        sql.create_function("relocated", 1, partial(_relocated, old, new))
        for table, column in _PATH_COLUMNS:
            sql.execute(f"UPDATE {table} SET {column} = relocated({column}) WHERE relocated({column}) IS NOT NULL")
    for home in sorted(old_homes):
        logging.getLogger("rcc").info("The store's files were in %s; they are now in %s.", home, database.parent)


def _runs_of(sql: sqlite3.Connection, experiment: int) -> list[str]:
    return [run for (run,) in sql.execute("SELECT run_uuid FROM runs WHERE experiment_id = ?", (experiment,))]


def _is_same(first: Path, second: Path) -> bool:
    """The file system decides, since some ignore case."""
    try:
        return first.samefile(second)
    except OSError:
        return os.path.realpath(first) == os.path.realpath(second)


def _has_moved(runs: list[str], old: Path, new: Path, is_ours: bool) -> bool:
    """False if the experiment's files are where the store says, as when only the database was moved."""
    if any((new / run).exists() for run in runs):
        return True
    # With no files to go by, only a folder that rcc itself put beside the database is taken to have moved. Another
    # may lie on a disk that is not mounted. Unlike Path.exists, this does not raise where it is someone else's.
    return is_ours and not os.path.exists(old.parents[1] if runs else old)  # noqa: PTH110


def _relocated(old: Path, new: Path, location: str | None) -> str | None:
    """None for a location outside `old`. Windows and macOS spell one folder in either case."""
    parts, depth = local_path(location or "").parts, len(old.parts)
    is_inside = str(Path(*parts[:depth])).casefold() == str(old).casefold()
    return _location_of(new.joinpath(*parts[depth:])) if is_inside else None
