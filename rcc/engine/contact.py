"""Decides, in one lane, which side of a voxel an intruding corner meets."""

import math
from typing import Any

from rcc.engine.compilation import inlined, kernel
from rcc.engine.records import Record, Work, World

_PARALLEL = 1e-4


@kernel
def meet_voxel(world: World, work: Work, lane: int, point: int, voxel: int) -> None:
    """A point lies inside a moving voxel. It counts once for each moving voxel that owns it."""
    owners = world.owners[point]
    for index in range(owners.count):
        if _boxes_touch(work.boxes[owners.voxels[index]], work.boxes[voxel], lane):
            record_contact(world, work, lane, int(owners.voxels[index]), int(owners.corners[index]), int(voxel))


@inlined
def _boxes_touch(a: Record, b: Record, lane: int) -> bool:
    across = (a.low[0, lane] <= b.high[0, lane]) & (b.low[0, lane] <= a.high[0, lane])
    return across & (a.low[1, lane] <= b.high[1, lane]) & (b.low[1, lane] <= a.high[1, lane])


@inlined
def offset(points: Record, lane: int, start: int, end: int) -> tuple[float, float]:
    a, b = points[start].position, points[end].position
    return b[0, lane] - a[0, lane], b[1, lane] - a[1, lane]


@inlined
def _cross(a: tuple[float, float], b: tuple[float, float]) -> float:
    return a[0] * b[1] - a[1] * b[0]


@inlined
def surround(a: Any, b: Any, c: Any, d: Any) -> Any:
    """Whether a voxel's corners, as (x, y) offsets from a point, lie around it."""
    diagonal = _cross(c, a)
    upper = (diagonal * _cross(a, b) >= 0.0) & (diagonal * _cross(b, c) >= 0.0)
    return upper | (diagonal * _cross(a, d) >= 0.0) & (diagonal * _cross(d, c) >= 0.0)


@inlined
def _sides_cross(points: Record, lane: int, own: Record, other: Record) -> bool:
    along, across = (
        offset(points, lane, own.first, own.second),
        offset(points, lane, other.first, other.second),
    )
    between = offset(points, lane, own.first, other.first)
    determinant = _cross(across, along)
    # Both fractions of the way must lie in [0, 1], which needs no division.
    size, sign = abs(determinant), math.copysign(1.0, determinant)
    t, s = _cross(across, between) * sign, _cross(along, between) * sign
    return (size >= _PARALLEL) & (t >= 0) & (t <= size) & (s >= 0) & (s <= size)


@kernel
def record_contact(world: World, work: Work, lane: int, owner: int, corner: int, voxel: int) -> None:
    """The corner meets the nearest surface side of `voxel` that one of its own two sides crosses."""
    points, own, entered = work.points, world.voxels[owner], world.voxels[voxel]
    point = own.corners[corner]
    before, after = world.springs[own.sides[(corner + 3) & 3]], world.springs[own.sides[corner]]
    nearest, depth = -1, math.inf
    for index in range(4):
        side = world.springs[entered.sides[index]]
        if side.on_surface and (_sides_cross(points, lane, before, side) or _sides_cross(points, lane, after, side)):
            base = offset(points, lane, side.first, side.second)
            height = abs(_cross(base, offset(points, lane, side.first, point)))
            distance = height / math.sqrt(base[0] * base[0] + base[1] * base[1])
            if distance < depth:
                nearest, depth = entered.sides[index], distance
    if nearest < 0:
        return
    # EvoGym visits a pair of voxels once, or in both orders when they belong to one object.
    if own.part <= entered.part:
        _append(world, work, lane, point, nearest, depth, (owner, voxel), corner)
    if own.part >= entered.part:
        _append(world, work, lane, point, nearest, depth, (voxel, owner), 4 + corner)


@inlined
def _append(
    world: World, work: Work, lane: int, point: int, side: int, depth: float, voxels: tuple[int, int], turn: int
) -> None:
    count, placement = work.tally[0].contacts[lane], work.tally[0].placements[lane]
    if count < len(work.order):
        contact = work.contacts[lane, count]
        contact.point, contact.side, contact.depth, contact.turn = point, side, depth, turn
        contact.first, contact.second = world.ranks[placement, voxels[0]], world.ranks[placement, voxels[1]]
        contact.first_part, contact.second_part = world.voxels[voxels[0]].part, world.voxels[voxels[1]].part
        work.tally[0].contacts[lane] = count + 1
