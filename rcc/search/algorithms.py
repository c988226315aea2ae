"""How bodies are proposed. To add an algorithm, write a `Searcher` here and list it in `ALGORITHMS`."""

from functools import cached_property

import pandas as pd

from rcc.body import Body
from rcc.errors import InputError
from rcc.search.breeding import Breeding
from rcc.search.rules import child_count
from rcc.search.searcher import Searcher


class GeneticAlgorithm(Searcher):
    """The better half of each generation survives, and mutants of the survivors fill the rest.

    Under the objective `nsga2` this is NSGA-II. A failed design never survives, so fewer than half survive while
    fewer than half have scores.
    """

    def __init__(self) -> None:
        self._bodies: dict[str, Body] = {}
        self._parents: dict[Body, str | None] = {}
        self._history: pd.DataFrame | None = None
        self._survivors: pd.DataFrame | None = None

    @cached_property
    def _breeding(self) -> Breeding:
        return Breeding(self.shape, self.mutation_rate)

    def ask(self) -> list[Body]:
        parents = [self._bodies[design] for design in self.survivors()]
        count = child_count(self.population) if parents else self.population
        self._parents = self._breeding.new_bodies(parents, count, self.rng)
        self._bodies = {body.id: body for body in [*parents, *self._parents]}
        return list(self._parents)

    def tell(self, designs: pd.DataFrame) -> None:
        scored = self.objective.scored(designs)
        if scored.empty:
            if not self.survivors():
                raise InputError("every design of generation 0 failed, so none can breed; fix their errors first")
            rivals = self._survivors
        else:
            self._history = pd.concat([self._history, scored])
            # The survivors stand first, so that they keep their place in a tie.
            rivals = pd.concat([self._survivors, scored])
        places = self.population - child_count(self.population)
        self._survivors = self.objective.best_first(rivals, self._history).head(places)

    def parent_of(self, body: Body) -> str | None:
        return self._parents[body]

    def survivors(self) -> list[str]:
        return [] if self._survivors is None else self._survivors["design"].tolist()

    def curves(self) -> dict[str, float]:
        return self.objective.curves(self._history)


ALGORITHMS: dict[str, type[Searcher]] = {"ga": GeneticAlgorithm}
