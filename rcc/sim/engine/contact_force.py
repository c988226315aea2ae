"""Turns contacts into forces: a push along the side's normal, damping and friction."""

import math

from rcc.sim.engine.compilation import inlined, kernel
from rcc.sim.engine.contact import offset
from rcc.sim.engine.contact_order import order_contacts
from rcc.sim.engine.lanes import LANES
from rcc.sim.engine.records import Record, Work, World
from rcc.sim.engine.springs import SUBSTEP

_STIFFNESS = 2.1e6
_BASE_DEPTH = 0.005
_DAMPING = 140.0
_GRIP = 0.2

Vector = tuple[float, float]


@kernel
def apply_contacts(world: World, work: Work) -> None:
    for lane in range(LANES):
        if work.tally[0].contacts[lane]:
            order_contacts(world, work, lane)
            for slot in range(work.tally[0].contacts[lane]):
                _apply(world, work.points, lane, work.contacts[lane, work.order[slot]])


@inlined
def _apply(world: World, points: Record, lane: int, contact: Record) -> None:
    side, point = world.springs[contact.side], points[contact.point]
    run, rise = offset(points, lane, side.first, side.second)
    normal = _unit((-rise, run))
    reach = _BASE_DEPTH + contact.depth
    push = (normal[0] * _STIFFNESS * reach, normal[1] * _STIFFNESS * reach)
    # EvoGym normalises twice, which can move the last bit.
    normal = _unit(normal)
    friction = _friction(world.settings[0].friction, normal, push, _velocity(point, lane))
    # Terrain points gather forces too, but nothing reads them.
    _add(point, lane, push, _damping(normal, _velocity(point, lane)), -1.0, friction, 1.0)
    for end in (points[side.first], points[side.second]):
        _add(end, lane, push, _damping(normal, _velocity(end, lane)), 1.0, friction, -0.5)


@inlined
def _add(point: Record, lane: int, push: Vector, damping: Vector, sign: float, friction: Vector, share: float) -> None:
    for axis in range(2):
        pushed = point.contact[axis, lane] + (push[axis] + sign * damping[axis]) * share
        point.contact[axis, lane] = pushed + friction[axis] * share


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
def _damping(normal: Vector, velocity: Vector) -> Vector:
    speed = normal[0] * velocity[0] + normal[1] * velocity[1]
    return normal[0] * speed * _DAMPING, normal[1] * speed * _DAMPING


@inlined
def _friction(friction: float, normal: Vector, push: Vector, velocity: Vector) -> Vector:
    tangent = (-normal[1], normal[0])
    speed = tangent[0] * velocity[0] + tangent[1] * velocity[1]
    load = math.sqrt(push[0] * push[0] + push[1] * push[1])
    slip = math.copysign(math.tanh(abs(speed) / (_GRIP * load)), -speed)
    return friction * tangent[0] * _GRIP * load * slip, friction * tangent[1] * _GRIP * load * slip
