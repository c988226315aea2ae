"""One substep of spring dynamics, by classic Runge-Kutta.

Stage 2's positions need no force, and stage 4's need only stage 2's. So one sweep over the springs serves two
stages, called early and late.
"""

import math

from rcc.engine.compilation import inlined, kernel
from rcc.engine.simd.lanes import Lanes, add_scaled, bits, lesser, lowest_bit, paired, planar, rarely, select
from rcc.engine.simd.memory import Record, in_lane
from rcc.engine.simd.quotients import over_root, sixth, sqrt_with_hint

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
    # Most points are above the plane at y = 0 and have a mass of 1, and take a shorter path.
    level = 0.0 if world.mass == 1 else math.inf
    for index in range(island.first_sweep.start, island.first_sweep.stop):
        turn = work.turns[index]
        pull, height = _summed_pulls(turn, True), turn.point.trial.y
        if rarely(bits(lesser(height.early, height.late) < level) != 0):
            _rare_stages(work, turn, pull, True, constants)
        else:
            _first_two_stages(work, turn, pull, False, constants)
    for index in range(island.second_sweep.start, island.second_sweep.stop):
        turn = work.turns[index]
        pull, height = _summed_pulls(turn, False), turn.point.trial.y
        if rarely(bits(lesser(height.early, height.late) < level) != 0):
            _rare_stages(work, turn, pull, False, constants)
        else:
            _last_two_stages(work, turn, pull, False, constants)
    # Held points took part in the trial stages, but stay where they are. Another island may have a spring to them.
    for index in range(island.held.start, island.held.stop):
        work.points[index].trial = work.points[index].position


@kernel
def _rare_stages(work: Record, turn: Record, pull: Lanes, is_first_sweep: bool, constants: Constants) -> None:
    """Kept apart, so that it takes no registers from the usual path."""
    if is_first_sweep:
        _first_two_stages(work, turn, pull, True, constants)
    else:
        _last_two_stages(work, turn, pull, True, constants)


@inlined
def _summed_pulls(turn: Record, is_first_sweep: bool) -> Lanes:
    """Take a turn's pulls. Returns the sum of those on its point, but for the turn's sign."""
    spring, left = turn.pulls, turn.pull_count
    while left:
        span = spring.first.trial - spring.second.trial
        length, hint = sqrt_with_hint(squared(span))
        if is_first_sweep:
            spring.length.working = length.early + (spring.length.goal - length.early) * _CONVERGENCE
        spring.result.force = span * over_root((length - spring.length.working) * spring.stiffness, length, hint)
        spring, left = spring[1], left - 1
    term = turn.terms
    force = term.result.force
    while not term.is_last:
        term = term[1]
        force = add_scaled(force, term.result.force, term.sign)
    return force


@inlined
def _first_two_stages(work: Record, turn: Record, pull: Lanes, is_rare: bool, constants: Constants) -> None:
    point = turn.point
    position, velocity, height = point.position, point.velocity, point.trial.y
    first_kick = _kick(work, turn, pull.early, velocity, height.early, is_rare, constants)
    second_velocity = add_scaled(velocity, first_kick, 0.5)
    second_kick = _kick(work, turn, pull.late, second_velocity, height.late, is_rare, constants)
    third_velocity = add_scaled(velocity, second_kick, 0.5)
    point.trial = paired(add_scaled(position, second_velocity * SUBSTEP, 0.5), position + third_velocity * SUBSTEP)
    point.first_kick, point.second_kick, point.previous = first_kick, second_kick, position


@inlined
def _last_two_stages(work: Record, turn: Record, pull: Lanes, is_rare: bool, constants: Constants) -> None:
    point = turn.point
    velocity, first_kick, second_kick, height = point.velocity, point.first_kick, point.second_kick, point.trial.y
    second_velocity, third_velocity = add_scaled(velocity, first_kick, 0.5), add_scaled(velocity, second_kick, 0.5)
    third_kick = _kick(work, turn, pull.early, third_velocity, height.early, is_rare, constants)
    fourth_velocity = velocity + third_kick
    fourth_kick = _kick(work, turn, pull.late, fourth_velocity, height.late, is_rare, constants)
    travel = add_scaled(add_scaled(velocity * SUBSTEP, second_velocity * SUBSTEP, 2.0), third_velocity * SUBSTEP, 2.0)
    kicks = add_scaled(add_scaled(first_kick, second_kick, 2.0), third_kick, 2.0)
    point.position += sixth(travel + fourth_velocity * SUBSTEP)
    point.velocity = velocity + sixth(kicks + fourth_kick)


@inlined
def _kick(
    work: Record, turn: Record, pull: Lanes, velocity: Lanes, height: Lanes, is_rare: bool, constants: Constants
) -> Lanes:
    """One stage's change of velocity. A plane at y = 0 catches whatever leaves the terrain."""
    drag, weight, inverse_mass, floor_friction = constants
    force = add_scaled(velocity * drag, pull, turn.sign) + planar(-0.0, weight) + turn.point.contact
    if is_rare:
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
