"""Tells whether the process that writes a run, its driver, is still alive.

A driver signs a run with its machine, the time and the name of a lock file that it holds. On one machine the lock
decides, and the system frees it the moment that a driver dies. Across machines the time does.
"""

import contextlib
import socket
import time
import uuid
from collections.abc import Mapping
from pathlib import Path

from filelock import Timeout

from rcc.tracking.connection import Connection
from rcc.tracking.schema import DRIVER, DRIVER_LOCK

_LEASE_SECONDS = 180


class Driver(contextlib.AbstractContextManager["Driver"]):
    """Counts as alive inside its `with` block."""

    def __init__(self, connection: Connection) -> None:
        self._name = uuid.uuid4().hex
        self._lock = connection.lock("driver", self._name)

    def __enter__(self) -> "Driver":
        self._lock.acquire()
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()
        Path(self._lock.lock_file).unlink(missing_ok=True)

    def signature(self) -> dict[str, str]:
        return {DRIVER_LOCK: self._name, DRIVER: lease()}


def lease() -> str:
    return f"{socket.gethostname()} {time.time():.0f}"


def whereabouts(connection: Connection, tags: Mapping[str, str]) -> str | None:
    """Where the driver is that signed the run with these tags, if it is still alive."""
    host, _, seen = tags.get(DRIVER, "").rpartition(" ")
    if not host:
        return None
    if host != socket.gethostname():
        is_recent = time.time() - float(seen) < _LEASE_SECONDS
        return f"on {host}, seen within the last {_LEASE_SECONDS} s" if is_recent else None
    theirs = connection.lock("driver", tags.get(DRIVER_LOCK, ""))
    if not Path(theirs.lock_file).exists():  # trying it would make the file, and the store may be read-only
        return None
    try:
        with theirs.acquire(0):
            return None
    except Timeout:
        return "on this machine"


def remove_lock(connection: Connection, tags: Mapping[str, str]) -> None:
    """Of the dead driver that signed the run with these tags."""
    Path(connection.lock("driver", tags.get(DRIVER_LOCK, "")).lock_file).unlink(missing_ok=True)
