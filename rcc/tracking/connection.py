"""Reaching an MLflow store."""

import contextlib
import os
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock

from rcc.basics.errors import InputError, located
from rcc.basics.identity import content_id
from rcc.tracking import local_store
from rcc.tracking.access.calls import StoreError, default_variables
from rcc.tracking.access.client import Client
from rcc.tracking.access.sqlite import SqliteClient, has_known_tables
from rcc.tracking.local_store import SQLITE

STORE_ERRORS = (StoreError, sqlite3.Error)
"""The second comes from creating a SQLite store, or following its move."""

_DEFAULT_URI = f"{SQLITE}mlflow.db"
_RETRIES = "MLFLOW_HTTP_REQUEST_MAX_RETRIES"


class NoSuchExperiment(InputError):
    """The store, or the experiment in it, has not been made yet."""


def given_uri() -> str | None:
    """The store that the user has chosen. Only a program that has loaded MLflow can have told it of one."""
    if mlflow := sys.modules.get("mlflow"):
        return mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else None
    return os.environ.get("MLFLOW_TRACKING_URI")


def current_uri() -> str:
    """MLflow's own default depends on its version, and on whether an old mlruns/ is at hand. Ours does not."""
    return given_uri() or _DEFAULT_URI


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
            self.client = self._opened()

    def lock(self, *name: str) -> Any:
        """A lock among this machine's processes. The system frees it when its holder dies."""
        if self.database:
            return FileLock(self.database.parent / f"{self.database.name}.locks" / content_id("l", name))
        return FileLock(Path(tempfile.gettempdir()) / content_id("rcc-", [self.uri, str(Path.home()), name]))

    @contextlib.contextmanager
    def first_contact(self) -> Iterator[None]:
        """Fail at once on a wrong address. Later calls keep MLflow's minutes of retries, to ride out a restart."""
        try:
            with default_variables({_RETRIES: "2"}):
                yield
        except (*STORE_ERRORS, ImportError) as error:
            raise InputError(f"cannot open the MLflow store ({cause_of(error)}); check MLFLOW_TRACKING_URI") from error

    def _opened(self) -> Client:
        if not self.database:
            return Client(self.uri)
        _, options = local_store.parse_uri(self.uri)
        if not options and has_known_tables(self.database):
            client: Client = SqliteClient(self.uri, self.database)
        else:
            client = Client(self.uri)
            client.experiment_named("Default")  # MLflow now makes its tables, or refuses those that it finds
        local_store.prepare(self.database)
        return client

    def _create_database(self, database: Path) -> None:
        lock = self.lock("create")
        with located(database), lock:
            if not database.exists():
                local_store.create_database(database, Path(lock.lock_file).parent)


def cause_of(error: BaseException) -> str:
    """The first line of an error, which leaves out any SQL."""
    return str(error).partition("\n")[0][:300]
