"""Turns contacts into forces: a push along the side's normal, damping and friction."""

import math

from rcc.engine.compilation import inlined, kernel
from rcc.engine.contact import find_contacts
from rcc.engine.contact_order import order_contacts
from rcc.engine.simd.lanes import Lanes, planar
from rcc.engine.simd.memory import Record, in_lane
from rcc.engine.springs import SUBSTEP, squared

_STIFFNESS = 2.1e6
_BASE_DEPTH = 0.005
_DAMPING = 140.0
_GRIP = 0.2
_LOOK_BACK = 6


@kernel
def apply_contacts(world: Record, work: Record) -> None:
    """In several passes, so that the processor can overlap one contact's roots, or its tanh, with the next one's."""
    pushes, sequence, distinct, total = work.pushes, work.sequence, 0, 0
    for index in range(work.push_count):
        push = pushes[index]
        points = in_lane(work.points, push.lane)
        points[push.point].contact = points[push.first].contact = points[push.second].contact = 0.0
    for lane in range(work.lanes):
        if not work.intrusion_counts[lane]:
            continue
        count = find_contacts(world, work, lane)
        order_contacts(world, work, lane, count)
        for slot in range(count):
            contact = work.contacts[work.order[slot]]
            contact.push = _earlier_push(work, slot, distinct)
            if contact.push == distinct:
                push, side, distinct = pushes[distinct], world.springs[contact.side], distinct + 1
                push.lane, push.point, push.depth = lane, contact.point, contact.depth
                push.first, push.second = side.first, side.second
            sequence[total], total = contact.push, total + 1
    work.push_count = distinct
    for index in range(distinct):
        _work_out(world, work, pushes[index])
    for index in range(distinct):
        pushes[index].slip = math.copysign(math.tanh(abs(pushes[index].slip)), pushes[index].slip)
    for index in range(total):
        push = pushes[sequence[index]]
        points, friction = in_lane(work.points, push.lane), push.grip * push.slip
        # Points that stand still gather forces too, but nothing reads them.
        corner, first, second = points[push.point], points[push.first], points[push.second]
        corner.contact = corner.contact + push.on_corner + friction
        first.contact = first.contact + push.on_first * -0.5 + friction * -0.5
        second.contact = second.contact + push.on_second * -0.5 + friction * -0.5


@inlined
def _earlier_push(work: Record, slot: int, otherwise: int) -> int:
    """A corner counts once for each voxel that owns it, so the same contact often came just before."""
    contact = work.contacts[work.order[slot]]
    for earlier in range(max(slot - _LOOK_BACK, 0), slot):
        other = work.contacts[work.order[earlier]]
        if (other.point == contact.point) & (other.side == contact.side):
            return other.push
    return otherwise


@inlined
def _work_out(world: Record, work: Record, push: Record) -> None:
    """Fill a push, but leave in `slip` the number whose tanh it is."""
    points = in_lane(work.points, push.lane)
    side, velocity = (
        points[push.second].position - points[push.first].position,
        _velocity(world, work, points, push.point),
    )
    normal = planar(-side.y, side.x) / math.sqrt(squared(side))
    force = normal * _STIFFNESS * (_BASE_DEPTH + push.depth)
    # EvoGym normalises twice, which can move the last bit.
    normal = normal / math.sqrt(squared(normal))
    push.on_corner = force + normal * _dot(normal, velocity) * -_DAMPING
    push.on_first = force + normal * _dot(normal, _velocity(world, work, points, push.first)) * _DAMPING
    push.on_second = force + normal * _dot(normal, _velocity(world, work, points, push.second)) * _DAMPING
    tangent, load = planar(-normal.y, normal.x), math.sqrt(squared(force))
    push.grip, push.slip = world.friction * tangent * _GRIP * load, -_dot(tangent, velocity) / (_GRIP * load)


@inlined
def _dot(a: Lanes, b: Lanes) -> float:
    return (a * b).x + (a * b).y


@inlined
def _velocity(world: Record, work: Record, points: Record, point: int) -> Lanes:
    """Contacts see the last substep's whole change of position, strain corrections included."""
    if work.is_resumed and point < world.moving_points:
        return points[point].previous
    return (points[point].position - points[point].previous) / SUBSTEP
