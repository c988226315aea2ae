"""One control step of any number of rollouts, as many at a time as the work area has lanes."""

import math
from typing import Any

from rcc.engine.compilation import entry_point, inlined, kernel
from rcc.engine.constants import POSITION, PREVIOUS, VELOCITY
from rcc.engine.contact_force import apply_contacts
from rcc.engine.depth import find_depths
from rcc.engine.islands import list_awake, record_paths, wake_near
from rcc.engine.motion import move_islands
from rcc.engine.proximity import find_intrusions, list_candidates, survey, tangled_lanes
from rcc.engine.simd.lanes import planar
from rcc.engine.simd.memory import Record, in_lane


@entry_point
def advance(
    world: Record,
    work: Record,
    wide: Record,
    rollouts: Any,
    states: Any,
    placements: Any,
    actions: Any,
    ages: Any,
    awake: Any,
    substeps: int,
    unstable: Any,
    depths: Any,
) -> None:
    """Step these `rollouts` of `states` in place. One that becomes unstable is left as it was.

    `awake` says for each rollout and island whether it has left the tape. If it is empty, all have, and `ages` is idle.
    """
    for first in range(0, len(rollouts), work.lanes):
        count = min(work.lanes, len(rollouts) - first)
        for island in range(world.island_count):
            work.awake[island] = not len(awake)
        for lane in range(work.lanes):
            rollout = rollouts[first + min(lane, count - 1)]
            if work.placed[lane] != placements[rollout]:
                load_terrain(world, work, lane, placements[rollout])
            if len(awake):
                work.ages[lane] = ages[rollout]
                for island in range(world.island_count):
                    work.awake[island] |= awake[rollout, island]
        stable, substep = 0, -1
        while substep < 0 or (work.is_disturbed and not work.is_recording):
            list_awake(world, work)
            for lane in range(work.lanes):
                rollout = rollouts[first + min(lane, count - 1)]
                load_lane(world, work, lane, states[rollout], actions[rollout])
            stable = (1 << count) - 1
            for substep in range(substeps + 1):
                if survey(world, work) or substep == 0:
                    list_candidates(world, work, stable)
                    if work.is_replaying:
                        wake_near(world, work, stable)
                if work.is_recording:
                    record_paths(world, work, substep == 0)
                if substep < substeps:
                    stable &= ~tangled_lanes(world, work)
                find_intrusions(world, work, stable)
                if substep == substeps or (work.is_disturbed and not work.is_recording):
                    break
                apply_contacts(world, work)
                move_islands(world, work, wide, substep == 0)
            for lane in range(count):
                find_depths(world, work, lane)
        for lane in range(count):
            rollout = rollouts[first + lane]
            unstable[rollout] = not (stable >> lane & 1 and _is_finite(work, lane))
            depths[rollout] = 0.0 if unstable[rollout] else _save_lane(world, work, lane, states[rollout])


@kernel
def load_terrain(world: Record, work: Record, lane: int, placement: int) -> None:
    """Put all that is fixed where a placement has it."""
    points, starts = in_lane(work.points, lane), work.placements[placement].starts
    work.placed[lane] = placement
    for index in range(world.free_points, world.all_points):
        points[index].position = points[index].previous = starts[index].position
        work.points[index].trial = work.points[index].position
    for index in range(world.moving_voxels, world.all_voxels):
        corners, box = world.voxels[index].corners, in_lane(work.boxes, lane)[index]
        box.low, box.high = starts[corners[3]].position, starts[corners[1]].position


@kernel
def load_lane(world: Record, work: Record, lane: int, state: Any, action: Any) -> None:
    points, lengths = in_lane(work.points, lane), in_lane(work.lengths, lane)
    for slot in range(work.moving_count):
        index = work.awake_points[slot]
        points[index].position = planar(state[POSITION, 0, index], state[POSITION, 1, index])
        points[index].velocity = planar(state[VELOCITY, 0, index], state[VELOCITY, 1, index])
        points[index].previous = planar(state[PREVIOUS, 0, index], state[PREVIOUS, 1, index])
    for index in range(world.drive_count):
        drive = world.drives[index]
        second = action[drive.actuators[1]] if drive.count == 2 else 0.0
        lengths[drive.length].goal = (action[drive.actuators[0]] + second) * drive.share


@kernel
def _save_lane(world: Record, work: Record, lane: int, state: Any) -> float:
    """Returns how far any point lies inside another object."""
    if work.is_replaying:
        first, row = world.islands[0].free.stop, 6 * (work.ages[lane] + 1)
        for kind in range(3):
            for axis in range(2):
                start = (row + 2 * kind + axis) * (world.moving_points - first) - first
                for index in range(first, world.moving_points):
                    state[kind, axis, index] = work.tape.states[start + index]
    for slot in range(work.moving_count):
        index = work.awake_points[slot]
        point = in_lane(work.points, lane)[index]
        state[POSITION, 0, index], state[POSITION, 1, index] = point.position.x, point.position.y
        state[VELOCITY, 0, index], state[VELOCITY, 1, index] = point.velocity.x, point.velocity.y
        state[PREVIOUS, 0, index], state[PREVIOUS, 1, index] = point.previous.x, point.previous.y
    depth = 0.0
    for island in range(world.island_count):
        depth = max(depth, in_lane(work.islands, lane)[island].depth)
    return depth


@inlined
def _is_finite(work: Record, lane: int) -> bool:
    """Physics far from the stock values can blow the integrator up without tangling the mesh."""
    total = 0.0
    for slot in range(work.moving_count):
        position = in_lane(work.points, lane)[work.awake_points[slot]].position
        total += abs(position.x) + abs(position.y)
    return math.isfinite(total)
