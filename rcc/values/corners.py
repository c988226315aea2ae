"""Which voxels of a grid share which corners. Points are numbered as EvoGym numbers them."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Cell = tuple[int, int]
"""Row and column, or a step between two of them."""

DIAGONAL_STEPS = ((-1, -1), (-1, 1), (1, -1), (1, 1))
CORNER_STEPS = ((0, 0), (0, 1), (1, 0), (1, 1))
"""From a voxel's cell to its corners, in reading order."""

# For each corner, the steps to the earlier voxels that may already hold it. Round a cut they can disagree, and then
# the last one wins.
_HOLDERS = (((-1, 0), (0, -1), (-1, -1)), ((-1, 0), (-1, 1)), ((0, -1),), ())


def joined_steps(grid: NDArray[np.int64], links: Iterable[tuple[int, int]]) -> dict[Cell, set[Cell]]:
    """For each voxel, the steps to those that it is joined to: by a link, or diagonally by two."""
    joined: dict[Cell, set[Cell]] = {(row, column): set() for row, column in np.argwhere(grid).tolist()}
    for link in links:
        first, second = (divmod(index, grid.shape[1]) for index in link)
        joined[first].add((second[0] - first[0], second[1] - first[1]))
        joined[second].add((first[0] - second[0], first[1] - second[1]))
    for (row, column), steps in joined.items():
        for down, right in DIAGONAL_STEPS:
            paths = (((down, 0), (0, right)), ((0, right), (down, 0)))
            if any(one in steps and two in joined[row + one[0], column + one[1]] for one, two in paths):
                steps.add((down, right))
    return joined


def number_corners(joined: dict[Cell, set[Cell]]) -> tuple[dict[Cell, list[int]], list[Cell]]:
    """Each voxel's four points, in reading order; and each point's row and column among the grid's corners."""
    corners: dict[Cell, list[int]] = {}
    places: list[Cell] = []
    for (row, column), steps in joined.items():
        corners[row, column] = own = []
        for (down, right), holders in zip(CORNER_STEPS, _HOLDERS, strict=True):
            shared = [corners[row + y, column + x][2 * (down - y) + right - x] for y, x in holders if (y, x) in steps]
            own.append(shared[-1] if shared else len(places))
            if not shared:
                places.append((row + down, column + right))
    return corners, places
