"""A robot's body: a grid of voxels and the connections between them."""

import hashlib
import re
from collections.abc import Iterable
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rcc.basics.errors import InputError
from rcc.values.corners import joined_steps, number_corners

MAX_SIDE = 20

Link = tuple[int, int]
"""Two adjacent cells as row-major indices, the smaller first."""


class Voxel(IntEnum):
    """EvoGym's voxel codes. Only terrain is FIXED."""

    EMPTY = 0
    RIGID = 1
    SOFT = 2
    HORIZONTAL = 3
    VERTICAL = 4
    FIXED = 5


ACTUATORS = (Voxel.HORIZONTAL, Voxel.VERTICAL)


class Body:
    """A robot's body: a grid of voxels in one connected piece, with at least one actuator. It cannot be changed.

    Two bodies are equal when their grids and connections are.

    Args:
        grid: Rows of voxel codes, the top row first, up to 20 x 20: 0 empty, 1 rigid, 2 soft, 3 horizontal actuator,
            4 vertical actuator. Empty borders are kept, because they shift where the robot starts.
        connections: EvoGym's (2, k) array of the row-major indices of joined cells. By default all neighbours join.

    Raises:
        InputError: The grid is no table of those codes, has no actuator, or is in several pieces.

    Example:
        >>> import rcc
        >>> body = rcc.Body([[3, 3, 3], [3, 0, 3]])
        >>> body.text, body.actuator_count
        ('333/303', 5)
        >>> body.corners[:2].tolist()
        [[0, 1, 2, 3], [1, 4, 3, 5]]
        >>> body == rcc.Body.from_text("333/303")
        True
    """

    def __init__(self, grid: ArrayLike, connections: ArrayLike | None = None) -> None:
        self._grid = _checked_grid(grid)
        adjacent = adjacent_links(self._grid)
        self._links = adjacent if connections is None else _checked_links(connections, adjacent)
        self._cuts = sorted(adjacent - self._links)
        if not self.actuator_count:
            raise InputError("the body has no actuator; give it at least one voxel of type 3 or 4")
        if not is_connected(self._grid, self._links):
            raise InputError("the body is disconnected; join all of its voxels side to side into one piece")

    @classmethod
    def from_text(cls, text: str, cuts: str = "") -> "Body":
        """Rebuild a body from the design table's columns `body` and `cuts`.

        Args:
            text: Rows of digits joined by '/'.
            cuts: The neighbours that are not joined, as pairs of row-major indices.

        Returns:
            The body.

        Raises:
            InputError: The text is not of that form, or is no valid body.

        Example:
            >>> Body.from_text("33/34", cuts="0|1").connections.shape
            (2, 3)
        """
        if not (isinstance(text, str) and isinstance(cuts, str)):
            raise InputError(f"the body is {text!r:.40} and its cuts {cuts!r:.40}; give both as text, like '333/303'")
        if not re.fullmatch(r"[0-9]+(/[0-9]+)*", text):
            raise InputError(f"{text[:40]!r} is not a body; write rows of digits joined by '/', like 333/303")
        if not re.fullmatch(r"([0-9]+\|[0-9]+( +|\Z))*", cuts):
            raise InputError(f"{cuts[:40]!r} is not a list of cuts; write pairs of cells, like 3|4 7|12")
        grid = _checked_grid([[int(digit) for digit in row] for row in text.split("/")])
        removed = _checked_links(
            np.array([pair.split("|") for pair in cuts.split()], dtype=float).T, adjacent_links(grid)
        )
        return cls(grid, _as_array(adjacent_links(grid) - removed))

    @property
    def grid(self) -> NDArray[np.int64]:
        """The voxel codes, top row first. The array is read-only."""
        view = self._grid.view()
        view.flags.writeable = False
        return view

    @property
    def connections(self) -> NDArray[np.int64]:
        """The joined cells as EvoGym takes them: a (2, k) array of row-major indices."""
        return _as_array(self._links)

    @property
    def corners(self) -> NDArray[np.int64]:
        """(voxels, 4): the points of each filled voxel, numbered as in observations and in a rollout's `positions`.

        Voxels are in reading order, and so are the corners of each: top left, top right, bottom left, bottom right.
        """
        return np.array(list(number_corners(joined_steps(self._grid, self._links))[0].values()), dtype=np.int64)

    @property
    def text(self) -> str:
        """The rows as digits joined by '/'."""
        return "/".join("".join(map(str, row)) for row in self._grid.tolist())

    @property
    def cuts(self) -> str:
        """Adjacent voxels that are not connected, like '3|4 7|12'. Empty for most bodies."""
        return " ".join(f"{first}|{second}" for first, second in self._cuts)

    @cached_property
    def id(self) -> str:
        """A hash of the grid and the cuts, like 'b3fa91c0d12e4'. It is the same in every release."""
        return body_id(self.text, self.cuts)

    @property
    def actuator_count(self) -> int:
        """How many actions a step takes."""
        return int(np.isin(self._grid, ACTUATORS).sum())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Body) and self.id == other.id

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        cuts = f", cuts={self.cuts!r}" if self._cuts else ""
        return f"Body.from_text({self.text!r}{cuts})"


def as_body(body: Body | ArrayLike, connections: ArrayLike | None = None) -> Body:
    """Wherever a `Body` is asked for, its grid will do."""
    if not isinstance(body, Body):
        return Body(body, connections)
    return body if connections is None else Body(body.grid, connections)


def body_id(text: str, cuts: str) -> str:
    # The letter keeps spreadsheets from reading an id as a number.
    return "b" + hashlib.sha256(f"{text} {cuts}".encode()).hexdigest()[:12]


def adjacent_links(grid: NDArray[np.int64]) -> frozenset[Link]:
    """Every pair of voxels that share a side."""
    filled = grid != Voxel.EMPTY
    cells = np.arange(grid.size).reshape(grid.shape)
    left = cells[:, :-1][filled[:, :-1] & filled[:, 1:]].tolist()
    upper = cells[:-1][filled[:-1] & filled[1:]].tolist()
    return frozenset([(cell, cell + 1) for cell in left] + [(cell, cell + grid.shape[1]) for cell in upper])


def is_connected(grid: NDArray[np.int64], links: Iterable[Link]) -> bool:
    neighbours: dict[int, list[int]] = {cell: [] for cell in np.flatnonzero(grid).tolist()}
    for first, second in links:
        neighbours[first].append(second)
        neighbours[second].append(first)
    frontier = list(neighbours)[:1]
    while frontier:
        frontier += neighbours.pop(frontier.pop(), [])
    return not neighbours


def _as_array(links: Iterable[Link]) -> NDArray[np.int64]:
    return np.array(sorted(links), dtype=np.int64).reshape(-1, 2).T


def _checked_grid(grid: ArrayLike) -> NDArray[np.int64]:
    if isinstance(grid, str):
        raise InputError(f"the grid is the text {grid[:40]!r}; use rcc.Body.from_text, or rcc.read_bodies for a file")
    try:
        cells = np.asarray(grid, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InputError("the grid is not a table of numbers; give rows of equal length, codes 0-4") from None
    if cells.ndim != 2 or cells.size == 0:
        raise InputError(f"the grid has shape {cells.shape}; give one two-dimensional grid")
    if max(cells.shape) > MAX_SIDE:
        rows, columns = cells.shape
        raise InputError(f"the grid is {rows} x {columns}; the limit is {MAX_SIDE} x {MAX_SIDE}")
    unknown = np.argwhere(~np.isin(cells, range(Voxel.FIXED)))
    if len(unknown):
        row, column = unknown[0]
        raise InputError(
            f"unknown voxel {cells[row, column]:g} in row {row + 1}, column {column + 1}; "
            "use 0 empty, 1 rigid, 2 soft, 3 horizontal actuator or 4 vertical actuator"
        )
    return cells.astype(np.int64)


def _checked_links(connections: ArrayLike, adjacent: frozenset[Link]) -> frozenset[Link]:
    try:
        pairs = np.asarray(connections, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InputError("the connections are not numbers; give a (2, k) array of cell indices") from None
    if pairs.size == 0:
        return frozenset()
    if pairs.ndim != 2 or len(pairs) != 2:
        raise InputError(f"the connections have shape {pairs.shape}; give a (2, k) array of cell indices")
    ordered = np.sort(pairs, axis=0).T.tolist()
    for first, second in ordered:
        if (first, second) not in adjacent:
            raise InputError(f"cells {first:g} and {second:g} are not adjacent voxels; remove that connection")
    return frozenset((int(first), int(second)) for first, second in ordered)
