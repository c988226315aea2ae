"""Deletes a search together with its designs, and brings both back. MLflow keeps a deleted run until `mlflow gc`."""

from collections.abc import Iterable

from rcc.basics.errors import InputError
from rcc.tracking.designs import design_runs_of
from rcc.tracking.run import Run
from rcc.tracking.runners import whereabouts
from rcc.tracking.schema import DELETED_BEFORE, SEARCH_ID
from rcc.tracking.searches import Search, all_searches, arm_is_taken, stored_searches
from rcc.tracking.store import Store

_NAMES_SHOWN = 8


def removed_searches(store: Store) -> dict[str, Search]:
    """Those that were deleted, here or in the UI, and not made again. By id."""
    present = stored_searches(store)
    return {name: search for name, search in stored_searches(store, deleted=True).items() if name not in present}


def remove_search(store: Store, start_of_id: str) -> tuple[Search, int]:
    """The search, and how many designs went with it. Repeating this completes a removal that was cut short."""
    with store.searches_lock():
        found = _matching(store, start_of_id, removed_searches(store) | stored_searches(store), "search")
        present = all_searches(store, f"tags.{SEARCH_ID} = '{found.id}'")
        for search in present:
            if place := whereabouts(store.connection, search.run):
                raise InputError(f"the search {search} is running {place}; stop it first")
        # The search goes first: from then on every reader leaves out its designs, however many are yet to go.
        for search in present:
            gone = " ".join(design.id for design in design_runs_of(store, search.run_id, deleted=True))
            store.set_tags(search.run_id, {DELETED_BEFORE: gone})
            store.client.mlflow.delete_run(search.run_id)
            store.is_changed = True
        designs = [design for search in present or [found] for design in design_runs_of(store, search.run_id)]
        for design in designs:
            store.client.mlflow.delete_run(design.id)
    return found, _count(designs)


def restore_search(store: Store, start_of_id: str) -> tuple[Search, int]:
    """The search, and how many designs it has again. One that was deleted before its search stays deleted."""
    with store.searches_lock():
        search = _matching(store, start_of_id, removed_searches(store), "removed search")
        if arm_is_taken(search.identity, search.arm, stored_searches(store).values()):
            raise InputError(
                f"the arm {search.arm} now stands for other settings in {store.experiment}; remove those searches first"
            )
        stay_deleted = set(search.run.tags.get(DELETED_BEFORE, "").split())
        for design in design_runs_of(store, search.run_id, deleted=True):
            if design.is_whole and design.id not in stay_deleted:
                store.client.mlflow.restore_run(design.id)
        store.client.mlflow.restore_run(search.run_id)
        store.is_changed = True
    return search, _count(design_runs_of(store, search.run_id))


def _matching(store: Store, start_of_id: str, searches: dict[str, Search], what: str) -> Search:
    found = [search for name, search in searches.items() if start_of_id and name.startswith(start_of_id)]
    if len(found) == 1:
        return found[0]
    shown = [f"{search.id} ({search})" for search in found or searches.values()]
    listed = ", ".join(shown[:_NAMES_SHOWN]) + (", ..." if shown[_NAMES_SHOWN:] else "")
    if found:
        raise InputError(f"{start_of_id!r} starts the ids of several searches; give one of {listed}")
    advice = "`rcc status` lists each experiment's, for --experiment" + (f". This one has {listed}" if listed else "")
    raise InputError(f"experiment {store.experiment!r} has no {what} {start_of_id!r}; {advice}")


def _count(designs: Iterable[Run]) -> int:
    return len({design.params["design"] for design in designs if design.is_whole})
