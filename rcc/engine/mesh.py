"""A voxel grid as points and springs, numbered as EvoGym numbers them: the order decides the rounding."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rcc.engine.constants import VOXEL_SIZE
from rcc.values.body import Link, Voxel

Cell = tuple[int, int]
"""Row and column, or a step between two of them."""

# Corners and sides both run clockwise, so side i joins corner i to corner i + 1.
TOP_LEFT, TOP_RIGHT, BOTTOM_RIGHT, BOTTOM_LEFT = range(4)
TOP, RIGHT, BOTTOM, LEFT = range(4)
ACROSS_SIDE = {TOP: (-1, 0), BOTTOM: (1, 0), LEFT: (0, -1), RIGHT: (0, 1)}
"""In the order in which a voxel makes its sides."""
DIAGONAL_STEPS = ((-1, -1), (-1, 1), (1, -1), (1, 1))

_SIDE_ENDS = {
    TOP: (TOP_LEFT, TOP_RIGHT),
    BOTTOM: (BOTTOM_LEFT, BOTTOM_RIGHT),
    LEFT: (TOP_LEFT, BOTTOM_LEFT),
    RIGHT: (TOP_RIGHT, BOTTOM_RIGHT),
}
# For each corner in order of making: its offset in the cell, and the earlier voxels that may already hold
# it. Round a cut they can disagree, and then the last one wins.
_CORNER_SOURCES = {
    TOP_LEFT: ((0, 0), (((-1, 0), BOTTOM_LEFT), ((0, -1), TOP_RIGHT), ((-1, -1), BOTTOM_RIGHT))),
    TOP_RIGHT: ((0, 1), (((-1, 0), BOTTOM_RIGHT), ((-1, 1), BOTTOM_LEFT))),
    BOTTOM_LEFT: ((1, 0), (((0, -1), BOTTOM_RIGHT),)),
    BOTTOM_RIGHT: ((1, 1), ()),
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
    corners: list[int] = field(default_factory=lambda: [0] * 4)
    sides: list[int] = field(default_factory=lambda: [0] * 4)

    @property
    def on_surface(self) -> bool:
        return not self.joined.issuperset(ACROSS_SIDE.values())

    def beside(self, step: Cell) -> Cell:
        return self.cell[0] + step[0], self.cell[1] + step[1]


class Mesh:
    """One object, with its grid's bottom left `corner` placed in voxels."""

    def __init__(self, grid: NDArray[np.int64], links: Iterable[Link], corner: tuple[int, int]) -> None:
        self.points: list[tuple[float, float]] = []
        self.springs: list[Spring] = []
        self._by_cell = _joined_voxels(grid, links)
        self.voxels = list(self._by_cell.values())
        self._left = corner[0] * VOXEL_SIZE
        self._top = corner[1] * VOXEL_SIZE + len(grid) * VOXEL_SIZE
        for voxel in self.voxels:
            self._make_corners(voxel)
            self._make_sides(voxel)
        for voxel in self.voxels:
            self._make_diagonals(voxel)

    def _make_corners(self, voxel: MeshVoxel) -> None:
        for corner, (offset, sources) in _CORNER_SOURCES.items():
            shared = [
                self._by_cell[voxel.beside(step)].corners[theirs] for step, theirs in sources if step in voxel.joined
            ]
            voxel.corners[corner] = shared[-1] if shared else len(self.points)
            if not shared:
                row, column = voxel.beside(offset)
                self.points.append((self._left + column * VOXEL_SIZE, self._top - row * VOXEL_SIZE))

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


def _joined_voxels(grid: NDArray[np.int64], links: Iterable[Link]) -> dict[Cell, MeshVoxel]:
    voxels = {
        (row, column): MeshVoxel((row, column), Voxel(grid[row, column]), set())
        for row, column in np.argwhere(grid).tolist()
    }
    for link in links:
        first, second = (divmod(index, grid.shape[1]) for index in link)
        voxels[first].joined.add((second[0] - first[0], second[1] - first[1]))
        voxels[second].joined.add((first[0] - second[0], first[1] - second[1]))
    for voxel in voxels.values():
        for down, right in DIAGONAL_STEPS:
            paths = (((down, 0), (0, right)), ((0, right), (down, 0)))
            if any(one in voxel.joined and two in voxels[voxel.beside(one)].joined for one, two in paths):
                voxel.joined.add((down, right))
    return voxels
