"""The memory that kernels work on: a constant `World`, and a `Work` area that holds LANES rollouts."""

from typing import Any, NamedTuple

import numpy as np

from rcc.engine.lanes import LANES

Record = Any
"""One element of a structured array."""

_INDEX = np.uint32
_NUMBER = (np.float64, (LANES,))
_PLANAR = (np.float64, (2, LANES))


def _record(**fields: Any) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


SETTINGS = _record(
    gravity=float,
    mass=float,
    drag=float,
    friction=float,
    floor_friction=float,
    robot_points=int,
    moving_points=int,
    moving_springs=int,
    lag=int,
    robot_voxels=int,  # like every count of voxels here, of those on the surface
    moving_voxels=int,
    finish_line=float,
    finish_bonus=float,
    on_stairs=bool,
)
LIMIT = _record(
    first=_INDEX,
    second=_INDEX,
    shortest=float,
    longest=float,
    short_squared=float,  # squared lengths below this are too short
    long_squared=float,
)
SPRING = _record(first=_INDEX, second=_INDEX, rest=float, on_surface=bool)
TURN = _record(spring=_INDEX, first=_INDEX, second=_INDEX, stiffness=float, landing_spring=_INDEX, landing_point=_INDEX)
DRIVE = _record(spring=_INDEX, count=_INDEX, actuators=(_INDEX, (2,)))
VOXEL = _record(corners=(_INDEX, (4,)), sides=(_INDEX, (4,)), row=np.int32, column=np.int32, root=_INDEX)
OWNERS = _record(count=_INDEX, voxels=(_INDEX, (4,)), corners=(_INDEX, (4,)))
NODE = _record(start=_INDEX, stop=_INDEX, first=_INDEX, second=_INDEX, fixed_area=float)
COLUMN = _record(start=_INDEX, stop=_INDEX, top=float)


class World(NamedTuple):
    """Points, springs and surface voxels are numbered robot first, then the box, then the terrain."""

    settings: Any
    start: Any
    """(2, points)"""
    springs: Any
    sweep: Any
    """The moving springs in the order in which their first ends, and their second ("landing"), are summed."""
    limits: Any
    """Each moving spring's strain limit."""
    rigid_limits: Any
    drives: Any
    """The springs that actuators drive."""
    voxels: Any
    """Within an object, in the order of its tree's leaves. Roots rise in EvoGym's order of objects."""
    owners: Any
    """For each moving point, the surface voxels that it is a corner of."""
    nodes: Any
    """Tree nodes, each over the voxels from `start` to `stop`."""
    columns: Any
    """For each column of the terrain, its stretch of `column_voxels`."""
    column_voxels: Any


POINT = _record(
    position=_PLANAR,
    velocity=_PLANAR,
    previous=_PLANAR,  # the position one substep ago
    anchor=_PLANAR,  # the position when candidates were last listed
    contact=_PLANAR,
    early=_PLANAR,  # trial positions and spring forces of two Runge-Kutta stages
    late=_PLANAR,
    early_force=_PLANAR,
    late_force=_PLANAR,
    third_velocity=_PLANAR,
    travel=_PLANAR,  # weighted sums of the stages so far
    kick=_PLANAR,
)
PULL = _record(early=_PLANAR, late=_PLANAR, working=_NUMBER, goal=_NUMBER)
BOX = _record(low=_PLANAR, high=_PLANAR, ground=_NUMBER)
PAIR = _record(first=_INDEX, second=_INDEX)
CONTACT = _record(point=_INDEX, side=_INDEX, first=_INDEX, second=_INDEX, turn=_INDEX, depth=float)
TALLY = _record(candidates=int, near_pairs=int, contacts=(int, (LANES,)))


class Work(NamedTuple):
    tally: Any
    points: Any
    pulls: Any
    boxes: Any
    candidates: Any
    """Pairs of a moving point and a moving voxel that it is near."""
    near_pairs: Any
    """Pairs of the robot's voxels that are near each other but not neighbours in the grid."""
    contacts: Any
    """(LANES, capacity)"""
    order: Any
    strained: Any
    terms: Any


def make_work(world: World) -> Work:
    settings = world.settings[0]
    voxels = int(settings["moving_voxels"])
    # A stable robot has few voxels that touch, so it stays far below this.
    capacity = 128 * (voxels + 1)
    work = Work(
        tally=np.zeros(1, TALLY),
        points=_aligned(world.start.shape[1], POINT),
        pulls=_aligned(settings["moving_springs"], PULL),
        boxes=_aligned(len(world.voxels), BOX),
        candidates=np.zeros(settings["moving_points"] * voxels + 1, PAIR),
        near_pairs=np.zeros(voxels * voxels, PAIR),
        contacts=np.zeros((LANES, capacity), CONTACT),
        order=np.zeros(capacity, _INDEX),
        strained=np.zeros(settings["moving_springs"] + 1, _INDEX),
        terms=np.zeros((3, settings["robot_points"])),
    )
    work.points["position"] = work.points["previous"] = world.start.T[:, :, None]
    work.pulls["goal"] = world.springs["rest"][: len(work.pulls), None]
    corners = world.start.T[world.voxels["corners"]]
    work.boxes["low"] = corners.min(axis=1)[:, :, None]
    work.boxes["high"] = corners.max(axis=1)[:, :, None]
    return work


def _aligned(count: int, dtype: np.dtype) -> Any:
    """Zeros that start on a cache line."""
    raw = np.zeros(count * dtype.itemsize + 64, np.uint8)
    return raw[-raw.ctypes.data % 64 :][: count * dtype.itemsize].view(dtype)
