"""Regular bodies, which are made of bands and blocks, and mutations that keep them so."""

import numpy as np

from rcc.search.variation import Grid, draw_body, require_shape
from rcc.values.body import ACTUATORS, Body, Voxel

_MATERIALS = np.array([Voxel.RIGID, Voxel.SOFT, *ACTUATORS, *ACTUATORS], dtype=np.int64)
_LEAST_FILLED = 0.4
_MOST_BANDS = 3
_CUTS = (0, 1, 1, 1, 2, 2, 2, 3)
_MIRRORED = {1: 0.5, 0: 0.2}
"""The chance, from left to right and from top to bottom."""
_LARGEST_PATCH = 2


def regular_body(rng: np.random.Generator, shape: tuple[int, int]) -> Body:
    """A slab of one actuator with a few bands of other materials and a few blocks cut out, which is often mirrored."""
    require_shape(shape)

    def draw() -> Grid:
        grid = np.full(shape, rng.choice(ACTUATORS), np.int64)
        for _ in range(rng.integers(_MOST_BANDS + 1)):
            across = grid if rng.random() < 0.5 else grid.T
            across[_stretch(rng, len(across), len(across) // 2)] = rng.choice(_MATERIALS)
        for _ in range(rng.choice(_CUTS)):
            grid[_stretch(rng, shape[0], shape[0] - 1), _stretch(rng, shape[1], shape[1] - 1)] = Voxel.EMPTY
        for axis, chance in _MIRRORED.items():
            if rng.random() < chance:
                across = np.swapaxes(grid, 0, axis)
                across[(len(across) + 1) // 2 :] = across[: len(across) // 2][::-1]
        return grid if (grid != Voxel.EMPTY).mean() >= _LEAST_FILLED else draw()

    return draw_body(draw)


def patched(rng: np.random.Generator, grid: Grid) -> Body:
    """A body with one small block made of one kind of cell, on both sides or on one. It may come back unchanged."""

    def draw() -> Grid:
        patch = np.zeros(grid.shape, bool)
        patch[tuple(_stretch(rng, side, _LARGEST_PATCH) for side in grid.shape)] = True
        if (grid == grid[:, ::-1]).all() and rng.random() < 0.5:
            patch |= patch[:, ::-1]
        # Half of the time it is a kind that the body has, in proportion, so that bands and gaps grow.
        kinds = grid.ravel() if rng.random() < 0.5 else np.append(_MATERIALS, [Voxel.EMPTY] * 2)
        return np.where(patch, rng.choice(kinds), grid)

    return draw_body(draw)


def _stretch(rng: np.random.Generator, side: int, longest: int) -> slice:
    length = rng.integers(1, max(1, min(side, longest)) + 1)
    start = rng.integers(side - length + 1)
    return slice(start, start + length)
