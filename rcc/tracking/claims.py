"""Keeps two drivers off one search.

A driver signs the runs of its searches with its machine, the time and the name of a lock file that it holds. On one
machine the lock decides, and the system frees it the moment that a driver dies. Across machines the time does.
"""

import contextlib
import socket
import threading
import time
import uuid
from collections.abc import Mapping
from pathlib import Path

from filelock import Timeout

from rcc.tracking.schema import DRIVER, DRIVER_LOCK, FOLDER, LAST_GENERATION, RESUME
from rcc.tracking.store import Store, StoreError

_HEARTBEAT_SECONDS = 60
_LEASE_SECONDS = 180


class Claims(contextlib.AbstractContextManager["Claims"]):
    """One lock file stands for all of a driver's searches, however many there are."""

    def __init__(self, store: Store) -> None:
        self._store, self._name = store, uuid.uuid4().hex
        self._lock = store.connection.lock("driver", self._name)
        self._run_ids: list[str] = []
        self._stop = threading.Event()
        self._heart = threading.Thread(target=self._beat, daemon=True)

    def __enter__(self) -> "Claims":
        self._lock.acquire()
        self._heart.start()
        return self

    def claim(self, run_id: str, asked: Mapping[str, str]) -> None:
        """Sign a run, and renew what it says of how to resume it from the tags that it was `asked` for with."""
        self._run_ids.append(run_id)
        resuming = {name: asked[name] for name in (RESUME, LAST_GENERATION) if name in asked}
        if RESUME in resuming:
            resuming[FOLDER] = str(Path.cwd())
        self._store.set_tags(run_id, resuming | {DRIVER_LOCK: self._name, DRIVER: _lease()})

    def __exit__(self, kind: object, error: object, _: object) -> None:
        self._stop.set()
        try:
            # If the store is out of reach, the leases must lapse by themselves.
            if not isinstance(error, StoreError):
                self._heart.join()
                self._sign("")
        finally:
            self._lock.release()
            Path(self._lock.lock_file).unlink(missing_ok=True)

    def _beat(self) -> None:
        while not self._stop.wait(_HEARTBEAT_SECONDS):
            self._sign(_lease())

    def _sign(self, lease: str) -> None:
        for run_id in list(self._run_ids):
            with contextlib.suppress(StoreError):
                self._store.set_tags(run_id, {DRIVER: lease})


def holder(store: Store, tags: Mapping[str, str]) -> str | None:
    """Where the driver is that has claimed the run with these tags, if it is still alive."""
    host, _, seen = tags.get(DRIVER, "").rpartition(" ")
    if not host:
        return None
    if host != socket.gethostname():
        is_recent = time.time() - float(seen) < _LEASE_SECONDS
        return f"on {host}, seen within the last {_LEASE_SECONDS} s" if is_recent else None
    theirs = store.connection.lock("driver", tags.get(DRIVER_LOCK, ""))
    if not Path(theirs.lock_file).exists():  # trying it would make the file, and the store may be read-only
        return None
    try:
        with theirs.acquire(0):
            return None
    except Timeout:
        return "on this machine"


def _lease() -> str:
    return f"{socket.gethostname()} {time.time():.0f}"
