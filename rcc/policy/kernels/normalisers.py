"""What Stable-Baselines3's `VecNormalize` does to observations and rewards."""

import math

import numpy as np

from rcc.engine.compilation import entry_point
from rcc.policy.kernels.arrays import Flags, Floats, Singles

_PRIOR_COUNT = 1e-4


class _Normaliser:
    """The running mean and variance of each column. `epsilon` keeps a constant column's spread above zero."""

    def __init__(self, columns: int, epsilon: float, clip: float) -> None:
        self.mean, self.variance = np.zeros(columns), np.ones(columns)
        self._count, self._epsilon, self._clip = _PRIOR_COUNT, epsilon, clip
        self._scratch = np.zeros((2, columns))

    def start_from(self, mean: Floats, variance: Floats, count: float) -> None:
        self.mean[:], self.variance[:], self._count = mean, variance, count


class ObservationNormaliser(_Normaliser):
    def absorb(self, observations: Floats) -> None:
        self._count = _absorb(self.mean, self.variance, self._count, observations, self._scratch)

    def scale(self, observations: Floats, out: Singles) -> None:
        """`out` may have spare columns, which are left alone."""
        _standardise(observations, self.mean, self.variance, self._epsilon, self._clip, self._scratch, out)


class RewardNormaliser(_Normaliser):
    """Divides each reward by the spread of the discounted returns up to and including its step."""

    def __init__(self, environments: int, gamma: float, epsilon: float, clip: float) -> None:
        super().__init__(1, epsilon, clip)
        self._gamma, self._returns = gamma, np.zeros((environments, 1))

    def scale(self, rewards: Floats, done: Flags, out: Singles) -> None:
        """Each array is (steps, environments), and follows on from the last call's."""
        moments = (self.mean, self.variance, self._count, self._scratch)
        self._count = _scale_rewards(
            rewards, done, self._returns, self._gamma, *moments, self._epsilon, self._clip, out
        )


@entry_point
def _absorb(mean: Floats, variance: Floats, count: float, batch: Floats, scratch: Floats) -> float:
    """Merge a batch into running moments, in place. Returns the new count."""
    size, columns = batch.shape
    batch_mean, squares = scratch[0], scratch[1]
    for column in range(columns):
        batch_mean[column] = squares[column] = 0.0
    for row in range(size):
        for column in range(columns):
            batch_mean[column] += batch[row, column]
    for column in range(columns):
        batch_mean[column] /= size
    for row in range(size):
        for column in range(columns):
            deviation = batch[row, column] - batch_mean[column]
            squares[column] += deviation * deviation
    total = count + size
    share = size / total
    for column in range(columns):
        shift = batch_mean[column] - mean[column]
        mean[column] += shift * share
        variance[column] = (variance[column] * count + squares[column] + shift * shift * count * share) / total
    return total


@entry_point
def _standardise(
    batch: Floats, mean: Floats, variance: Floats, epsilon: float, clip: float, scratch: Floats, out: Singles
) -> None:
    spread = scratch[0]
    for column in range(len(spread)):
        spread[column] = math.sqrt(variance[column] + epsilon)
    for row in range(len(batch)):
        for column in range(len(spread)):
            out[row, column] = min(max((batch[row, column] - mean[column]) / spread[column], -clip), clip)


@entry_point
def _scale_rewards(
    rewards: Floats,
    done: Flags,
    returns: Floats,
    gamma: float,
    mean: Floats,
    variance: Floats,
    count: float,
    scratch: Floats,
    epsilon: float,
    clip: float,
    out: Singles,
) -> float:
    """Returns the moments' new count."""
    for step in range(len(rewards)):
        for env in range(len(returns)):
            returns[env, 0] = returns[env, 0] * gamma + rewards[step, env]
        count = _absorb(mean, variance, count, returns, scratch)
        spread = math.sqrt(variance[0] + epsilon)
        for env in range(len(returns)):
            out[step, env] = min(max(rewards[step, env] / spread, -clip), clip)
            if done[step, env]:
                returns[env, 0] = 0.0
    return count
