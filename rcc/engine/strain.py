"""Pulls overstretched and overcompressed springs back towards their limits."""

from rcc.engine.compilation import inlined, kernel
from rcc.engine.lanes import Lanes, bits, load, select, sqrt, store
from rcc.engine.records import Record, Work, World
from rcc.engine.springs import squared

_SHARE = 0.8
_RIGID_SHARE = 0.5


@kernel
def limit_strain(world: World, work: Work) -> None:
    """Correct all strained springs at once, from the same positions."""
    points, strained, pulls = work.points, work.strained, work.pulls
    count = 0
    for index in range(len(world.limits)):
        limit = world.limits[index]
        # Always written and only sometimes kept, since a branch here would often be mispredicted.
        strained[count] = index
        count += bits(_is_past(limit, squared(_span(limit, points)))) != 0
    for slot in range(count):
        limit = world.limits[strained[slot]]
        store(pulls[slot].early, _excess(limit, _span(limit, points)) * _SHARE)
    for slot in range(count):
        first = points[world.limits[strained[slot]].first_moved]
        store(first.position, load(first.position) - load(pulls[slot].early))
    for slot in range(count):
        second = points[world.limits[strained[slot]].second_moved]
        store(second.position, load(second.position) + load(pulls[slot].early))


@kernel
def limit_rigid_strain(world: World, work: Work) -> None:
    """Correct rigid voxels' sides one after another. As in EvoGym, this moves fixed ends too."""
    in_robot = world.settings[0].robot_rigid_limits
    for index in range(len(world.rigid_limits)):
        limit = world.rigid_limits[index]
        first, second = work.points[limit.first], work.points[limit.second]
        span = _span(limit, work.points)
        # A loose block is mostly within its limits. A robot is not, and a test would often be mispredicted.
        if index < in_robot or bits(_is_past(limit, squared(span))):
            correction = _excess(limit, span) * _RIGID_SHARE
            store(first.position, load(first.position) - correction)
            store(second.position, load(second.position) + correction)


@inlined
def _span(limit: Record, points: Record) -> Lanes:
    return load(points[limit.first].position) - load(points[limit.second].position)


@inlined
def _is_past(limit: Record, square: Lanes) -> Lanes:
    return (square < limit.short_squared) | (square > limit.long_squared)


@inlined
def _excess(limit: Record, span: Lanes) -> Lanes:
    """Each end's half of the way back to the limit; zero in lanes within it."""
    square = squared(span)
    length = sqrt(square)
    bound = select(square > limit.long_squared, limit.longest, limit.shortest)
    return span * select(_is_past(limit, square), (length - bound) / (length * 2.0), 0.0)
