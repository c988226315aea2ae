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
def orientations(states: Array, first: int, starts: Array, placements: Array, terms: Array, out: Array) -> None:
    """Of the object whose points start at `first` in each state. `terms` is (3, its points) of scratch."""
    for rollout in range(len(states)):
        out[rollout] = _orientation(states[rollout, POSITION], first, starts[placements[rollout]], terms)


@kernel
def _orientation(now: Array, first: int, start: Array, terms: Array) -> float:
    """The points' mean angle about their centre, weighted by radius."""
    angles, radii, crosses = terms[0], terms[1], terms[2]
    count = len(angles)
    centre = (_sum_in_fours(now[0, first:], count) / count, _sum_in_fours(now[1, first:], count) / count)
    origin = (_sum_in_fours(start[0], count) / count, _sum_in_fours(start[1], count) / count)
    for point in range(count):
        x, y, radius = _polar(now[0, first + point] - centre[0], now[1, first + point] - centre[1])
        old_x, old_y, old_radius = _polar(start[0, point] - origin[0], start[1, point] - origin[1])
        cosine = x * old_x + y * old_y
        if radius * old_radius < 1e-7 or cosine > 1:
            cosine = _NEARLY_ONE
        elif cosine < -1:
            cosine = -_NEARLY_ONE
        angles[point], radii[point] = math.acos(cosine) * old_radius, old_radius
        crosses[point] = x * old_y - y * old_x
    angle = _sum_interleaved(angles) / _sum_interleaved(radii)
    return 2 * _STOCK_PI - angle if _sum_interleaved(crosses) > 0 else angle


@inlined
def _polar(x: float, y: float) -> tuple[float, float, float]:
    radius = math.sqrt(x * x + y * y)
    return (x / radius, y / radius, radius) if radius > 0 else (x, y, radius)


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
