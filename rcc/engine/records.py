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
    free_points=np.int64,  # each count of points includes the one before; `Layout` explains them
    moving_points=np.int64,
    listed_points=np.int64,
    first_lag=np.int64,
    second_lag=np.int64,
    robot_voxels=np.int64,  # of all actuated objects; like every count of voxels here, of those on the surface
    least_tolerated=np.int64,  # the lowest `tolerated` of their voxels
    moving_voxels=np.int64,
    objects=np.int64,
    robot_rigid_limits=np.int64,
    is_resumed=np.int64,  # a moving point's `previous` then holds the velocity that contacts see
)
LIMIT = _record(
    first=_INDEX,
    second=_INDEX,
    first_moved=_INDEX,  # the end itself, or a spare point in place of an end that is fixed
    second_moved=_INDEX,
    shortest=float,
    longest=float,
    short_squared=float,  # squared lengths below this are too short
    long_squared=float,
)
SPRING = _record(first=_INDEX, second=_INDEX, rest=float, on_surface=bool)
TURN = _record(
    spring=np.int64, first=np.int64, second=np.int64, stiffness=float, landing_spring=np.int64, landing_point=np.int64
)
DRIVE = _record(spring=_INDEX, count=_INDEX, actuators=(_INDEX, (2,)))
VOXEL = _record(
    corners=(_INDEX, (4,)),
    sides=(_INDEX, (4,)),
    row=np.int32,
    column=np.int32,
    part=_INDEX,
    root=_INDEX,
    tolerated=_INDEX,  # its object is tangled once it has more touching pairs than this
)
OWNERS = _record(count=_INDEX, voxels=(_INDEX, (4,)), corners=(_INDEX, (4,)))
NODE = _record(start=_INDEX, stop=_INDEX, first=_INDEX, second=_INDEX, fixed_area=float)


class World(NamedTuple):
    """What kernels read. The last five have a row for each placement: the same objects, standing elsewhere."""

    settings: Any
    springs: Any
    limits: Any
    """The strain limit of each spring that has a free end."""
    rigid_limits: Any
    drives: Any
    """The springs that actuators drive."""
    voxels: Any
    """The surface voxels: the robot's, the others that move, and then those that stand still."""
    owners: Any
    """For each listed point, the moving voxels that it is a corner of."""
    starts: Any
    """(placements, 2, points)"""
    ranks: Any
    """Each voxel's place among the leaves of all the trees."""
    leaves: Any
    """The voxel at each such place."""
    nodes: Any
    """Tree nodes, each over the leaves from `start` to `stop`. `fixed_area` is 0 if any of them moves."""
    cells: Any
    """(placements, columns, rows): the voxel that stands still in each cell of the world, or 0."""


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
BOX = _record(low=_PLANAR, high=_PLANAR)
PAIR = _record(first=_INDEX, second=_INDEX)
TERRAIN_PAIR = _record(low=_PLANAR, high=_PLANAR, still=(_INDEX, (LANES,)), moving=_INDEX, padding=(_INDEX, (7,)))
CONTACT = _record(
    point=_INDEX,
    side=_INDEX,
    first=_INDEX,  # the ranks of the two voxels, in the order in which EvoGym visits them
    second=_INDEX,
    first_part=_INDEX,  # the objects that they belong to
    second_part=_INDEX,
    turn=_INDEX,
    force=_INDEX,
    depth=float,
)
FORCE = _record(
    on_corner=(float, (2,)),  # the damped push, as the corner and each end of the side feel it
    on_first=(float, (2,)),
    on_second=(float, (2,)),
    grip=(float, (2,)),  # the friction is this times the slip
    slip=float,
)
AREA = _record(area=float, enough=float, ordering=np.int64)
TALLY = _record(
    orderings=np.int64,
    candidates=np.int64,
    near_pairs=np.int64,
    terrain_pairs=np.int64,
    contacts=(np.int64, (LANES,)),
    placements=(np.int64, (LANES,)),
    depths=(float, (LANES,)),
)

OUTCOME = _record(depth=float, unstable=bool)
"""Of one rollout's control step. `depth` is how far any point then lies inside another object."""

GROUP = 16
"""So many points in a row share a box, which spares testing most of them."""
TERRAIN_REACH = 36
"""The most cells of terrain that one voxel can be near. Strain limits keep it well within 6 x 6."""
NO_PLACEMENT = -1


class Work(NamedTuple):
    tally: Any
    points: Any
    pulls: Any
    first_sweep: Any
    """Springs in the order in which their first ends, and their second ("landing"), are summed. It holds addresses
    in `points` and `pulls`, so a copy of a work area is of no use."""
    second_sweep: Any
    boxes: Any
    groups: Any
    """The box around each GROUP of points."""
    candidates: Any
    """Pairs of a listed point and a moving voxel that it is near."""
    near_pairs: Any
    """Pairs of the robot's voxels that are near each other but not neighbours in the grid."""
    terrain_pairs: Any
    """A moving voxel, and for each lane a still voxel that it is near, with that one's box."""
    contacts: Any
    """(LANES, capacity)"""
    order: Any
    forces: Any
    part_starts: Any
    areas: Any
    """Of tree nodes, kept while one lane's contacts are put in order."""
    strained: Any


def make_work(world: World, rest: Any, sweeps: tuple[Any, Any]) -> Work:
    """`rest` is the length at rest of each spring that pulls. `sweeps` name those springs and points by number."""
    settings = world.settings[0]
    voxels, listed = int(settings["moving_voxels"]), int(settings["listed_points"])
    # A stable robot has few voxels that touch, so it stays far below this.
    capacity = 128 * (voxels + 1)
    points, pulls = _aligned(world.starts.shape[2] + 1, POINT), _aligned(len(rest), PULL)
    work = Work(
        tally=np.zeros(1, TALLY),
        points=points,
        pulls=pulls,
        first_sweep=_with_addresses(sweeps[0], points, pulls),
        second_sweep=_with_addresses(sweeps[1], points, pulls),
        boxes=_aligned(len(world.voxels), BOX),
        groups=_aligned(-(-listed // GROUP), BOX),
        candidates=np.zeros(listed * voxels + 1, PAIR),
        near_pairs=np.zeros(int(settings["robot_voxels"]) ** 2, PAIR),
        terrain_pairs=_aligned(TERRAIN_REACH * voxels, TERRAIN_PAIR),
        contacts=np.zeros((LANES, capacity), CONTACT),
        forces=np.zeros(capacity, FORCE),
        order=np.zeros(capacity, _INDEX),
        part_starts=np.zeros(settings["objects"] + 1, _INDEX),
        areas=np.zeros(world.nodes.shape[1], AREA),
        strained=np.zeros(len(world.limits) + 1, _INDEX),
    )
    work.tally["placements"] = NO_PLACEMENT
    work.pulls["goal"] = rest[:, None]
    return work


def _with_addresses(sweep: Any, points: Any, pulls: Any) -> Any:
    sweep = sweep.copy()
    for records, fields in ((points, ("first", "second", "landing_point")), (pulls, ("spring", "landing_spring"))):
        for field in fields:
            sweep[field] = records.ctypes.data + sweep[field] * records.itemsize
    return sweep


def _aligned(count: int, dtype: np.dtype) -> Any:
    """Zeros that start on a cache line."""
    raw = np.zeros(count * dtype.itemsize + 64, np.uint8)
    return raw[-raw.ctypes.data % 64 :][: count * dtype.itemsize].view(dtype)
