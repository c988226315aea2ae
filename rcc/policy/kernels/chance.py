"""A training's random draws. The generator is SplitMix64 (Steele, Lea and Flood, 2014)."""

import math

import numpy as np
from numpy.typing import NDArray

from rcc.engine.compilation import entry_point, inlined
from rcc.policy.kernels.arrays import Floats, Indices, Singles
from rcc.policy.kernels.elementary import log

State = NDArray[np.uint64]

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIXER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIXER = np.uint64(0x94D049BB133111EB)
_LAST_BIT = 1 / 2**53


class Chance:
    """A stream of draws that depends on its seed alone."""

    def __init__(self, seed: int) -> None:
        self._state = np.array([seed], np.uint64)

    def normal(self, *shape: int) -> Singles:
        """Draws from the standard normal distribution."""
        size = math.prod(shape)
        pairs = np.empty(size + size % 2, np.float32)
        _fill_normal(self._state, pairs)
        return pairs[:size].reshape(shape)

    def permutation(self, size: int) -> Indices:
        order = np.arange(size, dtype=np.int64)
        _shuffle(self._state, order)
        return order

    def orthogonal(self, rows: int, columns: int) -> Floats:
        """A uniformly drawn matrix whose rows, or columns if they are fewer, are orthonormal, by Gram-Schmidt."""
        vectors = self.normal(min(rows, columns), max(rows, columns)).astype(np.float64)
        _orthonormalise(vectors)
        return vectors if rows <= columns else vectors.T


@inlined
def _uniform(state: State) -> float:
    """From 0 up to, and never, 1."""
    state[0] += _INCREMENT
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MIXER
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MIXER
    bits ^= bits >> np.uint64(31)
    return float(np.int64(bits >> np.uint64(11))) * _LAST_BIT


@entry_point
def _fill_normal(state: State, out: Singles) -> None:
    """Marsaglia's polar method: each point that falls in the unit disc gives two draws."""
    filled = 0
    while filled < len(out):
        x = 2 * _uniform(state) - 1
        y = 2 * _uniform(state) - 1
        square = x * x + y * y
        if 0 < square < 1:
            stretch = math.sqrt(-2 * log(square) / square)
            out[filled] = x * stretch
            out[filled + 1] = y * stretch
            filled += 2


@inlined
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


@entry_point
def _orthonormalise(vectors: Floats) -> None:
    for row in range(len(vectors)):
        vector, length = vectors[row], math.sqrt(_dot(vectors[row], vectors[row]))
        for index in range(len(vector)):
            vector[index] /= length
        for later in range(row + 1, len(vectors)):
            share = _dot(vectors[later], vector)
            for index in range(len(vector)):
                vectors[later, index] -= share * vector[index]


@entry_point
def _shuffle(state: State, order: Indices) -> None:
    for last in range(len(order) - 1, 0, -1):
        other = int(_uniform(state) * (last + 1))
        order[last], order[other] = order[other], order[last]
