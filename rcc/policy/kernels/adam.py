"""Adam, after clipping the gradient's norm, with Stable-Baselines3's constants."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rcc.engine.compilation import entry_point
from rcc.policy.kernels.arrays import Singles, aligned_zeros, padded

_MOMENTUM_DECAY = 0.9
_ENERGY_DECAY = 0.999
_MOMENTUM_RATE = np.float32(1 - _MOMENTUM_DECAY)
_ENERGY_RATE = np.float32(1 - _ENERGY_DECAY)
_EPSILON = np.float32(1e-5)
_NORM_EPSILON = 1e-6
_PARTIAL_SUMS = 256


class Parameter(NamedTuple):
    """An array that is learned, and the loss's gradient with respect to it."""

    value: Singles
    gradient: Singles


class Adam:
    """Owns all of the parameters, as views into one vector, so that a step is one pass. They start at zero."""

    def __init__(self, shapes: Sequence[tuple[int, ...]]) -> None:
        sizes = [math.prod(shape) for shape in shapes]
        total = padded(sum(map(padded, sizes)), _PARTIAL_SUMS)
        self._values, self._gradient, self._momentum, self._energy = aligned_zeros(4, total)
        self._partial_sums = aligned_zeros(_PARTIAL_SUMS)
        self._momentum_bias = self._energy_bias = 1.0
        self.parameters = []
        start = 0
        for shape, size in zip(shapes, sizes, strict=True):
            part = slice(start, start + size)
            self.parameters.append(Parameter(self._values[part].reshape(shape), self._gradient[part].reshape(shape)))
            start += padded(size)

    def step(self, rate: float, max_norm: float) -> None:
        clip = min(1.0, max_norm / (_norm(self._gradient, self._partial_sums) + _NORM_EPSILON))
        # Running products, since `**` would call the C library's `pow`.
        self._momentum_bias *= _MOMENTUM_DECAY
        self._energy_bias *= _ENERGY_DECAY
        stride, correction = rate / (1 - self._momentum_bias), 1 / math.sqrt(1 - self._energy_bias)
        _descend(self._values, self._gradient, self._momentum, self._energy, clip, stride, correction)

    def is_finite(self) -> bool:
        return bool(np.isfinite(self._values).all())


@entry_point
def _norm(vector: Singles, partial_sums: Singles) -> float:
    """The squares are dealt in turn to a fixed number of sums, which vectors of any width can hold."""
    for lane in range(_PARTIAL_SUMS):
        partial_sums[lane] = 0
    for start in range(0, len(vector), _PARTIAL_SUMS):
        block = vector[start:]
        for lane in range(_PARTIAL_SUMS):
            partial_sums[lane] += block[lane] * block[lane]
    total = 0.0
    for lane in range(_PARTIAL_SUMS):
        total += partial_sums[lane]
    return math.sqrt(total)


@entry_point
def _descend(
    values: Singles,
    gradient: Singles,
    momentum: Singles,
    energy: Singles,
    clip: float,
    stride: float,
    correction: float,
) -> None:
    for index in range(len(values)):
        slope = gradient[index] * np.float32(clip)
        mean = momentum[index] + (slope - momentum[index]) * _MOMENTUM_RATE
        mean_square = energy[index] + (slope * slope - energy[index]) * _ENERGY_RATE
        values[index] -= np.float32(stride) * mean / (np.sqrt(mean_square) * np.float32(correction) + _EPSILON)
        momentum[index] = mean
        energy[index] = mean_square
