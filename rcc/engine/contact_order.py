"""Puts a lane's contacts in the order in which EvoGym's walk over its box trees would reach them."""

import math

from rcc.engine.compilation import inlined, kernel
from rcc.engine.records import Record, Work, World


@kernel
def order_contacts(world: World, work: Work, lane: int) -> None:
    """Fill `work.order`, by insertion sort."""
    contacts, order = work.contacts, work.order
    for index in range(work.tally[0].contacts[lane]):
        slot = index
        while slot > 0 and _precedes(world, work, lane, contacts[lane, index], contacts[lane, order[slot - 1]]):
            order[slot] = order[slot - 1]
            slot -= 1
        order[slot] = index


@inlined
def _precedes(world: World, work: Work, lane: int, a: Record, b: Record) -> bool:
    first, second = world.voxels[a.first].root, world.voxels[a.second].root
    if first != world.voxels[b.first].root:
        return first < world.voxels[b.first].root
    if second != world.voxels[b.second].root:
        return second < world.voxels[b.second].root
    if a.first == b.first:
        return a.turn < b.turn if a.second == b.second else a.second < b.second
    if a.second == b.second or (a.first < b.first) == (a.second < b.second):
        return a.first < b.first
    # The two trees disagree, so the one whose split parts the contacts first decides.
    while True:
        if _area(world, work, lane, first) < _area(world, work, lane, second):
            second, other = _child(world, second, a.second), _child(world, second, b.second)
            if second != other:
                return a.second < b.second
        else:
            first, other = _child(world, first, a.first), _child(world, first, b.first)
            if first != other:
                return a.first < b.first


@inlined
def _child(world: World, index: int, voxel: int) -> int:
    node = world.nodes[index]
    return node.first if voxel < world.nodes[node.first].stop else node.second


@inlined
def _area(world: World, work: Work, lane: int, index: int) -> float:
    node = world.nodes[index]
    if node.start >= world.settings[0].moving_voxels:
        return node.fixed_area
    left, bottom, right, top = math.inf, math.inf, -math.inf, -math.inf
    for voxel in range(node.start, node.stop):
        box = work.boxes[voxel]
        left, bottom = min(left, box.low[0, lane]), min(bottom, box.low[1, lane])
        right, top = max(right, box.high[0, lane]), max(top, box.high[1, lane])
    return (right - left) * (top - bottom)
