"""Which searches lead on each task, from their curves alone. It reads no design, so it is quick in any store."""

from collections.abc import Iterator, Sequence

from rcc.options import groups
from rcc.table import REWARD, family_of, is_main_score
from rcc.tracking.run import Entry
from rcc.tracking.schema import ANIMATION, curve_name
from rcc.tracking.searches import Search, all_searches
from rcc.tracking.store import Store

MOST_TASKS = 4


def leaders(searches: Sequence[Search]) -> dict[str, dict[str, Search]]:
    """For each of the first tasks, and its competence and reward, the search with the highest score."""
    found = {}
    for task in sorted({search.task for search in searches})[:MOST_TASKS]:
        ours = [search for search in searches if search.task == task]
        curves = {name.removeprefix("best_") for each in ours for name in each.run.metrics if name.startswith("best_")}
        families = sorted(
            filter(is_main_score, curves), key=lambda column: (family_of(column) != groups.FAMILY, column)
        )
        by_score = {}
        for column in (*families[:1], REWARD):
            if scored := [search for search in ours if curve_name("best", column) in search.run.metrics]:
                by_score[column] = max(scored, key=lambda search, column=column: (best_of(search, column), search.id))  # type: ignore[misc]
        if by_score:
            found[task] = by_score
    return found


def best_of(search: Search, column: str) -> float:
    return search.run.metrics[curve_name("best", column)]


def is_animated(store: Store, search: Search) -> bool:
    return ANIMATION in store.top_names(search.run)


def searches_to_animate(store: Store) -> Iterator[tuple[Search, str]]:
    """The imports that lead on competence and have no animation, each with the family."""
    for by_score in leaders(all_searches(store)).values():
        column, search = next(iter(by_score.items()))
        family = family_of(column)
        if family and search.identity.is_import and not is_animated(store, search):
            yield search, family


def add_animation(store: Store, search: Search, gif: bytes) -> None:
    store.write(search.run, Entry(files={ANIMATION: gif}))
