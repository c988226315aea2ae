"""Turns contacts into forces: a push along the side's normal, damping and friction."""

import math

from rcc.engine.compilation import inlined, kernel
from rcc.engine.contact import offset
from rcc.engine.contact_order import order_contacts
from rcc.engine.lanes import LANES
from rcc.engine.records import Record, Work, World
from rcc.engine.springs import SUBSTEP

_STIFFNESS = 2.1e6
_BASE_DEPTH = 0.005
_DAMPING = 140.0
_GRIP = 0.2
_LOOK_BACK = 6

Vector = tuple[float, float]


@kernel
def apply_contacts(world: World, work: Work) -> None:
    """In three passes, so that the processor can overlap one contact's roots, or its tanh, with the next one's."""
    for lane in range(LANES):
        count = work.tally[0].contacts[lane]
        if not count:
            continue
        order_contacts(world, work, lane)
        distinct = 0
        for slot in range(count):
            contact, alike = work.contacts[lane, work.order[slot]], _first_alike(work, lane, slot)
            if alike < slot:
                contact.force = work.contacts[lane, work.order[alike]].force
            else:
                _work_out(world, work.points, lane, contact, work.forces[distinct])
                contact.force, distinct = distinct, distinct + 1
        for index in range(distinct):
            work.forces[index].slip = math.copysign(math.tanh(abs(work.forces[index].slip)), work.forces[index].slip)
        for slot in range(count):
            contact = work.contacts[lane, work.order[slot]]
            side, force = world.springs[contact.side], work.forces[contact.force]
            friction = (force.grip[0] * force.slip, force.grip[1] * force.slip)
            # Points that stand still gather forces too, but nothing reads them.
            _add(work.points[contact.point], lane, force.on_corner, friction, 1.0)
            _add(work.points[side.first], lane, force.on_first, friction, -0.5)
            _add(work.points[side.second], lane, force.on_second, friction, -0.5)


@inlined
def _first_alike(work: Work, lane: int, slot: int) -> int:
    """A corner counts once for each voxel that owns it, so the same contact often came just before."""
    contact = work.contacts[lane, work.order[slot]]
    for earlier in range(max(slot - _LOOK_BACK, 0), slot):
        other = work.contacts[lane, work.order[earlier]]
        if (other.point == contact.point) & (other.side == contact.side):
            return earlier
    return slot


@inlined
def _work_out(world: World, points: Record, lane: int, contact: Record, force: Record) -> None:
    """Fill `force`, but leave in `slip` the number whose tanh it is."""
    side, velocity = world.springs[contact.side], _velocity(world, points, contact.point, lane)
    run, rise = offset(points, lane, side.first, side.second)
    normal = _unit((-rise, run))
    reach = _BASE_DEPTH + contact.depth
    push = (normal[0] * _STIFFNESS * reach, normal[1] * _STIFFNESS * reach)
    # EvoGym normalises twice, which can move the last bit.
    normal = _unit(normal)
    force.on_corner[0], force.on_corner[1] = _damped(push, normal, velocity, -_DAMPING)
    force.on_first[0], force.on_first[1] = _damped(push, normal, _velocity(world, points, side.first, lane), _DAMPING)
    force.on_second[0], force.on_second[1] = _damped(
        push, normal, _velocity(world, points, side.second, lane), _DAMPING
    )
    tangent, friction = (-normal[1], normal[0]), world.settings[0].friction
    load = math.sqrt(push[0] * push[0] + push[1] * push[1])
    force.grip[0], force.grip[1] = friction * tangent[0] * _GRIP * load, friction * tangent[1] * _GRIP * load
    force.slip = -(tangent[0] * velocity[0] + tangent[1] * velocity[1]) / (_GRIP * load)


@inlined
def _add(point: Record, lane: int, push: Record, friction: Vector, share: float) -> None:
    for axis in range(2):
        point.contact[axis, lane] = point.contact[axis, lane] + push[axis] * share + friction[axis] * share


@inlined
def _unit(vector: Vector) -> Vector:
    length = math.sqrt(vector[0] * vector[0] + vector[1] * vector[1])
    return vector[0] / length, vector[1] / length


@inlined
def _velocity(world: World, points: Record, point: int, lane: int) -> Vector:
    """Contacts see the last substep's whole change of position, strain corrections included."""
    now, before = points[point].position, points[point].previous
    if world.settings[0].is_resumed and point < world.settings[0].moving_points:
        return before[0, lane], before[1, lane]
    return (now[0, lane] - before[0, lane]) / SUBSTEP, (now[1, lane] - before[1, lane]) / SUBSTEP


@inlined
def _damped(push: Vector, normal: Vector, velocity: Vector, damping: float) -> Vector:
    speed = normal[0] * velocity[0] + normal[1] * velocity[1]
    return push[0] + normal[0] * speed * damping, push[1] + normal[1] * speed * damping
