"""How bodies are proposed. To add an algorithm, write a `Searcher` here and name it in `ALGORITHMS`, here and in
`rcc.options.groups`.

All of these start from the same generation 0, and propose as many bodies, so that their arms pair fairly.
"""

import math
from functools import cached_property, partial
from itertools import repeat

import pandas as pd
from numpy.typing import ArrayLike

from rcc.basics.errors import InputError
from rcc.options import groups
from rcc.search.breeding import Draws, mutants, new_bodies
from rcc.search.elite_map import Axis, EliteMap, elite_map_of, parse_axes
from rcc.search.objectives import OBJECTIVES, Scalar
from rcc.search.regular import patched
from rcc.search.rules import child_count
from rcc.search.searcher import Searcher
from rcc.values.body import Body, as_body

_NONE_CAN_BREED = "every design of generation 0 failed, blew up or breached, so none can breed"


class Breeder(Searcher):
    """Proposes mutants of its `survivors`, each equally likely, or random bodies while it has none.

    It has no `__init__`, so that a user's subclass need not call one.
    """

    _parents: dict[Body, str | None]

    @cached_property
    def _bodies(self) -> dict[str, Body]:
        return {}

    def first_population(self) -> list[Body]:
        """The bodies or grids of generation 0. By default, `--founders` different ones from `random_body`."""
        return list(new_bodies(self._random_bodies, self._founder_count or self.population, {}))

    def ask(self) -> list[Body]:
        if not self._bodies:
            self._parents = dict.fromkeys(map(as_body, self.first_population()))
        else:
            parents = [self._bodies[design] for design in self._breeding()]
            draw = partial(mutants, parents, self.mutant_of, self.rng) if parents else self._random_bodies
            self._parents = new_bodies(draw, child_count(self.population), self._bodies)
        self._bodies.update({body.id: body for body in self._parents})
        return list(self._parents)

    def parent_of(self, body: Body) -> str | None:
        return self._parents[body]

    def _breeding(self) -> list[str]:
        return self.survivors()

    def _random_bodies(self, count: int) -> Draws:
        return repeat((self.random_body, None), count)


class RandomSearch(Breeder):
    """Every body is drawn anew. The objective only names the best at the end."""

    def tell(self, designs: pd.DataFrame) -> None:
        """It learns nothing."""


class GeneticAlgorithm(Breeder):
    """The better half of each generation survives, and mutants of the survivors fill the rest.

    Subclass it to change its `mutant_of` or its `first_population`, and run that like any `Searcher`. A mutant may be
    a plain grid. One that is no body, or that the search has had, is drawn again.

    Under the objective `nsga2` this is NSGA-II. A design that failed never survives.

    Example:
        >>> import numpy as np, rcc
        >>> class Rows(rcc.GeneticAlgorithm):
        ...     def first_population(self):
        ...         return [np.full(self.shape, 3), np.full(self.shape, 4)]
        ...
        ...     def mutant_of(self, body):
        ...         grid = body.grid.copy()
        ...         grid[self.rng.integers(len(grid))] = self.rng.integers(5)
        ...         return grid
        >>> [body.text for body in Rows.start("reward", shape="2x2").ask()]
        ['33/33', '44/44']
    """

    _history: pd.DataFrame | None = None
    _survivors: pd.DataFrame | None = None

    def tell(self, designs: pd.DataFrame) -> None:
        scored = self.objective.scored(designs)
        if scored.empty:
            if not self.survivors():
                raise InputError(_NONE_CAN_BREED)
            rivals = self._survivors
        else:
            self._history = pd.concat([self._history, scored[self.objective.columns]])
            # The survivors stand first, so that they keep their place in a tie.
            rivals = pd.concat([self._survivors, scored])
        places = self.population - child_count(self.population)
        self._survivors = self.objective.best_first(rivals, self._history).head(places)

    def survivors(self) -> list[str]:
        return [] if self._survivors is None else self._survivors["design"].tolist()

    def curves(self) -> dict[str, float]:
        return self.objective.curves(self._history)


class Lines(Breeder):
    """Keeps a line of descent from each of the best founders, and gives each generation to one line.

    So a child competes only with its siblings, and a line that starts slowly is not bred out at once. When all have had
    their turns, the worse half ends, and the rest get one turn more. Most mutants change one cell or one block.
    """

    _FOUNDERS_A_LINE = 12
    _PATCH_SIDES = (1, 1, 2, 0)
    """One is drawn for each mutant. 0 stands for the usual mutation."""

    def __init__(self) -> None:
        self._history: pd.DataFrame | None = None
        self._lines: list[list[pd.DataFrame]] = []
        """Of each, the row of its best design and that of the best in its last generation. Both breed, so that training
        goes on where no child beats a lucky parent."""
        self._turns: list[int] = []
        self._turns_each = 2

    def tell(self, designs: pd.DataFrame) -> None:
        self._history = pd.concat([self._history, self.objective.scored(designs)[self.objective.columns]])
        ranked = self.objective.best_first(designs, self._history)
        if self._lines:
            line = self._lines[self._turns.pop(0)]
            line[:] = [self._best_first([line[0], ranked.head(1)]).head(1), ranked.head(1)]
        elif ranked.empty:
            raise InputError(_NONE_CAN_BREED)
        else:
            count = min(len(ranked), math.ceil(len(designs) / self._FOUNDERS_A_LINE))
            self._lines = [[ranked.iloc[[at]]] for at in range(count)]
            self._turns = list(range(count)) * self._turns_each
        if not self._turns:
            self._lines = [self._lines[at] for at in self._heads().index[: math.ceil(len(self._lines) / 2)]]
            self._turns_each += 1
            self._turns = list(range(len(self._lines))) * self._turns_each

    def mutant_of(self, body: Body | ArrayLike) -> Body:
        side = self.rng.choice(self._PATCH_SIDES)
        return patched(self.rng, as_body(body).grid, side) if side else super().mutant_of(body)

    def survivors(self) -> list[str]:
        return self._heads()["design"].tolist() if self._lines else []

    def curves(self) -> dict[str, float]:
        return self.objective.curves(self._history) | {"lines": len(self._lines)}

    def _breeding(self) -> list[str]:
        return list(dict.fromkeys(pd.concat(self._lines[self._turns[0]])["design"])) if self._lines else []

    def _heads(self) -> pd.DataFrame:
        """The best design of each line, best first, indexed by the line's number."""
        return self._best_first([line[0] for line in self._lines])

    def _best_first(self, rows: list[pd.DataFrame]) -> pd.DataFrame:
        return self.objective.best_first(pd.concat(rows, ignore_index=True), self._history)


class MapElites(Breeder):
    """The best design in each cell of a grid over two `axes` survives, and is as likely to breed as any other."""

    axes: tuple[Axis, ...]

    def __init__(self) -> None:
        if not isinstance(self.objective, Scalar):
            usable = ", ".join(name for name, kind in OBJECTIVES.items() if issubclass(kind, Scalar))
            raise InputError(f"map-elites needs one number for each design; select on one of {usable}")
        self._quality = self.objective
        self.axes = parse_axes(groups.AXES, self.objective.family, self.shape)
        self._history: pd.DataFrame | None = None
        self._map: EliteMap | None = None

    def tell(self, designs: pd.DataFrame) -> None:
        # Built anew, since a score's axis and the weight of a weighted sum both move with the designs.
        self._history = pd.concat([self._history, designs])
        self._map = elite_map_of(self._history, self.axes, self._quality)

    def survivors(self) -> list[str]:
        return [elite.design for elite in self._map.elites] if self._map else []

    def curves(self) -> dict[str, float]:
        if not self._map:
            return {}
        curves = self.objective.curves(self.objective.scored(self._history))
        return curves | {"coverage": self._map.coverage, "qd_score": self._map.qd_score}


ALGORITHMS: dict[str, type[Searcher]] = {
    "ga": GeneticAlgorithm,
    "lines": Lines,
    "map-elites": MapElites,
    "random": RandomSearch,
}
