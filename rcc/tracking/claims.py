"""Keeps two runners off one search, by signing its run for as long as one works on it."""

import contextlib
import threading
from collections.abc import Mapping

from rcc.tracking.runners import Runner, lease
from rcc.tracking.schema import RUNNER
from rcc.tracking.store import Store, StoreError

_HEARTBEAT_SECONDS = 60


class Claims(contextlib.AbstractContextManager["Claims"]):
    """One lock file stands for all of a runner's searches, however many there are."""

    def __init__(self, store: Store) -> None:
        self._store, self._runner = store, Runner(store.connection)
        self._run_ids: list[str] = []
        self._stop = threading.Event()
        self._heart = threading.Thread(target=self._beat, daemon=True)

    def __enter__(self) -> "Claims":
        self._runner.__enter__()
        self._heart.start()
        return self

    def claim(self, run_id: str, tags: Mapping[str, str]) -> None:
        """Sign a run, and set these tags along with the signature."""
        self._run_ids.append(run_id)
        self._store.set_tags(run_id, {**tags, **self._runner.signature()})

    def __exit__(self, kind: object, error: object, _: object) -> None:
        self._stop.set()
        try:
            # If the store is out of reach, the leases must lapse by themselves.
            if not isinstance(error, StoreError):
                self._heart.join()
                self._sign("")
        finally:
            self._runner.__exit__()

    def _beat(self) -> None:
        while not self._stop.wait(_HEARTBEAT_SECONDS):
            self._sign(lease())

    def _sign(self, text: str) -> None:
        for run_id in list(self._run_ids):
            with contextlib.suppress(StoreError):
                self._store.set_tags(run_id, {RUNNER: text})
