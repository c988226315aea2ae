"""The lie of a world, from which a borrowed task's finish line, goals and heights are placed in another."""

from functools import cached_property

import numpy as np

from rcc.tasks.world import World
from rcc.values.body import Voxel

USUAL_SIZE = 5
"""Of a body's grid, in voxels."""


class Site:
    """A world, and where a robot starts in it. All lengths are in voxels."""

    def __init__(self, world: World, start: tuple[int, int], load: str | None = None) -> None:
        self.column, self.height = start
        self._world, self._load = world, load
        cells = np.concatenate([np.empty((0, 2), np.int64), *(part.cells for part in world.objects)])
        self.left = int(cells[:, 0].min()) if len(cells) else 0
        self.right, self.top = (int(each) + 1 for each in cells.max(axis=0, initial=-1))

    @cached_property
    def ground(self) -> int:
        """The height of what the robot comes to stand on."""
        cells = [part.cells for part in self._world.objects if part.name != self._load]
        columns, heights = np.concatenate([np.empty((0, 2), np.int64), *cells]).T
        is_under = (columns >= self.column) & (columns < self.column + USUAL_SIZE) & (heights < self.height)
        return int(heights[is_under].max(initial=-1)) + 1

    @property
    def load_column(self) -> float:
        """Of the load's middle."""
        load = next(part for part in self._world.objects if part.name == self._load)
        return load.corner[0] + load.grid.shape[1] / 2

    @property
    def pole(self) -> tuple[int, int] | None:
        """The column and top of the pole nearest the robot: one fixed column, with lower ones on both sides."""
        tops = np.zeros(self.right, np.int64)
        for part in self._world.objects:
            columns, heights = part.cells[part.grid[part.grid > 0] == Voxel.FIXED].T
            np.maximum.at(tops, columns, heights + 1)
        poles = [at for at in range(self.left + 1, self.right - 1) if tops[at - 1] < tops[at] > tops[at + 1]]
        nearest = min(poles, key=lambda at: abs(at - self.column - USUAL_SIZE // 2), default=None)
        return None if nearest is None else (nearest, int(tops[nearest]))


def finish_line(finish: float | None, old_end: int, end: int, start: int, margin: int = 1) -> float | None:
    """A line `margin` before the world's end. There is none if the world ends where the robot starts."""
    if finish is None or end == old_end:
        return finish
    return end - margin if end - margin > start + USUAL_SIZE else None
