"""Packs objects and the physics into the arrays that kernels read."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from rcc.engine import records
from rcc.engine.assembly import Assembly
from rcc.engine.mesh import BOTTOM, LEFT, RIGHT, TOP
from rcc.values.body import ACTUATORS, Voxel
from rcc.values.physics import Physics

_STRAIN_LIMIT = 0.25
_RIGID_STRAIN_LIMIT = 0.03
_FLOOR_FRICTION = 2.0
_SPRINGS_IN_FLIGHT = 2

_FREE, _HELD, _RIM, _STILL = range(4)


class Layout:
    """Numbers a world's points and voxels so that kernels can leave out what stands still. Robots come first.

    Points come in this order:

    - Free points belong to no fixed voxel.
    - Held points are fixed, but share a spring with a free point, end a rigid voxel's side or belong to a robot.
      EvoGym moves them within a substep's trial stages, and its rigid limit moves them for good. These two kinds are
      the moving points.
    - Rim points are the other corners of surface voxels that move. With them, these are the listed points.
    - All others stand still, and cost nothing until something touches them.
    """

    def __init__(self, assembly: Assembly) -> None:
        self._assembly = assembly
        corners, ends, surface = assembly.corners, assembly.ends, np.sort(assembly.leaves)
        roles = np.full(len(assembly.points), _FREE)
        roles[corners[assembly.kinds == Voxel.FIXED]] = _STILL
        self._has_free_end = (roles[ends] == _FREE).any(axis=1)
        # Round a cut, a voxel's sides can end at points that are not its corners.
        side_ends = ends[assembly.sides].reshape(len(corners), -1)
        actuated = np.flatnonzero(np.isin(assembly.kinds, ACTUATORS))
        self._robots = len(np.unique(np.searchsorted(assembly.voxel_counts.cumsum(), actuated, side="right")))
        of_robots = slice(assembly.point_counts[: self._robots].sum())
        for points in (ends[self._has_free_end], side_ends[assembly.kinds == Voxel.RIGID], of_robots):
            roles[points] = np.minimum(roles[points], _HELD)
        self._pulling = np.flatnonzero((roles[ends] <= _HELD).any(axis=1))
        moves = (roles[np.hstack([corners, side_ends])[surface]] <= _HELD).any(axis=1)
        roles[corners[surface[moves]]] = np.minimum(roles[corners[surface[moves]]], _RIM)

        self._points = np.argsort(roles, kind="stable")
        self.point_numbers = np.argsort(self._points)
        """For each point in EvoGym's order, its number here."""
        self.free_points, self.moving_points, self._listed_points = (
            np.bincount(roles, minlength=3).cumsum()[:3].tolist()
        )
        self._voxels = np.concatenate([surface[moves], surface[~moves]])
        self._moving_voxels = int(moves.sum())
        self._voxel_numbers = np.zeros(len(corners), np.uint32)
        self._voxel_numbers[self._voxels] = range(len(surface))

    def build(self, physics: Physics, placements: int) -> tuple[records.World, records.Work]:
        """Each placement starts out as that of the objects as they were given."""
        assembly = self._assembly
        everything = np.arange(len(self._pulling))
        # What pulls on held points alone has no effect after the first two stages.
        first_sweep, first_lag = self._sweep(everything, physics)
        second_sweep, second_lag = self._sweep(everything[self._has_free_end[self._pulling]], physics)
        voxels, ends = self._surface(), self.point_numbers[assembly.ends]
        settings = _table(
            records.SETTINGS,
            gravity=[physics.gravity],
            mass=physics.mass,
            drag=physics.drag,
            friction=physics.friction,
            floor_friction=_FLOOR_FRICTION * (physics.friction / Physics().friction),
            free_points=self.free_points,
            moving_points=self.moving_points,
            listed_points=self._listed_points,
            first_lag=first_lag,
            second_lag=second_lag,
            robot_voxels=np.count_nonzero(voxels["part"] < self._robots),
            least_tolerated=min(voxels["tolerated"][voxels["part"] < self._robots], default=0),
            moving_voxels=self._moving_voxels,
            objects=len(assembly.point_counts),
            robot_rigid_limits=4 * np.count_nonzero(assembly.kinds[: assembly.voxel_counts[0]] == Voxel.RIGID),
        )
        world = records.World(
            settings=settings,
            springs=_table(
                records.SPRING, first=ends[:, 0], second=ends[:, 1], rest=assembly.rest, on_surface=assembly.on_surface
            ),
            limits=self._limits(np.flatnonzero(self._has_free_end).tolist(), _STRAIN_LIMIT),
            rigid_limits=self._limits(self._rigid_sides(), _RIGID_STRAIN_LIMIT),
            drives=self._drives(),
            voxels=voxels,
            owners=self._owners(voxels),
            **{name: array[None].repeat(placements, axis=0) for name, array in self.placement(assembly).items()},
        )
        return world, records.make_work(world, assembly.rest[self._pulling], (first_sweep, second_sweep))

    def placement(self, assembly: Assembly) -> dict[str, Any]:
        """The rows of a `World` that depend on where the objects stand. Even a tree does, by its rounding."""
        leaves, (start, stop) = self._voxel_numbers[assembly.leaves], assembly.spans.T
        moving_before = np.concatenate([[0], np.cumsum(leaves < self._moving_voxels)])
        cells = np.zeros(assembly.cells.max(axis=0) + 1, np.uint32)
        columns, rows = assembly.cells[self._voxels[self._moving_voxels :]].T
        cells[columns, rows] = range(self._moving_voxels, len(self._voxels))
        nodes = _table(
            records.NODE,
            start=start,
            stop=stop,
            first=assembly.children[:, 0],
            second=assembly.children[:, 1],
            fixed_area=np.where(moving_before[stop] > moving_before[start], 0.0, assembly.areas),
        )
        ranks = np.argsort(leaves).astype(np.uint32)
        starts = assembly.points[self._points].T
        return {"starts": starts, "ranks": ranks, "leaves": leaves, "nodes": nodes, "cells": cells}

    def _sweep(self, pulls: Any, physics: Physics) -> tuple[Any, int]:
        """An order that finishes points early and keeps each one's own sums as they were, and the lag that it needs."""
        springs = self._pulling[pulls]
        ends, places = self._assembly.ends[springs], np.arange(len(springs))
        firsts = np.argsort(ends[:, 0], kind="stable")
        ready = np.zeros(len(self._points), int)
        np.maximum.at(ready, ends[firsts], places[:, None])
        seconds = np.argsort(ready[ends[:, 1]], kind="stable")
        turns = _table(
            records.TURN,
            spring=pulls[firsts],
            first=self.point_numbers[ends[firsts, 0]],
            second=self.point_numbers[ends[firsts, 1]],
            stiffness=physics.stiffness / self._assembly.softness[springs[firsts]],
            landing_spring=pulls[seconds],
            landing_point=self.point_numbers[ends[seconds, 1]],
        )
        return turns, _SPRINGS_IN_FLIGHT + int((ready[ends[seconds, 1]] - places).max(initial=0))

    def _limits(self, springs: Sequence[int], strain: float) -> Any:
        ends = self.point_numbers[self._assembly.ends[springs]]
        moved = np.where(ends < self.free_points, ends, len(self._points))
        rows = zip(ends.tolist(), moved.tolist(), self._assembly.rest[springs].tolist(), strict=True)
        return np.array([(*both, *targets, *_limit(rest, strain)) for both, targets, rest in rows], records.LIMIT)

    def _rigid_sides(self) -> list[int]:
        """Rigid sides are corrected one after another, but those that share no point may swap places.

        Putting such sides next to each other lets the processor overlap them. The robot's come first.
        """
        last_round: dict[int, int] = defaultdict(int)
        rounds = []
        for side in self._assembly.sides[self._assembly.kinds == Voxel.RIGID].ravel().tolist():
            first, second = self._assembly.ends[side].tolist()
            last_round[first] = last_round[second] = 1 + max(last_round[first], last_round[second])
            rounds.append((first >= self._assembly.point_counts[0], last_round[first], side))
        return [side for *_, side in sorted(rounds)]

    def _drives(self) -> Any:
        kinds, drivers = self._assembly.kinds, defaultdict(list)
        for actuator, voxel in enumerate(np.flatnonzero(np.isin(kinds, ACTUATORS))):
            for side in (TOP, BOTTOM) if kinds[voxel] == Voxel.HORIZONTAL else (LEFT, RIGHT):
                drivers[self._assembly.sides[voxel, side]].append(actuator)
        rows = [(spring, len(found), (found[0], found[-1])) for spring, found in drivers.items()]
        return np.array(rows, records.DRIVE)

    def _surface(self) -> Any:
        assembly, voxels = self._assembly, self._voxels
        parts = np.searchsorted(assembly.voxel_counts.cumsum(), voxels, side="right")
        return _table(
            records.VOXEL,
            part=parts,
            root=assembly.node_counts.cumsum()[parts] - 1,
            corners=self.point_numbers[assembly.corners[voxels]],
            sides=assembly.sides[voxels],
            column=assembly.cells[voxels, 0],
            row=assembly.cells[voxels, 1],
            tolerated=np.bincount(parts)[parts],
        )

    def _owners(self, voxels: Any) -> Any:
        owners = np.zeros(self._listed_points, records.OWNERS)
        counts, owning, corners = owners["count"], owners["voxels"], owners["corners"]
        for (voxel, corner), point in np.ndenumerate(voxels["corners"][: self._moving_voxels]):
            owning[point, counts[point]], corners[point, counts[point]] = voxel, corner
            counts[point] += 1
        return owners


def _table(dtype: np.dtype, **columns: Any) -> Any:
    """A structured array, as long as its first column."""
    table = np.zeros(len(next(iter(columns.values()))), dtype)
    for name, column in columns.items():
        table[name] = column
    return table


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
