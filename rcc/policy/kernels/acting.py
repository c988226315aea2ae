"""The steps of `Policy.act`, to the bit, for rows that each have a policy of their own: number `chosen[row]`."""

import numpy as np

from rcc.engine.compilation import entry_point, inlined
from rcc.policy.kernels.arrays import VECTOR, Floats, Indices, Singles
from rcc.policy.kernels.product import narrow_row


@inlined
def _clipped(x: float, low: float, high: float) -> float:
    """NaN stays NaN, as in NumPy."""
    x = high if x > high else x
    return low if x < low else x


@entry_point
def normalise_each(signal: Floats, means: Floats, spreads: Floats, chosen: Indices, clip: float) -> None:
    for row in range(len(signal)):
        seen, mean, spread = signal[row], means[chosen[row]], spreads[chosen[row]]
        for column in range(len(seen)):
            seen[column] = _clipped((seen[column] - mean[column]) / spread[column], -clip, clip)


@entry_point
def multiply_each(
    signal: Floats, weights: Singles, biases: Singles, chosen: Indices, scratch: Floats, out: Floats
) -> None:
    """`signal @ weight + bias`. The weights' columns are `padded`, as are those of `scratch`: two rows of zeros."""
    zeros, sums = scratch[0], scratch[1:]
    for row in range(len(out)):
        weight, bias = weights[chosen[row]], biases[chosen[row]]
        for left in range(0, weight.shape[1], VECTOR):
            narrow_row(signal[row:], weight, zeros, sums, 0, left)
        for column in range(len(bias)):
            out[row, column] = sums[0, column] + bias[column]


@entry_point
def continued_tanh(signal: Floats, limit: float, terms: int, out: Floats) -> None:
    """Lambert's continued fraction of each entry of a vector."""
    for index in range(len(signal)):
        out[index] = 2.0 * terms - 1
    for odd in range(2 * terms - 3, -2, -2):
        for index in range(len(signal)):
            x = _clipped(signal[index], -limit, limit)
            out[index] = odd + x * x / out[index] if odd > 0 else x / out[index]


@entry_point
def map_to_lengths(output: Floats, scale: float, offset: float, low: float, high: float) -> None:
    """In place, in a vector."""
    for index in range(len(output)):
        output[index] = _clipped(float(np.float32(output[index])) * scale + offset, low, high)
