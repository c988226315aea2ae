"""Deletes a search together with its designs, and brings both back. MLflow keeps a deleted run until `mlflow gc`."""

from collections.abc import Iterable

from rcc.basics.errors import InputError
from rcc.tracking.claims import holder
from rcc.tracking.designs import is_whole
from rcc.tracking.schema import ARM, DELETED_BEFORE, KIND, PARENT, SEARCH_ID
from rcc.tracking.searches import SearchIdentity, arm_is_taken, search_runs
from rcc.tracking.store import Run, Store

_SEARCHES = f"tags.{KIND} = 'search'"
_NAMES_SHOWN = 8


def removed_searches(store: Store) -> dict[str, Run]:
    """The newest run of each search that was deleted, here or in the UI, and not made again. By the search's id."""
    present = search_runs(store)
    deleted = {run.data.tags[SEARCH_ID]: run for run in reversed(list(store.runs(_SEARCHES, deleted=True)))}
    return {search: run for search, run in deleted.items() if search not in present}


def remove_search(store: Store, start_of_id: str) -> tuple[Run, int]:
    """The search's run, and how many designs went with it. Repeating this completes a removal that was cut short."""
    with store.connection.lock("arms", store.experiment_id):
        found = _matching(store, start_of_id, removed_searches(store) | search_runs(store), "search")
        same_search = f"tags.{SEARCH_ID} = '{found.data.tags[SEARCH_ID]}'"
        present = list(store.runs(_SEARCHES, same_search))
        for run in present:
            if place := holder(store, run.data.tags):
                raise InputError(f"the search {_name(run)} is running {place}; stop it first")
        # The search goes first: from then on every reader leaves out its designs, however many are yet to go.
        for run in present:
            gone = " ".join(design.info.run_id for design in _designs(store, run, deleted=True))
            store.set_tags(run.info.run_id, {DELETED_BEFORE: gone})
            store.client.delete_run(run.info.run_id)
            store.is_changed = True
        designs = [design for run in present or [found] for design in _designs(store, run)]
        for design in designs:
            store.client.delete_run(design.info.run_id)
    return found, _count(designs)


def restore_search(store: Store, start_of_id: str) -> tuple[Run, int]:
    """The search's run, and how many designs it has again. One that was deleted before its search stays deleted."""
    with store.connection.lock("arms", store.experiment_id):
        run = _matching(store, start_of_id, removed_searches(store), "removed search")
        if arm_is_taken(SearchIdentity.of(run), run.data.tags[ARM], search_runs(store).values()):
            raise InputError(
                f"the arm {run.data.tags[ARM]} now stands for other settings in {store.experiment}; "
                "remove those searches first"
            )
        stay_deleted = set(run.data.tags.get(DELETED_BEFORE, "").split())
        for design in _designs(store, run, deleted=True):
            if is_whole(design) and design.info.run_id not in stay_deleted:
                store.client.restore_run(design.info.run_id)
        store.client.restore_run(run.info.run_id)
        store.is_changed = True
    return run, _count(_designs(store, run))


def _matching(store: Store, start_of_id: str, runs: dict[str, Run], what: str) -> Run:
    found = {search: run for search, run in runs.items() if start_of_id and search.startswith(start_of_id)}
    if len(found) == 1:
        return next(iter(found.values()))
    shown = [f"{search} ({_name(run)})" for search, run in (found or runs).items()]
    listed = ", ".join(shown[:_NAMES_SHOWN]) + (", ..." if shown[_NAMES_SHOWN:] else "")
    if found:
        raise InputError(f"{start_of_id!r} starts the ids of several searches; give one of {listed}")
    advice = "`rcc status` lists each experiment's, for --experiment" + (f". This one has {listed}" if listed else "")
    raise InputError(f"experiment {store.experiment!r} has no {what} {start_of_id!r}; {advice}")


def _designs(store: Store, search: Run, deleted: bool = False) -> list[Run]:
    return list(store.runs(f"tags.{KIND} = 'design'", f"tags.`{PARENT}` = '{search.info.run_id}'", deleted=deleted))


def _count(designs: Iterable[Run]) -> int:
    return len({design.data.params["design"] for design in designs if is_whole(design)})


def _name(run: Run) -> str:
    return SearchIdentity.of(run).name(run.data.tags[ARM])
