"""Pulls overstretched and overcompressed springs back towards their limits."""

from rcc.engine.compilation import inlined, kernel
from rcc.engine.simd.lanes import Lanes, bits, lowest_bit, select
from rcc.engine.simd.memory import Record
from rcc.engine.simd.quotients import sqrt_with_hint
from rcc.engine.springs import squared

_SHARE = 0.8
_RIGID_SHARE = 0.5
_AT_ONCE = 62


@kernel
def limit_strain(work: Record, island: Record) -> None:
    """Correct all strained springs at once, from the same positions."""
    strained, corrections, limits = work.strained, work.corrections, work.limits
    count = 0
    for start in range(island.limits.start, island.limits.stop, _AT_ONCE):
        # A bit for each spring: a branch here would often be mispredicted, and a store would hold up the next loads.
        past = 0
        for index in range(min(start + _AT_ONCE, island.limits.stop) - 1, start - 1, -1):
            limit = limits[index]
            past = 2 * past + (bits(_is_past(limit, squared(limit.first.position - limit.second.position))) != 0)
        while past:
            strained[count], count, past = start + lowest_bit(past), count + 1, past & (past - 1)
    for slot in range(count):
        limit = limits[strained[slot]]
        corrections[slot].shift = _excess(limit, limit.first.position - limit.second.position) * _SHARE
    for slot in range(count):
        limits[strained[slot]].first_moved.position -= corrections[slot].shift
    for slot in range(count):
        limits[strained[slot]].second_moved.position += corrections[slot].shift


@kernel
def limit_rigid_strain(work: Record, island: Record) -> None:
    """Correct rigid voxels' sides one after another. As in EvoGym, this moves fixed ends too."""
    for index in range(island.rigid_limits.start, island.rigid_limits.stop):
        limit = work.rigid_limits[index]
        first, second = limit.first, limit.second
        span = first.position - second.position
        if bits(_is_past(limit, squared(span))):
            correction = _excess(limit, span) * _RIGID_SHARE
            first.position -= correction
            second.position += correction


@inlined
def _is_past(limit: Record, square: Lanes) -> Lanes:
    return (square < limit.short_squared) | (square > limit.long_squared)


@inlined
def _excess(limit: Record, span: Lanes) -> Lanes:
    """Each end's half of the way back to the limit; zero in lanes within it."""
    square = squared(span)
    length = sqrt_with_hint(square)[0]
    bound = select(square > limit.long_squared, limit.longest, limit.shortest)
    return span * select(_is_past(limit, square), (length - bound) / (length * 2.0), 0.0)
