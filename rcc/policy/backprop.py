"""Small tanh networks and Adam in NumPy. At this size torch spends longer on each call than on its sums."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rcc.engine.compilation import entry_point

Singles = NDArray[np.float32]

_ONE = np.float32(1)
_SATURATED = np.float32(9)
_FRACTION_TERMS = 13


class Parameters:
    """Arrays gathered into one vector, so that a step of Adam is one pass."""

    def __init__(self, arrays: Sequence[Singles], betas: tuple[float, float], epsilon: float) -> None:
        self._values = np.concatenate([array.ravel() for array in arrays])
        self._gradient, self._momentum, self._energy = np.zeros((3, len(self._values)), np.float32)
        self._betas, self._epsilon, self._updates = betas, epsilon, 0
        ends = np.cumsum([array.size for array in arrays])[:-1]
        self.values, self.gradients = (
            [part.reshape(array.shape) for part, array in zip(np.split(flat, ends), arrays, strict=True)]
            for flat in (self._values, self._gradient)
        )

    def descend(self, rate: float, max_norm: float) -> None:
        """Clip the gradient's norm, then take a step of Adam."""
        gradient, (first, second) = self._gradient, self._betas
        clip = min(1.0, max_norm / (float(gradient @ gradient) ** 0.5 + 1e-6))
        self._updates += 1
        step, correction = rate / (1 - first**self._updates), (1 - second**self._updates) ** -0.5
        factors = np.array([clip, 1 - first, 1 - second, correction, self._epsilon, step], np.float32)
        _adam(self._values, gradient, self._momentum, self._energy, factors)


class Network:
    """Linear layers with tanh between them. Both sequences alternate weights and biases."""

    def __init__(self, values: Sequence[Singles], gradients: Sequence[Singles]) -> None:
        self._layers = list(zip(values[::2], values[1::2], strict=True))
        self._gradients = list(zip(gradients[::2], gradients[1::2], strict=True))
        self._inputs: list[Singles] = []

    def forward(self, signal: Singles) -> Singles:
        self._inputs = [signal]
        for weight, bias in self._layers[:-1]:
            signal = signal @ weight.T
            _activate(signal, bias)
            self._inputs.append(signal)
        weight, bias = self._layers[-1]
        return signal @ weight.T + bias

    def backward(self, slope: Singles) -> None:
        """Set the gradients, given the loss's slope at the outputs of the last `forward`."""
        ones = np.ones(len(slope), np.float32)
        for index in reversed(range(len(self._layers))):
            signal, (weight_gradient, bias_gradient) = self._inputs[index], self._gradients[index]
            np.dot(slope.T, signal, out=weight_gradient)
            np.dot(ones, slope, out=bias_gradient)
            if index:
                slope = np.dot(slope, self._layers[index][0])
                _through_tanh(slope.ravel(), signal.ravel())


@entry_point
def _activate(signal: Singles, bias: Singles) -> None:
    """tanh(signal + bias), in place. Lambert's continued fraction vectorises, and is exact to float32's rounding."""
    for row in range(signal.shape[0]):
        for column in range(signal.shape[1]):
            x = min(max(signal[row, column] + bias[column], -_SATURATED), _SATURATED)
            lower, upper = np.float32(2 * _FRACTION_TERMS - 1), _ONE
            for term in range(_FRACTION_TERMS - 1, 0, -1):
                lower, upper = np.float32(2 * term - 1) * lower + x * x * upper, lower
            signal[row, column] = x * upper / lower


@entry_point
def _through_tanh(slope: Singles, output: Singles) -> None:
    for index in range(len(slope)):
        slope[index] *= _ONE - output[index] * output[index]


@entry_point
def _adam(values: Singles, gradient: Singles, momentum: Singles, energy: Singles, factors: Singles) -> None:
    clip, momentum_rate, energy_rate, correction, epsilon, step = factors
    for index in range(len(values)):
        slope = gradient[index] * clip
        momentum[index] += (slope - momentum[index]) * momentum_rate
        energy[index] += (slope * slope - energy[index]) * energy_rate
        values[index] -= step * momentum[index] / (np.sqrt(energy[index]) * correction + epsilon)
