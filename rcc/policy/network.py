"""A trained policy as plain arrays. Registered models carry a copy of this file, so it may use only NumPy."""

import io
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rcc.basics.errors import InputError

MAX_BYTES = 500_000_000

TANH_IS_ONE = 9.0
TANH_TERMS = 13
_ALWAYS_HELD = ("mean", "variance", "epsilon", "clip", "action_scale", "action_offset", "action_range")


class Policy:
    """A trained controller: an observation normaliser and a small network. It needs only NumPy to act.

    Get one from `rcc.train(...).policy`, or from a stored `.npz` file with `Policy.from_bytes`.

    Args:
        arrays: `mean`, `variance`, `epsilon` and `clip` of the normaliser; `actor.N.weight` and `actor.N.bias` of
            each layer; `action_scale`, `action_offset` and `action_range`; and, to train on from, `critic.*` and
            `log_std`. Optional are `return_variance`, `norm_obs`, `activation` and `fixed_order`. With `fixed_order`,
            each sum runs in one order on every processor. A policy without it acts as it did when it was stored.

    Raises:
        InputError: An array is missing.

    Example:
        >>> import rcc
        >>> training = rcc.train(rcc.Body.from_text("343/303"), "Walker-v0", steps=1)
        >>> policy = rcc.Policy.from_bytes(training.policy.to_bytes())
        >>> policy.act(training.rollout().observations[0]).shape
        (5,)
    """

    def __init__(self, arrays: Mapping[str, ArrayLike]) -> None:
        if not isinstance(arrays, Mapping):
            raise InputError("a policy is built from arrays by name; to read a file, use Policy.from_bytes")
        self.arrays = {name: np.array(values) for name, values in arrays.items()}
        for name in (*_ALWAYS_HELD, "actor.0.weight"):
            self._array(name)
        self._spread = np.sqrt(self.arrays["variance"] + self.arrays["epsilon"])
        self._layers = [(weight.T.astype(np.float64), bias) for weight, bias in self.layers("actor")]
        self._has_fixed_order = bool(self.arrays.get("fixed_order", False))
        self._uses_relu = str(self.arrays.get("activation")) == "relu"

    def layers(self, network: str) -> list[tuple[NDArray[np.float32], NDArray[np.float32]]]:
        """The (outputs, inputs) weight and the bias of each layer of the `"actor"` or the `"critic"`."""
        count = sum(name.startswith(f"{network}.") and name.endswith(".weight") for name in self.arrays)
        return [(self._array(f"{network}.{i}.weight"), self._array(f"{network}.{i}.bias")) for i in range(count)]

    def act(self, observation: ArrayLike) -> NDArray[np.float64]:
        """The deterministic action.

        Args:
            observation: An observation as stock EvoGym gives it, or several as rows.

        Returns:
            Each actuator's target length, from 0.6 to 1.6, with a row for each observation.

        Raises:
            InputError: The observation is not numbers, or is not of the size that the policy was trained on.
        """
        try:
            raw = np.asarray(observation, dtype=np.float64)
        except (TypeError, ValueError):
            raise InputError(f"the observation is not numbers; this policy needs {len(self._spread)} values") from None
        if raw.shape[-1:] != self._spread.shape:
            raise InputError(f"the observation has shape {raw.shape}; this policy needs {len(self._spread)} values")
        product = _ordered_product if self._has_fixed_order else np.matmul
        signal = self._normalised(raw, self.arrays["mean"], self._spread)
        for weight, bias in self._layers[:-1]:
            signal = self._activated(product(signal, weight) + bias)
        weight, bias = self._layers[-1]
        return self._lengths(product(signal, weight) + bias)

    def to_bytes(self) -> bytes:
        """The contents of an `.npz` file, with no pickle in it."""
        buffer = io.BytesIO()
        np.savez(buffer, **self.arrays)  # type: ignore[arg-type]
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Policy":
        """Read a policy.

        Args:
            content: What `to_bytes` gave, or the contents of a stored policy's `.npz` file.

        Returns:
            A policy that acts exactly as the stored one did.

        Raises:
            InputError: The content is cut short or is not a policy.
        """
        return cls(read_arrays(content))

    def _array(self, name: str) -> NDArray[np.float32]:
        if name not in self.arrays:
            raise InputError(f"the policy lacks the array {name!r}; read a trainer's with its exported controller.py")
        return self.arrays[name]

    def _normalised(self, raw: NDArray[np.float64], mean: ArrayLike, spread: ArrayLike) -> NDArray[np.float64]:
        if not self.arrays.get("norm_obs", True):
            return raw
        return np.clip((raw - mean) / spread, -self.arrays["clip"], self.arrays["clip"])  # type: ignore[operator]

    def _activated(self, signal: NDArray[np.float64]) -> NDArray[np.float64]:
        if self._uses_relu:
            return np.maximum(signal, 0.0)
        return _fixed_tanh(signal) if self._has_fixed_order else np.tanh(signal)

    def _lengths(self, output: NDArray[np.float64]) -> NDArray[np.float64]:
        arrays = self.arrays
        # Without a fixed order the last bits vary with the BLAS, and an episode would amplify them.
        rounded = output.astype(np.float32).astype(np.float64)
        return np.clip(rounded * arrays["action_scale"] + arrays["action_offset"], *arrays["action_range"])


def read_arrays(content: bytes) -> dict[str, np.ndarray]:
    """Those of an `.npz` file. Nothing is unpickled."""
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as file:
            size = sum(member.file_size for member in file.zip.infolist())
            arrays = dict(file) if size <= MAX_BYTES else None
    except Exception:  # NumPy, zipfile and zlib each have several of their own
        raise InputError("this is not a whole policy; give the bytes of a policy's .npz file") from None
    if arrays is None:
        raise InputError(f"the policy unpacks to {size:,} bytes; the limit is {MAX_BYTES:,}")
    return arrays


def _ordered_product(signal: NDArray[np.float64], weight: NDArray[np.float64]) -> NDArray[np.float64]:
    """`signal @ weight`, with each sum taken from its first term to its last, as `cumsum` does."""
    rows = [np.cumsum(row[:, None] * weight, axis=0)[-1] for row in signal.reshape(-1, len(weight))]
    return np.reshape(rows, (*signal.shape[:-1], weight.shape[1]))


def _fixed_tanh(signal: NDArray[np.float64]) -> NDArray[np.float64]:
    """Lambert's continued fraction, good to 1e-7. NumPy's own tanh differs by version and processor."""
    x = np.clip(signal, -TANH_IS_ONE, TANH_IS_ONE)
    square = x * x
    denominator = np.full(x.shape, 2.0 * TANH_TERMS - 1)
    for odd in range(2 * TANH_TERMS - 3, 0, -2):
        denominator = odd + square / denominator
    return x / denominator
