"""Puts a lane's contacts in the order in which EvoGym's walk over its box trees would reach them."""

import math

from rcc.engine.compilation import inlined, kernel
from rcc.engine.islands import disturb_all, path_of
from rcc.engine.simd.lanes import greater, lesser, planar
from rcc.engine.simd.memory import Record, in_lane


@kernel
def order_contacts(world: Record, work: Record, lane: int, count: int) -> None:
    """Fill `work.order`, by binary insertion."""
    contacts, order = work.contacts, work.order
    if count > 2 * world.objects + 2:
        _order_by_first_object(world, work, count)
    else:
        for index in range(count):
            order[index] = index
    for place in range(1, count):
        # Most contacts come nearly in order, so the search starts at the end and then halves what is left.
        index, low, high, middle = order[place], 0, place, place - 1
        while low < high:
            if _precedes(world, work, lane, contacts[index], contacts[order[middle]]):
                high = middle
            else:
                low = middle + 1
            middle = (low + high) >> 1
        while place > low:
            order[place], place = order[place - 1], place - 1
        order[low] = index


@inlined
def _order_by_first_object(world: Record, work: Record, count: int) -> None:
    """A counting sort, which leaves the insertion sort little to do in a heap of objects."""
    starts = work.part_starts
    for part in range(world.objects + 1):
        starts[part] = 0
    for index in range(count):
        starts[work.contacts[index].first_part + 1] += 1
    for part in range(world.objects):
        starts[part + 1] += starts[part]
    for index in range(count):
        part = work.contacts[index].first_part
        work.order[starts[part]] = index
        starts[part] += 1


@inlined
def _precedes(world: Record, work: Record, lane: int, a: Record, b: Record) -> bool:
    if a.first_part != b.first_part:
        return a.first_part < b.first_part
    if a.second_part != b.second_part:
        return a.second_part < b.second_part
    if a.first == b.first:
        return a.turn < b.turn if a.second == b.second else a.second < b.second
    if a.second == b.second or (a.first < b.first) == (a.second < b.second):
        return a.first < b.first
    return a.second < b.second if _splits_second_first(world, work, lane, a, b) else a.first < b.first


@kernel
def _splits_second_first(world: Record, work: Record, lane: int, a: Record, b: Record) -> bool:
    """The two trees disagree, so the one whose split parts the contacts first decides.

    The walk always splits the larger of its two nodes, the first on a tie, and no node is larger than its parent. So
    only the two nodes at which the contacts part need to be compared.
    """
    placement = work.placements[work.placed[lane]]
    one, other = world.voxels[placement.leaves[a.first]], world.voxels[placement.leaves[a.second]]
    first = _parting(placement.nodes, one.root, a.first, b.first)
    second = _parting(placement.nodes, other.root, a.second, b.second)
    most = _area(world, work, lane, first, True, math.inf)
    is_smaller = most < _area(world, work, lane, second, False, most)
    if (one.is_mixed | other.is_mixed) and work.is_recording:
        disturb_all(world, work)
    elif (one.is_mixed | other.is_mixed) and work.is_replaying and not is_smaller:
        least = _area(world, work, lane, first, False, math.inf)
        if least < _area(world, work, lane, second, True, least):
            disturb_all(world, work)
    return is_smaller


@inlined
def _parting(nodes: Record, root: int, one: int, other: int) -> Record:
    """The lowest node over two leaves."""
    node = nodes[root]
    while (one < nodes[node.first].stop) == (other < nodes[node.first].stop):
        node = nodes[node.first if one < nodes[node.first].stop else node.second]
    return node


@kernel
def _area(world: Record, work: Record, lane: int, node: Record, at_most: bool, enough: float) -> float:
    """The area of a node's box now, or that of a part of it as soon as one is larger than `enough`.

    Of a voxel that is replayed only bounds are known, so the answer is then the most that it can be, or the least.
    """
    if node.fixed_area > 0:
        return node.fixed_area
    leaves, boxes = work.placements[work.placed[lane]].leaves, in_lane(work.boxes, lane)
    low, high, area = planar(math.inf, math.inf), planar(-math.inf, -math.inf), 0.0
    for rank in range(node.start, node.stop):
        voxel = leaves[rank]
        if work.awake[world.voxels[voxel].island]:
            low, high = lesser(boxes[voxel].low, low), greater(boxes[voxel].high, high)
        else:
            path = path_of(world, work, lane, voxel)
            low = lesser(path.low if at_most else path.core_low, low)
            high = greater(path.high if at_most else path.core_high, high)
        size = greater(high - low, 0.0)
        area = size.x * size.y
        if area > enough:
            break
    return area
