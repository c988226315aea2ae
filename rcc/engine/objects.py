"""What the engine simulates: connected pieces of voxels, each at a place of its own."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rcc.values.body import Body, Link, adjacent_links

ROBOT = "robot"


@dataclass(frozen=True)
class VoxelObject:
    """A robot, a load or a piece of terrain."""

    name: str
    rows: tuple[bytes, ...]
    """The voxel codes, top row first."""
    corner: tuple[int, int]
    """The bottom left of the grid: its column and height, in voxels."""
    cuts: tuple[Link, ...] = ()
    """Adjacent voxels that are not connected."""

    @classmethod
    def from_grid(
        cls, name: str, grid: NDArray[np.int64], corner: tuple[int, int], links: set[Link] | None = None
    ) -> "VoxelObject":
        """Without `links`, all adjacent voxels are connected."""
        cuts = () if links is None else tuple(sorted(adjacent_links(grid) - links))
        return cls(name, tuple(row.tobytes() for row in grid.astype(np.uint8)), corner, cuts)

    @classmethod
    def from_body(cls, body: Body, corner: tuple[int, int]) -> "VoxelObject":
        return cls.from_grid(ROBOT, body.grid, corner, set(map(tuple, body.connections.T.tolist())))

    @cached_property
    def grid(self) -> NDArray[np.int64]:
        grid = np.array([list(row) for row in self.rows], dtype=np.int64)
        grid.flags.writeable = False
        return grid

    @property
    def links(self) -> frozenset[Link]:
        return adjacent_links(self.grid) - set(self.cuts)

    @property
    def cells(self) -> NDArray[np.int64]:
        """(voxels, 2): each voxel's column and height in the world."""
        rows, columns = np.nonzero(self.grid)
        return np.column_stack([columns, len(self.rows) - 1 - rows]) + self.corner

    def moved(self, right: int, up: int) -> "VoxelObject":
        return replace(self, corner=(self.corner[0] + right, self.corner[1] + up))
