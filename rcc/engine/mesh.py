"""A voxel grid as points and springs, numbered as EvoGym numbers them: the order decides the rounding."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rcc.engine.constants import VOXEL_SIZE
from rcc.values.body import Link, Voxel
from rcc.values.corners import Cell, joined_steps, number_corners

# Corners and sides both run clockwise, so side i joins corner i to corner i + 1.
TOP_LEFT, TOP_RIGHT, BOTTOM_RIGHT, BOTTOM_LEFT = range(4)
TOP, RIGHT, BOTTOM, LEFT = range(4)
ACROSS_SIDE = {TOP: (-1, 0), BOTTOM: (1, 0), LEFT: (0, -1), RIGHT: (0, 1)}
"""In the order in which a voxel makes its sides."""

_SIDE_ENDS = {
    TOP: (TOP_LEFT, TOP_RIGHT),
    BOTTOM: (BOTTOM_LEFT, BOTTOM_RIGHT),
    LEFT: (TOP_LEFT, BOTTOM_LEFT),
    RIGHT: (TOP_RIGHT, BOTTOM_RIGHT),
}
_RIGID_SOFTNESS = 3.5
_SIDE_SOFTNESS = {Voxel.SOFT: 6.0, Voxel.HORIZONTAL: 5.0, Voxel.VERTICAL: 5.0}


@dataclass
class Spring:
    first: int
    second: int
    rest: float
    softness: float = _RIGID_SOFTNESS
    """The spring's constant is the physics' stiffness over this."""
    on_surface: bool = False


@dataclass
class MeshVoxel:
    cell: Cell
    kind: Voxel
    joined: set[Cell]
    """Steps to the voxels that it is connected to, diagonal ones included."""
    corners: list[int]
    sides: list[int] = field(default_factory=lambda: [0] * 4)

    @property
    def on_surface(self) -> bool:
        return not self.joined.issuperset(ACROSS_SIDE.values())

    def beside(self, step: Cell) -> Cell:
        return self.cell[0] + step[0], self.cell[1] + step[1]


class Mesh:
    """One object, with its grid's bottom left `corner` placed in voxels."""

    def __init__(self, grid: NDArray[np.int64], links: Iterable[Link], corner: tuple[int, int]) -> None:
        joined = joined_steps(grid, links)
        corners, places = number_corners(joined)
        left, top = corner[0] * VOXEL_SIZE, corner[1] * VOXEL_SIZE + len(grid) * VOXEL_SIZE
        self.points = [(left + column * VOXEL_SIZE, top - row * VOXEL_SIZE) for row, column in places]
        self.springs: list[Spring] = []
        self._by_cell = {
            cell: MeshVoxel(cell, Voxel(grid[cell]), joined[cell], [top_left, top_right, bottom_right, bottom_left])
            for cell, (top_left, top_right, bottom_left, bottom_right) in corners.items()
        }
        self.voxels = list(self._by_cell.values())
        for voxel in self.voxels:
            self._make_sides(voxel)
        for voxel in self.voxels:
            self._make_diagonals(voxel)

    def _make_sides(self, voxel: MeshVoxel) -> None:
        for side, step in ACROSS_SIDE.items():
            if side in (TOP, LEFT) and step in voxel.joined:
                voxel.sides[side] = self._by_cell[voxel.beside(step)].sides[(side + 2) % 4]
            else:
                on_surface = step not in voxel.joined
                # A surface side runs clockwise, so that its left normal points outward.
                first, second = (side, (side + 1) % 4) if on_surface else _SIDE_ENDS[side]
                voxel.sides[side] = len(self.springs)
                self.springs.append(
                    Spring(voxel.corners[first], voxel.corners[second], VOXEL_SIZE, on_surface=on_surface)
                )
            if voxel.kind in _SIDE_SOFTNESS:
                self.springs[voxel.sides[side]].softness = _SIDE_SOFTNESS[voxel.kind]

    def _make_diagonals(self, voxel: MeshVoxel) -> None:
        softness = _SIDE_SOFTNESS.get(voxel.kind, _RIGID_SOFTNESS) * (4 if voxel.kind == Voxel.SOFT else 2)
        rest = math.sqrt(2 * VOXEL_SIZE * VOXEL_SIZE)
        for first, second in ((TOP_RIGHT, BOTTOM_LEFT), (TOP_LEFT, BOTTOM_RIGHT)):
            self.springs.append(Spring(voxel.corners[first], voxel.corners[second], rest, softness))
