"""Decides, in one lane, which side of a voxel each intruding corner meets."""

import math

from rcc.engine.compilation import inlined, kernel
from rcc.engine.islands import disturb
from rcc.engine.proximity import cross
from rcc.engine.simd.lanes import bits, paired, select
from rcc.engine.simd.memory import Record, in_lane
from rcc.engine.springs import squared

_PARALLEL = 1e-4


@kernel
def find_contacts(world: Record, work: Record, lane: int) -> int:
    """Fill `work.contacts`, and return how many there are."""
    count, ranks = 0, work.placements[work.placed[lane]].ranks
    for index in range(work.intrusion_counts[lane]):
        intrusion = work.intrusions[lane * work.capacity + index]
        corner, own, entered = intrusion.corner, world.voxels[intrusion.owner], world.voxels[intrusion.voxel]
        side, depth = _nearest_side(world, in_lane(work.points, lane), own, corner, entered)
        if side < 0:
            continue
        if own.is_mixed | entered.is_mixed:
            # A voxel that stands still passes a push on to the islands that it holds.
            for point in (own.corners[corner], world.springs[side].first, world.springs[side].second):
                island = world.point_islands[point]
                if (point < world.moving_points) & (island != own.island) & (island != entered.island):
                    disturb(work, island)
        # EvoGym visits a pair of voxels once, or in both orders when they belong to one object.
        for is_swapped in range(own.part > entered.part, 1 + (own.part >= entered.part)):
            if count < work.capacity:
                first, second = (intrusion.voxel, intrusion.owner) if is_swapped else (intrusion.owner, intrusion.voxel)
                contact, count = work.contacts[count], count + 1
                contact.point, contact.side, contact.depth = own.corners[corner], side, depth
                contact.first, contact.second, contact.turn = ranks[first], ranks[second], 4 * is_swapped + corner
                contact.first_part, contact.second_part = min(own.part, entered.part), max(own.part, entered.part)
    return count


@inlined
def _nearest_side(world: Record, points: Record, own: Record, corner: int, entered: Record) -> tuple[int, float]:
    """The nearest surface side of `entered` that one of the corner's own two sides crosses, or -1, and its distance."""
    before, after = world.springs[own.sides[(corner + 3) & 3]], world.springs[own.sides[corner]]
    starts = paired(points[before.first].position, points[after.first].position)
    along = paired(points[before.second].position, points[after.second].position) - starts
    nearest, depth = -1, math.inf
    for index in range(4):
        side = world.springs[entered.sides[index]]
        if side.on_surface:
            start = points[side.first].position
            across, between = points[side.second].position - start, start - starts
            determinant = cross(across, along)
            # Both fractions of the way must lie in [0, 1], which needs no division.
            sign = select(determinant < 0.0, -1.0, 1.0)
            size, t, s = determinant * sign, cross(across, between) * sign, cross(along, between) * sign
            if bits((size >= _PARALLEL) & (t >= 0.0) & (t <= size) & (s >= 0.0) & (s <= size)):
                distance = abs(cross(across, points[own.corners[corner]].position - start)) / math.sqrt(squared(across))
                if distance < depth:
                    nearest, depth = entered.sides[index], distance
    return nearest, depth
