"""The genetic algorithm, driven from outside by ask and tell."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pymoo.algorithms.base.genetic import GeneticAlgorithm
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.core.termination import NoTermination

from rcc import defaults
from rcc.body import Body
from rcc.errors import InputError, require_at_least
from rcc.search.breeding import Breeding
from rcc.search.rules import child_count
from rcc.search.selection import Selection
from rcc.search.variation import require_shape


@dataclass(frozen=True)
class Candidate:
    """A body to score, and the id of the body that it was mutated from (None in generation 0)."""

    body: Body
    parent: str | None


@dataclass(frozen=True)
class Fitness:
    reward: float
    competence: float


@dataclass(frozen=True)
class Generation:
    """The outcome of one round of selection."""

    survivors: tuple[str, ...]
    """Body ids, best first."""
    weight: float | None
    """Under `weighted`: sd(reward) / sd(competence) over the scored designs so far, or 1 if either is 0."""
    feasible_share: float | None
    """Under `constrained`: the share of the scored designs so far whose reward is at or above the floor."""


class Evolution:
    """One search: the best half of each generation survives, and mutated survivors fill the rest.

    The bodies depend only on the settings and on what was told, so a search resumes by replaying ask and
    tell. Generation 0 does not depend on `selection`.
    """

    def __init__(
        self,
        *,
        selection: str,
        population: int,
        seed: int,
        shape: tuple[int, int] = defaults.SHAPE,
        mutation_rate: float = defaults.MUTATION_RATE,
        floor: float | None = None,
    ) -> None:
        require_at_least("seed", seed, 0)
        require_shape(shape)
        if not 0 < mutation_rate <= 1:
            raise InputError(f"the mutation rate is {mutation_rate}; give a number above 0 and at most 1")
        self._selection = Selection(selection, floor)
        self._algorithm = _HalvingAlgorithm(
            pop_size=population,
            n_offsprings=child_count(population),
            mating=Breeding(shape, mutation_rate),
            survival=self._selection,
        )
        problem = Problem(n_obj=2 if selection == "nsga2" else 1, n_ieq_constr=int(floor is not None))
        self._algorithm.setup(problem, seed=seed, termination=NoTermination())
        self._asked: Population | None = None

    def ask(self) -> list[Candidate]:
        """The next generation's new bodies. Asking again before `tell` gives the same ones."""
        if self._asked is None:
            self._asked = self._algorithm.ask()
        assert self._asked is not None
        return [Candidate(Body(individual.X), individual.get("parent")) for individual in self._asked]

    def tell(self, fitnesses: Sequence[Fitness | None]) -> Generation:
        """Select, given a fitness for each body asked for, in order.

        None, or a score that is not finite, marks a failed design. It neither survives nor counts towards
        any statistic, so fewer than half survive while fewer than half are scored.
        """
        if self._asked is None or len(fitnesses) != len(self._asked):
            raise ValueError("tell takes one fitness for each candidate of the last ask")
        scored = {
            index: fitness
            for index, fitness in enumerate(fitnesses)
            if fitness is not None and math.isfinite(fitness.reward) and math.isfinite(fitness.competence)
        }
        if not scored and not self._algorithm.is_initialized:
            raise InputError("every design of generation 0 failed, so none can breed; fix their errors first")
        rewards = [fitness.reward for fitness in scored.values()]
        competences = [fitness.competence for fitness in scored.values()]
        newcomers = self._asked[list(scored)]
        newcomers.set("reward", rewards, "competence", competences)
        self._selection.record(rewards, competences)
        self._algorithm.tell(infills=newcomers)
        self._asked = None
        survivors = tuple(Body(individual.X).id for individual in self._algorithm.pop)
        return Generation(survivors, self._selection.weight, self._selection.feasible_share)


class _HalvingAlgorithm(GeneticAlgorithm):
    """pymoo's GA, but `pop` holds the survivors alone: the others give way before the children are born."""

    pop: Any

    def _initialize_infill(self) -> Population:
        return self._breed(self.pop_size)

    def _infill(self) -> Population:
        return self._breed(self.n_offsprings)

    def _initialize_advance(self, infills: Any = None, **_: Any) -> None:
        self._select(infills)

    def _advance(self, infills: Any = None, **_: Any) -> None:
        self._select(Population.merge(self.pop, infills))

    def _breed(self, count: int) -> Population:
        bodies = self.mating.do(self.problem, self.pop, count, random_state=self.random_state)
        if len(bodies) < count:
            raise InputError(
                f"the search ran out of new bodies: it needs {count} and found {len(bodies)}; "
                "use a larger shape or mutation rate, or a smaller search"
            )
        return bodies

    def _select(self, population: Population) -> None:
        self.pop = self.survival.do(self.problem, population, n_survive=self.pop_size - self.n_offsprings)
