"""Regular bodies, which are made of bars, and mutations that keep them so."""

import numpy as np

from rcc.search.variation import Grid, draw_body, require_shape
from rcc.values.body import ACTUATORS, Body, Voxel

_MATERIALS = np.array([Voxel.RIGID, Voxel.SOFT, *ACTUATORS * 4], dtype=np.int64)
_LEAST_FILLED = 0.35
_BARS = (2, 3, 4, 5)
_THICKNESSES = (1, 1, 2)
_FULL_LENGTH = 0.6
_MIRRORED = 0.4


def regular_body(rng: np.random.Generator, shape: tuple[int, int]) -> Body:
    """A few bars, each of one material, and often mirrored. Most lie along an edge, and so make limbs and frames."""
    require_shape(shape)

    def draw() -> Grid:
        grid = np.zeros(shape, np.int64)
        while (grid != Voxel.EMPTY).mean() < _LEAST_FILLED:
            for _ in range(rng.choice(_BARS)):
                _add_bar(rng, grid if rng.random() < 0.5 else grid.T)
            if rng.random() < _MIRRORED:
                grid[:, (shape[1] + 1) // 2 :] = grid[:, : shape[1] // 2][:, ::-1]
        return grid

    return draw_body(draw)


def _add_bar(rng: np.random.Generator, grid: Grid) -> None:
    rows, columns = grid.shape
    thickness = min(rows, rng.choice(_THICKNESSES))
    length = columns if rng.random() < _FULL_LENGTH else rng.integers(min(2, columns), columns + 1)
    top, left = rng.choice([0, rows - thickness, rng.integers(rows - thickness + 1)]), rng.choice([0, columns - length])
    grid[top : top + thickness, left : left + length] = rng.choice(_MATERIALS)


def patched(rng: np.random.Generator, grid: Grid, largest: int) -> Body:
    """A body with one block made of one kind of cell, on both sides or on one. It may come back unchanged."""

    def draw() -> Grid:
        patch = np.zeros(grid.shape, bool)
        patch[tuple(_stretch(rng, side, largest) for side in grid.shape)] = True
        if (grid == grid[:, ::-1]).all() and rng.random() < 0.5:
            patch |= patch[:, ::-1]
        # Half of the time it is a kind that the body has, in proportion, so that bars and gaps grow.
        kinds = grid.ravel() if rng.random() < 0.5 else np.append(_MATERIALS, [Voxel.EMPTY] * 3)
        return np.where(patch, rng.choice(kinds), grid)

    return draw_body(draw)


def _stretch(rng: np.random.Generator, side: int, longest: int) -> slice:
    length = rng.integers(1, max(1, min(side, longest)) + 1)
    start = rng.integers(side - length + 1)
    return slice(start, start + length)
