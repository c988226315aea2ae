"""One control step of any number of rollouts, LANES at a time."""

import math

from rcc.engine.compilation import entry_point, kernel
from rcc.engine.constants import POSITION, PREVIOUS, VELOCITY
from rcc.engine.contact_force import apply_contacts
from rcc.engine.depth import find_depths
from rcc.engine.lanes import LANES
from rcc.engine.proximity import find_contacts, has_drifted, list_candidates, tangled_lanes, update_boxes
from rcc.engine.records import Record, Work, World
from rcc.engine.springs import integrate
from rcc.engine.strain import limit_rigid_strain, limit_strain


@entry_point
def advance(
    world: World, work: Work, states: Record, placements: Record, actions: Record, substeps: int, outcomes: Record
) -> None:
    """Step `states` in place, and fill each one's outcome. One that becomes unstable is left as it was."""
    for first in range(0, len(states), LANES):
        count = min(LANES, len(states) - first)
        for lane in range(LANES):
            slot = first + min(lane, count - 1)
            if work.tally[0].placements[lane] != placements[slot]:
                _load_terrain(world, work, lane, placements[slot])
            _load_lane(world, work, lane, states[slot], actions[slot])
        stable = _run_substeps(world, work, (1 << count) - 1, substeps)
        for lane in range(count):
            outcome = outcomes[first + lane]
            outcome.unstable = not (stable >> lane & 1 and _is_finite(world, work, lane))
            outcome.depth = 0.0 if outcome.unstable else work.tally[0].depths[lane]
            if not outcome.unstable:
                _save_lane(work, lane, states[first + lane])


@kernel
def _run_substeps(world: World, work: Work, live: int, substeps: int) -> int:
    """Returns those of the `live` lanes that stayed stable."""
    for substep in range(substeps + 1):
        update_boxes(world, work)
        if substep == 0 or has_drifted(world, work):
            list_candidates(world, work, live)
        if substep == substeps:
            break
        live &= ~tangled_lanes(world, work)
        find_contacts(world, work, live)
        apply_contacts(world, work)
        integrate(world, work)
        limit_strain(world, work)
        limit_rigid_strain(world, work)
    find_depths(world, work, live)
    return live


@kernel
def _load_terrain(world: World, work: Work, lane: int, placement: int) -> None:
    """Put all that stands still where a placement has it."""
    settings, start = world.settings[0], world.starts[placement]
    work.tally[0].placements[lane] = placement
    for axis in range(2):
        for index in range(settings.moving_points, start.shape[1]):
            point, place = work.points[index], start[axis, index]
            point.position[axis, lane] = point.previous[axis, lane] = place
            point.early[axis, lane] = point.late[axis, lane] = place
        for index in range(settings.moving_voxels, len(world.voxels)):
            corners, box = world.voxels[index].corners, work.boxes[index]
            box.low[axis, lane], box.high[axis, lane] = start[axis, corners[3]], start[axis, corners[1]]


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
            total += action[drive.actuators[driver]]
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
