"""Reaching an MLflow store, and creating a local one safely."""

import contextlib
import logging
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import mlflow
from filelock import FileLock
from mlflow.exceptions import MlflowException

from rcc.errors import InputError, located
from rcc.identity import content_id

_BROKEN_REPLIES = 3
_SQLITE = "sqlite:///"
_RETRIES = "MLFLOW_HTTP_REQUEST_MAX_RETRIES"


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


class Connection:
    def __init__(self, uri: str | None = None, *, create: bool = True) -> None:
        self.uri = uri or mlflow.get_tracking_uri()
        self.database: Path | None = None
        # Each would print a line or a bar for every one of thousands of runs.
        os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
        os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
        for chatty in ("mlflow.store.db.utils", "mlflow.pyfunc", "alembic"):
            logging.getLogger(chatty).setLevel(logging.WARNING)
        if self.uri.startswith(_SQLITE):
            path, mark, query = self.uri.removeprefix(_SQLITE).partition("?")
            self.database = Path(unquote(path)).absolute()
            self.uri = f"{_SQLITE}{Path(path).absolute()}{mark}{query}"
            if not self.database.exists():
                if not create:
                    raise InputError(
                        f"there is no MLflow store at {self.database}; run `rcc codesign` or `rcc import` "
                        "here first, or set MLFLOW_TRACKING_URI"
                    )
                with located(self.database):
                    self._create_database(self.database)
        with self.first_contact():
            self.client: Any = _Persistent(mlflow.MlflowClient(self.uri, self.uri))

    def lock(self, *name: str) -> Any:
        """A lock among this machine's processes. The system frees it when its holder dies."""
        if self.database:
            return FileLock(self.database.parent / f"{self.database.name}.locks" / content_id("l", name))
        return FileLock(Path(tempfile.gettempdir()) / content_id("rcc-", [self.uri, str(Path.home()), name]))

    @contextlib.contextmanager
    def first_contact(self) -> Iterator[None]:
        """Fail at once on a wrong address. Later calls keep MLflow's minutes of retries, to ride out a restart."""
        is_ours = _RETRIES not in os.environ
        os.environ.setdefault(_RETRIES, "2")
        try:
            yield
        except (MlflowException, ImportError) as error:
            cause = str(error).partition("\n")[0][:200]
            raise InputError(f"cannot open the MLflow store ({cause}); check MLFLOW_TRACKING_URI") from error
        finally:
            if is_ours:
                del os.environ[_RETRIES]

    def _create_database(self, database: Path) -> None:
        """Build it aside and rename it, since a second creator or a kill midway would corrupt it."""
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

        lock = self.lock("create")
        with lock, tempfile.TemporaryDirectory(dir=Path(lock.lock_file).parent) as folder:
            if not database.exists():
                draft = Path(folder) / "draft.db"
                SqlAlchemyStore(f"{_SQLITE}{draft}", str(database.parent / "mlruns")).engine.dispose()
                draft.replace(database)
