"""Leaves out the islands that the robot has not touched, and reads their path from the tape instead.

An island may sleep through a control step if its state is the tape's, if all that the tape has near it sleeps too, and
if nothing that is awake comes near it. The last shows only during the step, which then starts again with it awake.
"""

import math
from typing import Any

from rcc.engine.compilation import inlined, kernel
from rcc.engine.proximity import MARGIN, overlap
from rcc.engine.simd.lanes import bits, greater, lesser
from rcc.engine.simd.memory import Record, in_lane


@inlined
def path_of(world: Record, work: Record, lane: int, voxel: int) -> Record:
    first = world.robot_voxels
    return work.tape.paths[work.ages[lane] * (world.moving_voxels - first) + voxel - first]


@inlined
def disturb(work: Record, island: int) -> None:
    """Something depends on an island that is not near it. A step that is being recorded then cannot be replayed."""
    work.is_disturbed |= work.is_recording | (not work.awake[island])
    work.awake[island] = True


@kernel
def disturb_all(world: Record, work: Record) -> None:
    for island in range(1, world.island_count):
        disturb(work, island)


@kernel
def wake_neighbours(awake: Any, zones: Record, islands: int) -> bool:
    """Wake what the tape has near an island that is awake, and return whether there was any."""
    has_changed = False
    for _ in range(2):  # first the leaders wake, and then their followers
        for island in range(1, islands):
            leader = zones[island].leader
            if awake[island] != awake[leader]:
                awake[island] = awake[leader] = has_changed = True
    return has_changed


@kernel
def list_awake(world: Record, work: Record) -> None:
    """Settle which islands sleep. List the points and voxels of the others, and the zones of these."""
    count, lane, settled = world.island_count, 0, 0
    while settled < work.lanes and _any_asleep(world, work):
        settled = 1 if wake_neighbours(work.awake, work.tape.zones[work.ages[lane] * count], count) else settled + 1
        lane = (lane + 1) & (work.lanes - 1)
    work.is_replaying, work.is_disturbed = _any_asleep(world, work), False
    points = voxels = 0
    for index in range(count):
        island = world.islands[index]
        work.islands[index].depth = 0.0
        if work.awake[index]:
            points = _append(work.awake_points, _append(work.awake_points, points, island.free), island.held)
            voxels = _append(work.awake_voxels, voxels, island.voxels)
        elif work.is_replaying:
            for lane in range(work.lanes):
                zone, mine = work.tape.zones[work.ages[lane] * count + index], in_lane(work.islands, lane)[index]
                mine.low, mine.high, mine.depth = zone.low, zone.high, zone.depth
    work.moving_count = points
    for index in range(count):
        if work.awake[index]:
            points = _append(work.awake_points, points, world.islands[index].rim)
    work.point_count, work.voxel_count = points, voxels


@kernel
def _any_asleep(world: Record, work: Record) -> bool:
    """The robot does not count. It sleeps only while the tape is recorded."""
    island = 1
    while island < world.island_count and work.awake[island]:
        island += 1
    return island < world.island_count


@kernel
def _append(listed: Record, count: int, numbers: Record) -> int:
    number = numbers.start
    while number < numbers.stop:
        listed[count], count, number = number, count + 1, number + 1
    return count


@kernel
def wake_near(world: Record, work: Record, live: int) -> None:
    """Disturb the islands that a voxel could touch before candidates are listed again."""
    boxes = work.boxes
    low, high = boxes[0].low, boxes[0].high
    for index in range(work.voxel_count):
        box = boxes[work.awake_voxels[index]]
        low, high = lesser(box.low, low), greater(box.high, high)
    for island in range(world.island_count):
        zone_low, zone_high = work.islands[island].low - MARGIN / 2, work.islands[island].high + MARGIN / 2
        if not work.awake[island] and live & bits(overlap(low, high, zone_low, zone_high)):
            for index in range(work.voxel_count):
                box = boxes[work.awake_voxels[index]]
                if live & bits(overlap(box.low, box.high, zone_low, zone_high)):
                    disturb(work, island)


@kernel
def record_paths(world: Record, work: Record, is_start: bool) -> None:
    """Widen the tape's paths and zones of this step to hold the first lane's boxes."""
    first = world.robot_voxels
    paths = path_of(world, work, 0, first)
    for index in range(1, world.island_count):
        zone, voxels = work.tape.zones[work.ages[0] * world.island_count + index], world.islands[index].voxels
        if is_start:
            zone.low, zone.high = math.inf, -math.inf
        zone_low, zone_high = zone.low, zone.high
        for voxel in range(voxels.start, voxels.stop):
            box, path = in_lane(work.boxes, 0)[voxel], paths[voxel - first]
            low, high = box.low, box.high
            if is_start:
                path.low, path.high, path.core_low, path.core_high = low, high, low, high
            path.low, path.high = lesser(low, path.low), greater(high, path.high)
            path.core_low, path.core_high = greater(low, path.core_low), lesser(high, path.core_high)
            zone_low, zone_high = lesser(low, zone_low), greater(high, zone_high)
        zone.low, zone.high = zone_low, zone_high
