"""One substep of spring dynamics, by classic Runge-Kutta.

Stage 2's positions need no force, and stage 4's need only stage 2's. So one sweep over the springs serves two
stages, called early and late.
"""

import math

from rcc.sim.engine.compilation import inlined, kernel
from rcc.sim.engine.lanes import LANES, Lanes, bits, load, planar, sqrt, store
from rcc.sim.engine.records import Record, Work, World

SUBSTEP = 1e-4
_CONVERGENCE = 0.006
_FLOOR_STIFFNESS = 1.4e7
_FLOOR_GRIP = 0.2


@inlined
def squared(vector: Lanes) -> Lanes:
    return vector.x * vector.x + vector.y * vector.y


@kernel
def integrate(world: World, work: Work) -> None:
    settings = world.settings[0]
    constants = (
        -settings.drag,
        settings.mass * -settings.gravity,
        1 / settings.mass,
        settings.floor_friction,
    )
    points = work.points
    for index in range(settings.moving_points):
        point = points[index]
        position = load(point.position)
        store(point.previous, position)
        store(point.early, position)
        store(point.late, position + load(point.velocity) * SUBSTEP * 0.5)
    _sum_pulls(world, work, True)
    for index in range(settings.moving_points):
        _first_two_stages(points[index], constants)
    _sum_pulls(world, work, False)
    for index in range(settings.moving_points):
        _last_two_stages(points[index], constants)


@inlined
def _sum_pulls(world: World, work: Work, is_first_sweep: bool) -> None:
    points, pulls = work.points, work.pulls
    for index in range(len(pulls)):
        spring, pull = world.springs[index], pulls[index]
        first, second = points[spring.first], points[spring.second]
        early, late = load(first.early) - load(second.early), load(first.late) - load(second.late)
        early_length, late_length = sqrt(squared(early)), sqrt(squared(late))
        if is_first_sweep:
            working = early_length + (load(pull.goal) - early_length) * _CONVERGENCE
            store(pull.working, working)
        else:
            working = load(pull.working)
        early = early * ((early_length - working) * spring.stiffness / early_length)
        late = late * ((late_length - working) * spring.stiffness / late_length)
        store(pull.early, early)
        store(pull.late, late)
        store(first.early_force, load(first.early_force) - early)
        store(first.late_force, load(first.late_force) - late)
    for index in range(len(pulls)):
        second, pull = points[world.springs[index].second], pulls[index]
        store(second.early_force, load(second.early_force) + load(pull.early))
        store(second.late_force, load(second.late_force) + load(pull.late))


@inlined
def _first_two_stages(point: Record, constants: tuple[float, ...]) -> None:
    position, velocity = load(point.position), load(point.velocity)
    first_kick = _kick(point, point.early, point.early_force, velocity, constants)
    second_velocity = velocity + first_kick * 0.5
    second_kick = _kick(point, point.late, point.late_force, second_velocity, constants)
    third_velocity = velocity + second_kick * 0.5
    second_travel, third_travel = second_velocity * SUBSTEP, third_velocity * SUBSTEP
    store(point.early, position + second_travel * 0.5)
    store(point.late, position + third_travel)
    store(point.third_velocity, third_velocity)
    store(point.travel, velocity * SUBSTEP + 2.0 * second_travel + 2.0 * third_travel)
    store(point.kick, first_kick + 2.0 * second_kick)


@inlined
def _last_two_stages(point: Record, constants: tuple[float, ...]) -> None:
    velocity = load(point.velocity)
    third_kick = _kick(point, point.early, point.early_force, load(point.third_velocity), constants)
    fourth_velocity = velocity + third_kick
    fourth_kick = _kick(point, point.late, point.late_force, fourth_velocity, constants)
    store(point.position, load(point.position) + (load(point.travel) + fourth_velocity * SUBSTEP) / 6.0)
    store(point.velocity, velocity + (load(point.kick) + 2.0 * third_kick + fourth_kick) / 6.0)
    store(point.contact, 0.0)


@inlined
def _kick(point: Record, trial: Record, summed: Record, velocity: Lanes, constants: tuple[float, ...]) -> Lanes:
    """One stage's change of velocity. Clears the `summed` spring force for the next sweep."""
    drag, weight, inverse_mass, floor_friction = constants
    force = load(summed) + velocity * drag
    force = planar(force.x, force.y + weight) + load(point.contact)
    if bits(load(trial).y < 0.0):
        store(summed, force)
        store(point.third_velocity, velocity)
        _add_floor(trial, point.third_velocity, summed, floor_friction)
        force = load(summed)
    store(summed, 0.0)
    return force * inverse_mass * SUBSTEP


@kernel
def _add_floor(position: Record, velocity: Record, force: Record, friction: float) -> None:
    """The floor at y = 0 catches whatever leaves the terrain."""
    for lane in range(LANES):
        if position[1, lane] < 0:
            normal = position[1, lane] * -_FLOOR_STIFFNESS
            force[1, lane] += normal
            force[0, lane] += -friction * (normal * math.tanh(velocity[0, lane] * normal * _FLOOR_GRIP))
