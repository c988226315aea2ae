"""A network of linear layers with tanh between them, forward and backward.

Widths are padded to what the product's tiles need. A padding unit has zero weights in and out, so its output and
its gradients are zero, and stay so.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from rcc.engine.compilation import entry_point
from rcc.policy.kernels.adam import Parameter
from rcc.policy.kernels.arrays import VECTOR, Singles, aligned_zeros, padded
from rcc.policy.kernels.chance import Chance
from rcc.policy.kernels.elementary import tanh
from rcc.policy.kernels.product import multiply

_INPUT_MULTIPLE = 4
_HIDDEN_GAIN = math.sqrt(2)
_ONE = np.float32(1)


def input_width(inputs: int) -> int:
    """The columns of the array that a network of this many inputs takes. The spare ones hold zeros."""
    return padded(inputs, _INPUT_MULTIPLE)


def parameter_shapes(widths: Sequence[int]) -> list[tuple[int, ...]]:
    """Of each layer's weight and then its bias, given the widths from the input to the output."""
    shapes: list[tuple[int, ...]] = []
    for inputs, outputs in pairwise([input_width(widths[0]), *map(padded, widths[1:])]):
        shapes += [(inputs, outputs), (outputs,)]
    return shapes


class Network:
    """`parameters` have the `parameter_shapes` of `widths`. It takes at most `capacity` rows at once."""

    def __init__(self, widths: Sequence[int], parameters: Sequence[Parameter], capacity: int) -> None:
        self._widths = widths
        self._weights, self._biases = parameters[::2], parameters[1::2]
        self._outputs = [aligned_zeros(capacity, len(bias.value)) for bias in self._biases]
        self._slopes = [aligned_zeros(*output.shape) for output in self._outputs]
        self._ones = np.ones((1, capacity), np.float32)
        self._zeros = aligned_zeros(padded(max(widths)))
        self._forward_steps = [
            (weight.value, bias.value, output is not self._outputs[-1], output)
            for weight, bias, output in zip(self._weights, self._biases, self._outputs, strict=True)
        ]
        self._transposed = [
            aligned_zeros(outputs, len(weight.value)) for weight, outputs in zip(self._weights, widths[1:], strict=True)
        ]
        """Room for each weight, with a row for each output that is not padding."""
        self.output_slope = self._slopes[-1]
        """Where a loss writes its slope with respect to each output, before `backward`."""

    def initialise(self, chance: Chance, output_gain: float) -> None:
        """Orthogonal weights with Stable-Baselines3's gains."""
        gains = [_HIDDEN_GAIN] * (len(self._weights) - 1) + [output_gain]
        for (weight, _), gain in zip(self.layers(), gains, strict=True):
            weight[:] = gain * chance.orthogonal(*weight.shape)

    def layers(self) -> list[tuple[Singles, Singles]]:
        """Views of each layer's (outputs, inputs) weight and its bias, without the padding."""
        layers = zip(self._weights, self._biases, pairwise(self._widths), strict=True)
        return [(weight.value[:ins, :outs].T, bias.value[:outs]) for weight, bias, (ins, outs) in layers]

    def forward(self, inputs: Singles) -> Singles:
        """The padded outputs, in an array that the next call overwrites."""
        rows, signal = len(inputs), inputs
        for weight, bias, is_hidden, output in self._forward_steps:
            _forward(signal, rows, weight, bias, is_hidden, output)
            signal = output
        return signal[:rows]

    def backward(self, inputs: Singles) -> None:
        """Set the gradients from `output_slope`. `inputs` are those of the last `forward`."""
        rows = len(inputs)
        for index in reversed(range(len(self._weights))):
            signal, slope = self._outputs[index - 1] if index else inputs, self._slopes[index]
            weight, bias, transposed = self._weights[index], self._biases[index], self._transposed[index]
            _gradients(signal, rows, slope, self._ones, self._zeros, transposed, weight.gradient, bias.gradient)
            if index:
                _earlier_slope(signal, rows, slope, weight.value, transposed, self._zeros, self._slopes[index - 1])


@entry_point
def _forward(signal: Singles, rows: int, weight: Singles, bias: Singles, is_hidden: bool, out: Singles) -> None:
    multiply(signal, weight, bias, out[:rows])
    if is_hidden:
        flat = out.flat
        for index in range(rows * out.shape[1]):
            flat[index] = tanh(flat[index])


@entry_point
def _gradients(
    signal: Singles,
    rows: int,
    slope: Singles,
    ones: Singles,
    zeros: Singles,
    transposed: Singles,
    of_weight: Singles,
    of_bias: Singles,
) -> None:
    if len(transposed) < VECTOR and len(of_weight) % VECTOR == 0:  # few outputs would leave vectors partly empty
        multiply(slope.T, signal[:rows], zeros, transposed)
        for row in range(transposed.shape[1]):
            for column in range(transposed.shape[0]):
                of_weight[row, column] = transposed[column, row]
    else:
        multiply(signal.T, slope[:rows], zeros, of_weight)
    multiply(ones, slope[:rows], zeros, of_bias.reshape(1, len(of_bias)))


@entry_point
def _earlier_slope(
    signal: Singles, rows: int, slope: Singles, weight: Singles, transposed: Singles, zeros: Singles, out: Singles
) -> None:
    """Carry the slope back through a layer, and through the tanh that gave its input `signal`."""
    for row in range(transposed.shape[1]):
        for column in range(transposed.shape[0]):
            transposed[column, row] = weight[row, column]
    multiply(slope, transposed, zeros, out[:rows])
    flat_out, flat_signal = out.flat, signal.flat
    for index in range(rows * out.shape[1]):
        flat_out[index] *= _ONE - flat_signal[index] * flat_signal[index]
