"""How far a point of one object has sunk into another. It reads positions, and changes no number of the physics."""

import math

from rcc.engine.compilation import kernel
from rcc.engine.islands import disturb, path_of
from rcc.engine.simd.lanes import Lanes, greater
from rcc.engine.simd.memory import Record, in_lane
from rcc.engine.springs import squared

_SHALLOW = 0.01
"""A depth under this is only an upper bound, which spares searching the whole surface at every footfall."""


@kernel
def find_depths(world: Record, work: Record, lane: int) -> None:
    """Raise each island's `depth` to that of its deepest intrusion."""
    points = in_lane(work.points, lane)
    for index in range(work.intrusion_counts[lane]):
        intrusion = work.intrusions[lane * work.capacity + index]
        own, entered = world.voxels[intrusion.owner], world.voxels[intrusion.voxel]
        if own.part == entered.part:
            continue
        island = in_lane(work.islands, lane)[min(own.island, entered.island)]
        position = points[own.corners[intrusion.corner]].position
        square = _squared_way_out(world, points, position, entered)
        # At an inner corner, the nearest way out may lead through another voxel.
        for other in range(world.all_voxels if math.sqrt(square) > max(_SHALLOW, island.depth) else 0):
            voxel = world.voxels[other]
            if voxel.part != entered.part:
                continue
            if work.awake[voxel.island]:
                square = min(square, _squared_way_out(world, points, position, voxel))
                work.is_disturbed |= work.is_recording and voxel.is_mixed
            else:
                path = path_of(world, work, lane, other)
                if squared(greater(greater(path.low - position, position - path.high), 0.0)) < 2 * square:
                    disturb(work, voxel.island)
        island.depth = max(island.depth, math.sqrt(square))


@kernel
def _squared_way_out(world: Record, points: Record, position: Lanes, voxel: Record) -> float:
    """The squared distance to the nearest of a voxel's surface sides."""
    nearest = math.inf
    for index in range(4):
        side = world.springs[voxel.sides[index]]
        if side.on_surface:
            start = points[side.first].position
            run, offset = points[side.second].position - start, position - start
            along = min(max(((offset * run).x + (offset * run).y) / squared(run), 0.0), 1.0)
            nearest = min(nearest, squared(offset - along * run))
    return nearest
