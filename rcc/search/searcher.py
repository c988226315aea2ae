"""The interface of a search algorithm.

The contract, which `tests/search/test_searchers.py` holds every algorithm to:

- A searcher is built with no arguments. rcc then sets `shape`, `population`, `mutation_rate`, `objective` and `rng`.
- rcc calls `ask` and `tell` in turn, once each a generation.
- `ask` gives at least one body. Each has the `shape`, and is new to this search.
- `tell` gets a row for each of those bodies, in the same order. A design that failed has NaN for its scores.
- The bodies depend on the settings, on `rng` and on what was told, and on nothing else. A search resumes by being
  played again from its start with the stored scores, so any other source of chance would lead it elsewhere.
- Generation 0 does not depend on the objective, so that the arms of one seed start from the same bodies.
"""

from abc import ABC, abstractmethod
from numbers import Real

import numpy as np
import pandas as pd

from rcc import defaults
from rcc.body import Body
from rcc.errors import InputError, require_at_least
from rcc.search.objectives import Objective
from rcc.search.variation import require_shape


class Searcher(ABC):
    """Proposes bodies, a generation at a time. Subclass it, and write `ask` and `tell`.

    Attributes:
        shape: The rows and columns of every body.
        population: How many bodies a generation holds.
        mutation_rate: The chance that a mutation draws a cell again.
        objective: What designs are ranked on. `objective.best_first(designs)` sorts rows by it.
        rng: The search's only source of chance, a seeded NumPy generator.

    Example:
        >>> import rcc
        >>> from rcc.search.objectives import objective_named
        >>> class Blocks(Searcher):
        ...     def ask(self):
        ...         return [rcc.Body(self.rng.choice([3, 4], self.shape)) for _ in range(self.population)]
        ...
        ...     def tell(self, designs):
        ...         self.best = self.objective.best_first(designs).iloc[0]
        >>> searcher = Blocks.start(objective_named("reward"), population=2, seed=0)
        >>> ids = [body.id for body in searcher.ask()]
        >>> searcher.tell(pd.DataFrame({"design": ids, "task_reward": [1.5, 4.0]}))
        >>> searcher.best["design"] == ids[1]
        True
    """

    shape: tuple[int, int]
    population: int
    mutation_rate: float
    objective: Objective
    rng: np.random.Generator

    @classmethod
    def start(
        cls,
        objective: Objective,
        *,
        population: int,
        seed: int,
        shape: tuple[int, int] = defaults.SHAPE,
        mutation_rate: float = defaults.MUTATION_RATE,
    ) -> "Searcher":
        """Build a searcher and give it its settings.

        Args:
            objective: What designs are ranked on.
            population: How many bodies a generation holds, at least 2.
            seed: The seed of `rng`.
            shape: The rows and columns of every body.
            mutation_rate: Above 0 and at most 1.

        Returns:
            A searcher that is ready for its first `ask`.

        Raises:
            InputError: A setting is out of range.
        """
        require_at_least("population", population, 2)
        require_at_least("seed", seed, 0)
        require_shape(shape)
        if not (isinstance(mutation_rate, Real) and 0 < mutation_rate <= 1):
            raise InputError(f"the mutation rate is {mutation_rate!r}; give a number above 0 and at most 1")
        searcher = cls()
        searcher.shape, searcher.population, searcher.mutation_rate = shape, population, mutation_rate
        searcher.objective, searcher.rng = objective, np.random.default_rng(seed)
        return searcher

    @abstractmethod
    def ask(self) -> list[Body]:
        """Propose the next generation's new bodies."""

    @abstractmethod
    def tell(self, designs: pd.DataFrame) -> None:
        """Learn how the bodies of the last `ask` did, from their design-table rows in the order asked."""

    def parent_of(self, body: Body) -> str | None:
        """Optional: the id of the body that a body of the last `ask` was made from, for the `parent` column."""
        return None

    def survivors(self) -> list[str]:
        """Optional: the ids of the bodies that the search goes on from after the last `tell`, best first."""
        return []

    def curves(self) -> dict[str, float]:
        """Optional: numbers to log for the generation last told, by name."""
        return {}
