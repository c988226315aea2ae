"""The memory that kernels work on: a constant WORLD, a work area that holds a rollout in each lane, and a TAPE.

Voxels here are those on a surface. `numbering` explains the kinds of points, and islands.
"""

from functools import cache
from typing import Any

import numpy as np

from rcc.engine.simd.memory import Memory, record, table, zeros

_INDEX = np.uint32
_WHOLE = np.int64
_VECTOR = (float, (2, 1))
_RANGE = record(start=_INDEX, stop=_INDEX)

SPRING = record(first=_INDEX, second=_INDEX, on_surface=bool)
PULL = record(first=_WHOLE, second=_WHOLE, length=_WHOLE, result=_WHOLE, stiffness=float)
"""A spring at work."""
TERM = record(result=_WHOLE, sign=float, is_last=bool)
"""One pull in the sum on a point. The first one's sign is taken out of the sum, and kept in the TURN."""
TURN = record(point=_WHOLE, pulls=_WHOLE, pull_count=_WHOLE, terms=_WHOLE, sign=float)
"""One step of a sweep: work out some pulls, and then finish a point."""
LIMIT = record(
    first=_WHOLE,
    second=_WHOLE,
    first_moved=_WHOLE,  # the end itself, or a spare point in place of an end that is fixed
    second_moved=_WHOLE,
    shortest=float,
    longest=float,
    short_squared=float,  # squared lengths below this are too short
    long_squared=float,
)
_ENDS = dict.fromkeys(("first", "second", "first_moved", "second_moved"), "points")
_PLANS = {
    "pulls": (PULL, {"first": "points", "second": "points", "length": "lengths", "result": "results"}),
    "terms": (TERM, {"result": "results"}),
    "turns": (TURN, {"point": "points", "pulls": "pulls", "terms": "terms"}),
    "limits": (LIMIT, _ENDS),  # of each spring that has a free end
    "rigid_limits": (LIMIT, _ENDS),
}
"""What the innermost loops walk. These fields name rows of these tables, and a work area's copy has their addresses."""

DRIVE = record(length=_INDEX, count=_INDEX, actuators=(_INDEX, (2,)), share=float)
VOXEL = record(
    corners=(_INDEX, (4,)),
    sides=(_INDEX, (4,)),
    row=np.int32,
    column=np.int32,
    part=_INDEX,
    root=_INDEX,
    island=_INDEX,  # one past the last for a voxel that stands still
    tolerated=_INDEX,  # its object is tangled once it has more touching pairs than this
    is_mixed=bool,  # its object has an island that is not the whole of it
)
OWNERS = record(count=_INDEX, voxels=(_INDEX, (4,)), corners=(_INDEX, (4,)))
ISLAND = record(
    free=_RANGE,
    held=_RANGE,
    rim=_RANGE,
    voxels=_RANGE,
    first_sweep=_RANGE,
    second_sweep=_RANGE,
    limits=_RANGE,
    rigid_limits=_RANGE,
)
SHAPE_ORDER = record(island=_INDEX, is_last=bool)
"""One of the islands, in an order that has twins in a row. Any other is the last of its shape."""
WORLD = record(
    gravity=float,
    mass=float,
    drag=float,
    friction=float,
    floor_friction=float,
    free_points=_WHOLE,  # each count of points or voxels includes the one before
    moving_points=_WHOLE,
    all_points=_WHOLE,
    robot_voxels=_WHOLE,
    moving_voxels=_WHOLE,
    all_voxels=_WHOLE,
    least_tolerated=_WHOLE,  # among the robots' voxels
    objects=_WHOLE,
    island_count=_WHOLE,
    drive_count=_WHOLE,
    islands=table(ISLAND),
    by_shape=table(SHAPE_ORDER),
    point_islands=table(_INDEX),
    springs=table(SPRING),
    drives=table(DRIVE),
    voxels=table(VOXEL),
    owners=table(OWNERS),  # for each point, the moving voxels that it is a corner of
)

NODE = record(start=_INDEX, stop=_INDEX, first=_INDEX, second=_INDEX, fixed_area=float)
"""Of a tree, over the leaves from `start` to `stop`. `fixed_area` is 0 if any of them moves."""
PLACEMENT = record(
    starts=table(record(position=_VECTOR)),
    ranks=table(_INDEX),  # each voxel's place among the leaves of all the trees
    leaves=table(_INDEX),  # the voxel at each such place
    nodes=table(NODE),
    cells=table(_INDEX),  # column by column: the voxel that stands still in each cell of the world, or 0
    columns=_WHOLE,
    rows=_WHOLE,
    is_usual=bool,  # the objects stand as they were given, and so as on the tape
)

PATH = record(low=_VECTOR, high=_VECTOR, core_low=_VECTOR, core_high=_VECTOR)
"""Of one voxel through one control step: a box around all of its boxes, and the furthest in that each side came."""
ZONE = record(low=_VECTOR, high=_VECTOR, depth=float, leader=_WHOLE)
"""Of one island through one control step: a box around its paths, and the first of the islands that it may affect."""
TAPE = record(
    length=_WHOLE,
    states=table(float),  # for each step and the end: a state without the robot
    paths=table(PATH),  # for each step: of the moving voxels but the robot's
    zones=table(ZONE),
    is_replayable=table(bool),
)

_PAIR = record(first=_INDEX, second=_INDEX)
_INTRUSION = record(owner=_INDEX, corner=_INDEX, voxel=_INDEX)
_CONTACT = record(
    point=_INDEX,
    side=_INDEX,
    first=_INDEX,  # the ranks of the two voxels, in the order in which EvoGym visits them
    second=_INDEX,
    first_part=_INDEX,  # the objects that they belong to
    second_part=_INDEX,
    turn=_INDEX,
    push=_INDEX,
    depth=float,
)
_PUSH = record(
    lane=_INDEX,
    point=_INDEX,
    first=_INDEX,  # the side's ends
    second=_INDEX,
    depth=float,
    slip=float,
    grip=_VECTOR,  # the friction is this times the slip
    on_corner=_VECTOR,  # the damped push, as the corner and each end of the side feel it
    on_first=_VECTOR,
    on_second=_VECTOR,
)

GROUP = 16
"""Up to so many points in a row share a box, which spares testing most of them."""
TERRAIN_REACH = 36
"""The most cells of terrain that one voxel can be near. Strain limits keep it well within 6 x 6."""
NO_PLACEMENT = -1


@cache
def work_layout(lanes: int) -> np.dtype:
    number, vector, two_stages = (float, (lanes,)), (float, (2, lanes)), (float, (2, 2 * lanes))
    box = record(low=vector, high=vector)
    point = record(
        trial=two_stages,  # the positions in two Runge-Kutta stages
        position=vector,
        velocity=vector,
        contact=vector,
        first_kick=vector,
        second_kick=vector,
        previous=vector,  # the position one substep ago
        anchor=vector,  # the position when candidates were last listed
    )
    terrain_pair = record(
        low=vector,  # for each lane, a still voxel and its box
        high=vector,
        still=(_INDEX, (8,)),
        shared=_WHOLE,  # a byte for each of the eight corners: the lanes in which both voxels have it
        moving=_INDEX,
        padding=(_INDEX, (5,)),
    )
    elements = {"points": point, "lengths": record(working=number, goal=number), "results": record(force=two_stages)}
    for name, (plan, links) in _PLANS.items():
        elements[name] = record(
            **{at: table(elements[links[at]]) if at in links else plan[at] for at in plan.names or ()}
        )
    return record(
        slip=vector,  # of the floor, while its tanh is taken
        lanes=_WHOLE,
        capacity=_WHOLE,  # of one lane, for intrusions and for contacts
        is_resumed=bool,  # a moving point's `previous` then holds the velocity that contacts see
        ignores_tangles=bool,
        is_recording=bool,
        is_replaying=bool,
        is_disturbed=bool,  # an island that was left out has a part to play
        placed=(_WHOLE, (lanes,)),
        ages=(_WHOLE, (lanes,)),
        intrusion_counts=(_WHOLE, (lanes,)),
        moving_count=_WHOLE,  # of `awake_points`, where the moving ones come first
        point_count=_WHOLE,
        voxel_count=_WHOLE,
        candidate_count=_WHOLE,
        near_count=_WHOLE,
        terrain_count=_WHOLE,
        push_count=_WHOLE,
        placements=table(PLACEMENT),
        tape=table(TAPE),
        awake=table(bool),  # of each island, and of what stands still
        twins=(_INDEX, (8,)),  # the islands that are about to move
        awake_points=table(_INDEX),
        awake_voxels=table(_INDEX),
        islands=table(record(low=vector, high=vector, depth=number)),
        **{name: table(element) for name, element in elements.items()},
        strained=table(_INDEX),
        corrections=table(record(shift=vector)),
        boxes=table(box),
        groups=table(box),
        group_starts=table(_INDEX),  # in `awake_points`, and the end of the last
        candidates=table(_PAIR),  # a point, and a moving voxel that it is near
        near_pairs=table(_PAIR),  # a robot's voxels that are near each other, but not neighbours in its grid
        terrain_pairs=table(terrain_pair),
        intrusions=table(_INTRUSION),  # corners that lie inside voxels, lane after lane
        contacts=table(_CONTACT),  # of the lane at hand
        order=table(_INDEX),
        part_starts=table(_INDEX),
        pushes=table(_PUSH),  # the distinct contacts of all lanes
        sequence=table(_INDEX),  # the pushes, as often and in the order that they are summed
    )


def make_work(world: Memory, plans: dict[str, Any], rest: Any, lanes: int, placements: Any, tape: Memory) -> Memory:
    """`rest` is the length at rest of each spring that pulls."""
    layout, counts = work_layout(lanes), world.fields[0]
    voxels, listed = int(counts["moving_voxels"]), len(world.tables["owners"])
    # A stable robot has few voxels that touch, so it stays far below this.
    capacity = 128 * (voxels + 1)
    sizes = {
        "awake": counts["island_count"] + 1,
        "awake_points": listed,
        "awake_voxels": voxels,
        "islands": counts["island_count"],
        "points": counts["all_points"] + 1,
        "lengths": len(rest),
        "results": plans["pulls"]["result"].max(initial=0) + 1,
        "strained": len(plans["limits"]) + 1,
        "corrections": len(plans["limits"]),
        "boxes": counts["all_voxels"],
        "groups": listed,
        "group_starts": listed + 1,
        "candidates": listed * voxels + 1,
        "near_pairs": counts["robot_voxels"] ** 2,
        "terrain_pairs": TERRAIN_REACH * voxels,
        "intrusions": lanes * capacity,
        "contacts": capacity,
        "order": capacity,
        "part_starts": counts["objects"] + 1,
        "pushes": lanes * capacity,
        "sequence": lanes * capacity,
    }
    tables = {name: zeros(int(size), layout[name]["of"].base) for name, size in sizes.items()}
    for name, (_, links) in _PLANS.items():
        rows = plans[name].copy()
        for field, target in links.items():
            rows[field] = tables[target].ctypes.data + rows[field] * tables[target].itemsize
        tables[name] = rows.view(layout[name]["of"].base)
    tables["lengths"]["goal"], tables["awake"][-1] = rest[:, None], True
    return Memory(
        layout, lanes=lanes, capacity=capacity, placed=NO_PLACEMENT, placements=placements, tape=tape.fields, **tables
    )
