"""Puts a lane's contacts in the order in which EvoGym's walk over its box trees would reach them."""

import math

from rcc.engine.compilation import inlined, kernel
from rcc.engine.records import Record, Work, World


@kernel
def order_contacts(world: World, work: Work, lane: int) -> None:
    """Fill `work.order`, by binary insertion."""
    contacts, order, count = work.contacts, work.order, work.tally[0].contacts[lane]
    work.tally[0].orderings += 1
    if count > 2 * len(work.part_starts):
        _order_by_first_object(work, lane, count)
    else:
        for index in range(count):
            order[index] = index
    for place in range(1, count):
        # Most contacts come nearly in order, so the search starts at the end and then halves what is left.
        index, low, high, middle = order[place], 0, place, place - 1
        while low < high:
            if _precedes(world, work, lane, contacts[lane, index], contacts[lane, order[middle]]):
                high = middle
            else:
                low = middle + 1
            middle = (low + high) // 2
        for slot in range(place, low, -1):
            order[slot] = order[slot - 1]
        order[low] = index


@inlined
def _order_by_first_object(work: Work, lane: int, count: int) -> None:
    """A counting sort, which leaves the insertion sort little to do in a heap of objects."""
    starts = work.part_starts
    for part in range(len(starts)):
        starts[part] = 0
    for index in range(count):
        starts[work.contacts[lane, index].first_part + 1] += 1
    for part in range(1, len(starts)):
        starts[part] += starts[part - 1]
    for index in range(count):
        part = work.contacts[lane, index].first_part
        work.order[starts[part]] = index
        starts[part] += 1


@inlined
def _precedes(world: World, work: Work, lane: int, a: Record, b: Record) -> bool:
    if a.first_part != b.first_part:
        return a.first_part < b.first_part
    if a.second_part != b.second_part:
        return a.second_part < b.second_part
    if a.first == b.first:
        return a.turn < b.turn if a.second == b.second else a.second < b.second
    if a.second == b.second or (a.first < b.first) == (a.second < b.second):
        return a.first < b.first
    return _is_reached_first(world, work, lane, a, b)


@kernel
def _is_reached_first(world: World, work: Work, lane: int, a: Record, b: Record) -> bool:
    """The two trees disagree, so the one whose split parts the contacts first decides."""
    placement = work.tally[0].placements[lane]
    nodes, leaves = world.nodes[placement], world.leaves[placement]
    first, second = world.voxels[leaves[a.first]].root, world.voxels[leaves[a.second]].root
    while True:
        first_area = _area(nodes, first, leaves, work, lane, math.inf)
        while first_area < _area(nodes, second, leaves, work, lane, first_area):
            second, other = _child(nodes, second, a.second), _child(nodes, second, b.second)
            if second != other:
                return a.second < b.second
        first, other = _child(nodes, first, a.first), _child(nodes, first, b.first)
        if first != other:
            return a.first < b.first


@inlined
def _child(nodes: Record, index: int, rank: int) -> int:
    node = nodes[index]
    return node.first if rank < nodes[node.first].stop else node.second


@inlined
def _area(nodes: Record, index: int, leaves: Record, work: Work, lane: int, enough: float) -> float:
    """The area of a node's box now, or that of a part of it as soon as one is larger than `enough`."""
    node, known, boxes = nodes[index], work.areas[index], work.boxes
    if node.fixed_area > 0:
        return node.fixed_area
    # A known area that was not cut short is at most the `enough` that it was worked out for.
    if known.ordering == work.tally[0].orderings and (known.area > enough or known.area <= known.enough):
        return known.area
    box = boxes[leaves[node.stop - 1]]
    left, bottom, right, top = box.low[0, lane], box.low[1, lane], box.high[0, lane], box.high[1, lane]
    for rank in range(node.start, node.stop):
        box = boxes[leaves[rank]]
        left, bottom = min(left, box.low[0, lane]), min(bottom, box.low[1, lane])
        right, top = max(right, box.high[0, lane]), max(top, box.high[1, lane])
        if (right - left) * (top - bottom) > enough:
            break
    known.area, known.enough, known.ordering = (right - left) * (top - bottom), enough, work.tally[0].orderings
    return known.area
