"""Finds, across lanes, what may be touching. `contact` then decides lane by lane."""

import math

from rcc.engine.compilation import inlined, kernel
from rcc.engine.constants import VOXEL_SIZE
from rcc.engine.contact import meet_voxel, record_contact, surround
from rcc.engine.lanes import LANES, Lanes, bits, load, lowest_bit, planar, select, store
from rcc.engine.records import GROUP, TERRAIN_REACH, Record, Work, World

_MARGIN = 0.04
_SLACK = 1e-9
"""Widens the quick tests, so that rounding never hides a case from the exact ones."""


@kernel
def update_boxes(world: World, work: Work) -> None:
    points = work.points
    for index in range(world.settings[0].moving_voxels):
        corners = world.voxels[index].corners
        low = high = load(points[corners[0]].position)
        for corner in range(1, 4):
            position = load(points[corners[corner]].position)
            low, high = select(position < low, position, low), select(position > high, position, high)
        store(work.boxes[index].low, low)
        store(work.boxes[index].high, high)


@kernel
def has_drifted(world: World, work: Work) -> bool:
    """Whether two things that were a margin apart when candidates were listed could now touch."""
    reach = _MARGIN / 2 - _SLACK
    furthest = planar(0.0, 0.0)
    for index in range(world.settings[0].moving_points):
        drift = load(work.points[index].position) - load(work.points[index].anchor)
        furthest = select(drift * drift > furthest, drift * drift, furthest)
    return bits((furthest.x > reach * reach) | (furthest.y > reach * reach)) != 0


@kernel
def list_candidates(world: World, work: Work, live: int) -> None:
    """List what is within the margin in any lane."""
    settings, points, boxes = world.settings[0], work.points, work.boxes
    _anchor_points(world, work)
    candidates = near_pairs = terrain_pairs = 0
    for index in range(settings.moving_voxels):
        voxel, box = world.voxels[index], boxes[index]
        low, high = load(box.low) - _MARGIN, load(box.high) + _MARGIN
        for group in range(len(work.groups)):
            if live & bits(overlap(load(work.groups[group].low), load(work.groups[group].high), low, high)):
                for point in range(group * GROUP, min((group + 1) * GROUP, settings.listed_points)):
                    position = load(points[point].position)
                    is_near = live & bits(overlap(position, position, low, high)) != 0
                    work.candidates[candidates].first, work.candidates[candidates].second = point, index
                    candidates += is_near & _is_foreign(point, voxel.corners)
        for other in range(index + 1, settings.robot_voxels):
            rows, columns = voxel.row - world.voxels[other].row, voxel.column - world.voxels[other].column
            is_near = bits(overlap(load(boxes[other].low), load(boxes[other].high), low, high)) != 0
            work.near_pairs[near_pairs].first, work.near_pairs[near_pairs].second = index, other
            near_pairs += is_near & ((abs(rows) > 1) | (abs(columns) > 1)) & (voxel.part == world.voxels[other].part)
        terrain_pairs = _list_terrain(world, work, live, index, terrain_pairs)
    tally = work.tally[0]
    tally.candidates, tally.near_pairs, tally.terrain_pairs = candidates, near_pairs, terrain_pairs


@inlined
def _anchor_points(world: World, work: Work) -> None:
    """Note where the points are now, and the box around each group of them."""
    for group in range(len(work.groups)):
        low, high = planar(math.inf, math.inf), planar(-math.inf, -math.inf)
        for point in range(group * GROUP, min((group + 1) * GROUP, world.settings[0].listed_points)):
            position = load(work.points[point].position)
            store(work.points[point].anchor, position)
            low, high = select(position < low, position, low), select(position > high, position, high)
        store(work.groups[group].low, low)
        store(work.groups[group].high, high)


@inlined
def _list_terrain(world: World, work: Work, live: int, voxel: int, first: int) -> int:
    """Add a voxel's terrain pairs from the place `first` on, and return where they stop."""
    box, stop = work.boxes[voxel], first
    while live:
        lane, live = lowest_bit(live), live & (live - 1)
        placement, slot = work.tally[0].placements[lane], first
        left, right = _cell_range(box.low[0, lane], box.high[0, lane], world.cells.shape[1])
        bottom, top = _cell_range(box.low[1, lane], box.high[1, lane], world.cells.shape[2])
        for column in range(left, right):
            for row in range(bottom, top):
                still = world.cells[placement, column, row]
                if still and slot < first + TERRAIN_REACH:
                    pair = work.terrain_pairs[slot]
                    if slot == stop:
                        # A lane that has nothing to put here keeps a box that touches nothing.
                        store(pair.low, math.inf)
                        pair.moving, stop = voxel, stop + 1
                    pair.still[lane], slot = still, slot + 1
                    for axis in range(2):
                        pair.low[axis, lane] = work.boxes[still].low[axis, lane]
                        pair.high[axis, lane] = work.boxes[still].high[axis, lane]
    return stop


@inlined
def _cell_range(low: float, high: float, cells: int) -> tuple[int, int]:
    """The cells within half the margin of a stretch along one axis. There are none for NaN."""
    first, last = (low - _MARGIN / 2) * (1 / VOXEL_SIZE), (high + _MARGIN / 2) * (1 / VOXEL_SIZE)
    if not (last >= 0 and first < cells):
        return 0, 0
    return int(max(first, 0.0)), int(min(last, cells - 1.0)) + 1


@kernel
def find_contacts(world: World, work: Work, live: int) -> None:
    """Record the contacts of the lanes whose bits are set in `live`."""
    tally, boxes = work.tally[0], work.boxes
    for lane in range(LANES):
        tally.contacts[lane] = 0
    for index in range(tally.candidates):
        point, voxel = work.candidates[index].first, work.candidates[index].second
        position = load(work.points[point].position)
        low, high = load(boxes[voxel].low) - _SLACK, load(boxes[voxel].high) + _SLACK
        hits = live & bits(overlap(position, position, low, high))
        if hits:
            hits &= inside(position, corner_positions(world.voxels[voxel].corners, work.points))
            while hits:
                meet_voxel(world, work, lowest_bit(hits), point, voxel)
                hits &= hits - 1
    for index in range(tally.terrain_pairs):
        pair = work.terrain_pairs[index]
        box = boxes[pair.moving]
        hits = live & bits(overlap(load(box.low), load(box.high), load(pair.low), load(pair.high)))
        if hits:
            _meet_terrain(world, work, pair, hits)


@inlined
def _meet_terrain(world: World, work: Work, pair: Record, touching: int) -> None:
    """Test the corners of a moving voxel against the still one, and the still one's against it."""
    still = still_corners(load(pair.low), load(pair.high))
    moving = corner_positions(world.voxels[pair.moving].corners, work.points)
    # A bit for each lane and each of the eight corners.
    hits = 0
    for corner in range(4):
        hits |= (touching & inside(moving[corner], still)) << (LANES * corner)
        hits |= (touching & inside(still[corner], moving)) << (LANES * (4 + corner))
    while hits:
        turn, lane = lowest_bit(hits) // LANES, lowest_bit(hits) % LANES
        owner, voxel = (pair.moving, pair.still[lane]) if turn < 4 else (pair.still[lane], pair.moving)
        if _is_foreign(world.voxels[owner].corners[turn % 4], world.voxels[voxel].corners):
            record_contact(world, work, lane, int(owner), turn % 4, int(voxel))
        hits &= hits - 1


@kernel
def tangled_lanes(world: World, work: Work) -> int:
    """EvoGym's test of instability: a robot has more ordered pairs of touching non-neighbours than surface voxels."""
    tally = work.tally[0]
    if 2 * tally.near_pairs <= world.settings[0].least_tolerated:
        return 0
    overlaps, part, tangled = planar(0.0, 0.0).x, 0, 0
    for index in range(tally.near_pairs):
        pair = work.near_pairs[index]
        voxel, first, second = world.voxels[pair.first], work.boxes[pair.first], work.boxes[pair.second]
        if voxel.part != part:
            overlaps, part = planar(0.0, 0.0).x, int(voxel.part)
        touching = overlap(load(first.low), load(first.high), load(second.low), load(second.high))
        overlaps = overlaps + select(touching, 2.0, 0.0)
        tangled |= bits(overlaps > float(voxel.tolerated))
    return tangled


@inlined
def overlap(low: Lanes, high: Lanes, other_low: Lanes, other_high: Lanes) -> Lanes:
    return (low.x <= other_high.x) & (other_low.x <= high.x) & (low.y <= other_high.y) & (other_low.y <= high.y)


@inlined
def _is_foreign(point: int, corners: Record) -> bool:
    return (point != corners[0]) & (point != corners[1]) & (point != corners[2]) & (point != corners[3])


@inlined
def corner_positions(corners: Record, points: Record) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    a, b, c, d = points[corners[0]], points[corners[1]], points[corners[2]], points[corners[3]]
    return load(a.position), load(b.position), load(c.position), load(d.position)


@inlined
def still_corners(low: Lanes, high: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    return planar(low.x, high.y), high, planar(high.x, low.y), low


@inlined
def inside(position: Lanes, corners: tuple[Lanes, Lanes, Lanes, Lanes]) -> int:
    """The lanes in which a position lies inside a voxel with these corners."""
    a, b, c, d = corners[0] - position, corners[1] - position, corners[2] - position, corners[3] - position
    return bits(surround((a.x, a.y), (b.x, b.y), (c.x, c.y), (d.x, d.y)))
