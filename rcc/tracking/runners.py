"""Tells whether the process that writes a run, its runner, is still alive.

A runner signs a run with its machine, the time and the name of a lock file that it holds. On one machine the lock
decides, and the system frees it the moment that a runner dies. Across machines the time does.
"""

import contextlib
import socket
import time
import uuid
from pathlib import Path

from filelock import Timeout

from rcc.tracking.connection import Connection
from rcc.tracking.run import Run
from rcc.tracking.schema import RUNNER, RUNNER_LOCK

_LEASE_SECONDS = 180
_LOCK = "driver"
"""Part of a lock file's name, by which every release finds it."""


class Runner(contextlib.AbstractContextManager["Runner"]):
    """Counts as alive inside its `with` block."""

    def __init__(self, connection: Connection) -> None:
        self._name = uuid.uuid4().hex
        self._lock = connection.lock(_LOCK, self._name)

    def __enter__(self) -> "Runner":
        self._lock.acquire()
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()
        Path(self._lock.lock_file).unlink(missing_ok=True)

    def signature(self) -> dict[str, str]:
        return {RUNNER_LOCK: self._name, RUNNER: lease()}


def lease() -> str:
    return f"{socket.gethostname()} {time.time():.0f}"


def whereabouts(connection: Connection, run: Run) -> str | None:
    """Where the runner is that signed this run, if it is still alive."""
    host, _, seen = run.tags.get(RUNNER, "").rpartition(" ")
    if not host:
        return None
    if host != socket.gethostname():
        is_recent = time.time() - float(seen) < _LEASE_SECONDS
        return f"on {host}, seen within the last {_LEASE_SECONDS} s" if is_recent else None
    theirs = connection.lock(_LOCK, run.tags.get(RUNNER_LOCK, ""))
    if not Path(theirs.lock_file).exists():  # trying it would make the file, and the store may be read-only
        return None
    try:
        with theirs.acquire(0):
            return None
    except Timeout:
        return "on this machine"


def remove_lock(connection: Connection, run: Run) -> None:
    """Of the dead runner that signed this run."""
    Path(connection.lock(_LOCK, run.tags.get(RUNNER_LOCK, "")).lock_file).unlink(missing_ok=True)
