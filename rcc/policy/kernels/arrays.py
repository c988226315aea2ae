"""The arrays that the kernels work on."""

import math

import numpy as np
from numpy.typing import NDArray

Singles = NDArray[np.float32]
Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]

VECTOR = 16
"""The floats in a cache line. The width of a product's output must be a multiple of this."""


def padded(width: int, multiple: int = VECTOR) -> int:
    """The least multiple that holds `width`."""
    return math.ceil(width / multiple) * multiple


def aligned_zeros(*shape: int) -> Singles:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    spare = np.zeros(size + VECTOR, np.float32)
    start = -(spare.ctypes.data // spare.itemsize) % VECTOR
    return spare[start : start + size].reshape(shape)
