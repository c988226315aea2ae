"""A search's run and its designs' runs."""

import contextlib
import json
import socket
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from filelock import Timeout

from rcc.body import Body
from rcc.errors import InputError
from rcc.identity import content_id
from rcc.table import REWARD
from rcc.tracking.designs import is_whole
from rcc.tracking.results import body_params
from rcc.tracking.schema import ARM, DRIVER, KIND, PARENT, SEARCH_ID, SETTINGS, Entry
from rcc.tracking.store import Run, Store, StoreError, version_tags

_HEARTBEAT_SECONDS = 60
_LEASE_SECONDS = 180


@dataclass(frozen=True)
class StoredDesign:
    run_id: str
    generation: int
    failed: bool
    scores: dict[str, float]

    @property
    def reward(self) -> float:
        return self.scores[REWARD]


def search_id(settings: dict[str, Any]) -> str:
    return content_id("s", settings)


class SearchRun:
    def __init__(self, store: Store, settings: dict[str, Any], run: Run) -> None:
        self._store, self._settings, self._run, self.id = store, settings, run, search_id(settings)
        self.run_id = self._run.info.run_id
        self.tags = self._run.data.tags
        self.arm = self.tags[ARM]
        self.generations_done = int(self._run.data.metrics.get("generation", -1)) + 1
        """Counting generation 0."""

    def designs(self) -> dict[str, StoredDesign]:
        """The designs written so far. Clears away what a crash left half written."""
        found: dict[str, StoredDesign] = {}
        for run in list(self._store.runs(f"tags.{KIND} = 'design'", f"tags.`{PARENT}` = '{self.run_id}'")):
            params, failed = run.data.params, run.info.status == "FAILED"
            # A failure that no selection has built on yet can safely be tried again.
            if not is_whole(run) or (failed and int(params["generation"]) >= self.generations_done):
                self._store.client.delete_run(run.info.run_id)
            else:
                found[params["design"]] = StoredDesign(
                    run.info.run_id, int(params["generation"]), failed, run.data.metrics
                )
        return found

    def add_design(self, body: Body, generation: int, entry: Entry, error: str | None = None) -> StoredDesign:
        scores = {name: value for name, value, _ in entry.metrics}
        shown = [
            (name.removeprefix("competence."), value)
            for name, value in scores.items()
            if name == REWARD or name.startswith("competence.")
        ]
        outcome = "failed" if error else " ".join(f"{name.replace(REWARD, 'R')}={value:.2f}" for name, value in shown)
        place = {"arm": self.arm, "seed": self._settings["seed"], "generation": generation, "search": self.id}
        entry = (
            Entry(body_params(body, self._settings["task"]) | place, {"error": error[:2000]} if error else {}) | entry
        )
        run = self._store.start("design", f"g{generation} {outcome} {body.id}", entry, parent=self.run_id)
        self._store.client.set_terminated(run.info.run_id, "FAILED" if error else "FINISHED")
        return StoredDesign(run.info.run_id, generation, bool(error), scores)

    def add_generation(self, generation: int, curves: dict[str, float]) -> None:
        if generation >= self.generations_done:
            points = {**curves, "generation": generation}
            self.write(Entry(metrics=[(name, value, generation) for name, value in points.items()]))
            self.generations_done = generation + 1

    def write(self, entry: Entry) -> None:
        self._store.write(self._run, entry)

    def reopen(self) -> None:
        self._store.client.update_run(self.run_id, "RUNNING")

    def close(self, status: str = "FINISHED") -> None:
        self._store.client.set_terminated(self.run_id, status)

    @property
    def was_finished(self) -> bool:
        return self._run.info.status == "FINISHED"

    def __str__(self) -> str:
        return _name(self._settings, self.arm)


def _opened(store: Store, searches: Sequence[tuple[dict[str, Any], Entry]]) -> list[SearchRun]:
    """Find or make the run of each search, given its settings and what its run starts with."""
    opened = []
    with store.connection.lock("arms", store.experiment_id):
        known: dict[str, Run] = {}
        for run in list(store.runs(f"tags.{KIND} = 'search'")):
            # A request whose reply was lost is sent again, which leaves an older, empty twin.
            if known.setdefault(run.data.tags[SEARCH_ID], run) is not run and not run.data.params:
                store.client.delete_run(run.info.run_id)
        for settings, entry in searches:
            run = known.get(search_id(settings))
            arm = run.data.tags[ARM] if run else _free_arm_name(settings, known.values())
            entry = Entry({"task": settings["task"], "arm": arm, "seed": settings["seed"]}) | entry
            if run is None:
                tags = {SEARCH_ID: search_id(settings), ARM: arm, SETTINGS: json.dumps(settings)} | version_tags()
                run_id = store.start("search", _name(settings, arm), entry | Entry(tags=tags), main=True).info.run_id
                run = known[search_id(settings)] = store.client.get_run(run_id)
            elif not run.data.params:  # its driver died while opening it
                store.write(run, entry)
            opened.append(SearchRun(store, settings, run))
    return opened


def _free_arm_name(ours: dict[str, Any], others: Iterable[Run]) -> str:
    """Within a task, an arm's name stands for one set of settings. Another set gets a suffix."""
    arm = ours["arm"]
    for run in others:
        theirs = json.loads(run.data.tags[SETTINGS])
        if (theirs["task"], run.data.tags[ARM]) == (ours["task"], arm):
            # Imports at different seeds are repeats of one arm, whatever their archives hold.
            repeats = {"seed": None, "archive": None}
            if theirs["seed"] == ours["seed"] or theirs | repeats != ours | repeats:
                return f"{arm}-{search_id(ours | {'seed': None})[1:7]}"
    return arm


def _name(settings: dict[str, Any], arm: str) -> str:
    return f"{arm} seed {settings['seed']} on {settings['task']}"


@contextlib.contextmanager
def driving(store: Store, searches: Sequence[tuple[dict[str, Any], Entry]]) -> Iterator[list[SearchRun]]:
    """Open searches for this driver alone.

    On one machine a file lock decides, and a killed driver frees it at once. Across machines, a lease does.
    """
    with contextlib.ExitStack() as stack:
        for settings, _ in searches:
            try:
                stack.enter_context(store.connection.lock(store.experiment_id, search_id(settings)).acquire(0))
            except Timeout:
                raise _busy(settings, "on this machine") from None
        runs = _opened(store, searches)
        for run, (settings, _) in zip(runs, searches, strict=True):
            host, _, seen = run.tags.get(DRIVER, "").rpartition(" ")
            if host and host != socket.gethostname() and time.time() - float(seen) < _LEASE_SECONDS:
                raise _busy(settings, f"on {host}, seen within the last {_LEASE_SECONDS} s")
        stop = threading.Event()

        def renew(lease: str) -> None:
            for run in runs:
                with contextlib.suppress(StoreError):
                    store.client.set_tag(run.run_id, DRIVER, lease)

        def beat() -> None:
            while not stop.wait(_HEARTBEAT_SECONDS):
                renew(f"{socket.gethostname()} {time.time():.0f}")

        renew(f"{socket.gethostname()} {time.time():.0f}")
        threading.Thread(target=beat, daemon=True).start()
        try:
            yield runs
        except StoreError:
            runs = []  # the store is out of reach, so the leases must lapse by themselves
            raise
        finally:
            stop.set()
            renew("")


def search_tags(store: Store) -> dict[str, dict[str, str]]:
    """Each search's tags, by its id."""
    return {run.data.tags[SEARCH_ID]: run.data.tags for run in store.runs(f"tags.{KIND} = 'search'")}


def _busy(settings: dict[str, Any], where: str) -> InputError:
    name = _name(settings, settings["arm"])
    return InputError(f"another driver is running the search {name} {where}; wait for it, or stop it first")
