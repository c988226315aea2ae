"""Keeps two drivers off one search, by signing its run for as long as one works on it."""

import contextlib
import threading
from collections.abc import Mapping
from pathlib import Path

from rcc.tracking.drivers import Driver, lease, whereabouts
from rcc.tracking.schema import DRIVER, FOLDER, LAST_GENERATION, RESUME
from rcc.tracking.store import Store, StoreError

_HEARTBEAT_SECONDS = 60


class Claims(contextlib.AbstractContextManager["Claims"]):
    """One lock file stands for all of a driver's searches, however many there are."""

    def __init__(self, store: Store) -> None:
        self._store, self._driver = store, Driver(store.connection)
        self._run_ids: list[str] = []
        self._stop = threading.Event()
        self._heart = threading.Thread(target=self._beat, daemon=True)

    def __enter__(self) -> "Claims":
        self._driver.__enter__()
        self._heart.start()
        return self

    def claim(self, run_id: str, asked: Mapping[str, str]) -> None:
        """Sign a run, and renew what it says of how to resume it from the tags that it was `asked` for with."""
        self._run_ids.append(run_id)
        resuming = {name: asked[name] for name in (RESUME, LAST_GENERATION) if name in asked}
        if RESUME in resuming:
            resuming[FOLDER] = str(Path.cwd())
        self._store.set_tags(run_id, resuming | self._driver.signature())

    def __exit__(self, kind: object, error: object, _: object) -> None:
        self._stop.set()
        try:
            # If the store is out of reach, the leases must lapse by themselves.
            if not isinstance(error, StoreError):
                self._heart.join()
                self._sign("")
        finally:
            self._driver.__exit__()

    def _beat(self) -> None:
        while not self._stop.wait(_HEARTBEAT_SECONDS):
            self._sign(lease())

    def _sign(self, text: str) -> None:
        for run_id in list(self._run_ids):
            with contextlib.suppress(StoreError):
                self._store.set_tags(run_id, {DRIVER: text})


def holder(store: Store, tags: Mapping[str, str]) -> str | None:
    """Where the driver is that has claimed the run with these tags, if it is still alive."""
    return whereabouts(store.connection, tags)
