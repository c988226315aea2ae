"""PPO's mathematics: sampled actions, advantages, and the slopes of its two losses.

`chosen` picks a minibatch from the collected steps. A network's outputs and slopes have a row for each of those.
"""

import math

import numpy as np

from rcc.engine.compilation import entry_point, inlined
from rcc.policy.kernels.arrays import Flags, Floats, Indices, Singles
from rcc.policy.kernels.elementary import exp

_HALF_LOG_TWO_PI = 0.9189385332046728
_ADVANTAGE_EPSILON = 1e-8
_ONE = np.float32(1)


@inlined
def _log_normaliser(log_std: Singles) -> float:
    """The part of an action's negative log probability that does not depend on the action."""
    total = 0.0
    for actuator in range(len(log_std)):
        total += log_std[actuator] + _HALF_LOG_TWO_PI
    return total


@entry_point
def scale_noise(noise: Singles, log_std: Singles, log_probs: Singles) -> None:
    """Turn standard normal draws into the policy's exploration, in place, and give each row's log probability."""
    constant = _log_normaliser(log_std)
    for row in range(len(noise)):
        squares = np.float32(0)
        for actuator in range(len(log_std)):
            squares += noise[row, actuator] * noise[row, actuator]
        log_probs[row] = -0.5 * squares - constant
    for actuator in range(len(log_std)):
        std = np.float32(exp(log_std[actuator]))
        for row in range(len(noise)):
            noise[row, actuator] *= std


@entry_point
def add_means(
    means: Singles, actions: Singles, low: float, high: float, scale: float, offset: float, lengths: Floats
) -> None:
    """Add the means to the exploration that `actions` holds, and give the target `lengths` that they stand for."""
    for row in range(actions.shape[0]):
        for actuator in range(actions.shape[1]):
            actions[row, actuator] += means[row, actuator]
            lengths[row, actuator] = min(max(actions[row, actuator], low), high) * scale + offset


@entry_point
def estimate_advantages(
    rewards: Singles, values: Singles, done: Flags, gamma: float, gae_lambda: float, advantages: Singles
) -> None:
    """Generalised advantage estimation over (steps, environments). `values` has one step more."""
    for env in range(rewards.shape[1]):
        advantage = 0.0
        for step in range(len(rewards) - 1, -1, -1):
            discount = 0.0 if done[step, env] else gamma
            surprise = rewards[step, env] + discount * values[step + 1, env] - values[step, env]
            advantage = surprise + discount * gae_lambda * advantage
            advantages[step, env] = advantage


@entry_point
def standardise_advantages(advantages: Singles) -> None:
    total = squares = 0.0
    for row in range(len(advantages)):
        total += advantages[row]
    mean = total / len(advantages)
    for row in range(len(advantages)):
        squares += (advantages[row] - mean) * (advantages[row] - mean)
    scale = 1 / (math.sqrt(squares / (len(advantages) - 1)) + _ADVANTAGE_EPSILON)
    for row in range(len(advantages)):
        advantages[row] = (advantages[row] - mean) * scale


@entry_point
def compare_policies(
    chosen: Indices,
    actions: Singles,
    old_log_probs: Singles,
    means: Singles,
    log_std: Singles,
    precision: Singles,
    deviations: Singles,
    ratios: Floats,
) -> float:
    """How the collected actions look to the present policy. Returns its estimated KL divergence from the old one.

    It fills `precision`, one over each standard deviation; `deviations`, each action's distance from its mean in
    those; and `ratios`, each action's probability now over its probability when it was taken.
    """
    for actuator in range(len(log_std)):
        precision[actuator] = exp(-log_std[actuator])
    constant, divergence = _log_normaliser(log_std), 0.0
    for row in range(len(chosen)):
        action, squares = actions[chosen[row]], np.float32(0)
        for actuator in range(len(log_std)):
            deviation = (action[actuator] - means[row, actuator]) * precision[actuator]
            deviations[row, actuator] = deviation
            squares += deviation * deviation
        ratios[row] = -0.5 * squares - constant - old_log_probs[chosen[row]]
        divergence -= ratios[row]
    for row in range(len(chosen)):
        ratios[row] = exp(ratios[row])
    for row in range(len(chosen)):
        divergence += ratios[row] - 1
    return divergence / len(chosen)


@entry_point
def policy_slopes(
    advantages: Singles,
    ratios: Floats,
    deviations: Singles,
    precision: Singles,
    clip: float,
    ent_coef: float,
    of_means: Singles,
    of_log_std: Singles,
) -> None:
    """The slopes of the clipped objective and the entropy bonus."""
    for actuator in range(len(precision)):
        of_log_std[actuator] = -ent_coef
    share = -1 / len(advantages)
    for row in range(len(advantages)):
        advantage, ratio = advantages[row], ratios[row]
        is_clipped = ((advantage > 0) & (ratio > 1 + clip)) | ((advantage < 0) & (ratio < 1 - clip))
        of_log_prob = np.float32(0.0 if is_clipped else advantage * ratio * share)
        for actuator in range(len(precision)):
            deviation = deviations[row, actuator]
            of_means[row, actuator] = of_log_prob * deviation * precision[actuator]
            of_log_std[actuator] += of_log_prob * (deviation * deviation - _ONE)


@entry_point
def value_slopes(
    chosen: Indices,
    old_values: Singles,
    advantages: Singles,
    values: Singles,
    clip: float,
    vf_coef: float,
    of_values: Singles,
) -> None:
    """The slopes of the squared error. A value that has moved by more than `clip` is pushed no further."""
    share = 2 * vf_coef / len(chosen)
    for row in range(len(chosen)):
        old, value = old_values[chosen[row]], values[row, 0]
        target = old + advantages[chosen[row]]
        of_values[row, 0] = 0.0 if abs(value - old) > clip else (value - target) * share
