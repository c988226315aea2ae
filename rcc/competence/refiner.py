"""The sampler `refine`: gaits drawn at random, in turn with small steps from the best so far.

The turns do not depend on the budget, so a larger search starts with a smaller one's trials. The draws use only
`random.random`, whose numbers Python keeps from release to release, and arithmetic that every processor rounds alike.
"""

import heapq
import random
from collections.abc import Callable, Iterable, Iterator

from rcc.basics.identity import derived_seed
from rcc.competence.trials import Trial
from rcc.values.declarations import CompetenceDeclaration

_IS_LOCAL = (False, False, False, True, True, True, False, True, True)
"""For each batch, over and over. Of 144 trials, 64 are random and 80 are steps."""
_STEPS = ((0, 0.1), (0, 0.2), (1, 0.1), (0, 0.05), (2, 0.2), (0, 0.1), (1, 0.2), (0, 0.4))
"""A batch, which fills the engine's lanes: each step's leader, and how far it may go, as a share of each range."""
_LEADERS = 1 + max(leader for leader, _ in _STEPS)


def search(
    declaration: CompetenceDeclaration, play: Callable[[list[dict[str, float]]], Iterable[Trial]]
) -> dict[int, list[Trial]]:
    """Each restart's trials, by its number. `play` is given a batch of parameters."""
    restarts = {number: _Restart(declaration, number) for number in declaration.restarts}
    for batch, start in enumerate(range(0, declaration.budget, len(_STEPS))):
        is_local, size = _IS_LOCAL[batch % len(_IS_LOCAL)], min(len(_STEPS), declaration.budget - start)
        asked = [(each, params) for each in restarts.values() for params in each.ask(size, is_local)]
        for (restart, _), trial in zip(asked, play([params for _, params in asked]), strict=True):
            restart.tell(trial)
    return {number: each.trials for number, each in restarts.items()}


class _Restart:
    def __init__(self, declaration: CompetenceDeclaration, number: int) -> None:
        self._bounds, self._takes_fouls = declaration.family.bounds, declaration.environment.allow_breaches
        self._draw = random.Random(derived_seed(declaration.seed, declaration.family.name, number)).random
        self._leaders: list[Trial] = []
        self.trials: list[Trial] = []

    def ask(self, count: int, is_local: bool) -> Iterator[dict[str, float]]:
        draw = self._draw
        for leader, reach in _STEPS[:count]:
            if is_local:
                start = self._leaders[leader].params
                yield {
                    name: min(max(start[name] + reach * (high - low) * (draw() - draw()), low), high)
                    for name, low, high in self._bounds
                }
            else:
                yield {name: low + (high - low) * draw() for name, low, high in self._bounds}

    def tell(self, trial: Trial) -> None:
        """A foul gait leads only if no other is sound, or its neighbours would spend the budget on the same fault."""
        self.trials.append(trial)
        self._leaders = heapq.nlargest(
            _LEADERS,
            [*self._leaders, trial],
            key=lambda each: (self._takes_fouls or not each.is_foul, each.total_reward),
        )
