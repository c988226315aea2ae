"""How far an object has turned.

EvoGym replaces a cosine that rounds above 1, which makes the result jump on the last bit. So the sums here
are grouped as Eigen, its matrix library, groups them.
"""

import math
from typing import Any

from rcc.engine.compilation import inlined, kernel

Array = Any

_NEARLY_ONE = 0.99999
_STOCK_PI = 3.1415926


@kernel
def orientation(xs: Array, ys: Array, first_xs: Array, first_ys: Array, count: int, terms: Array) -> float:
    """The mean angle by which points have turned about their centre, weighted by radius. `terms` is scratch."""
    centre_x, centre_y = _sum_in_fours(xs, count) / count, _sum_in_fours(ys, count) / count
    first_x, first_y = _sum_in_fours(first_xs, count) / count, _sum_in_fours(first_ys, count) / count
    for point in range(count):
        x, y, radius = _polar(xs[point] - centre_x, ys[point] - centre_y)
        old_x, old_y, old_radius = _polar(first_xs[point] - first_x, first_ys[point] - first_y)
        cosine = x * old_x + y * old_y
        if radius * old_radius < 1e-7 or cosine > 1:
            cosine = _NEARLY_ONE
        elif cosine < -1:
            cosine = -_NEARLY_ONE
        terms[0, point], terms[1, point], terms[2, point] = cosine, old_radius, x * old_y - y * old_x
    for point in range(count):  # apart, so that the loop above runs on vectors
        terms[0, point] = math.acos(terms[0, point]) * terms[1, point]
    angle = _sum_interleaved(terms[0], count) / _sum_interleaved(terms[1], count)
    return 2 * _STOCK_PI - angle if _sum_interleaved(terms[2], count) > 0 else angle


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
def _sum_interleaved(values: Array, count: int) -> float:
    a = b = c = d = 0.0
    for index in range(0, count - 3, 4):
        a, b, c, d = a + values[index], b + values[index + 1], c + values[index + 2], d + values[index + 3]
    even, odd = a + c, b + d
    if count % 4 >= 2:
        even, odd = even + values[count // 4 * 4], odd + values[count // 4 * 4 + 1]
    return even + odd + values[count - 1] if count % 2 else even + odd
