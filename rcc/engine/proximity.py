"""Finds, across lanes, what may be touching. `contact` then decides lane by lane."""

from rcc.engine.compilation import inlined, kernel
from rcc.engine.contact import SLACK, meet_terrain, meet_voxel, surround, terrain_columns
from rcc.engine.lanes import LANES, Lanes, bits, load, planar, select, store
from rcc.engine.records import Record, Work, World

_MARGIN = 0.04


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
    reach = _MARGIN / 2 - SLACK
    furthest = planar(0.0, 0.0)
    for index in range(world.settings[0].moving_points):
        drift = load(work.points[index].position) - load(work.points[index].anchor)
        furthest = select(drift * drift > furthest, drift * drift, furthest)
    return bits((furthest.x > reach * reach) | (furthest.y > reach * reach)) != 0


@kernel
def list_candidates(world: World, work: Work) -> None:
    """List what is within the margin in any lane, and each voxel's height of ground nearby."""
    settings, points, boxes = world.settings[0], work.points, work.boxes
    for point in range(settings.moving_points):
        store(points[point].anchor, load(points[point].position))
    candidates = near_pairs = 0
    for index in range(settings.moving_voxels):
        voxel, box = world.voxels[index], boxes[index]
        low, high = load(box.low) - _MARGIN, load(box.high) + _MARGIN
        a, b, c, d = voxel.corners[0], voxel.corners[1], voxel.corners[2], voxel.corners[3]
        for point in range(settings.moving_points):
            position = load(points[point].position)
            is_foreign = (point != a) & (point != b) & (point != c) & (point != d)
            work.candidates[candidates].first, work.candidates[candidates].second = point, index
            candidates += is_foreign & (bits(_overlap(position, position, low, high)) != 0)
        for other in range(index + 1, settings.robot_voxels):
            rows, columns = voxel.row - world.voxels[other].row, voxel.column - world.voxels[other].column
            is_near = bits(_overlap(load(boxes[other].low), load(boxes[other].high), low, high)) != 0
            work.near_pairs[near_pairs].first, work.near_pairs[near_pairs].second = index, other
            near_pairs += is_near & ((abs(rows) > 1) | (abs(columns) > 1))
        _survey_ground(world, box)
    work.tally[0].candidates, work.tally[0].near_pairs = candidates, near_pairs


@kernel
def find_contacts(world: World, work: Work, live: int) -> None:
    """Record the contacts of the lanes whose bits are set in `live`."""
    tally, boxes = work.tally[0], work.boxes
    for lane in range(LANES):
        tally.contacts[lane] = 0
    for index in range(tally.candidates):
        point, voxel = work.candidates[index].first, work.candidates[index].second
        position = load(work.points[point].position)
        low, high = load(boxes[voxel].low) - SLACK, load(boxes[voxel].high) + SLACK
        hits = live & bits(_overlap(position, position, low, high))
        if hits:
            hits &= bits(_is_inside(position, world.voxels[voxel].corners, work.points))
            for lane in range(LANES):
                if hits >> lane & 1:
                    meet_voxel(world, work, lane, point, voxel)
    for index in range(world.settings[0].moving_voxels):
        hits = live & bits(load(boxes[index].low).y <= load(boxes[index].ground))
        if hits:
            for lane in range(LANES):
                if hits >> lane & 1:
                    meet_terrain(world, work, lane, index)


@kernel
def tangled_lanes(world: World, work: Work) -> int:
    """EvoGym's test of instability: more ordered pairs of touching non-neighbours than surface voxels."""
    tally, allowed = work.tally[0], world.settings[0].robot_voxels
    if 2 * tally.near_pairs <= allowed:
        return 0
    overlaps = planar(0.0, 0.0).x
    for index in range(tally.near_pairs):
        first, second = work.boxes[work.near_pairs[index].first], work.boxes[work.near_pairs[index].second]
        touching = _overlap(load(first.low), load(first.high), load(second.low), load(second.high))
        overlaps = overlaps + select(touching, 2.0, 0.0)
    return bits(overlaps > float(allowed))


@inlined
def _overlap(low: Lanes, high: Lanes, other_low: Lanes, other_high: Lanes) -> Lanes:
    return (low.x <= other_high.x) & (other_low.x <= high.x) & (low.y <= other_high.y) & (other_low.y <= high.y)


@inlined
def _is_inside(position: Lanes, corners: Record, points: Record) -> Lanes:
    a, b = load(points[corners[0]].position) - position, load(points[corners[1]].position) - position
    c, d = load(points[corners[2]].position) - position, load(points[corners[3]].position) - position
    return surround((a.x, a.y), (b.x, b.y), (c.x, c.y), (d.x, d.y))


@inlined
def _survey_ground(world: World, box: Record) -> None:
    for lane in range(LANES):
        first, stop = terrain_columns(world, box.low[0, lane] - _MARGIN / 2, box.high[0, lane] + _MARGIN / 2)
        top = -1.0
        for column in range(first, stop):
            top = max(top, world.columns[column].top)
        box.ground[lane] = top
