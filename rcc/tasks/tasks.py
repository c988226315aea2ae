"""The paper's three tasks as data. Layouts and rewards are EvoGym's."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rcc.body import Voxel

VOXEL_SIZE = 0.1
ACTION_RANGE = (0.6, 1.6)
HORIZON = 500


@dataclass(frozen=True, eq=False)
class Prop:
    """An object other than the robot. `corner` is its grid's bottom left, in voxels."""

    grid: NDArray[np.int64]
    corner: tuple[int, int]


@dataclass(frozen=True, eq=False)
class Task:
    terrain: Prop
    start: tuple[int, int]
    finish_column: int
    finish_bonus: float
    box: Prop | None = None
    on_stairs: bool = False
    """The robot senses its tilt and the floor, and must not tip over."""


def _staircase(treads: list[tuple[int, int]]) -> Prop:
    """One row for each tread, top first, from its first column to its last."""
    grid = np.zeros((len(treads), treads[-1][1] + 1), dtype=np.int64)
    for row, (first, last) in enumerate(treads):
        grid[row, first : last + 1] = Voxel.FIXED
    return Prop(grid, (0, 0))


_FLAT = _staircase([(0, 99)])
_STAIRS = _staircase(
    [(0, 20), (20, 28), (28, 35), (35, 41), (41, 47), (47, 52), (52, 57), (57, 61), (61, 65), (65, 74)]
)
_BOX = Prop(np.full((2, 3), Voxel.SOFT, dtype=np.int64), (3, 6))

TASKS = {
    "Walker-v0": Task(_FLAT, start=(1, 1), finish_column=99, finish_bonus=1.0),
    "Carrier-v0": Task(_FLAT, start=(1, 1), finish_column=99, finish_bonus=1.0, box=_BOX),
    "DownStepper-v0": Task(_STAIRS, start=(1, 11), finish_column=74, finish_bonus=2.0, on_stairs=True),
}
