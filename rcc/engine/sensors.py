"""Rewards and observations from a rollout's state, a (3, 2, moving points) array.

EvoGym's Python layer converts to voxel units and back, and a trained policy amplifies any difference in
what it senses. So these follow its rounding too.
"""

import math

from rcc.engine.compilation import entry_point, kernel
from rcc.engine.orientation import orientation
from rcc.engine.records import Record, Work, World
from rcc.tasks.tasks import VOXEL_SIZE

POSITION, VELOCITY, PREVIOUS = range(3)
SIGHT = 5
"""The floor is sensed this many voxels ahead, behind and down."""

_PENALTY = 3.0
_DROPPED_HEIGHT = 3.0 * VOXEL_SIZE
_DROP_WEIGHT = 10.0


@kernel
def progress(world: World, state: Record) -> tuple[float, float, float]:
    """The robot's mean x, then the box's mean x and y, which are NaN where there is no box."""
    robot, moving = world.settings[0].robot_points, state.shape[2]
    xs, ys = state[POSITION, 0], state[POSITION, 1]
    return (
        _mean(xs, 0, robot, VOXEL_SIZE),
        _mean(xs, robot, moving, VOXEL_SIZE),
        _mean(ys, robot, moving, VOXEL_SIZE),
    )


@kernel
def judge_step(
    world: World, work: Work, state: Record, before: tuple[float, float, float], unstable: bool
) -> tuple[float, bool]:
    """The step's reward, and whether it ends the episode."""
    settings = world.settings[0]
    x, box_x, box_y = progress(world, state)
    reward, ended = x - before[0], unstable
    if settings.moving_points > settings.robot_points:
        reward = (box_x - before[1]) * 0.5 + reward * 0.5
        if box_y < _DROPPED_HEIGHT:
            reward += _DROP_WEIGHT * (box_y - before[2])
    if unstable:
        reward -= _PENALTY
    if x > settings.finish_line:
        reward, ended = reward + settings.finish_bonus, True
    if settings.on_stairs and math.pi / 2 < orientation(state[POSITION], world.start, work.terms) < 3 * math.pi / 2:
        reward, ended = reward - _PENALTY, True
    return reward, ended


@entry_point
def observe(world: World, work: Work, states: Record, which: Record, observations: Record) -> None:
    settings = world.settings[0]
    robot, moving = settings.robot_points, settings.moving_points
    for slot in range(len(which)):
        state, out = states[which[slot]], observations[slot]
        filled = 6 if moving > robot else 3 if settings.on_stairs else 2
        centre = (_mean(state[POSITION, 0], 0, robot, 1.0), _mean(state[POSITION, 1], 0, robot, 1.0))
        for axis in range(2):
            positions, velocities = state[POSITION, axis], state[VELOCITY, axis]
            if moving > robot:
                out[axis] = _mean(velocities, 0, robot, VOXEL_SIZE)
                out[2 + axis] = _mean(positions, robot, moving, VOXEL_SIZE) - _mean(positions, 0, robot, VOXEL_SIZE)
                out[4 + axis] = _mean(velocities, robot, moving, VOXEL_SIZE)
            else:
                out[axis] = _mean(velocities, 0, robot, 1.0) * VOXEL_SIZE
            for point in range(robot):
                out[filled + axis * robot + point] = (positions[point] / VOXEL_SIZE - centre[axis]) * VOXEL_SIZE
        if settings.on_stairs:
            out[2] = orientation(state[POSITION], world.start, work.terms)
            _sense_floor(world, centre, out[filled + 2 * robot :])


@kernel
def _mean(values: Record, start: int, stop: int, scale: float) -> float:
    """The mean of values taken to voxel units and then scaled."""
    total = 0.0
    for index in range(start, stop):
        total += values[index] / VOXEL_SIZE * scale
    return total / (stop - start)


@kernel
def _sense_floor(world: World, centre: tuple[float, float], out: Record) -> None:
    """The drop to the highest terrain point below the centre, in each one-voxel strip."""
    x, y = centre
    for strip in range(len(out)):
        out[strip] = -math.inf
    for point in range(world.settings[0].moving_points, world.start.shape[1]):
        if abs(world.start[0, point] - x * VOXEL_SIZE) < (SIGHT + 1) * VOXEL_SIZE:
            column, height = world.start[0, point] / VOXEL_SIZE, world.start[1, point] / VOXEL_SIZE
            nearest = round(column - x)
            for step in range(max(nearest - 1, -SIGHT), min(nearest + 1, SIGHT) + 1):
                if height < y and x + (step - 0.5) < column < x + (step + 0.5):
                    out[step + SIGHT] = max(out[step + SIGHT], height)
    for strip in range(len(out)):
        height = out[strip] if out[strip] > -math.inf else y - SIGHT
        out[strip] = min(y - height, SIGHT) * VOXEL_SIZE
