"""Kernels behind `State`. Each reads the points `first` to `stop` of (rollouts, 3, 2, points) states.

EvoGym's Python layer converts to voxel units and back, and a trained policy amplifies any difference in
what it senses. So these follow its rounding too.
"""

import math
from typing import Any

from rcc.engine.compilation import entry_point, inlined
from rcc.engine.constants import POSITION, VELOCITY, VOXEL_SIZE

Array = Any

CENTRE, CENTRE_IN_VOXELS, MEAN_VELOCITY, RESCALED_VELOCITY = range(4)
SIGHT_RANGE = 5.0
"""The ground and the ceiling are sensed up to this many voxels away."""


@entry_point
def summarize(states: Array, first: int, stop: int, out: Array, shapes: Array) -> None:
    """Fill (4, rollouts, 2) means, and (rollouts, 2 * points) offsets from the centre.

    EvoGym scales back from voxels before some means, and after others.
    """
    count = stop - first
    for rollout in range(len(states)):
        for axis in range(2):
            position = position_in_voxels = velocity = velocity_in_voxels = 0.0
            for point in range(first, stop):
                place = states[rollout, POSITION, axis, point] / VOXEL_SIZE
                shapes[rollout, axis * count + point - first] = place
                speed = states[rollout, VELOCITY, axis, point] / VOXEL_SIZE
                position, position_in_voxels = position + place * VOXEL_SIZE, position_in_voxels + place
                velocity, velocity_in_voxels = velocity + speed * VOXEL_SIZE, velocity_in_voxels + speed
            out[CENTRE, rollout, axis] = position / count
            out[CENTRE_IN_VOXELS, rollout, axis] = position_in_voxels / count
            out[MEAN_VELOCITY, rollout, axis] = velocity_in_voxels / count * VOXEL_SIZE
            out[RESCALED_VELOCITY, rollout, axis] = velocity / count
            for column in range(axis * count, (axis + 1) * count):
                shapes[rollout, column] = (shapes[rollout, column] - position_in_voxels / count) * VOXEL_SIZE


@entry_point
def clearances(states: Array, moving: Array, still: Array, centres: Array, up: float, out: Array) -> None:
    """The distance to the nearest point above (`up` is 1) or below (-1) each centre, in one-voxel strips.

    `moving` numbers points of the states. `still` is (2, points), sorted by x. It and `centres` are in voxels.
    """
    reach = out.shape[1] // 2 + 1
    for rollout in range(len(states)):
        x, y, nearest = centres[rollout, 0], centres[rollout, 1], out[rollout]
        for strip in range(len(nearest)):
            nearest[strip] = math.inf
        for index in range(len(moving)):
            column = states[rollout, POSITION, 0, moving[index]] / VOXEL_SIZE
            if abs(column - x) < reach:
                _sight(nearest, x, y * up, column, states[rollout, POSITION, 1, moving[index]] / VOXEL_SIZE * up)
        for point in range(_first_beyond(still[0], x - reach), _first_beyond(still[0], x + reach)):
            _sight(nearest, x, y * up, still[0, point], still[1, point] * up)
        for strip in range(len(nearest)):
            height = nearest[strip] if nearest[strip] < math.inf else y * up + SIGHT_RANGE
            nearest[strip] = min(height - y * up, SIGHT_RANGE) * VOXEL_SIZE


@inlined
def _sight(nearest: Array, x: float, y: float, column: float, height: float) -> None:
    """Keep the lowest height above y in the strip that a point lies in."""
    sight, closest = len(nearest) // 2, round(column - x)
    for step in range(max(closest - 1, -sight), min(closest + 1, sight) + 1):
        if height > y and x + (step - 0.5) < column < x + (step + 0.5):
            nearest[step + sight] = min(nearest[step + sight], height)


@inlined
def _first_beyond(values: Array, limit: float) -> int:
    low, high = 0, len(values)
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if values[middle] > limit else (middle + 1, high)
    return low


@entry_point
def hull_areas(points: Array, out: Array) -> None:
    """The area of the convex hull of each rollout's (2, points), by gift wrapping from the leftmost."""
    for rollout in range(len(points)):
        xs, ys = points[rollout, 0], points[rollout, 1]
        leftmost = 0
        for point in range(len(xs)):
            leftmost = point if xs[point] < xs[leftmost] else leftmost
        here, twice_area = leftmost, 0.0
        for _ in range(len(xs)):
            following = _next_on_hull(xs, ys, here)
            twice_area += xs[here] * ys[following] - xs[following] * ys[here]
            here = following
            if xs[here] == xs[leftmost] and ys[here] == ys[leftmost]:
                break
        out[rollout] = 0.5 * twice_area


@inlined
def _next_on_hull(xs: Array, ys: Array, here: int) -> int:
    best = 0
    for point in range(1, len(xs)):
        x, y = xs[point], ys[point]
        is_outside = (ys[best] - y) * (xs[here] - x) < (ys[here] - y) * (xs[best] - x)
        if is_outside or (xs[best] == xs[here] and ys[best] == ys[here]):
            best = point
    return best
