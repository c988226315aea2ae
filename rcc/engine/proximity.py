"""Finds, across lanes, what may be touching, and then which corners lie inside voxels."""

import math

from rcc.engine.compilation import inlined, kernel
from rcc.engine.constants import VOXEL_SIZE
from rcc.engine.records import GROUP, TERRAIN_REACH
from rcc.engine.simd.lanes import Lanes, bits, greater, lesser, lowest_bit, planar, rarely, select, zero_like
from rcc.engine.simd.memory import Record, in_lane
from rcc.engine.springs import begin_trials

MARGIN = 0.03
_SLACK = 1e-9
"""Widens the quick tests, so that rounding never hides a case from the exact ones."""


@kernel
def survey(world: Record, work: Record) -> bool:
    """Update boxes and trials. Returns whether things that were a margin apart when last listed could now touch."""
    points, reach = work.points, MARGIN / 2 - _SLACK
    furthest = zero_like(points.position)
    for index in range(work.moving_count):
        point = points[work.awake_points[index]]
        drift = point.position - point.anchor
        furthest = greater(drift * drift, furthest)
        begin_trials(point)
    for index in range(work.voxel_count):
        voxel = work.awake_voxels[index]
        a, b, c, d = _corner_positions(world.voxels[voxel].corners, points)
        box = work.boxes[voxel]
        box.low, box.high = lesser(lesser(a, b), lesser(c, d)), greater(greater(a, b), greater(c, d))
    return bits(greater(furthest.x, furthest.y) > reach * reach) != 0


@kernel
def list_candidates(world: Record, work: Record, live: int) -> None:
    """List what is within the margin in any lane."""
    points, boxes, groups = work.points, work.boxes, _group_points(world, work)
    candidates = near_pairs = work.terrain_count = 0
    for place in range(work.voxel_count):
        index = work.awake_voxels[place]
        voxel, low, high = world.voxels[index], boxes[index].low - MARGIN, boxes[index].high + MARGIN
        for group in range(groups):
            if live & bits(overlap(work.groups[group].low, work.groups[group].high, low, high)):
                for slot in range(work.group_starts[group], work.group_starts[group + 1]):
                    near = work.awake_points[slot]
                    is_near = live & bits(overlap(points[near].position, points[near].position, low, high)) != 0
                    if rarely(is_near & _is_foreign(near, voxel.corners)):
                        work.candidates[candidates].first, work.candidates[candidates].second = near, index
                        candidates += 1
        for other in range(index + 1, world.robot_voxels):
            theirs = world.voxels[other]
            is_apart = (abs(voxel.row - theirs.row) > 1) | (abs(voxel.column - theirs.column) > 1)
            is_near = bits(overlap(boxes[other].low, boxes[other].high, low, high)) != 0
            work.near_pairs[near_pairs].first, work.near_pairs[near_pairs].second = index, other
            near_pairs += is_near & is_apart & (voxel.part == theirs.part)
        _list_terrain(world, work, live, index)
    work.candidate_count, work.near_count = candidates, near_pairs


@inlined
def _group_points(world: Record, work: Record) -> int:
    """Anchor the listed points, and put boxes round runs of them that are of one island. Returns how many."""
    groups = slot = 0
    while slot < work.point_count:
        first, stop = work.awake_points[slot], min(slot + GROUP, work.point_count)
        low = high = work.points[first].position
        while slot < stop and world.point_islands[work.awake_points[slot]] == world.point_islands[first]:
            point, slot = work.points[work.awake_points[slot]], slot + 1
            point.anchor, low, high = point.position, lesser(point.position, low), greater(point.position, high)
        work.groups[groups].low, work.groups[groups].high, work.group_starts[groups + 1] = low, high, slot
        groups += 1
    return groups


@kernel
def _list_terrain(world: Record, work: Record, live: int, voxel: int) -> None:
    first = work.terrain_count
    while live:
        lane, live = lowest_bit(live), live & (live - 1)
        placement, boxes, slot = work.placements[work.placed[lane]], in_lane(work.boxes, lane), first
        # The cells within half the margin. There are none for NaN.
        low, high = (
            (boxes[voxel].low - MARGIN / 2) * (1 / VOXEL_SIZE),
            (boxes[voxel].high + MARGIN / 2) * (1 / VOXEL_SIZE),
        )
        last = planar(placement.columns - 1.0, placement.rows - 1.0)
        if bits((high >= 0.0) & (low < last + 1.0)) != 0b11:
            continue
        low, high = greater(low, 0.0), lesser(high, last)
        for column in range(int(low.x), int(high.x) + 1):
            for row in range(int(low.y), int(high.y) + 1):
                still = placement.cells[column * placement.rows + row]
                if still and slot < first + TERRAIN_REACH:
                    _pair_with_terrain(world, work, slot, lane, voxel, still)
                    slot += 1


@inlined
def _pair_with_terrain(world: Record, work: Record, slot: int, lane: int, voxel: int, still: int) -> None:
    pair, box = work.terrain_pairs[slot], in_lane(work.boxes, lane)[still]
    if slot == work.terrain_count:
        # A lane that has nothing to put here keeps a box that touches nothing.
        pair.low, pair.moving, pair.shared, work.terrain_count = math.inf, voxel, 0, slot + 1
    pair.still[lane], in_lane(pair, lane).low, in_lane(pair, lane).high = still, box.low, box.high
    if world.voxels[voxel].part == world.voxels[still].part:
        for own in range(4):
            for theirs in range(4):
                if world.voxels[voxel].corners[own] == world.voxels[still].corners[theirs]:
                    pair.shared |= (1 << 8 * own | 1 << 8 * (4 + theirs)) << lane


@kernel
def find_intrusions(world: Record, work: Record, live: int) -> None:
    """List, for each of the `live` lanes, each voxel's corners that lie inside another voxel whose box it touches."""
    points, boxes = work.points, work.boxes
    for lane in range(work.lanes):
        work.intrusion_counts[lane] = 0
    for index in range(work.candidate_count):
        point, voxel = work.candidates[index].first, work.candidates[index].second
        position, low, high = points[point].position, boxes[voxel].low, boxes[voxel].high
        hits = live & bits(overlap(position, position, low - _SLACK, high + _SLACK))
        if hits:
            hits &= _inside(position, _corner_positions(world.voxels[voxel].corners, points))
            owners = world.owners[point]
            for slot in range(owners.count if hits else 0):
                owner = owners.voxels[slot]
                touching = hits & bits(overlap(boxes[owner].low, boxes[owner].high, low, high))
                while touching:
                    _note_intrusion(work, lowest_bit(touching), owner, owners.corners[slot], voxel)
                    touching &= touching - 1
    for index in range(work.terrain_count):
        pair = work.terrain_pairs[index]
        touching = live & bits(overlap(boxes[pair.moving].low, boxes[pair.moving].high, pair.low, pair.high))
        if touching:
            _meet_terrain(world, work, pair, touching)


@inlined
def _meet_terrain(world: Record, work: Record, pair: Record, touching: int) -> None:
    """Turns 0 to 3 test the corners of the moving voxel against the still one, and 4 to 7 the other way round."""
    low, high, box = pair.low, pair.high, work.boxes[pair.moving]
    still = (planar(low.x, high.y), high, planar(high.x, low.y), low)
    moving = _corner_positions(world.voxels[pair.moving].corners, work.points)
    wanted = touching * 0x0101010101010101 & ~pair.shared
    hits = (
        _intruders(moving, still, low, high, wanted) | _intruders(still, moving, box.low, box.high, wanted >> 32) << 32
    )
    while hits:
        turn, lane, hits = lowest_bit(hits) >> 3, lowest_bit(hits) & 7, hits & (hits - 1)
        owner, voxel = (pair.moving, pair.still[lane]) if turn < 4 else (pair.still[lane], pair.moving)
        _note_intrusion(work, lane, owner, turn & 3, voxel)


@inlined
def _intruders(corners: Lanes, voxel: Lanes, low: Lanes, high: Lanes, wanted: int) -> int:
    """Those of the `wanted` corners that lie in a voxel with this box. A corner has a byte, and a lane a bit of it."""
    low, high, found = low - _SLACK, high + _SLACK, 0
    for corner in range(4):
        hits = wanted >> 8 * corner & bits(overlap(corners[corner], corners[corner], low, high))
        if hits:
            found |= (hits & _inside(corners[corner], voxel)) << 8 * corner
    return found


@inlined
def _note_intrusion(work: Record, lane: int, owner: int, corner: int, voxel: int) -> None:
    count = work.intrusion_counts[lane]
    if count < work.capacity:
        intrusion = work.intrusions[lane * work.capacity + count]
        intrusion.owner, intrusion.corner, intrusion.voxel = owner, corner, voxel
        work.intrusion_counts[lane] = count + 1


@kernel
def tangled_lanes(world: Record, work: Record) -> int:
    """EvoGym's test of instability: a robot has more ordered pairs of touching non-neighbours than surface voxels."""
    if 2 * work.near_count <= world.least_tolerated or work.ignores_tangles:
        return 0
    overlaps, part, tangled = zero_like(work.slip.x), 0, 0
    for index in range(work.near_count):
        pair = work.near_pairs[index]
        voxel, first, second = world.voxels[pair.first], work.boxes[pair.first], work.boxes[pair.second]
        touching = overlap(first.low, first.high, second.low, second.high)
        if bits(touching):
            overlaps, part = select(voxel.part == part, overlaps, 0.0) + select(touching, 2.0, 0.0), voxel.part
            tangled |= bits(overlaps > float(voxel.tolerated))
    return tangled


@inlined
def overlap(low: Lanes, high: Lanes, other_low: Lanes, other_high: Lanes) -> Lanes:
    return (low.x <= other_high.x) & (other_low.x <= high.x) & (low.y <= other_high.y) & (other_low.y <= high.y)


@inlined
def cross(a: Lanes, b: Lanes) -> Lanes:
    return a.x * b.y - a.y * b.x


@inlined
def _is_foreign(point: int, corners: Record) -> bool:
    return (point != corners[0]) & (point != corners[1]) & (point != corners[2]) & (point != corners[3])


@inlined
def _corner_positions(corners: Record, points: Record) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    a, b, c, d = points[corners[0]], points[corners[1]], points[corners[2]], points[corners[3]]
    return a.position, b.position, c.position, d.position


@inlined
def _inside(position: Lanes, corners: tuple[Lanes, Lanes, Lanes, Lanes]) -> int:
    """The lanes in which a position lies inside a voxel with these corners."""
    a, b, c, d = corners[0] - position, corners[1] - position, corners[2] - position, corners[3] - position
    diagonal = cross(c, a)
    upper = (diagonal * cross(a, b) >= 0.0) & (diagonal * cross(b, c) >= 0.0)
    return bits(upper | (diagonal * cross(a, d) >= 0.0) & (diagonal * cross(d, c) >= 0.0))
