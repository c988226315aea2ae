"""An evolution strategy, after Mania, Guy and Recht's augmented random search (2018)."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rcc.policy.network import Policy
from rcc.policy.trainers.trainer import Trainer, Weights
from rcc.tasks.rollout import Floats

_WARM_UP_STEPS = 32


class EvolutionStrategy(Trainer):
    """The trainer `es`. It evolves a linear policy, with another candidate in each of the environments.

    Each generation tries pairs of opposite changes for one episode, and moves along the better half of them. The
    result is an ordinary `rcc.Policy`, with the same bits on every processor. Subclass it to change a setting.

    Attributes:
        num_envs: The candidates in a generation, an even number.
        sigma: About how far a change moves each action, where 1 is half of the actuators' range.
        learning_rate: The length of a generation's move, on the same scale.

    Example:
        >>> import rcc
        >>> class Bolder(rcc.EvolutionStrategy):
        ...     sigma = 3.0
        >>> rcc.train([[3, 3]], "Walker-v0", steps=8000, trainer=Bolder).declaration.trainer
        'Bolder'
    """

    sigma = 1.5
    learning_rate = 1.0

    def train(self, envs: Any, start: Weights | None) -> Iterator[Weights]:
        """Yield the policy at the start, and after each generation."""
        from rcc.policy.kernels.chance import Chance  # these load Numba
        from rcc.policy.kernels.normalisers import ObservationNormaliser
        from rcc.policy.learner import INHERITED_COUNT, NORMALISER_EPSILON

        if self.num_envs % 2:
            raise ValueError(f"num_envs is {self.num_envs}, and candidates come in pairs")
        # NumPy promises a generator's raw bits across its versions, but not its draws.
        chance, pairs = Chance(int(self.rng.bit_generator.random_raw())), self.num_envs // 2
        inputs, actuators = envs.single_observation_space.shape[0], self.body.actuator_count
        self._moments = moments = ObservationNormaliser(inputs, NORMALISER_EPSILON, math.inf)
        if start:
            moments.start_from(start["mean"], start["variance"], INHERITED_COUNT)
            gains = np.column_stack([start["actor.0.weight"], start["actor.0.bias"]]).astype(np.float64)
            yield start
        else:
            gains = np.zeros((actuators, inputs + 1))
            envs.reset()
            for _ in range(min(_WARM_UP_STEPS, envs.horizon)):  # to learn the scale of each observation
                moments.absorb(envs.step(1.0 + chance.normal(self.num_envs, actuators).astype(np.float64) / 2)[0])
        while envs.steps_taken < self.steps:
            changes = chance.normal(pairs, *gains.shape).astype(np.float64) / math.sqrt(inputs + 1)
            candidates = gains + self.sigma * np.concatenate([changes, -changes])
            returns = self._returns(envs, candidates, int(self.rng.bit_generator.random_raw())).reshape(2, pairs)
            gains = gains + self.learning_rate * _direction(changes, returns)
            yield self._arrays(gains)
        if not start and not gains.any():
            yield self._arrays(gains)

    def act(self, weights: Weights, observations: NDArray[np.float64]) -> Floats:
        """As `rcc.Policy` acts."""
        return Policy(weights).act(observations)

    def _returns(self, envs: Any, candidates: Floats, seed: int) -> Floats:
        """Of one episode, which on a task with chance is the same for all."""
        from rcc.policy.evaluation import Checkpoints

        together, lanes = Checkpoints([Policy(self._arrays(each)) for each in candidates]), np.arange(self.num_envs)
        observations, _ = envs.reset(seed=[seed] * self.num_envs)
        returns, is_running = np.zeros(self.num_envs), np.ones(self.num_envs, bool)
        while is_running.any():
            self._moments.absorb(observations[is_running])
            observations, rewards, terminated, truncated, _ = envs.step(together.act_each(observations, lanes))
            returns += rewards * is_running
            is_running &= ~(terminated | truncated)
        return returns

    def _arrays(self, gains: Floats) -> Weights:
        from rcc.policy.learner import make_policy
        from rcc.policy.recipes import RECIPES

        moments, singles = self._moments, gains.astype(np.float32)
        layers = {"actor": [(singles[:, :-1], singles[:, -1])]}
        return make_policy(RECIPES["tuned"], moments.mean, moments.variance, layers).arrays


def _direction(changes: Floats, returns: Floats) -> Floats:
    """The mean of the better half of the changes, each times the standard deviations by which it beat its opposite."""
    best = np.argsort(-returns.max(axis=0), kind="stable")[: math.ceil(len(changes) / 2)]
    kept = returns[:, best].ravel().tolist()
    mean = math.fsum(kept) / len(kept)
    spread = math.sqrt(math.fsum((each - mean) * (each - mean) for each in kept) / len(kept))
    # `cumsum` adds in order. `sum` and `@` choose an order by processor.
    total = np.cumsum((returns[0, best] - returns[1, best])[:, None, None] * changes[best], axis=0)[-1]
    return total / (len(best) * spread) if spread else 0 * total
