"""Calls into MLflow. It takes seconds to load, so no module here imports it before it is needed."""

import contextlib
import logging
import os
import sqlite3
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

_BROKEN_REPLIES = 3
# Each would print a line or a bar for every one of thousands of runs.
_QUIET = {"MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false", "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true"}
# The first logs a traceback for each error that it also raises.
_LEVELS = {"mlflow.store.db.utils": logging.CRITICAL, "mlflow.pyfunc": logging.WARNING, "alembic": logging.WARNING}


class StoreError(Exception):
    """A store's failure. `code` is MLflow's name for the cause, if it has one."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


class Persistent:
    """One of MLflow's objects, made on first use.

    MLflow retries a server that is down, but not one that dies while it replies or creates a run. Asking again is safe
    here: a run made twice leaves an unfinished twin, which no reader takes.
    """

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = make

    @cached_property
    def _made(self) -> Any:
        return self._make()

    def __getattr__(self, name: str) -> Any:
        def call(*arguments: Any, **keywords: Any) -> Any:
            for _ in range(_BROKEN_REPLIES):
                try:
                    return once(*arguments, **keywords)
                except (StoreError, OSError) as error:
                    if not _was_cut_off(str(error)):
                        raise
            return once(*arguments, **keywords)

        def once(*arguments: Any, **keywords: Any) -> Any:
            with in_mlflow():
                return getattr(self._made, name)(*arguments, **keywords)

        return call


@contextlib.contextmanager
def in_mlflow() -> Iterator[None]:
    """Raise MLflow's errors as StoreError."""
    from mlflow.exceptions import MlflowException
    from sqlalchemy.exc import SQLAlchemyError

    try:
        with quiet_mlflow():  # again, since loading MLflow resets its loggers' levels
            yield
    except (MlflowException, SQLAlchemyError, sqlite3.Error) as error:
        raise StoreError(str(error), getattr(error, "error_code", "")) from error


@contextlib.contextmanager
def quiet_mlflow() -> Iterator[None]:
    """Turn down MLflow's messages for a while, and then give the program its own settings back."""
    with default_variables(_QUIET), contextlib.ExitStack() as restored:
        for name, level in _LEVELS.items():
            logger = logging.getLogger(name)
            restored.callback(logger.setLevel, logger.level)
            logger.setLevel(level)
        yield


@contextlib.contextmanager
def default_variables(values: dict[str, str]) -> Iterator[None]:
    ours = {name: value for name, value in values.items() if name not in os.environ}
    os.environ.update(ours)
    try:
        yield
    finally:
        for name in ours:
            os.environ.pop(name, None)


def _was_cut_off(message: str) -> bool:
    return ("Connection broken" in message or "Connection aborted" in message) and "Max retries" not in message
