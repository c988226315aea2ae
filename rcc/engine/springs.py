"""One substep of spring dynamics, by classic Runge-Kutta.

Stage 2's positions need no force, and stage 4's need only stage 2's. So one sweep over the springs serves two
stages, called early and late.
"""

import math

from rcc.engine.compilation import inlined, kernel
from rcc.engine.lanes import Lanes, add_scaled, bits, lesser, lowest_bit, paired, planar, rarely, select
from rcc.engine.memory import Record, in_lane
from rcc.engine.quotients import over_root, sixth, sqrt

SUBSTEP = 1e-4
_CONVERGENCE = 0.006
_FLOOR_STIFFNESS = 1.4e7
_FLOOR_GRIP = 0.2
_TANH_IS_ONE = 22.0
"""From here on, to the last bit."""

Constants = tuple[float, float, float, float]


@inlined
def squared(vector: Lanes) -> Lanes:
    squares = vector * vector
    return squares.x + squares.y


@inlined
def begin_trials(point: Record) -> None:
    point.trial = paired(point.position, add_scaled(point.position, point.velocity * SUBSTEP, 0.5))


@kernel
def integrate(world: Record, work: Record, island: Record) -> None:
    """The island's points must have begun their trials."""
    constants = (-world.drag, world.mass * -world.gravity, 1 / world.mass, world.floor_friction)
    points = work.points
    for index in range(island.first_sweep.start, island.first_sweep.stop):
        turn = world.turns[index]
        _first_two_stages(work, turn, _summed_pulls(world, work, turn, True), constants)
    for index in range(island.second_sweep.start, island.second_sweep.stop):
        turn = world.turns[index]
        _last_two_stages(work, turn, _summed_pulls(world, work, turn, False), constants)
    # Held points took part in the trial stages, but stay where they are. Another island may have a spring to them.
    for index in range(island.held.start, island.held.stop):
        points[index].trial = points[index].position


@inlined
def _summed_pulls(world: Record, work: Record, turn: Record, is_first_sweep: bool) -> Lanes:
    """Take a turn's pulls. Returns the sum of those on its point, but for the turn's sign."""
    points, pulls, lengths = work.points, work.pulls, work.lengths
    for index in range(turn.pulls.start, turn.pulls.stop):
        spring = world.pulls[index]
        span, wanted = points[spring.first].trial - points[spring.second].trial, lengths[spring.length]
        square = squared(span)
        length = sqrt(square)
        if is_first_sweep:
            wanted.working = length.early + (wanted.goal - length.early) * _CONVERGENCE
        pulls[spring.slot].force = span * over_root((length - wanted.working) * spring.stiffness, length, square)
    term = world.terms[turn.first_term]
    force = pulls[term.slot].force
    while not term.is_last:
        term = term[1]
        force = add_scaled(force, pulls[term.slot].force, term.sign)
    return force


@inlined
def _first_two_stages(work: Record, turn: Record, pull: Lanes, constants: Constants) -> None:
    point = work.points[turn.point]
    position, velocity, height = point.position, point.velocity, point.trial.y
    is_rare = _is_rare(height, constants)
    first_kick = _kick(work, turn, pull.early, point.contact, velocity, height.early, is_rare, constants)
    second_velocity = add_scaled(velocity, first_kick, 0.5)
    second_kick = _kick(work, turn, pull.late, point.contact, second_velocity, height.late, is_rare, constants)
    third_velocity = add_scaled(velocity, second_kick, 0.5)
    point.trial = paired(add_scaled(position, second_velocity * SUBSTEP, 0.5), position + third_velocity * SUBSTEP)
    point.first_kick, point.second_kick, point.previous = first_kick, second_kick, position


@inlined
def _last_two_stages(work: Record, turn: Record, pull: Lanes, constants: Constants) -> None:
    point = work.points[turn.point]
    velocity, first_kick, second_kick, height = point.velocity, point.first_kick, point.second_kick, point.trial.y
    is_rare = _is_rare(height, constants)
    second_velocity, third_velocity = add_scaled(velocity, first_kick, 0.5), add_scaled(velocity, second_kick, 0.5)
    third_kick = _kick(work, turn, pull.early, point.contact, third_velocity, height.early, is_rare, constants)
    fourth_velocity = velocity + third_kick
    fourth_kick = _kick(work, turn, pull.late, point.contact, fourth_velocity, height.late, is_rare, constants)
    travel = add_scaled(add_scaled(velocity * SUBSTEP, second_velocity * SUBSTEP, 2.0), third_velocity * SUBSTEP, 2.0)
    point.position += sixth(travel + fourth_velocity * SUBSTEP)
    point.velocity = velocity + sixth(
        add_scaled(add_scaled(first_kick, second_kick, 2.0), third_kick, 2.0) + fourth_kick
    )


@inlined
def _is_rare(heights: Lanes, constants: Constants) -> bool:
    """Whether a point is under the plane, or has another mass than 1."""
    return (bits(lesser(heights.early, heights.late) < 0.0) != 0) | (constants[2] != 1.0)


@inlined
def _kick(
    work: Record,
    turn: Record,
    pull: Lanes,
    contact: Lanes,
    velocity: Lanes,
    height: Lanes,
    is_rare: bool,
    constants: Constants,
) -> Lanes:
    """One stage's change of velocity. A plane at y = 0 catches whatever leaves the terrain."""
    drag, weight, inverse_mass, floor_friction = constants
    force = add_scaled(velocity * drag, pull, turn.sign) + planar(-0.0, weight) + contact
    if rarely(is_rare):
        normal = lesser(height, 0.0) * -_FLOOR_STIFFNESS
        sliding = velocity.x * normal * _FLOOR_GRIP
        slip = select(sliding < 0.0, -1.0, 1.0)
        unsaturated = bits((height < 0.0) & (sliding * slip < _TANH_IS_ONE))
        if rarely(unsaturated != 0):
            work.slip = planar(slip, sliding)
            _take_tanh(work, unsaturated)
            slip = work.slip.x
        force = (force + planar(-floor_friction * (normal * slip), normal)) * inverse_mass
    return force * SUBSTEP


@kernel
def _take_tanh(work: Record, lanes: int) -> None:
    """In these lanes, set the slip's x to the tanh of its y."""
    while lanes:
        lane, lanes = in_lane(work, lowest_bit(lanes)), lanes & (lanes - 1)
        lane.slip = planar(math.tanh(lane.slip.y), 0.0)
