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

Vector = tuple[float, float]


@kernel
def apply_contacts(world: World, work: Work) -> None:
    points = work.points
    for lane in range(LANES):
        if not work.tally[0].contacts[lane]:
            continue
        order_contacts(world, work, lane)
        known, forces = (-1, -1), ((0.0, 0.0), (0.0, 0.0), (0.0, 0.0), (0.0, 0.0))
        for slot in range(work.tally[0].contacts[lane]):
            contact = work.contacts[lane, work.order[slot]]
            side = world.springs[contact.side]
            # A corner counts once for each voxel that owns it, so the same contact often comes twice running.
            if known != (int(contact.point), int(contact.side)):
                known, forces = (int(contact.point), int(contact.side)), _forces(world, points, lane, contact)
            # Points that stand still gather forces too, but nothing reads them.
            _add(points[contact.point], lane, forces[0], forces[3], 1.0)
            _add(points[side.first], lane, forces[1], forces[3], -0.5)
            _add(points[side.second], lane, forces[2], forces[3], -0.5)


@inlined
def _forces(world: World, points: Record, lane: int, contact: Record) -> tuple[Vector, Vector, Vector, Vector]:
    """The damped push as the corner and each end of the side feel it, then the friction."""
    side, velocity = world.springs[contact.side], _velocity(points[contact.point], lane)
    run, rise = offset(points, lane, side.first, side.second)
    normal = _unit((-rise, run))
    reach = _BASE_DEPTH + contact.depth
    push = (normal[0] * _STIFFNESS * reach, normal[1] * _STIFFNESS * reach)
    # EvoGym normalises twice, which can move the last bit.
    normal = _unit(normal)
    return (
        _damped(push, normal, velocity, -_DAMPING),
        _damped(push, normal, _velocity(points[side.first], lane), _DAMPING),
        _damped(push, normal, _velocity(points[side.second], lane), _DAMPING),
        _friction(world.settings[0].friction, normal, push, velocity),
    )


@inlined
def _add(point: Record, lane: int, push: Vector, friction: Vector, share: float) -> None:
    for axis in range(2):
        point.contact[axis, lane] = point.contact[axis, lane] + push[axis] * share + friction[axis] * share


@inlined
def _unit(vector: Vector) -> Vector:
    length = math.sqrt(vector[0] * vector[0] + vector[1] * vector[1])
    return vector[0] / length, vector[1] / length


@inlined
def _velocity(point: Record, lane: int) -> Vector:
    """Contacts see the last substep's whole change of position, strain corrections included."""
    now, before = point.position, point.previous
    return (now[0, lane] - before[0, lane]) / SUBSTEP, (now[1, lane] - before[1, lane]) / SUBSTEP


@inlined
def _damped(push: Vector, normal: Vector, velocity: Vector, damping: float) -> Vector:
    speed = normal[0] * velocity[0] + normal[1] * velocity[1]
    return push[0] + normal[0] * speed * damping, push[1] + normal[1] * speed * damping


@inlined
def _friction(friction: float, normal: Vector, push: Vector, velocity: Vector) -> Vector:
    tangent = (-normal[1], normal[0])
    speed = tangent[0] * velocity[0] + tangent[1] * velocity[1]
    load = math.sqrt(push[0] * push[0] + push[1] * push[1])
    slip = math.copysign(math.tanh(abs(speed) / (_GRIP * load)), -speed)
    return friction * tangent[0] * _GRIP * load * slip, friction * tangent[1] * _GRIP * load * slip
