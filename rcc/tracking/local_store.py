"""What a SQLite store needs beyond MLflow's API: a safe creation, indexes, and files that move with their folder."""

import contextlib
import gzip
import logging
import os
import re
import shutil
import sqlite3
import tempfile
import zlib
from collections.abc import Mapping
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from sqlalchemy.engine import URL, make_url

from rcc.basics.errors import InputError
from rcc.basics.identity import content_id
from rcc.io.files import write_atomically
from rcc.tracking import upgrade
from rcc.tracking.access.calls import in_mlflow
from rcc.tracking.access.client import now
from rcc.tracking.access.files import local_path
from rcc.tracking.access.sqlite import INDEXES, opened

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


def files_of(database: Path, experiment: str) -> str:
    """Beside the database, so that the two can be moved together."""
    return _location_of(database.parent / _FILES / content_id("e", experiment))


def create_database(database: Path, scratch: Path) -> None:
    """Build it aside and rename it, since a kill midway would corrupt it. The caller holds a lock."""
    for abandoned in scratch.glob(f"*/{_DRAFT}"):
        shutil.rmtree(abandoned.parent, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        draft = Path(folder) / _DRAFT
        _make_empty(draft)
        with opened(draft) as sql, sql:
            sql.execute(
                "UPDATE experiments SET artifact_location = :files, creation_time = :now, last_update_time = :now",
                {"files": _location_of(database.parent / _FILES / _DEFAULT_EXPERIMENT), "now": now()},
            )
        draft.replace(database)


def prepare(database: Path) -> None:
    """Follow a move of the store's folder, and add the indexes. A read-only store stays as it is."""
    if not (os.access(database, os.W_OK) and os.access(database.parent, os.W_OK)):
        return
    with opened(database) as sql:
        with sql:
            _follow_move(sql, database)
        with contextlib.suppress(sqlite3.OperationalError):  # a full disk must not keep anyone from reading
            for index in INDEXES:
                sql.execute(f"CREATE INDEX IF NOT EXISTS {index}")


def keep_files_locally(database: Path, experiment_id: str, experiment: str) -> None:
    """Give an experiment without runs a folder beside the database, in place of the server's that the UI gave it."""
    with opened(database) as sql, sql:
        sql.execute(
            "UPDATE experiments SET artifact_location = :folder WHERE experiment_id = :id "
            "AND NOT EXISTS (SELECT 1 FROM runs WHERE experiment_id = :id)",
            {"folder": files_of(database, experiment), "id": int(experiment_id)},
        )


def _make_empty(database: Path) -> None:
    """MLflow takes seconds to build an empty store, so the first is kept, and later ones are copies of it."""
    for path in _kept_empty_stores():
        with contextlib.suppress(OSError, EOFError, zlib.error):  # gzip's checksum tells a damaged one
            if database.write_bytes(gzip.decompress(path.read_bytes())):
                return
    with in_mlflow():
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

        database.unlink(missing_ok=True)
        SqlAlchemyStore(uri_of(database), "file:///").engine.dispose()
    for path in _kept_empty_stores():
        with contextlib.suppress(OSError, InputError):
            write_atomically(path, gzip.compress(database.read_bytes()))
            return


def _kept_empty_stores() -> list[Path]:
    """Within the install or, if that is read-only, in the user's cache."""
    name = f"empty-store-of-mlflow-{metadata.version('mlflow')}.gz"
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    return [Path(__file__).with_name("__pycache__") / name, user_cache / "rcc" / name]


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
