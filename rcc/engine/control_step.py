"""One control step of any number of rollouts, LANES at a time."""

import math

from rcc.engine.compilation import entry_point, kernel
from rcc.engine.contact_force import apply_contacts
from rcc.engine.lanes import LANES
from rcc.engine.proximity import find_contacts, has_drifted, list_candidates, tangled_lanes, update_boxes
from rcc.engine.records import Record, Work, World
from rcc.engine.sensors import POSITION, PREVIOUS, VELOCITY, judge_step, progress
from rcc.engine.springs import integrate
from rcc.engine.strain import limit_rigid_strain, limit_strain
from rcc.tasks.tasks import ACTION_RANGE

_SUBSTEPS = 30
_LOWEST, _HIGHEST = ACTION_RANGE


@entry_point
def advance(
    world: World,
    work: Work,
    states: Record,
    which: Record,
    actions: Record,
    rewards: Record,
    ended: Record,
    unstable: Record,
) -> None:
    """Step `states[which]`. Lanes are dealt anew each step, so a finished rollout leaves none idle."""
    for first in range(0, len(which), LANES):
        count = min(LANES, len(which) - first)
        for lane in range(LANES):
            slot = first + min(lane, count - 1)
            _load_lane(world, work, lane, states[which[slot]], actions[slot])
        stable = _run_substeps(world, work, (1 << count) - 1)
        for lane in range(count):
            slot = first + lane
            state = states[which[slot]]
            before = progress(world, state)
            unstable[slot] = not (stable >> lane & 1 and _is_finite(world, work, lane))
            if not unstable[slot]:
                _save_lane(work, lane, state)
            rewards[slot], ended[slot] = judge_step(world, work, state, before, unstable[slot])


@kernel
def _run_substeps(world: World, work: Work, live: int) -> int:
    """Returns those of the `live` lanes that stayed stable."""
    for substep in range(_SUBSTEPS):
        update_boxes(world, work)
        if substep == 0 or has_drifted(world, work):
            list_candidates(world, work)
        live &= ~tangled_lanes(world, work)
        find_contacts(world, work, live)
        apply_contacts(world, work)
        integrate(world, work)
        limit_strain(world, work)
        limit_rigid_strain(world, work)
    return live


@kernel
def _load_lane(world: World, work: Work, lane: int, state: Record, action: Record) -> None:
    for index in range(state.shape[2]):
        point = work.points[index]
        for axis in range(2):
            point.position[axis, lane] = state[POSITION, axis, index]
            point.velocity[axis, lane] = state[VELOCITY, axis, index]
            point.previous[axis, lane] = state[PREVIOUS, axis, index]
    for index in range(len(world.drives)):
        drive = world.drives[index]
        total = 0.0
        for driver in range(drive.count):
            total += min(max(action[drive.actuators[driver]], _LOWEST), _HIGHEST)
        work.pulls[drive.spring].goal[lane] = total * (world.springs[drive.spring].rest / drive.count)


@kernel
def _save_lane(work: Work, lane: int, state: Record) -> None:
    for index in range(state.shape[2]):
        point = work.points[index]
        for axis in range(2):
            state[POSITION, axis, index] = point.position[axis, lane]
            state[VELOCITY, axis, index] = point.velocity[axis, lane]
            state[PREVIOUS, axis, index] = point.previous[axis, lane]


@kernel
def _is_finite(world: World, work: Work, lane: int) -> bool:
    """Physics far from the stock values can blow the integrator up without tangling the mesh."""
    total = 0.0
    for index in range(world.settings[0].moving_points):
        total += abs(work.points[index].position[0, lane]) + abs(work.points[index].position[1, lane])
    return math.isfinite(total)
