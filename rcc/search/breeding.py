"""pymoo operators that make bodies. An individual's X is its grid."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pymoo.core.duplicate import DuplicateElimination
from pymoo.core.infill import InfillCriterion
from pymoo.core.mutation import Mutation
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.operators.selection.rnd import RandomSelection

from rcc.basics.errors import InputError
from rcc.search.variation import Grid, mutate, random_body
from rcc.values.body import Body

# Rounds of redrawing duplicates before the bodies count as used up.
_ROUNDS = 1000


class VoxelMutation(Mutation):
    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def _do(self, problem: Problem, X: Grid, *_: Any, random_state: Any = None, **__: Any) -> Grid:
        return np.array([mutate(random_state, grid, self.rate).grid for grid in X])


class NewToSearch(DuplicateElimination):
    """Lets each grid through once. pymoo's own check forgets those that left the population."""

    def __init__(self) -> None:
        super().__init__()
        self.seen: set[bytes] = set()

    def _do(self, pop: Population, other: Population | None, is_duplicate: Any) -> Any:
        # pymoo calls this first for the newcomers alone, then against populations that we have already seen.
        if other is None:
            for index, individual in enumerate(pop):
                cells = individual.X.astype(np.uint8).tobytes()
                is_duplicate[index] = cells in self.seen
                self.seen.add(cells)
        return is_duplicate


class Breeding(InfillCriterion):
    """New bodies: mutants of random survivors, or random bodies while there is no population yet.

    This replaces pymoo's `Mating`, which without a crossover mutates the parents in place.
    """

    def __init__(self, shape: tuple[int, int], mutation_rate: float) -> None:
        super().__init__(eliminate_duplicates=NewToSearch(), n_max_iterations=_ROUNDS)
        self.shape = shape
        self.selection = RandomSelection()
        self.mutation = VoxelMutation(mutation_rate)

    def new_bodies(self, parents: Sequence[Body], count: int, rng: np.random.Generator) -> dict[Body, str | None]:
        """`count` bodies that this search has not seen, each with the id of its parent."""
        population = Population.new(X=np.array([parent.grid for parent in parents]))
        children = self.do(Problem(), population, count, random_state=rng)
        if len(children) < count:
            raise InputError(
                f"the search ran out of new bodies: it needs {count} and found {len(children)}; "
                "use a larger shape or mutation rate, or a smaller search"
            )
        return {Body(child.X): child.get("parent") for child in children}

    def _do(
        self, problem: Problem, pop: Population, n_offsprings: int, random_state: Any = None, **_: Any
    ) -> Population:
        if not len(pop):
            return Population.new(X=np.array([random_body(random_state, self.shape).grid for _ in range(n_offsprings)]))
        chosen = self.selection.do(problem, pop, n_offsprings, 1, to_pop=False, random_state=random_state)
        grids = pop[chosen[:, 0]].get("X")
        copies = Population.new(X=grids, parent=[Body(grid).id for grid in grids])
        return self.mutation.do(problem, copies, random_state=random_state)
