"""Reaching an MLflow store."""

import contextlib
import logging
import os
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mlflow
from filelock import FileLock
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from sqlalchemy.exc import SQLAlchemyError

from rcc.basics.errors import InputError, located
from rcc.basics.identity import content_id
from rcc.tracking import local_store
from rcc.tracking.local_store import SQLITE

STORE_ERRORS = (MlflowException, SQLAlchemyError, sqlite3.Error)
"""MLflow wraps most of its database's errors, but not those of opening or creating it."""

_BROKEN_REPLIES = 3
_DEFAULT_URI = f"{SQLITE}mlflow.db"
# Each would print a line or a bar for every one of thousands of runs.
_QUIET = {"MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false", "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true"}
# The first logs a traceback for each error that it also raises.
_LEVELS = {"mlflow.store.db.utils": logging.CRITICAL, "mlflow.pyfunc": logging.WARNING, "alembic": logging.WARNING}
_RETRIES = "MLFLOW_HTTP_REQUEST_MAX_RETRIES"


class NoSuchExperiment(InputError):
    """The store, or the experiment in it, has not been made yet."""


class _Persistent:
    """MLflow's client retries a server that is down, but not one that dies while it replies or creates a run.

    Asking again is safe here: a run made twice leaves an unfinished twin, which no reader takes.
    """

    def __init__(self, client: Any) -> None:
        self._client = client

    def __getattr__(self, name: str) -> Any:
        def call(*arguments: Any, **keywords: Any) -> Any:
            for _ in range(_BROKEN_REPLIES):
                try:
                    return getattr(self._client, name)(*arguments, **keywords)
                except (MlflowException, OSError) as error:
                    if not _was_cut_off(str(error)):
                        raise
            return getattr(self._client, name)(*arguments, **keywords)

        return call


def _was_cut_off(message: str) -> bool:
    return ("Connection broken" in message or "Connection aborted" in message) and "Max retries" not in message


@contextlib.contextmanager
def quiet_mlflow() -> Iterator[None]:
    """Turn down MLflow's messages for a while, and then give the program its own settings back."""
    with _default_variables(_QUIET), contextlib.ExitStack() as restored:
        for name, level in _LEVELS.items():
            logger = logging.getLogger(name)
            restored.callback(logger.setLevel, logger.level)
            logger.setLevel(level)
        yield


@contextlib.contextmanager
def _default_variables(values: dict[str, str]) -> Iterator[None]:
    ours = {name: value for name, value in values.items() if name not in os.environ}
    os.environ.update(ours)
    try:
        yield
    finally:
        for name in ours:
            os.environ.pop(name, None)


def current_uri() -> str:
    """MLflow's own default depends on its version, and on whether an old mlruns/ is at hand. Ours does not."""
    return mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else _DEFAULT_URI


def database_of(uri: str) -> Path | None:
    """The file of a SQLite store. None for any other."""
    return local_store.parse_uri(uri)[0] if uri.startswith(SQLITE) else None


def full_uri(uri: str) -> str:
    """The same store's address from any folder."""
    return local_store.uri_of(*local_store.parse_uri(uri)) if uri.startswith(SQLITE) else uri


class Connection:
    def __init__(self, uri: str | None = None, *, create: bool = True) -> None:
        self.uri = full_uri(uri or current_uri())
        self.database = database_of(self.uri)
        if self.database and not self.database.exists():
            if not create:
                raise NoSuchExperiment(
                    f"there is no MLflow store at {self.database}; run `rcc codesign` or `rcc import` "
                    "here first, or set MLFLOW_TRACKING_URI"
                )
            self._create_database(self.database)
        with self.first_contact():
            self.client: Any = _Persistent(mlflow.MlflowClient(self.uri, self.uri))
            if self.database:
                local_store.prepare(self.database)

    def files_at(self, location: str) -> Any:
        """The client remembers where a run's files are by the run's id, which fails for a moved or copied store."""
        return _Persistent(get_artifact_repository(location, tracking_uri=self.uri))

    def lock(self, *name: str) -> Any:
        """A lock among this machine's processes. The system frees it when its holder dies."""
        if self.database:
            return FileLock(self.database.parent / f"{self.database.name}.locks" / content_id("l", name))
        return FileLock(Path(tempfile.gettempdir()) / content_id("rcc-", [self.uri, str(Path.home()), name]))

    @contextlib.contextmanager
    def first_contact(self) -> Iterator[None]:
        """Fail at once on a wrong address. Later calls keep MLflow's minutes of retries, to ride out a restart."""
        try:
            with _default_variables({_RETRIES: "2"}):
                yield
        except (*STORE_ERRORS, ImportError) as error:
            raise InputError(f"cannot open the MLflow store ({cause_of(error)}); check MLFLOW_TRACKING_URI") from error

    def _create_database(self, database: Path) -> None:
        lock = self.lock("create")
        with located(database), lock:
            if not database.exists():
                local_store.create_database(database, Path(lock.lock_file).parent)


def cause_of(error: BaseException) -> str:
    """The first line of an error, which leaves out any SQL."""
    return str(error).partition("\n")[0][:300]
