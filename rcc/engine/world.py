"""Packs a body, a task and the physics into the arrays that kernels read."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from rcc.body import ACTUATORS, Body, Voxel, adjacent_links
from rcc.engine import records
from rcc.engine.box_tree import BoxTree, area, build_box_tree
from rcc.engine.mesh import BOTTOM, LEFT, RIGHT, TOP, Mesh, MeshVoxel, Spring
from rcc.physics import Physics
from rcc.tasks.tasks import VOXEL_SIZE, Prop, Task

_STRAIN_LIMIT = 0.25
_RIGID_STRAIN_LIMIT = 0.03
_FLOOR_FRICTION = 2.0
_SPRINGS_IN_FLIGHT = 2


@dataclass(frozen=True)
class _Placed:
    """An object, and where its numbering starts in the world's."""

    mesh: Mesh
    tree: BoxTree
    point: int
    spring: int
    voxel: int

    def corners(self, voxel: MeshVoxel) -> list[int]:
        return [self.point + corner for corner in voxel.corners]

    def ends(self, spring: Spring) -> tuple[int, int]:
        return self.point + spring.first, self.point + spring.second


class Layout:
    """The objects of a task with a body in it."""

    def __init__(self, body: Body, task: Task) -> None:
        self._task = task
        robot = Mesh(body.grid, map(tuple, body.connections.T.tolist()), task.start)
        props = [_prop(prop) for prop in (task.box, task.terrain) if prop]
        self._objects: list[_Placed] = []
        point = spring = voxel = 0
        for mesh, tree in [(robot, build_box_tree(robot)), *props]:
            self._objects.append(_Placed(mesh, tree, point, spring, voxel))
            point, spring, voxel = (
                point + len(mesh.points),
                spring + len(mesh.springs),
                voxel + len(tree.leaves),
            )
        self._robot, self._terrain = self._objects[0], self._objects[-1]
        voxels = [(placed, voxel) for placed in self._objects for voxel in placed.mesh.voxels]
        self.corners = np.array([placed.corners(voxel) for placed, voxel in voxels], dtype=np.int64)
        self.kinds = np.array([voxel.kind for _, voxel in voxels], dtype=np.int64)

    def world(self, physics: Physics) -> records.World:
        springs = [(placed, spring) for placed in self._objects for spring in placed.mesh.springs]
        sweep, lag = _sweep(
            [(*at.ends(s), physics.stiffness / s.softness) for at, s in springs[: self._terrain.spring]]
        )
        nodes, voxels = self._surface()
        columns, column_voxels = self._columns()
        return records.World(
            settings=self._settings(physics, lag),
            sweep=sweep,
            start=np.array([point for placed in self._objects for point in placed.mesh.points]).T.copy(),
            springs=np.array(
                [(*at.ends(s), s.rest, s.on_surface) for at, s in springs],
                records.SPRING,
            ),
            limits=np.array(
                [(*at.ends(s), *_limit(s.rest, _STRAIN_LIMIT)) for at, s in springs[: self._terrain.spring]],
                records.LIMIT,
            ),
            rigid_limits=self._rigid_limits(),
            drives=self._drives(),
            voxels=voxels,
            owners=self._owners(voxels),
            nodes=nodes,
            columns=columns,
            column_voxels=column_voxels,
        )

    def _settings(self, physics: Physics, lag: int) -> Any:
        values = {
            "gravity": physics.gravity,
            "mass": physics.mass,
            "drag": physics.drag,
            "friction": physics.friction,
            "floor_friction": _FLOOR_FRICTION * (physics.friction / Physics().friction),
            "robot_points": len(self._robot.mesh.points),
            "moving_points": self._terrain.point,
            "moving_springs": self._terrain.spring,
            "lag": lag,
            "robot_voxels": len(self._robot.tree.leaves),
            "moving_voxels": self._terrain.voxel,
            "finish_line": self._task.finish_column * VOXEL_SIZE,
            "finish_bonus": self._task.finish_bonus,
            "on_stairs": self._task.on_stairs,
        }
        return np.array([tuple(values[name] for name in records.SETTINGS.names or ())], records.SETTINGS)

    def _rigid_limits(self) -> Any:
        """Rigid sides are corrected one after another, but those that share no point may swap places.

        Putting such sides next to each other lets the processor overlap them.
        """
        mesh = self._robot.mesh
        last_round: dict[int, int] = defaultdict(int)
        rounds = []
        for side in (mesh.springs[i] for v in mesh.voxels if v.kind == Voxel.RIGID for i in v.sides):
            this_round = 1 + max(last_round[side.first], last_round[side.second])
            last_round[side.first] = last_round[side.second] = this_round
            rounds.append((this_round, side.first, side.second, *_limit(side.rest, _RIGID_STRAIN_LIMIT)))
        return np.array([row[1:] for row in sorted(rounds)], records.LIMIT)

    def _drives(self) -> Any:
        drivers = defaultdict(list)
        for index, voxel in enumerate(v for v in self._robot.mesh.voxels if v.kind in ACTUATORS):
            for side in (TOP, BOTTOM) if voxel.kind == Voxel.HORIZONTAL else (LEFT, RIGHT):
                drivers[voxel.sides[side]].append(index)
        rows = [(spring, len(found), (found[0], found[-1])) for spring, found in drivers.items()]
        return np.array(rows, records.DRIVE)

    def _surface(self) -> tuple[Any, Any]:
        nodes: list[tuple[int, int, int, int, float]] = []

        def add(tree: BoxTree, start: int) -> int:
            first = second = 0
            if tree.children:
                first = add(tree.children[0], start)
                second = add(tree.children[1], start + len(tree.children[0].leaves))
            nodes.append((start, start + len(tree.leaves), first, second, area(tree.box)))
            return len(nodes) - 1

        # EvoGym puts the terrain before the box.
        in_stock_order = (self._robot, self._terrain, *self._objects[1:-1])
        roots = {placed.voxel: add(placed.tree, placed.voxel) for placed in in_stock_order}
        voxels = [
            (at.corners(voxel), [at.spring + side for side in voxel.sides], *voxel.cell, roots[at.voxel])
            for at in self._objects
            for voxel in at.tree.leaves
        ]
        return np.array(nodes, records.NODE), np.array(voxels, records.VOXEL)

    def _owners(self, voxels: Any) -> Any:
        owners = np.zeros(self._terrain.point, records.OWNERS)
        for (voxel, corner), point in np.ndenumerate(voxels["corners"][: self._terrain.voxel]):
            entry = owners[point]
            entry["voxels"][entry["count"]], entry["corners"][entry["count"]] = voxel, corner
            entry["count"] += 1
        return owners

    def _columns(self) -> tuple[Any, Any]:
        leaves, points = self._terrain.tree.leaves, self._terrain.mesh.points
        columns, members = [], list[int]()
        for column in range(self._task.terrain.grid.shape[1]):
            found = [index for index, voxel in enumerate(leaves) if voxel.cell[1] == column]
            top = max(points[corner][1] for index in found for corner in leaves[index].corners)
            columns.append((len(members), len(members) + len(found), top))
            members += [self._terrain.voxel + index for index in found]
        return np.array(columns, records.COLUMN), np.array(members, np.uint32)


def _sweep(springs: list[tuple[int, int, float]]) -> tuple[Any, int]:
    """An order that finishes points early and keeps each one's own sums as they were, and the lag that it needs."""
    firsts = sorted(range(len(springs)), key=lambda index: springs[index][0])
    ready = {point: place for place, index in enumerate(firsts) for point in springs[index][:2]}
    seconds = sorted(range(len(springs)), key=lambda index: ready[springs[index][1]])
    lag = _SPRINGS_IN_FLIGHT + max(ready[springs[index][1]] - place for place, index in enumerate(seconds))
    turns = [(a, *springs[a], b, springs[b][1]) for a, b in zip(firsts, seconds, strict=True)]
    return np.array(turns, records.TURN), lag


@cache
def _prop(prop: Prop) -> tuple[Mesh, BoxTree]:
    mesh = Mesh(prop.grid, adjacent_links(prop.grid), prop.corner)
    return mesh, build_box_tree(mesh)


@cache
def _limit(rest: float, strain: float) -> tuple[float, float, float, float]:
    """EvoGym tests length / rest. The same test on the squared length saves a root and a division.

    It is exact, because rounding keeps order. Rigid sides count as past their limit when they are on it.
    """
    low, high = 1 - strain, 1 + strain
    inclusive = strain == _RIGID_STRAIN_LIMIT
    short = _first_square(rest, low, lambda ratio: ratio > low if inclusive else ratio >= low)
    long = _first_square(rest, high, lambda ratio: ratio >= high if inclusive else ratio > high)
    return rest * low, rest * high, short, math.nextafter(long, 0)


def _first_square(rest: float, near: float, holds: Callable[[float], bool]) -> float:
    """The smallest squared length whose ratio to `rest` satisfies `holds`."""
    square = (rest * near) ** 2 * (1 - 1e-14)
    while not holds(math.sqrt(square) / rest):
        square = math.nextafter(square, math.inf)
    return square
