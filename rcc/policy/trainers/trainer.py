"""The interface of a way to train controllers.

The contract:

- A trainer is built with no arguments. rcc sets `body`, `steps` and `rng`, and `__init__` can already read them.
- The weights depend on those, on `start` and on what `envs` gave, and on nothing else.
- `train` may overrun `steps` by one episode in each environment. A step beyond that raises an error.
- `act` depends on its arguments alone. rcc calls it on a trainer that has never trained, as after a restart.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rcc.values.body import Body

Weights = dict[str, NDArray[Any]]


class Trainer(ABC):
    """Trains a controller for one body. Subclass it, and write `train` and `act`.

    Run it with `--trainer module:Name`, or `rcc.train(..., trainer=Name)`. rcc scores the weights itself.

    Attributes:
        body: The robot.
        steps: The budget. Each `envs.step` spends `num_envs` of it, and `envs.steps_taken` counts them.
        rng: The training's source of chance, a seeded NumPy generator.
        num_envs: How many environments `envs` steps at once. Set it in your class.

    Example:
        >>> import numpy as np, rcc
        >>> class BestOfMany(rcc.Trainer):
        ...     def train(self, envs, start):
        ...         observations, _ = envs.reset()
        ...         tried = self.rng.normal(0, 5, (self.num_envs, observations.shape[1], self.body.actuator_count))
        ...         returns = np.zeros(self.num_envs)
        ...         while envs.steps_taken < self.steps:
        ...             actions = [self.act({"gains": each}, seen) for each, seen in zip(tried, observations)]
        ...             observations, rewards, *_ = envs.step(actions)
        ...             returns += rewards
        ...         return {"gains": tried[returns.argmax()]}
        ...
        ...     def act(self, weights, observations):
        ...         return 1.1 + 0.5 * np.tanh(observations @ weights["gains"])
        >>> training = rcc.train([[3, 3]], "Walker-v0", steps=800, trainer=BestOfMany)
        >>> training.policy.arrays["gains"].shape
        (14, 2)
    """

    body: Body
    steps: int
    rng: np.random.Generator
    num_envs: int = 16

    @abstractmethod
    def train(self, envs: Any, start: Weights | None) -> Mapping[str, ArrayLike] | Iterator[Mapping[str, ArrayLike]]:
        """Learn for `steps` steps.

        Args:
            envs: A Gymnasium vector environment of the body, in which a breach ends an episode and does not pay.
                `envs.horizon` is an episode's most steps, and `envs.for_stable_baselines()` gives a `VecEnv`
                whose actions run from -1 to 1.
            start: The parent's weights, or None. Each axis that runs over observations or actuators is already
                fitted to this body.

        Returns:
            The weights, as arrays by name. Or else `yield` them as you go: rcc then scores up to 16, evenly spaced,
            and keeps the best.
        """

    @abstractmethod
    def act(self, weights: Weights, observations: NDArray[np.float64]) -> ArrayLike:
        """A row of target lengths, from 0.6 to 1.6, for each row of observations."""
