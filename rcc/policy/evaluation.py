"""The deterministic returns of a training's checkpoints, which all run side by side."""

from collections.abc import Callable, Sequence

import numpy as np

from rcc.policy.kernels import acting
from rcc.policy.kernels.arrays import padded
from rcc.policy.network import TANH_IS_ONE, TANH_TERMS, Policy
from rcc.tasks.batch import Indices
from rcc.tasks.environment import Environment
from rcc.tasks.episodes import Returns, for_each_candidate, play, play_reported
from rcc.tasks.rollout import Floats
from rcc.values.body import Body


def evaluate(body: Body, environment: Environment, checkpoints: Sequence[Policy]) -> Returns:
    """For each checkpoint, its mean return over the episodes for choosing."""
    at_once = max(1, environment.rollouts_at_once // len(environment.choosing))
    groups = (checkpoints[start : start + at_once] for start in range(0, len(checkpoints), at_once))
    return Returns.joined(_evaluate_together(body, environment, group) for group in groups)


def held_out_returns(body: Body, environment: Environment, policy: Policy) -> tuple[tuple[float, ...], int]:
    """Its return in each episode that had no part in choosing it, and their steps. A task without chance has none."""
    if not environment.has_held_out:
        return (), 0
    act = _acting([policy])
    played = play_reported(
        environment, body, lambda batch, _: lambda _, rows: act(batch.observe(rows), 0 * rows), treats_all_alike=True
    )
    return tuple(played.totals.tolist()), int(played.steps.sum())


def _evaluate_together(body: Body, environment: Environment, policies: Sequence[Policy]) -> Returns:
    batch, act_each = environment.open_evaluation(body, len(policies)), _acting(policies)
    episodes = len(environment.choosing)

    def act(_: int, running: Indices) -> Floats:
        return act_each(batch.observe(running), running // episodes)

    return for_each_candidate(environment, play(batch, act, np.arange(len(policies) * episodes)))


def _acting(policies: Sequence[Policy]) -> Callable[[Floats, Indices], Floats]:
    """As `Checkpoints.act_each`, which knows only rcc's own networks."""
    if type(policies[0]) is Policy:
        return Checkpoints(policies).act_each
    return lambda rows, chosen: np.array([policies[at].act(row) for row, at in zip(rows, chosen, strict=True)])


class Checkpoints(Policy):
    """The policies of one training. Each acts to the bit as its own `act` does, but they do so in one call."""

    def __init__(self, policies: Sequence[Policy]) -> None:
        super().__init__(policies[0].arrays)
        self._means = np.array([policy.arrays["mean"] for policy in policies])
        self._spreads = np.array([policy._spread for policy in policies])
        self._stacked_layers = []
        for layer in zip(*(policy.layers("actor") for policy in policies), strict=True):
            weights, biases = (np.array(each) for each in zip(*layer, strict=True))
            width = biases.shape[1]
            weights = np.pad(weights.swapaxes(1, 2), [(0, 0), (0, 0), (0, padded(width) - width)])
            self._stacked_layers.append((np.ascontiguousarray(weights), biases, np.zeros((2, padded(width)))))
        arrays = self.arrays
        self._clip = float(arrays["clip"]) if arrays.get("norm_obs", True) else None
        self._mapping = tuple(map(float, (arrays["action_scale"], arrays["action_offset"], *arrays["action_range"])))

    def act_each(self, observations: Floats, chosen: Indices) -> Floats:
        """The action of policy number `chosen[row]` for each row of `observations`."""
        signal = np.array(observations, np.float64, order="C")
        if self._clip is not None:
            acting.normalise_each(signal, self._means, self._spreads, chosen, self._clip)
        for depth, (weights, biases, scratch) in enumerate(self._stacked_layers):
            inputs, signal = self._activated(signal) if depth else signal, np.empty((len(chosen), biases.shape[1]))
            acting.multiply_each(inputs, weights, biases, chosen, scratch, signal)
        return self._lengths(signal)

    def _activated(self, signal: Floats) -> Floats:
        if self._uses_relu or not self._has_fixed_order:
            return super()._activated(signal)
        out = np.empty(signal.shape)
        acting.continued_tanh(signal.ravel(), TANH_IS_ONE, TANH_TERMS, out.ravel())
        return out

    def _lengths(self, output: Floats) -> Floats:
        acting.map_to_lengths(output.ravel(), *self._mapping)
        return output
