"""Running means and variances, as Stable-Baselines3's `RunningMeanStd` keeps them."""

import math

import numpy as np

from rcc.engine.compilation import entry_point
from rcc.policy.kernels.arrays import Floats, Singles

_PRIOR_COUNT = 1e-4


class Moments:
    """The running mean and variance of each column. `epsilon` keeps a constant column's spread above zero."""

    def __init__(self, columns: int, epsilon: float) -> None:
        self.mean, self.variance = np.zeros(columns), np.ones(columns)
        self._count, self._epsilon, self._scratch = _PRIOR_COUNT, epsilon, np.zeros((2, columns))

    def absorb(self, batch: Floats) -> None:
        _absorb(self.mean, self.variance, self._count, batch, self._scratch)
        self._count += len(batch)

    def scale(self, batch: Floats, shift: Floats, clip: float, out: Singles) -> None:
        """Write `batch - shift` to `out`, in units of each column's spread, and clipped."""
        _scale(batch, shift, self.variance, self._epsilon, clip, self._scratch, out)


@entry_point
def _absorb(mean: Floats, variance: Floats, count: float, batch: Floats, scratch: Floats) -> None:
    """Merge a batch into running moments, in place."""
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


@entry_point
def _scale(
    batch: Floats, shift: Floats, variance: Floats, epsilon: float, clip: float, scratch: Floats, out: Singles
) -> None:
    spread = scratch[0]
    for column in range(len(spread)):
        spread[column] = math.sqrt(variance[column] + epsilon)
    for row in range(len(batch)):
        for column in range(len(spread)):
            out[row, column] = min(max((batch[row, column] - shift[column]) / spread[column], -clip), clip)


@entry_point
def discount(returns: Floats, gamma: float, rewards: Floats) -> None:
    """Carry a column of discounted returns on by one step."""
    for env in range(len(rewards)):
        returns[env, 0] = returns[env, 0] * gamma + rewards[env]
