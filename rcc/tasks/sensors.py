"""Takes readings of (rollouts, 3, 2, points) states, any number of them in one call of one kernel.

EvoGym's Python layer converts to voxel units and back, and a trained policy amplifies any difference in
what it senses. So this follows its rounding too.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from rcc.basics.errors import InputError
from rcc.engine.compilation import entry_point, inlined, kernel
from rcc.engine.constants import POSITION, VOXEL_SIZE
from rcc.engine.objects import ROBOT
from rcc.tasks.orientation import orientation
from rcc.tasks.readings import Kind, Reading

Array = Any

SIGHT_RANGE = 5.0
"""The ground and the ceiling are sensed up to this many voxels away."""

# A step fills `width` columns from the object whose points are `first` to `stop` of a sensor's numbers.
# One that looks at the terrain takes one object of it: the moving points from `seen`, and the others from `still`.
# A copy is of the columns from `seen` on.
_FIELDS = ("kind", "row", "first", "stop", "column", "width", "seen", "still", "unseen", "opens", "closes")
_STEP = np.dtype([(name, np.int64) for name in _FIELDS])
# The rows of the scratch. Each of the first four stands for two: x, and then y.
_RAW, _VOXELS, _RESCALED, _START, _TERMS, _SCRATCH_ROWS = 0, 2, 4, 6, 8, 11
_WIDTHS = {Kind.MEAN: 2, Kind.MEAN_OF_VOXELS: 2, Kind.OFFSET: 2}


@lru_cache(maxsize=64)
def all_of(count: int) -> Array:
    return np.arange(count, dtype=np.int64)


class Sensor:
    """Lays readings side by side, after a `margin` of columns. The `placed` ones go to their own columns in that."""

    def __init__(
        self, simulation: Any, readings: Sequence[Reading], margin: int = 0, placed: Mapping[int, Reading] = {}
    ) -> None:
        self._simulation, self.width = simulation, margin
        self._lists: list[Array] = []
        self._objects: dict[str, tuple[int, int]] = {}
        self._taken: dict[Reading, int] = {}
        steps = [step for reading in readings for step in self._steps_of(reading, self.width)]
        steps += [step for column, reading in placed.items() for step in self._steps_of(reading, column)]
        self._steps, self._numbers = np.array(steps, _STEP), np.concatenate(self._lists)
        self._scratch = np.zeros((_SCRATCH_ROWS, max(stop - first for first, stop in self._objects.values())))

    def read(self, states: Array, placements: Array) -> Array:
        """(rollouts, width), in a new array."""
        out = np.empty((len(states), self.width))
        self.fill(all_of(len(out)), states, placements, out)
        return out

    def fill(self, which: Array, states: Array, placements: Array, out: Array) -> None:
        """Only the rows of `which` rollouts."""
        _sense(which, states, placements, self._simulation.starts, self._steps, self._numbers, self._scratch, out)

    def _steps_of(self, reading: Reading, column: int) -> Iterator[tuple[int, ...]]:
        kind, (first, stop) = reading.kind, self._object(reading.name)
        width = 2 * (stop - first) if kind in (Kind.POINTS, Kind.SHAPE) else _WIDTHS.get(kind, 2 * reading.sight + 1)
        self.width = max(self.width, column + width)
        if (source := self._taken.setdefault(reading, column)) != column:
            yield Kind.COPY, reading.row, first, stop, column, width, source, 0, 0, 0, 0
            return
        if kind == Kind.OFFSET:
            yield Kind.MEAN, reading.row, first, stop, column, width, 0, 0, 0, 0, 0
            first, stop = self._object(ROBOT)
        parts = self._terrain(reading.terrain) if kind in (Kind.FLOOR, Kind.CEILING) else []
        for index, part in enumerate(parts or [(0, 0, 0)]):
            yield kind, reading.row, first, stop, column, width, *part, index == 0, index >= len(parts) - 1

    def _object(self, name: str) -> tuple[int, int]:
        if name not in self._objects:
            self._objects[name] = self._listed(self._points_of(name))
        return self._objects[name]

    def _terrain(self, names: Sequence[str] | None) -> list[tuple[int, int, int]]:
        """Each object's still points are sorted by x, an order that holds wherever the object is placed."""
        simulation, parts = self._simulation, []
        for name in [name for name in simulation.point_numbers if name != ROBOT] if names is None else names:
            numbers = self._points_of(name)
            still = numbers[numbers >= simulation.moving_points]
            moving = self._listed(numbers[numbers < simulation.moving_points])
            parts.append((moving[0], *self._listed(still[simulation.starts[0, 0, still].argsort()])))
        return parts

    def _points_of(self, name: str) -> Array:
        known = self._simulation.point_numbers
        if name not in known:
            raise InputError(f"the world has no object {name!r}; choose from {', '.join(known)}")
        return known[name]

    def _listed(self, numbers: Array) -> tuple[int, int]:
        first = sum(map(len, self._lists))
        self._lists.append(numbers.astype(np.uint32))
        return first, first + len(numbers)


@entry_point
def _sense(
    which: Array,
    states: Array,
    placements: Array,
    starts: Array,
    steps: Array,
    numbers: Array,
    scratch: Array,
    out: Array,
) -> None:
    for slot in range(len(which)):
        rollout = which[slot]
        state, start = states[rollout], starts[placements[rollout]]
        x = y = column = height = 0.0
        for index in range(len(steps)):
            step = steps[index]
            kind, count, found = step.kind, step.stop - step.first, out[rollout, step.column :]
            if index == 0 or step.first != steps[index - 1].first or step.row != steps[index - 1].row:
                x, y, column, height = _load(state, start, step, numbers, scratch)
            if kind == Kind.MEAN:
                found[0], found[1] = x, y
            elif kind == Kind.MEAN_OF_VOXELS:
                found[0], found[1] = column * VOXEL_SIZE, height * VOXEL_SIZE
            elif kind == Kind.OFFSET:
                found[0], found[1] = found[0] - x, found[1] - y
            elif kind == Kind.POINTS:
                for point in range(count):
                    found[point], found[count + point] = scratch[_RESCALED, point], scratch[_RESCALED + 1, point]
            elif kind == Kind.SHAPE:
                for point in range(count):
                    found[point] = (scratch[_VOXELS, point] - column) * VOXEL_SIZE
                    found[count + point] = (scratch[_VOXELS + 1, point] - height) * VOXEL_SIZE
            elif kind == Kind.TURN:
                now, then = (scratch[_RAW], scratch[_RAW + 1]), (scratch[_START], scratch[_START + 1])
                found[0] = orientation(now[0], now[1], then[0], then[1], count, scratch[_TERMS:])
            elif kind == Kind.COPY:
                for offset in range(step.width):
                    found[offset] = out[rollout, step.seen + offset]
            elif kind == Kind.AREA:
                found[0] = _hull_area(scratch[_RESCALED], scratch[_RESCALED + 1], count)
            elif kind == Kind.WIDTH or kind == Kind.HEIGHT:
                found[0] = _extent(scratch[_RESCALED + (kind == Kind.HEIGHT)], count)
            else:
                _look(state, start, step, numbers, column, height, found)


@kernel
def _load(state: Array, start: Array, step: Any, numbers: Array, scratch: Array) -> tuple[float, float, float, float]:
    """Fill the scratch with an object's points. Returns their mean x and y, and then the same in voxels."""
    count = step.stop - step.first
    for axis in range(2):
        for point in range(count):
            number = numbers[step.first + point]
            value = scratch[_START + axis, point] = start[axis, number]
            if number < state.shape[2]:
                value = state[step.row, axis, number]
            elif step.row != POSITION:
                value = 0.0
            scratch[_RAW + axis, point] = value
        for point in range(count):  # apart, so that it divides on vectors
            value = scratch[_RAW + axis, point] / VOXEL_SIZE
            scratch[_VOXELS + axis, point], scratch[_RESCALED + axis, point] = value, value * VOXEL_SIZE
    x = y = column = height = 0.0
    for point in range(count):
        x, y = x + scratch[_RESCALED, point], y + scratch[_RESCALED + 1, point]
        column, height = column + scratch[_VOXELS, point], height + scratch[_VOXELS + 1, point]
    return x / count, y / count, column / count, height / count


@kernel
def _look(state: Array, start: Array, step: Any, numbers: Array, x: float, y: float, nearest: Array) -> None:
    """The distance from (x, y), in voxels, to the nearest point below or above it, in strips one voxel wide."""
    up, sight = 1.0 if step.kind == Kind.CEILING else -1.0, step.width // 2
    left, right = (x - sight - 1) * VOXEL_SIZE, (x + sight + 1) * VOXEL_SIZE
    for strip in range(step.width * step.opens):
        nearest[strip] = math.inf
    low, high = step.still, step.unseen
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if start[0, numbers[middle]] > left else (middle + 1, high)
    for points, first, stop in ((state[POSITION], step.seen, step.still), (start, low, step.unseen)):
        for index in range(first, stop):
            across, height = points[0, numbers[index]], points[1, numbers[index]]
            if left < across < right:
                _sight(nearest, sight, x, y * up, across / VOXEL_SIZE, height / VOXEL_SIZE * up)
            elif index >= step.still and across >= right:
                break
    for strip in range(step.width * step.closes):
        height = nearest[strip] if nearest[strip] < math.inf else y * up + SIGHT_RANGE
        nearest[strip] = (SIGHT_RANGE if height - y * up > SIGHT_RANGE else height - y * up) * VOXEL_SIZE


@inlined
def _sight(nearest: Array, sight: int, x: float, y: float, column: float, height: float) -> None:
    """Keep the lowest height above y in the strip that a point lies in."""
    if height > y:
        closest = round(column - x)
        for strip in range(closest - 1, closest + 2):
            is_within = -sight <= strip <= sight and x + (strip - 0.5) < column < x + (strip + 0.5)
            if is_within and height < nearest[strip + sight]:
                nearest[strip + sight] = height


@kernel
def _extent(values: Array, count: int) -> float:
    low = high = values[0]
    for point in range(count):
        low, high = values[point] if values[point] < low else low, values[point] if values[point] > high else high
    return high - low


@kernel
def _hull_area(xs: Array, ys: Array, count: int) -> float:
    """Of the convex hull, by gift wrapping from the leftmost point."""
    leftmost = 0
    for point in range(count):
        leftmost = point if xs[point] < xs[leftmost] else leftmost
    here, twice_area = leftmost, 0.0
    for _ in range(count):
        best = 0
        for point in range(1, count):
            x, y = xs[point], ys[point]
            is_outside = (ys[best] - y) * (xs[here] - x) < (ys[here] - y) * (xs[best] - x)
            if is_outside or (xs[best] == xs[here] and ys[best] == ys[here]):
                best = point
        twice_area += xs[here] * ys[best] - xs[best] * ys[here]
        here = best
        if xs[here] == xs[leftmost] and ys[here] == ys[leftmost]:
            break
    return 0.5 * twice_area
