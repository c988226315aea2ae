"""The interface of a search algorithm.

The contract, which `tests/search/test_searchers.py` holds every algorithm to:

- A searcher is built with no arguments. rcc sets `shape`, `population`, `mutation_rate`, `objective` and `rng`, and
  `__init__` can already read them.
- rcc calls `ask` and `tell` in turn, once each a generation.
- `ask` gives any number of bodies or grids. None at all ends the search. The built-in algorithms give only valid
  bodies that have the `shape` and are new to the search.
- `tell` gets a row for each proposal, in the same order. A design that failed has NaN for its scores. So has a grid
  that is no body or does not fit the task, whose `status` is "invalid". A repeated body gets its first row again.
- The bodies depend on the settings, on `rng` and on what was told, and on nothing else. A search resumes by being
  played again from its start with the stored scores, so any other source of chance would lead it elsewhere.
- Generation 0 does not depend on the objective, so that the arms of one seed start from the same bodies.
"""

from abc import ABC, abstractmethod
from typing import Annotated, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field

from rcc.options.derived import DECLARED, with_options
from rcc.options.groups import BodyShape, FirstBodies, Founders, MutationRate, Population, Seed
from rcc.search.objectives import Objective, objective_named
from rcc.search.regular import regular_body
from rcc.search.variation import mutate, random_body, require_shape
from rcc.user_code.own_class import built_with
from rcc.values.body import Body, as_body


class Searcher(ABC):
    """Proposes bodies, a generation at a time. Subclass it, and write `ask` and `tell`.

    Run it with `rcc codesign --algorithm module:Name`, or `Experiment.codesign(algorithm=Name)`. Take all chance from
    `rng`: a search resumes by being played again with its stored scores.

    Attributes:
        shape: The rows and columns of every body.
        population: How many bodies a generation holds.
        mutation_rate: The chance that a mutation draws a cell again.
        objective: What designs are ranked on. `objective.best_first(designs)` sorts rows by it.
        rng: The search's only source of chance, a seeded NumPy generator.

    Example:
        >>> import rcc
        >>> class Climber(rcc.Searcher):
        ...     best = None
        ...
        ...     def ask(self):
        ...         if self.best is None:
        ...             return [self.random_body() for _ in range(self.population)]
        ...         return [self.best, *(self.mutant_of(self.best) for _ in range(self.population // 2))]
        ...
        ...     def tell(self, designs):
        ...         self.best = rcc.Body.from_text(self.objective.best_first(designs)["body"].iloc[0])
        >>> import pandas as pd
        >>> searcher = Climber.start("reward", population=2, seed=0)
        >>> bodies = searcher.ask()
        >>> searcher.tell(pd.DataFrame({"body": [body.text for body in bodies], "task_reward": [1.5, 4.0]}))
        >>> searcher.ask()[0] == bodies[1]
        True
    """

    shape: tuple[int, int]
    population: int
    mutation_rate: float
    objective: Objective
    rng: np.random.Generator
    _founder_count: int | None = None
    _draws_regular = False

    @classmethod
    @with_options
    def start(
        cls,
        objective: Annotated[Any, Field(description='What designs are ranked on, like "reward" or "competence".')],
        *,
        population: Population = DECLARED,
        seed: Annotated[Seed, Field(description="The seed of `rng`.")] = DECLARED,
        shape: BodyShape = DECLARED,
        mutation_rate: MutationRate = DECLARED,
        founders: Founders = DECLARED,
        first_bodies: FirstBodies = DECLARED,
    ) -> "Searcher":
        """Build a searcher and give it its settings, as a search does. Call it to try yours on made-up scores.

        Returns:
            A searcher that is ready for its first `ask`.

        Raises:
            InputError: A setting is out of range.
        """
        require_shape(shape := shape[:])
        objective = objective_named(objective) if isinstance(objective, str) else objective
        settings = {"shape": shape, "population": population, "mutation_rate": mutation_rate, "objective": objective}
        settings["rng"] = np.random.default_rng(seed)
        settings |= {"_founder_count": founders, "_draws_regular": first_bodies == "regular"}
        return built_with(cls, settings)

    @abstractmethod
    def ask(self) -> list[Body]:
        """Propose the next generation's bodies, or their grids. An empty list ends the search."""

    @abstractmethod
    def tell(self, designs: pd.DataFrame) -> None:
        """Learn how the bodies of the last `ask` did, from their design-table rows in the order asked."""

    def random_body(self) -> Body:
        """Draw a valid body of the `shape` from `rng`, of the kind that `--first-bodies` names.

        The first `population` are the built-in algorithms' own.
        """
        return (regular_body if self._draws_regular else random_body)(self.rng, self.shape)

    def mutant_of(self, body: Body | ArrayLike) -> Body:
        """Draw each cell of a body again, with the chance `mutation_rate`. It is valid, and may be unchanged."""
        return mutate(self.rng, as_body(body).grid, self.mutation_rate)

    def parent_of(self, body: Body) -> str | None:
        """Optional: the id of the body that a body of the last `ask` was made from, for the `parent` column.

        With `--inherit`, the body's training starts from that one's.
        """
        return None

    def survivors(self) -> list[str]:
        """Optional: the ids of the bodies that the search goes on from after the last `tell`, best first."""
        return []

    def curves(self) -> dict[str, float]:
        """Optional: numbers to log for the generation last told, by name."""
        return {}
