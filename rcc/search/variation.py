"""Random bodies and their mutants."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from rcc.basics.errors import InputError, require_at_least
from rcc.values.body import ACTUATORS, MAX_SIDE, Body, Voxel

Grid = NDArray[np.int64]

# One uniform pick from these gives the protocol's weights, 3:1:1:1:1.
_URN = np.array([Voxel.EMPTY] * 3 + [Voxel.RIGID, Voxel.SOFT, *ACTUATORS], dtype=np.int64)

# About one 5 x 5 draw in seven is a body, so rejection there is exact but for odds under 1e-12.
_EXACT_DRAWS = 200
_SIDES = ndimage.generate_binary_structure(2, 1)


def random_body(rng: np.random.Generator, shape: tuple[int, int]) -> Body:
    """A body of (rows, columns) whose cells are drawn independently."""
    require_shape(shape)
    return draw_body(lambda: rng.choice(_URN, shape))


def mutate(rng: np.random.Generator, grid: Grid, rate: float) -> Body:
    """A body's grid with each cell drawn again with probability `rate`. It may come back unchanged."""
    return draw_body(lambda: np.where(rng.random(grid.shape) < rate, rng.choice(_URN, grid.shape), grid))


def require_shape(shape: tuple[int, int]) -> None:
    for side in shape:
        require_at_least("a side of the shape", side, 1)
    if len(shape) != 2 or max(shape) > MAX_SIDE:
        raise InputError(f"the shape is {tuple(shape)}; give rows and columns, each at most {MAX_SIDE}")


def draw_body(draw: Callable[[], Grid]) -> Body:
    """Reject draws that are not bodies. Large grids are almost never connected: keep their largest piece."""
    draws = 0
    while True:
        grid = draw()
        draws += 1
        pieces, piece_count = ndimage.label(grid, _SIDES)
        if piece_count > 1:
            if draws <= _EXACT_DRAWS:
                continue
            largest = 1 + np.bincount(pieces.ravel())[1:].argmax()
            grid = np.where(pieces == largest, grid, Voxel.EMPTY)
        if grid.max() >= min(ACTUATORS):
            return Body(grid)
