"""One substep of spring dynamics, by classic Runge-Kutta.

Stage 2's positions need no force, and stage 4's need only stage 2's. So one sweep over the springs serves two
stages, called early and late.
"""

import math

import numpy as np

from rcc.engine.compilation import inlined, kernel
from rcc.engine.lanes import Lanes, bits, load, lowest_bit, planar, record_at, select, sixth, sqrt, store
from rcc.engine.records import Record, Work, World

SUBSTEP = 1e-4
_CONVERGENCE = 0.006
_FLOOR_STIFFNESS = 1.4e7
_FLOOR_GRIP = 0.2
_TANH_IS_ONE = 22.0
"""From here on, to the last bit."""


@inlined
def squared(vector: Lanes) -> Lanes:
    return vector.x * vector.x + vector.y * vector.y


@kernel
def integrate(world: World, work: Work) -> None:
    settings, points = world.settings[0], work.points
    lowest = planar(0.0, 0.0).y
    for index in range(settings.moving_points):
        point = points[index]
        position = load(point.position)
        store(point.previous, position)
        lowest = _set_trials(point, position, position + load(point.velocity) * SUBSTEP * 0.5, lowest)
    # The plane at y = 0 is rarely touched, so each loop over the points has a version without it.
    _sum_pulls(work.first_sweep, settings.first_lag, work, True)
    lowest = _first_two_stages(world, work, True) if bits(lowest < 0.0) else _first_two_stages(world, work, False)
    _sum_pulls(work.second_sweep, settings.second_lag, work, False)
    if bits(lowest < 0.0):
        _last_two_stages(world, work, True)
    else:
        _last_two_stages(world, work, False)
    # Held points took part in the trial stages, but stay where they are.
    for index in range(settings.free_points, settings.moving_points):
        store(points[index].early_force, 0.0)
        store(points[index].late_force, 0.0)
        store(points[index].contact, 0.0)


@inlined
def _set_trials(point: Record, early: Lanes, late: Lanes, lowest: Lanes) -> Lanes:
    store(point.early, early)
    store(point.late, late)
    lower = select(early.y < late.y, early.y, late.y)
    return select(lower < lowest, lower, lowest)


@inlined
def _sum_pulls(sweep: Record, lag: int, work: Work, is_first_sweep: bool) -> None:
    """A point sums the springs that start at it, then those that end at it.

    The second ends trail the first by `lag` springs, so that they use the time spent waiting for roots.
    """
    for index in range(len(sweep)):
        _pull_first_end(sweep[index], work, is_first_sweep)
        if index >= lag:
            _pull_second_end(sweep[np.uint64(index - lag)], work)
    for index in range(max(len(sweep) - lag, 0), len(sweep)):
        _pull_second_end(sweep[index], work)


@inlined
def _pull_second_end(turn: Record, work: Work) -> None:
    point, pull = record_at(work.points, turn.landing_point), record_at(work.pulls, turn.landing_spring)
    store(point.early_force, load(point.early_force) + load(pull.early))
    store(point.late_force, load(point.late_force) + load(pull.late))


@inlined
def _pull_first_end(spring: Record, work: Work, is_first_sweep: bool) -> None:
    first, second = record_at(work.points, spring.first), record_at(work.points, spring.second)
    pull = record_at(work.pulls, spring.spring)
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


@inlined
def _first_two_stages(world: World, work: Work, with_floor: bool) -> Lanes:
    """Returns the lowest of the next two stages' heights, or 0."""
    constants, lowest = _constants(world), planar(0.0, 0.0).y
    for index in range(world.settings[0].moving_points):
        point = work.points[index]
        position, velocity = load(point.position), load(point.velocity)
        first_kick = _kick(point, point.early, point.early_force, velocity, constants, with_floor)
        second_velocity = velocity + first_kick * 0.5
        second_kick = _kick(point, point.late, point.late_force, second_velocity, constants, with_floor)
        third_velocity = velocity + second_kick * 0.5
        second_travel, third_travel = second_velocity * SUBSTEP, third_velocity * SUBSTEP
        lowest = _set_trials(point, position + second_travel * 0.5, position + third_travel, lowest)
        store(point.third_velocity, third_velocity)
        store(point.travel, velocity * SUBSTEP + 2.0 * second_travel + 2.0 * third_travel)
        store(point.kick, first_kick + 2.0 * second_kick)
    return lowest


@inlined
def _last_two_stages(world: World, work: Work, with_floor: bool) -> None:
    constants = _constants(world)
    for index in range(world.settings[0].free_points):
        point = work.points[index]
        velocity = load(point.velocity)
        third_kick = _kick(point, point.early, point.early_force, load(point.third_velocity), constants, with_floor)
        fourth_velocity = velocity + third_kick
        fourth_kick = _kick(point, point.late, point.late_force, fourth_velocity, constants, with_floor)
        store(point.position, load(point.position) + sixth(load(point.travel) + fourth_velocity * SUBSTEP))
        store(point.velocity, velocity + sixth(load(point.kick) + 2.0 * third_kick + fourth_kick))
        store(point.contact, 0.0)


@inlined
def _constants(world: World) -> tuple[float, float, float, float]:
    settings = world.settings[0]
    return -settings.drag, settings.mass * -settings.gravity, 1 / settings.mass, settings.floor_friction


@inlined
def _kick(
    point: Record, trial: Record, summed: Record, velocity: Lanes, constants: tuple[float, ...], with_floor: bool
) -> Lanes:
    """One stage's change of velocity. Clears the `summed` spring force for the next sweep."""
    drag, weight, inverse_mass, floor_friction = constants
    force = load(summed) + velocity * drag
    force = planar(force.x, force.y + weight) + load(point.contact)
    if with_floor and bits(load(trial).y < 0.0):
        force = _with_floor(force, load(trial).y, velocity.x, summed, floor_friction)
    store(summed, 0.0)
    return force * inverse_mass * SUBSTEP


@inlined
def _with_floor(force: Lanes, height: Lanes, speed: Lanes, scratch: Record, friction: float) -> Lanes:
    """A plane at y = 0 catches whatever leaves the terrain."""
    normal = select(height < 0.0, height, 0.0) * -_FLOOR_STIFFNESS
    sliding = speed * normal * _FLOOR_GRIP
    slip = select(sliding < 0.0, -1.0, 1.0)
    unsaturated = bits((height < 0.0) & (sliding * slip < _TANH_IS_ONE))
    if unsaturated:
        store(scratch, planar(slip, sliding))
        _take_tanh(scratch, unsaturated)
        slip = load(scratch).x
    return planar(force.x + -friction * (normal * slip), force.y + normal)


@kernel
def _take_tanh(values: Record, lanes: int) -> None:
    """In these lanes, set x to the tanh of y."""
    while lanes:
        lane, lanes = lowest_bit(lanes), lanes & (lanes - 1)
        values[0, lane] = math.tanh(values[1, lane])
