"""Which values are grids, and which were plainly never meant as one."""

import math
import re
from typing import Any

import numpy as np

from rcc.basics.errors import InputError, located
from rcc.io.reading import NotABody
from rcc.values.body import MAX_SIDE, Body, Voxel

GRID_NAMES = ("arr_0", "body", "structure", "grid")
CONNECTION_NAMES = ("arr_1", "connections")

MAX_STACKED_GRIDS = 200_000

_CODES = frozenset(Voxel)
_SMALLEST_FLAT = 9


def is_flat(length: int) -> bool:
    """Whether so many cells in one row can stand for a square grid."""
    return _SMALLEST_FLAT <= length <= MAX_SIDE**2 and math.isqrt(length) ** 2 == length


def is_wide_and_flat(length: int) -> bool:
    """Whether the row can be nothing but a square grid, being too long for a row of one."""
    return length > MAX_SIDE and is_flat(length)


def squared(cells: Any) -> list[Any]:
    side = math.isqrt(len(cells))
    return [cells[at : at + side] for at in range(0, len(cells), side)]


def plain(value: Any, depth: int = 3) -> Any:
    """Arrays as lists. Arrow gives a nested list as an array of arrays, which NumPy does not take for a matrix."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    return [plain(item, depth - 1) for item in value] if depth and isinstance(value, list) else value


def resembles_grid(value: Any) -> bool:
    """Whether it is laid out as a grid, or a stack of them, and most of its cells are voxel codes."""
    cells = plain(value)
    if not isinstance(cells, list) or not (_depth(cells) > 1 or is_flat(len(cells))):
        return False
    for _ in range(2):
        cells = [cell for item in cells for cell in (item if isinstance(item, list) else [item])]
    return 2 * sum(type(cell) in (int, float) and cell in _CODES for cell in cells) > len(cells)


def bodies_in(value: Any, connections: Any = None) -> list[Body]:
    """The body of a grid or a flat row, or the bodies of a stack of either."""
    value, connections = plain(value), plain(connections)
    depth = _depth(value)
    if depth == 1 and is_flat(len(value)):
        return [Body(squared(value), connections)]
    if depth == 2 and all(isinstance(row, list) and is_wide_and_flat(len(row)) for row in value):
        value, depth = [squared(row) for row in value], 3
    if connections is not None or depth < 3:
        return [Body(value, connections)]
    require_few_grids(len(value))
    bodies = []
    for number, layer in enumerate(value, start=1):
        with located(f"grid {number}"):
            bodies.append(Body(layer))
    return bodies


def bodies_if_meant(value: Any, connections: Any = None) -> list[Body]:
    """The same for all that a file holds. Raises NotABody if that was never meant as a grid."""
    try:
        return bodies_in(value, connections)
    except InputError as error:
        if connections is None and not resembles_grid(value):
            raise NotABody(str(error)) from None
        raise


def require_few_grids(count: int) -> None:
    """A stack packs to almost nothing, so a limit on bytes does not bound the time that its bodies take."""
    if count > MAX_STACKED_GRIDS:
        raise InputError(
            f"stacks hold {count:,} grids so far, and the limit is {MAX_STACKED_GRIDS:,}; give fewer at once"
        )


def cells_in(text: str) -> Any:
    """The rows of `033/214` or of printed brackets, or the flat row of `033214333`. None for other text."""
    text = text.strip()
    if re.fullmatch(r"[0-9]+(/[0-9]+)+", text):
        return [list(map(int, row)) for row in text.split("/")]
    if re.fullmatch(r"[0-9]+", text):
        return list(map(int, text))
    if not re.fullmatch(r"[\[0-9][\[\]0-9.,\s]*", text) or text.count("[") != text.count("]"):
        return None
    rows = re.findall(r"\[([^\[\]]*)\]", text) or [text]
    try:
        grid = [[float(cell) for cell in row.replace(",", " ").split()] for row in rows]
    except ValueError:
        return None
    return grid if text.count("[") > 1 else grid[0]


def is_body(value: Any) -> bool:
    try:
        return bool(bodies_in(value))
    except InputError:
        return False


def _depth(value: Any) -> int:
    """How deep its first cell lies, up to 3. A list of grids of different shapes has no `ndim` to ask."""
    depth = 0
    while depth < 3 and isinstance(value, list) and value:
        value, depth = value[0], depth + 1
    return depth
