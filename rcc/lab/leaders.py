"""Scores measured after a choice, since the highest of many noisy scores is partly luck.

The leaders of a ranking on competence meet in a runoff at new restarts, and the winner is reported at yet others. These
scores go into the table at hand, and into runs of their own: a search's designs stay as they were, however often it
was extended.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from rcc.basics.errors import InputError
from rcc.competence.measurement import FRESH_RESTARTS
from rcc.lab.designs import Designs
from rcc.lab.dispatcher import log
from rcc.lab.procedures import at_next_restarts
from rcc.options.groups import MAX_ROLLOUTS
from rcc.search.best import Ranking, ranking, runoff
from rcc.table import DesignTable, competence, fresh
from rcc.tracking.results import find_records
from rcc.tracking.store import Store
from rcc.values.declarations import CompetenceDeclaration


@dataclass(frozen=True)
class Wanted:
    """Scores that a table lacks in one column."""

    column: str
    declarations: dict[int, CompetenceDeclaration]
    """By row."""


def fresh_scores(table: DesignTable, indices: Iterable[int], family: str) -> Wanted:
    """At the same fresh restarts as everywhere else. No choice is ever made on them."""
    return _wanted(table, indices, family, fresh(family), at_next_restarts)


def stages(table: DesignTable, rank: Callable[[], Ranking], top: int = 1) -> Iterator[Wanted]:
    """What naming the `top` designs takes. Put each stage's scores into the table before asking for the next."""
    ranked = rank()
    if ranked.family and ranked.leaders:
        yield _wanted(table, ranked.leaders, ranked.family, runoff(ranked.family), _runoff)
        yield fresh_scores(table, rank().order[:top], ranked.family)


def stages_of(table: DesignTable, by: list[str], top: int = 1) -> Iterator[Wanted]:
    """For each group of rows that agree in the columns `by`."""
    for indices in table.rows.groupby(by).groups.values():
        yield from stages(table, lambda indices=indices: ranking(table.rows.loc[indices]), top)  # type: ignore[misc]


def measure(designs: Designs, wanted: Iterable[Wanted], may_compute: bool = True) -> None:
    """Where this installation cannot repeat a measurement, the table does without, and the user is told."""
    if not may_compute:
        if store := designs.dispatcher.store_if_any():
            recall(store, designs, wanted)
        return
    for stage in wanted:
        try:
            declared = {each: designs.procedures.as_declared(each) for each in set(stage.declarations.values())}
        except InputError as cause:
            log.warning("The chosen designs cannot be measured again, so their scores are partly luck: %s.", cause)
            continue
        if procedures := {index: declared[each] for index, each in stage.declarations.items()}:
            designs.complete(stage.column, procedures, "Measuring anew", apart=True)


def recall(store: Store, table: DesignTable, wanted: Iterable[Wanted]) -> None:
    """Take what the store already holds. This computes and writes nothing."""
    for stage in wanted:
        for index, declaration in stage.declarations.items():
            if records := find_records(store, table.body(index), declaration):
                table.put([index], stage.column, records[0].score)


def _wanted(
    table: DesignTable,
    indices: Iterable[int],
    family: str,
    column: str,
    later: Callable[[CompetenceDeclaration], CompetenceDeclaration],
) -> Wanted:
    """Without a declaration there is no telling which restarts are new, so such a row is passed over."""
    own = {index: table.declaration(index, competence(family)) for index in indices}
    wanted = {index: later(each) for index, each in own.items() if isinstance(each, CompetenceDeclaration)}
    return Wanted(column, {index: each for index, each in wanted.items() if table.declaration(index, column) != each})


def _runoff(own: CompetenceDeclaration) -> CompetenceDeclaration:
    """Twice the search's restarts, so that it is a better judge than the search was."""
    count = 2 * max(len(own.restarts), FRESH_RESTARTS)
    return at_next_restarts(at_next_restarts(own), min(count, MAX_ROLLOUTS // own.budget))
