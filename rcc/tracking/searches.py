"""A search's run and its designs' runs."""

import contextlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from rcc.basics.errors import InputError
from rcc.basics.identity import content_id
from rcc.basics.interrupts import is_interrupt, uninterrupted
from rcc.table import REWARD, family_of, is_main_score
from rcc.tracking.claims import Claims, holder
from rcc.tracking.descriptions import design_entry, search_entry
from rcc.tracking.designs import StoredRow, is_whole, sound_values
from rcc.tracking.overview import describe_experiment
from rcc.tracking.results import body_params
from rcc.tracking.schema import ARM, FLOOR, KIND, PARENT, REPLACES, SEARCH_ID, SETTINGS, Entry, best_curve
from rcc.tracking.store import Run, Store, StoreError, version_tags
from rcc.values.body import Body

_LONGEST_ERROR = 2000


@dataclass(frozen=True)
class SearchIdentity:
    """All that makes a search the one that it is."""

    settings: dict[str, Any]
    """JSON values, among them `task`, `arm` and `seed`. An import has a hash of its content as `archive`."""
    original_id: str | None = None
    """For an import, the id of the search that the rows came from."""

    @classmethod
    def of(cls, run: Run) -> "SearchIdentity":
        return cls(json.loads(run.data.tags[SETTINGS]), run.data.tags[SEARCH_ID])

    @property
    def id(self) -> str:
        return self.original_id or content_id("s", self.settings)

    @property
    def is_import(self) -> bool:
        return "archive" in self.settings

    def is_repeat_of(self, other: "SearchIdentity") -> bool:
        """Whether the two are one arm at different seeds. Imports are, whatever their archives hold."""
        if self.settings["seed"] == other.settings["seed"]:
            return False
        if self.is_import and other.is_import:
            return self.settings["selection"] == other.settings["selection"]
        if self.is_import:
            return other.is_repeat_of(self)
        # An import's settings are unknown, but its id is a hash of them.
        return SearchIdentity(self.settings | {"seed": other.settings["seed"]}).id == other.id

    def name(self, arm: str | None = None) -> str:
        return f"{arm or self.settings['arm']} seed {self.settings['seed']} on {self.settings['task']}"


@dataclass(frozen=True)
class SearchRequest:
    identity: SearchIdentity
    entry: Entry = field(default_factory=Entry)
    """What its run starts with, if it has none yet."""
    arm: str | None = None
    """The name that it must have. By default it has the one in its settings, with a suffix if that is taken."""


class SearchRun:
    def __init__(self, store: Store, run: Run) -> None:
        self._store, self._run = store, run
        self.identity = SearchIdentity.of(run)
        self.run_id, self.tags, self.arm = run.info.run_id, run.data.tags, run.data.tags[ARM]
        self.status = run.info.status
        self.generations_done = int(run.data.metrics.get("generation", -1)) + 1
        """Counting generation 0."""

    def designs(self) -> dict[str, StoredRow]:
        """The designs written so far, by id."""
        return {run.data.params["design"]: StoredRow.of(run) for run in reversed(self._children()) if is_whole(run)}

    def resume(self) -> dict[str, StoredRow]:
        """`designs`, without what a crash left half written and the failures that nothing has built on yet."""
        children = self._children()
        generations = [int(run.data.params["generation"]) for run in children if is_whole(run)]
        unsettled = max([self.generations_done, *generations])
        designs = {}
        for run in reversed(children):
            if is_whole(run) and (run.info.status == "FINISHED" or int(run.data.params["generation"]) < unsettled):
                designs[run.data.params["design"]] = StoredRow.of(run)
            else:
                self._store.client.delete_run(run.info.run_id)
        return designs

    def add_design(self, body: Body, generation: int, entry: Entry, error: str | None = None) -> StoredRow:
        scores = [f"{family_of(name) or 'R'}={value:.2f}" for name, value, _ in entry.metrics if is_main_score(name)]
        name = f"g{generation} {'failed' if error else ' '.join(scores)} {body.id}"
        settings = self.identity.settings
        place = {"arm": self.arm, "seed": settings["seed"], "generation": generation, "search": self.identity.id}
        entry = Entry(body_params(body, settings["task"]) | place) | entry
        if error:
            entry.tags["error"] = error[:_LONGEST_ERROR]
        entry |= design_entry(body, entry, self.tags)
        run_id = self._store.record("design", name, entry, parent=self.run_id, failed=bool(error))
        return StoredRow.of(self._store.run(run_id))

    def add_generation(self, generation: int, curves: dict[str, float]) -> None:
        if generation >= self.generations_done:
            self.add_points(generation, curves)

    def add_points(self, generation: int, curves: dict[str, float]) -> None:
        """Log the curves at a generation, even one that has points already."""
        points = {**curves, "generation": generation}
        self.write(Entry(metrics=[(name, value, generation) for name, value in points.items()]))
        self.generations_done = max(self.generations_done, generation + 1)

    def write(self, entry: Entry) -> None:
        self._store.write(self._run, entry)
        self.tags.update(entry.tags)

    def reopen(self) -> None:
        self.status = "RUNNING"
        self._store.client.update_run(self.run_id, self.status)

    def close(self, status: str = "FINISHED") -> None:
        self._store.client.set_terminated(self.run_id, status)
        self.status = status

    def __str__(self) -> str:
        return self.identity.name(self.arm)

    def _children(self) -> list[Run]:
        return _designs_under(self._store, self.run_id)


def best_curves(designs: Iterable[StoredRow], generation: int) -> dict[str, float]:
    """The best of each score up to a generation, where every design with any score has that one."""
    scored = [each for each in designs if each.cells["generation"] <= generation and each.declarations]
    columns = {column for each in scored for column in each.cells if is_main_score(column)}
    complete = [column for column in columns if column == REWARD or all(column in each.cells for each in scored)]
    return {best_curve(column): max(values) for column in sorted(complete) if (values := sound_values(scored, column))}


def survivor_curve(score_column: str) -> str:
    return best_curve(score_column).replace("best_", "survivor_", 1)


def search_runs(store: Store) -> dict[str, Run]:
    """Each search's run, by its id. Of a run that was deleted, made again and restored, the newer counts."""
    return {run.data.tags[SEARCH_ID]: run for run in reversed(list(store.runs(f"tags.{KIND} = 'search'")))}


@contextlib.contextmanager
def driving(store: Store, requests: Sequence[SearchRequest]) -> Iterator[list[SearchRun]]:
    """Find or make the run of each search, for this driver alone. An error or an interrupt leaves none RUNNING."""
    runs: list[SearchRun] = []
    with Claims(store) as claims:
        try:
            with store.connection.lock("arms", store.experiment_id):
                _open(store, requests, claims, runs)
                describe_experiment(store)
            yield runs
        except StoreError:
            raise
        except BaseException as error:
            with uninterrupted(), contextlib.suppress(StoreError):
                for run in (run for run in runs if run.status == "RUNNING"):
                    run.close("KILLED" if is_interrupt(error) else "FAILED")
            raise


def _open(store: Store, requests: Sequence[SearchRequest], claims: Claims, opened: list[SearchRun]) -> None:
    all_runs = list(store.runs(f"tags.{KIND} = 'search'"))
    by_id: dict[str, Run] = {}
    for run in all_runs:
        # A request whose reply was lost is sent again, which leaves an older, empty twin.
        if by_id.setdefault(run.data.tags[SEARCH_ID], run) is not run and not run.data.params:
            store.client.delete_run(run.info.run_id)
    for identity in (request.identity for request in requests):
        if identity.id in by_id and (where := holder(store, by_id[identity.id].data.tags)):
            raise InputError(
                f"another driver is running the search {identity.name()} {where}; wait for it, or stop it first"
            )
    live = {run.info.run_id for run in all_runs}
    for request in requests:
        with uninterrupted():
            run = by_id[request.identity.id] = _run_of(store, request, by_id)
            opened.append(SearchRun(store, run))
            claims.claim(run.info.run_id, request.entry.tags)
        if run.data.tags.get(REPLACES) in live:
            _take_over_designs(store, run.data.tags[REPLACES], run.info.run_id)


def _run_of(store: Store, request: SearchRequest, by_id: dict[str, Run]) -> Run:
    identity, found = request.identity, by_id.get(request.identity.id)
    arm = found.data.tags[ARM] if found else request.arm or _free_arm_name(identity, by_id.values())
    entry = Entry({"task": identity.settings["task"], "arm": arm, "seed": identity.settings["seed"]}) | request.entry
    # The import's run cannot be reused: its parameters are fixed, and its last generation's curves may be partial.
    goes_on_from_import = found is not None and SearchIdentity.of(found).is_import and not identity.is_import
    if found and not goes_on_from_import:
        if not found.data.params:  # its driver died while opening it
            store.write(found, entry)
        return found
    tags = {SEARCH_ID: identity.id, ARM: arm, SETTINGS: json.dumps(identity.settings)}
    if found:
        tags[REPLACES] = found.info.run_id
    if identity.settings.get("floor_percentile") is not None:
        tags |= _imported_floor(store, identity)
    entry |= search_entry(identity.settings, arm, entry, by_id.values())
    entry = Entry(tags=version_tags()) | entry | Entry(tags=tags)
    return store.run(store.start("search", identity.name(arm), entry, main=True).info.run_id)


def _imported_floor(store: Store, identity: SearchIdentity) -> dict[str, str]:
    """A floor stays as it was first fixed, also in a search that goes on from its table."""
    runs = store.runs(f"tags.{SEARCH_ID} = '{identity.id}'", f"tags.{FLOOR} LIKE '%'", everywhere=True)
    return next(({FLOOR: run.data.tags[FLOOR]} for run in runs if SearchIdentity.of(run).is_import), {})


def _take_over_designs(store: Store, old_run: str, new_run: str) -> None:
    for design in _designs_under(store, old_run):
        store.set_tags(design.info.run_id, {PARENT: new_run})
    store.client.delete_run(old_run)


def _designs_under(store: Store, run_id: str) -> list[Run]:
    return list(store.runs(f"tags.{KIND} = 'design'", f"tags.`{PARENT}` = '{run_id}'"))


def arm_is_taken(ours: SearchIdentity, arm: str, others: Iterable[Run]) -> bool:
    """Within a task, an arm's name stands for one set of settings."""
    namesakes = (SearchIdentity.of(run) for run in others if run.data.tags[ARM] == arm)
    return any(each.settings["task"] == ours.settings["task"] and not ours.is_repeat_of(each) for each in namesakes)


def _free_arm_name(ours: SearchIdentity, others: Iterable[Run]) -> str:
    arm = ours.settings["arm"]
    if arm_is_taken(ours, arm, others):
        return f"{arm}-{SearchIdentity(ours.settings | {'seed': None}).id[1:7]}"
    return arm
