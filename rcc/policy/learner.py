"""What the two ways of running PPO share: rcc's own loops, and Stable-Baselines3's.

The contract:

- A learner is built from a body, an environment, a recipe and a seed, and depends on nothing else.
- `learn` goes on from where the last call stopped, so that taking checkpoints does not change the training.
- `checkpoint` gives a policy that later learning leaves alone.
- Neither changes the global generators of Python, NumPy or torch.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from rcc.basics.errors import InputError
from rcc.engine.constants import ACTION_RANGE
from rcc.policy.kernels.arrays import Floats, Singles
from rcc.policy.network import Policy
from rcc.policy.recipes import Recipe

NORMALISER_EPSILON = 1e-8
INHERITED_COUNT = 100_000.0
"""How many observations an inherited mean and variance count for, against those that the child goes on to see."""
INHERITED_RETURNS = 10_000.0
"""Likewise for the variance of the returns, which sets the units of the critic."""


class Learner(Protocol):
    @property
    def breaches(self) -> int:
        """How many of its episodes have breached so far."""

    def start_from(self, policy: Policy) -> None:
        """Before any learning, take over the weights and the normalisation of a policy that fits the body."""

    def learn(self, rollouts: int) -> None:
        """Collect and learn from this many rollouts of `recipe.rollout_size` steps."""

    def checkpoint(self) -> Policy: ...


class Learned(NamedTuple):
    checkpoints: list[tuple[int, Policy]]
    """Each with the steps that had been taken by then."""
    steps: int
    breaches: int


class ActionMapping(NamedTuple):
    """The network's output, clipped from `low` to `high`, times `scale` plus `offset` is a target length."""

    low: float
    high: float
    scale: float
    offset: float

    @classmethod
    def of(cls, recipe: Recipe) -> "ActionMapping":
        low, high = ACTION_RANGE
        return cls(-1.0, 1.0, (high - low) / 2, (high + low) / 2) if recipe.centred else cls(low, high, 1.0, 0.0)


def make_policy(
    recipe: Recipe,
    mean: Floats,
    variance: Floats,
    layers: Mapping[str, Sequence[tuple[Singles, Singles]]],
    **to_train_on: Any,
) -> Policy:
    """A copy of a learner's state. `layers` has the weights and biases of the `actor` and of the `critic`."""
    mapping = ActionMapping.of(recipe)
    arrays: dict[str, Any] = {
        "mean": mean,
        "variance": variance,
        "epsilon": NORMALISER_EPSILON,
        "clip": recipe.clip_obs,
        "norm_obs": recipe.norm_obs,
        "activation": recipe.activation_fn,
        "fixed_order": True,
        "action_scale": mapping.scale,
        "action_offset": mapping.offset,
        "action_range": ACTION_RANGE,
    }
    arrays |= to_train_on
    for network, pairs in layers.items():
        for index, (weight, bias) in enumerate(pairs):
            arrays[f"{network}.{index}.weight"] = np.ascontiguousarray(weight)
            arrays[f"{network}.{index}.bias"] = bias
    return Policy(arrays)


def diverged(recipe: Recipe) -> InputError:
    return InputError(f"training with {recipe!r} diverged past what a float32 holds; lower learning_rate")
