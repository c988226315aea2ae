"""How far an object has turned.

EvoGym replaces a cosine that rounds above 1, which makes the result jump on the last bit. So the sums here
are grouped as Eigen, its matrix library, groups them.
"""

import math
from typing import Any

from rcc.engine.compilation import entry_point, inlined, kernel
from rcc.engine.constants import POSITION

Array = Any

_NEARLY_ONE = 0.99999
_STOCK_PI = 3.1415926


@entry_point
def bearings(points: Array, out: Array) -> None:
    """For each (2, count) set of points, fill (3, count): each one's direction from their centre, and its distance."""
    for index in range(len(points)):
        _bearings(points[index], 0, out[index])


@entry_point
def orientations(states: Array, first: int, starts: Array, placements: Array, terms: Array, out: Array) -> None:
    """The mean angle of an object's points about their centre, weighted by radius.

    The points start at `first` in each state. `starts` holds their `bearings` in each placement, and `terms` is
    scratch of the same shape as one of those.
    """
    angles, crosses = terms[0], terms[1]
    for rollout in range(len(states)):
        old = starts[placements[rollout]]
        _bearings(states[rollout, POSITION], first, terms)
        for point in range(len(angles)):
            x, y, radius = terms[0, point], terms[1, point], terms[2, point]
            cosine = x * old[0, point] + y * old[1, point]
            if radius * old[2, point] < 1e-7 or cosine > 1:
                cosine = _NEARLY_ONE
            elif cosine < -1:
                cosine = -_NEARLY_ONE
            angles[point], crosses[point] = math.acos(cosine) * old[2, point], x * old[1, point] - y * old[0, point]
        angle = _sum_interleaved(angles) / _sum_interleaved(old[2])
        out[rollout] = 2 * _STOCK_PI - angle if _sum_interleaved(crosses) > 0 else angle


@kernel
def _bearings(points: Array, first: int, out: Array) -> None:
    count = out.shape[1]
    xs, ys = points[0, first:], points[1, first:]
    centre = (_sum_in_fours(xs, count) / count, _sum_in_fours(ys, count) / count)
    for point in range(count):
        out[0, point], out[1, point], out[2, point] = _polar(xs[point] - centre[0], ys[point] - centre[1])


@inlined
def _polar(x: float, y: float) -> tuple[float, float, float]:
    """A point at the very centre has NaN for a direction, as in EvoGym. Every turn then counts as anticlockwise."""
    radius = math.sqrt(x * x + y * y)
    return x / radius, y / radius, radius


@kernel
def _sum_in_fours(values: Array, count: int) -> float:
    total, grouped = values[0], 1 + (count - 1) // 4 * 4
    for index in range(1, grouped, 4):
        total += (values[index] + values[index + 1]) + (values[index + 2] + values[index + 3])
    for index in range(grouped, count):
        total += values[index]
    return total


@kernel
def _sum_interleaved(values: Array) -> float:
    count = len(values)
    a = b = c = d = 0.0
    for index in range(0, count - 3, 4):
        a, b, c, d = a + values[index], b + values[index + 1], c + values[index + 2], d + values[index + 3]
    even, odd = a + c, b + d
    if count % 4 >= 2:
        even, odd = even + values[count // 4 * 4], odd + values[count // 4 * 4 + 1]
    return even + odd + values[count - 1] if count % 2 else even + odd
