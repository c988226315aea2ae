"""Writes a search and its designs. Only one runner at a time may do so."""

import contextlib
import json
import statistics
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rcc.basics.errors import InputError
from rcc.basics.interrupts import is_interrupt, uninterrupted
from rcc.table import REWARD, family_of, is_main_score, main_column
from rcc.tracking import schema, upgrade
from rcc.tracking.claims import Claims
from rcc.tracking.designs import StoredRow, cells_entry, design_runs_of, sound_values, stored_design
from rcc.tracking.results import Outcome, body_params, outcomes_entry
from rcc.tracking.run import Entry, Files, Run
from rcc.tracking.runners import whereabouts
from rcc.tracking.searches import Search, SearchIdentity, aim_of, all_searches, arm_is_taken
from rcc.tracking.store import Store, StoreError, version_tags
from rcc.tracking.ui.descriptions import design_note, new_colour, search_note
from rcc.tracking.ui.overview import describe_experiment
from rcc.values.body import Body
from rcc.values.declarations import Declaration


@dataclass(frozen=True)
class SearchRequest:
    """A search to work on, and what its run starts with if it has none yet. The fields are as in `Search`."""

    identity: SearchIdentity
    params: Mapping[str, object] = field(default_factory=dict)
    declarations: Sequence[Declaration] = ()
    """Of the scores that it gives each design."""
    files: Files = field(default_factory=dict)
    command: str | None = None
    resume: str | None = None
    last_generation: int | None = None
    reward_floor: float | None = None
    copied: Mapping[str, str] = field(default_factory=dict)
    """The tags of a search from an archive. They fix its arm, which otherwise gets a suffix if its name is taken."""


class SearchRun:
    """A search that this runner has claimed. `stored` follows what is written."""

    def __init__(self, store: Store, search: Search) -> None:
        self._store, self.stored = store, search

    def count_designs(self) -> int:
        return sum(run.is_whole for run in design_runs_of(self._store, self.stored.run_id))

    def resume(self) -> dict[str, StoredRow]:
        """Its designs by id, without what a crash left half written and the failures that nothing has built on yet."""
        children = design_runs_of(self._store, self.stored.run_id)
        generations = [int(run.params["generation"]) for run in children if run.is_whole]
        unsettled = max([self.stored.generations_done, *generations])
        designs = {}
        for run in reversed(children):
            if run.is_whole and (run.status == "FINISHED" or int(run.params["generation"]) < unsettled):
                designs[run.params["design"]] = StoredRow.of(run)
            else:
                self._store.client.mlflow.delete_run(run.id)
        return designs

    def add_design(
        self,
        body: Body,
        cells: Mapping[str, Any],
        outcomes: Mapping[str, Outcome],
        files: Files,
        *,
        is_imported: bool = False,
    ) -> StoredRow:
        """`cells` are those of its row that are no scores, `generation` among them. With an `error`, it has failed."""
        search, failed = self.stored, bool(cells.get("error"))
        place = {"arm": search.arm, "seed": search.seed, "search": search.id}
        entry = Entry(body_params(body, search.task) | place, files=files)
        entry |= outcomes_entry(outcomes) | cells_entry(cells)
        scores = {column: each.score.value for column, each in outcomes.items() if is_main_score(column)}
        tags = child_tags(search) | {schema.NOTE: design_note(body, search, cells, scores)}
        if is_imported and not scores.get(REWARD):
            tags[schema.REWARD_FLAG] = "exactly 0.0" if REWARD in scores else "missing"
        shown = " ".join(f"{family_of(column) or 'R'}={value:.2f}" for column, value in scores.items())
        name = f"g{cells['generation']} {'failed' if failed else shown} {body.id}"
        run_id = self._store.record("design", name, entry | Entry(tags=tags), failed=failed)
        return stored_design(self._store, run_id)

    def add_generation(self, generation: int, curves: dict[str, float]) -> None:
        if generation >= self.stored.generations_done:
            self.add_points(generation, curves)

    def add_points(self, generation: int, curves: dict[str, float]) -> None:
        """Log the curves at a generation, even one that has points already."""
        points = {**curves, schema.GENERATION: generation}
        self.write(Entry(metrics=[(name, value, generation) for name, value in points.items()]))
        self._follow(metrics={schema.GENERATION: max(self.stored.generations_done - 1, generation)})

    def fix_reward_floor(self, floor: float) -> None:
        self.write(Entry(tags={schema.REWARD_FLOOR: repr(floor)}))

    def plan(self, last: int | None, resume: str, total_steps: int | None) -> None:
        """Record how far it is to run, and by which command, unless it has been asked for as much."""
        tags = {schema.LAST_GENERATION: str(last), schema.RESUME: resume}
        tags |= {schema.TOTAL_STEPS: str(total_steps)} if total_steps else {}
        if last is not None and (self.stored.last_generation is None or aim_of(self.stored.run.tags) < aim_of(tags)):
            self.write(Entry(tags=_resuming(tags)))

    def aim_at(self, total_steps: int | None) -> None:
        """With another total than before, it is not finished until it has been played again."""
        if total_steps != self.stored.total_steps:
            self.reopen()
            self.write(Entry(tags={schema.TOTAL_STEPS: str(total_steps or 0)}))

    def reopen(self, up_to: int | None = None) -> None:
        """Mark it as running, unless it has finished with the generation `up_to` done."""
        if up_to is None or self.stored.run.status != "FINISHED" or up_to >= self.stored.generations_done:
            self.set_status("RUNNING")

    def finish(self, last: int | None = None) -> None:
        self.write(Entry(tags={} if last is None else {schema.FINISHED_AT: str(last)}))
        self.set_status("FINISHED")

    def finish_with_best(self, last: int, design: str, make_files: Callable[[], Files]) -> None:
        """Does nothing if it has already finished with this best design."""
        if self.stored.run.status != "FINISHED" or self.stored.run.tags.get(schema.BEST_DESIGN) != design:
            self.resume()  # clears any run that a retried request made twice
            self.write(Entry(tags={schema.BEST_DESIGN: design}, files=make_files()))
            self.finish(last)

    def stop(self, has_failed: bool = False) -> None:
        """End it short of its last generation, if it is running."""
        if self.stored.run.status == "RUNNING":
            self.set_status("FAILED" if has_failed else "KILLED")

    def write(self, entry: Entry) -> None:
        self._store.write(self.stored.run, entry)
        self._follow(tags=self.stored.run.tags | entry.tags)

    def set_status(self, status: str) -> None:
        self._store.client.set_status(self.stored.run_id, status)
        self._follow(status=status)

    def __str__(self) -> str:
        return str(self.stored)

    def _follow(self, **changes: Any) -> None:
        self.stored = Search.of(replace(self.stored.run, **changes))


def child_tags(search: Search) -> dict[str, str]:
    """What puts a design's run under its search, and in that search's colour."""
    return {schema.PARENT: search.run_id} | upgrade.colour_tag(search.run)


def best_curves(designs: Iterable[StoredRow], generation: int) -> dict[str, float]:
    """The best of each score up to a generation, where every design with any score has that one."""
    scored = [each for each in designs if each.cells["generation"] <= generation and each.declarations]
    columns = {column for each in scored for column in each.cells if is_main_score(column)}
    complete = [column for column in columns if column == REWARD or all(column in each.cells for each in scored)]
    return score_curves(sorted(complete), scored, [], {})


def score_curves(
    columns: Iterable[str], designs: list[StoredRow], survivors: list[StoredRow], before: Mapping[str, float]
) -> dict[str, float]:
    """For each column, the best score of the designs or in the curves `before`, and the mean of the survivors."""
    curves = {}
    for column in columns:
        best = schema.curve_name("best", column)
        if values := sound_values(designs, column) + ([before[best]] if best in before else []):
            curves[best] = max(values)
        if values := sound_values(survivors, column):
            curves[schema.curve_name("survivor", column)] = statistics.fmean(values)
    return curves


@contextlib.contextmanager
def running(store: Store, requests: Sequence[SearchRequest]) -> Iterator[list[SearchRun]]:
    """Find or make the run of each search, for this runner alone. An error or an interrupt leaves none running."""
    runs: list[SearchRun] = []
    with Claims(store) as claims:
        try:
            with store.searches_lock():
                _open(store, requests, claims, runs)
                describe_experiment(store)
            yield runs
        except StoreError:
            raise
        except BaseException as error:
            with uninterrupted(), contextlib.suppress(StoreError):
                for run in runs:
                    run.stop(has_failed=not is_interrupt(error))
            raise


def _open(store: Store, requests: Sequence[SearchRequest], claims: Claims, opened: list[SearchRun]) -> None:
    searches = all_searches(store)
    by_id: dict[str, Search] = {}
    for search in searches:
        # A request whose reply was lost is sent again, which leaves an older, empty twin.
        if by_id.setdefault(search.id, search) is not search and not search.run.params:
            store.client.mlflow.delete_run(search.run_id)
    for identity in (request.identity for request in requests):
        if identity.id in by_id and (where := whereabouts(store.connection, by_id[identity.id].run)):
            raise InputError(
                f"another command is running the search {identity.name()} {where}; wait for it, or stop it first"
            )
    live, arms = {search.run_id for search in searches}, {each.identity.settings["arm"] for each in requests}
    for request in requests:
        with uninterrupted():
            search = by_id[request.identity.id] = Search.of(_run_of(store, request, by_id, arms))
            opened.append(SearchRun(store, search))
            claims.claim(search.run_id, _resuming(_asked_tags(request)))
        if (replaced := search.run.tags.get(schema.REPLACES, "")) in live:
            for design in design_runs_of(store, replaced):
                store.set_tags(design.id, {schema.PARENT: search.run_id})
            store.client.mlflow.delete_run(replaced)


def _run_of(store: Store, request: SearchRequest, by_id: dict[str, Search], arms: set[str]) -> Run:
    identity, found = request.identity, by_id.get(request.identity.id)
    arm = found.arm if found else request.copied.get(schema.ARM) or _free_arm_name(identity, by_id.values())
    params = {"task": identity.settings["task"], "arm": arm, "seed": identity.settings["seed"], **request.params}
    described = {main_column(each): each.to_dict() for each in request.declarations}
    files = {"declarations.json": json.dumps(described, indent=1).encode()} if described else {}
    entry = Entry(params, _asked_tags(request), files=request.files | files)
    # An import's run cannot be reused: its parameters are fixed, and its last generation's curves may be partial.
    if found and (identity.is_import or not found.identity.is_import):
        if not found.run.params:  # its runner died while opening it
            store.write(found.run, entry)
        return found.run
    tags = {schema.SEARCH_ID: identity.id, schema.ARM: arm, schema.SETTINGS: json.dumps(identity.settings)}
    tags[schema.COLOUR] = new_colour(arm, arms - {identity.settings["arm"]}, by_id.values())
    if not request.copied:
        tags[schema.NOTE] = search_note(identity, arm, request.declarations)
    if found:
        tags[schema.REPLACES] = found.run_id
    if identity.settings.get("floor_percentile") is not None:
        tags |= _imported_reward_floor(store, identity)
    entry = Entry(tags=version_tags()) | entry | Entry(tags=tags)
    run = store.start("search", identity.name(arm), entry, main=True)
    store.client.name_task(run, identity.settings["task"])
    return store.run(run.id)


def _asked_tags(request: SearchRequest) -> dict[str, str]:
    asked = {
        schema.COMMAND: request.command,
        schema.RESUME: request.resume,
        schema.LAST_GENERATION: request.last_generation,
        schema.REWARD_FLOOR: request.reward_floor,
    }
    return {name: str(value) for name, value in asked.items() if value is not None} | dict(request.copied)


def _resuming(tags: Mapping[str, str]) -> dict[str, str]:
    """Those of the tags that say how to go on with a search, and the folder in which its command is given."""
    folder = {schema.FOLDER: str(Path.cwd())} if schema.RESUME in tags else {}
    return {name: tags[name] for name in schema.AIM if name in tags} | folder


def _imported_reward_floor(store: Store, identity: SearchIdentity) -> dict[str, str]:
    """A reward floor stays as it was first fixed, also in a search that goes on from its table."""
    floor = schema.REWARD_FLOOR
    runs = store.runs(f"tags.{schema.SEARCH_ID} = '{identity.id}'", f"tags.{floor} LIKE '%'", everywhere=True)
    return next(({floor: run.tags[floor]} for run in runs if SearchIdentity.of(run.tags).is_import), {})


def _free_arm_name(ours: SearchIdentity, others: Iterable[Search]) -> str:
    arm = ours.settings["arm"]
    if arm_is_taken(ours, arm, others):
        return f"{arm}-{SearchIdentity(ours.settings | {'seed': None}).id[1:7]}"
    return arm
