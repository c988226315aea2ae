"""A trained policy as plain arrays. This file needs NumPy alone: registered models carry a copy of it."""

import io
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Policy:
    """An observation normaliser and a tanh network.

    `arrays` holds `mean`, `variance`, `epsilon` and `clip`; `actor.N.weight` and `actor.N.bias` for each layer;
    `action_scale`, `action_offset` and `action_range`; and, to train on from, `critic.*` and `log_std`.
    """

    def __init__(self, arrays: Mapping[str, ArrayLike]) -> None:
        self.arrays = {name: np.array(values) for name, values in arrays.items()}
        self._spread = np.sqrt(self.arrays["variance"] + self.arrays["epsilon"])
        self._layers = [(weight.T.astype(np.float64), bias) for weight, bias in self.layers("actor")]

    def layers(self, network: str) -> list[tuple[NDArray[np.float32], NDArray[np.float32]]]:
        count = sum(name.startswith(f"{network}.") for name in self.arrays) // 2
        return [(self.arrays[f"{network}.{i}.weight"], self.arrays[f"{network}.{i}.bias"]) for i in range(count)]

    def act(self, observation: ArrayLike) -> NDArray[np.float64]:
        """The deterministic action for a stock EvoGym observation, or for each row of several."""
        arrays, raw = self.arrays, np.asarray(observation, dtype=np.float64)
        if raw.shape[-1:] != self._spread.shape:
            raise ValueError(f"the observation has shape {raw.shape}; this policy needs {len(self._spread)} values")
        signal = np.clip((raw - arrays["mean"]) / self._spread, -arrays["clip"], arrays["clip"])
        for weight, bias in self._layers[:-1]:
            signal = np.tanh(signal @ weight + bias)
        output = signal @ self._layers[-1][0] + self._layers[-1][1]
        # Rounding hides the last bits, which vary with the BLAS and which an episode would amplify.
        rounded = output.astype(np.float32).astype(np.float64)
        return np.clip(rounded * arrays["action_scale"] + arrays["action_offset"], *arrays["action_range"])

    def to_bytes(self) -> bytes:
        """The contents of an .npz file."""
        buffer = io.BytesIO()
        np.savez(buffer, **self.arrays)  # type: ignore[arg-type]
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Policy":
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            return cls(arrays)
