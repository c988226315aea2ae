"""How far a point of one object has sunk into another. It reads positions, and changes no number of the physics."""

import math

from rcc.engine.compilation import inlined, kernel
from rcc.engine.contact import offset
from rcc.engine.lanes import LANES, bits, load, lowest_bit
from rcc.engine.proximity import corner_positions, inside, overlap, still_corners
from rcc.engine.records import Record, Work, World

_SHALLOW = 0.01
"""A depth under this is only an upper bound, which spares searching the whole surface at every footfall."""


@kernel
def find_depths(world: World, work: Work, live: int) -> None:
    """Fill the tally's `depths` for the `live` lanes. The boxes and the candidates must be up to date."""
    tally, points = work.tally[0], work.points
    for lane in range(LANES):
        tally.depths[lane] = 0.0
    for index in range(tally.candidates):
        point, voxel = work.candidates[index].first, work.candidates[index].second
        if world.voxels[world.owners[point].voxels[0]].part != world.voxels[voxel].part:
            hits = live & inside(load(points[point].position), corner_positions(world.voxels[voxel].corners, points))
            while hits:
                _note_depth(world, work, lowest_bit(hits), int(point), int(voxel))
                hits &= hits - 1
    for index in range(tally.terrain_pairs):
        pair = work.terrain_pairs[index]
        box, low, high = work.boxes[pair.moving], load(pair.low), load(pair.high)
        touching = live & bits(overlap(load(box.low), load(box.high), low, high))
        if touching:
            moving, still = corner_positions(world.voxels[pair.moving].corners, points), still_corners(low, high)
            for corner in range(4):
                _note_corner(world, work, pair, corner, touching & inside(moving[corner], still))
                _note_corner(world, work, pair, 4 + corner, touching & inside(still[corner], moving))


@kernel
def _note_corner(world: World, work: Work, pair: Record, turn: int, hits: int) -> None:
    """Turns 0 to 3 are the corners of the moving voxel, and 4 to 7 those of the still one."""
    while hits:
        lane, hits = lowest_bit(hits), hits & (hits - 1)
        owner, voxel = (pair.moving, pair.still[lane]) if turn < 4 else (pair.still[lane], pair.moving)
        if world.voxels[owner].part != world.voxels[voxel].part:
            _note_depth(world, work, lane, int(world.voxels[owner].corners[turn % 4]), int(voxel))


@kernel
def _note_depth(world: World, work: Work, lane: int, point: int, voxel: int) -> None:
    """The point lies inside the voxel. At an inner corner, the nearest way out may lead through another."""
    depths, squared = work.tally[0].depths, _squared_way_out(world, work, lane, point, voxel)
    if squared > max(_SHALLOW, depths[lane]) ** 2:
        for other in range(len(world.voxels)):
            if world.voxels[other].part == world.voxels[voxel].part:
                squared = min(squared, _squared_way_out(world, work, lane, point, other))
    depths[lane] = max(depths[lane], math.sqrt(squared))


@inlined
def _squared_way_out(world: World, work: Work, lane: int, point: int, voxel: int) -> float:
    """The squared distance to the nearest of a voxel's surface sides."""
    nearest = math.inf
    for index in range(4):
        side = world.springs[world.voxels[voxel].sides[index]]
        if side.on_surface:
            run, rise = offset(work.points, lane, side.first, side.second)
            x, y = offset(work.points, lane, side.first, point)
            along = min(max((x * run + y * rise) / (run * run + rise * rise), 0.0), 1.0)
            nearest = min(nearest, (x - along * run) ** 2 + (y - along * rise) ** 2)
    return nearest
