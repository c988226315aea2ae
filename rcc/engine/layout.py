"""Packs objects and the physics into the tables that kernels read."""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from rcc.engine import records
from rcc.engine.assembly import Assembly
from rcc.engine.mesh import BOTTOM, LEFT, RIGHT, TOP
from rcc.engine.numbering import FREE, HELD, RIM, Numbering
from rcc.engine.simd.lanes import LANES
from rcc.engine.simd.memory import Memory
from rcc.values.body import ACTUATORS, Voxel
from rcc.values.physics import Physics

_STRAIN_LIMIT = 0.25
_RIGID_STRAIN_LIMIT = 0.03
_FLOOR_FRICTION = 2.0
_PULLS_AHEAD = {4: 2, 8: 3}[LANES]
"""A point is finished this many pulls after its own last one, so that it need not wait for their roots."""


class Layout(Numbering):
    """It does not change, so simulations of the same objects can share it."""

    def __init__(self, assembly: Assembly, physics: Physics, shifted: tuple[int, ...] = ()) -> None:
        super().__init__(assembly, shifted)
        self.assembly, self._physics = assembly, physics
        self._ends = self.point_numbers[assembly.ends]
        self._pulling = np.flatnonzero((self._ends < self.moving_points).any(axis=1))
        self.rest = assembly.rest[self._pulling]
        """Of each spring that pulls."""
        self._islands = np.zeros(self.island_count, records.ISLAND)
        point_islands, voxels, drives = self.point_islands[self.points], self._surface(), self._drives()
        for name, role in (("free", FREE), ("held", HELD), ("rim", RIM)):
            self._note_ranges(name, point_islands[self.roles[self.points] == role], np.count_nonzero(self.roles < role))
        self._note_ranges("voxels", voxels["island"])
        self.plans = self._sweeps() | {
            "limits": self._limits(
                "limits", np.flatnonzero((self._ends < self.free_points).any(axis=1)), _STRAIN_LIMIT
            ),
            "rigid_limits": self._limits("rigid_limits", self._rigid_sides(), _RIGID_STRAIN_LIMIT),
        }
        of_robots = voxels["tolerated"][voxels["part"] < self.robots]
        self.world = Memory(
            records.WORLD,
            gravity=physics.gravity,
            mass=physics.mass,
            drag=physics.drag,
            friction=physics.friction,
            floor_friction=_FLOOR_FRICTION * (physics.friction / Physics().friction),
            free_points=self.free_points,
            moving_points=self.moving_points,
            all_points=len(self.points),
            robot_voxels=len(of_robots),
            moving_voxels=self.moving_voxels,
            all_voxels=len(voxels),
            least_tolerated=min(of_robots, default=0),
            objects=len(assembly.point_counts),
            island_count=self.island_count,
            drive_count=len(drives),
            by_shape=self._by_shape(),
            point_islands=point_islands,
            springs=_table(
                records.SPRING, first=self._ends[:, 0], second=self._ends[:, 1], on_surface=assembly.on_surface
            ),
            drives=drives,
            voxels=voxels,
            owners=self._owners(voxels),
            islands=self._islands,
        )
        self.has_twins = not self.world.tables["by_shape"]["is_last"].all()
        self.usual_placement = self.placement(assembly)

    def placement(self, assembly: Assembly) -> Memory:
        """All that depends on where the objects stand. Even a tree does, by its rounding."""
        leaves, (start, stop) = self.voxel_numbers[assembly.leaves], assembly.spans.T
        moving_before = np.concatenate([[0], np.cumsum(leaves < self.moving_voxels)])
        columns, rows = assembly.cells[self.voxels[self.moving_voxels :]].T
        cells = np.zeros((columns.max(initial=0) + 1, rows.max(initial=0) + 1), np.uint32)
        cells[columns, rows] = range(self.moving_voxels, len(self.voxels))
        nodes = _table(
            records.NODE,
            start=start,
            stop=stop,
            first=assembly.children[:, 0],
            second=assembly.children[:, 1],
            fixed_area=np.where(moving_before[stop] > moving_before[start], 0.0, assembly.areas),
        )
        return Memory(
            records.PLACEMENT,
            starts=_table(records.PLACEMENT["starts"]["of"].base, position=assembly.points[self.points, :, None]),
            ranks=np.argsort(leaves),
            leaves=leaves,
            nodes=nodes,
            cells=cells,
            columns=cells.shape[0],
            rows=cells.shape[1],
            is_usual=np.array_equal(assembly.points, self.assembly.points),
        )

    def _note_ranges(self, name: str, islands: Any, first: int = 0) -> None:
        """Note each island's rows of a table, given the island of each row from the `first` on."""
        bounds = first + np.searchsorted(islands, np.arange(self.island_count + 1))
        self._islands[name]["start"], self._islands[name]["stop"] = bounds[:-1], bounds[1:]

    def _by_shape(self) -> Any:
        """Objects are twins if all their points are free, and their springs and voxels are alike."""
        assembly, shapes, models = self.assembly, np.arange(self.island_count), dict[tuple[bytes, ...], int]()
        point_parts = np.arange(len(assembly.point_counts)).repeat(assembly.point_counts)
        spring_parts = point_parts[assembly.ends[:, 0]]
        for part in range(self.robots, len(assembly.point_counts)):
            islands, voxels = self.point_islands[point_parts == part], self.voxel_parts == part
            if (self.roles[point_parts == part] == FREE).all() and (islands == islands[0]).all():
                ends, sides = assembly.ends[spring_parts == part], assembly.sides[voxels]
                shape = (ends - ends.min(), sides - sides.min(), assembly.kinds[voxels])
                shapes[islands[0]] = models.setdefault(tuple(each.tobytes() for each in shape), islands[0])
        order = shapes.argsort(kind="stable")
        return _table(records.SHAPE_ORDER, island=order, is_last=np.diff(shapes[order], append=-1) != 0)

    def _sweeps(self) -> dict[str, Any]:
        # What pulls on held points alone has no effect after the first two stages.
        first = self._sweep("first_sweep", HELD, {"turns": 0, "pulls": 0, "terms": 0})
        if HELD not in self.roles:  # one set of tables then serves both, and leaves more of the first cache
            self._islands["second_sweep"] = self._islands["first_sweep"]
            return first
        second = self._sweep("second_sweep", FREE, {name: len(rows) for name, rows in first.items()})
        return {name: np.concatenate([rows, second[name]], dtype=rows.dtype) for name, rows in first.items()}

    def _sweep(self, name: str, last_role: int, before: dict[str, int]) -> dict[str, Any]:
        """Finishes each point soon after its springs, so that the processor does both at once, and in its first cache.

        A point sums the springs that start at it, then those that end at it. One between two islands is worked out in
        each. `before` counts the rows of earlier sweeps.
        """
        points = np.flatnonzero(self.roles <= last_role)
        points = points[np.argsort(self.point_islands[points], kind="stable")]
        islands, turns = self.point_islands[points], np.full(len(self.points), -1)
        turns[points] = range(len(points))
        self._note_ranges(name, islands, before["turns"])

        turn_at = turns[self.assembly.ends[self._pulling]]
        springs, sides = np.nonzero(turn_at >= 0)
        order = np.lexsort([springs, sides, turn_at[springs, sides]])
        springs, sides = springs[order], sides[order]
        turn_of = turn_at[springs, sides]
        # A pull is worked out for the first term that needs it.
        keys = islands[turn_of].astype(np.int64) * len(turn_at) + springs
        _, first_terms, pull_of = np.unique(keys, return_index=True, return_inverse=True)
        pull_of, first_terms = first_terms.argsort().argsort()[pull_of], np.sort(first_terms)
        needed = np.searchsorted(turn_of[first_terms], np.arange(len(points)), side="right")
        stops = np.minimum(needed + _PULLS_AHEAD, np.searchsorted(islands[turn_of[first_terms]], islands, side="right"))
        # Results share a ring, just long enough that none is overwritten before its last use.
        slots = (stops[turn_of] - pull_of).max(initial=1)

        pulling = self._pulling[springs[first_terms]]
        starts, signs = np.searchsorted(turn_of, np.arange(len(points))), 2 * sides - 1
        rows = _table(
            records.TURN,
            point=self.point_numbers[points],
            pulls=before["pulls"] + np.append(0, stops)[:-1],
            pull_count=np.diff(stops, prepend=0),
            terms=before["terms"] + starts,
            sign=signs[starts],
        )
        pulls = _table(
            records.PULL,
            first=self._ends[pulling, 0],
            second=self._ends[pulling, 1],
            length=springs[first_terms],
            result=np.arange(len(pulling)) % slots,
            stiffness=self._physics.stiffness / self.assembly.softness[pulling],
        )
        terms = _table(
            records.TERM,
            sign=signs * signs[starts][turn_of],
            result=pull_of % slots,
            is_last=np.diff(turn_of, append=-1) != 0,
        )
        return {"turns": rows, "pulls": pulls, "terms": terms}

    def _limits(self, name: str, springs: Any, strain: float) -> Any:
        islands = self.point_islands[self.assembly.ends[springs]].min(axis=1)
        self._note_ranges(name, np.sort(islands))
        springs = springs[np.argsort(islands, kind="stable")]
        ends = self._ends[springs]
        moved = np.where(ends < self.free_points, ends, len(self.points))
        rows = zip(ends.tolist(), moved.tolist(), self.assembly.rest[springs].tolist(), strict=True)
        return np.array([(*both, *targets, *_limit(rest, strain)) for both, targets, rest in rows], records.LIMIT)

    def _rigid_sides(self) -> Any:
        """Rigid sides are corrected one after another, but those that share no point may swap places.

        Putting such sides next to each other lets the processor overlap them.
        """
        last_round: dict[int, int] = defaultdict(int)
        rounds = []
        for side in self.assembly.sides[self.assembly.kinds == Voxel.RIGID].ravel().tolist():
            first, second = self.assembly.ends[side].tolist()
            last_round[first] = last_round[second] = 1 + max(last_round[first], last_round[second])
            rounds.append((last_round[first], side))
        return np.array([side for _, side in sorted(rounds)], np.int64)

    def _drives(self) -> Any:
        assembly, drivers = self.assembly, defaultdict(list)
        for actuator, voxel in enumerate(np.flatnonzero(np.isin(assembly.kinds, ACTUATORS))):
            for side in (TOP, BOTTOM) if assembly.kinds[voxel] == Voxel.HORIZONTAL else (LEFT, RIGHT):
                drivers[assembly.sides[voxel, side]].append(actuator)
        # Robots come first and all their springs pull, so a spring's number is also its row among the lengths.
        rows = [(at, len(by), (by[0], by[-1]), assembly.rest[at] / len(by)) for at, by in drivers.items()]
        return np.array(rows, records.DRIVE)

    def _surface(self) -> Any:
        assembly, voxels = self.assembly, self.voxels
        parts, firsts = self.voxel_parts[voxels], assembly.voxel_counts.cumsum() - assembly.voxel_counts
        is_mixed = np.minimum.reduceat(self.voxel_islands, firsts) < np.maximum.reduceat(self.voxel_islands, firsts)
        return _table(
            records.VOXEL,
            part=parts,
            root=assembly.node_counts.cumsum()[parts] - 1,
            corners=self.point_numbers[assembly.corners[voxels]],
            sides=assembly.sides[voxels],
            column=assembly.cells[voxels, 0],
            row=assembly.cells[voxels, 1],
            island=self.voxel_islands[voxels],
            tolerated=np.bincount(parts)[parts],
            is_mixed=is_mixed[parts],
        )

    def _owners(self, voxels: Any) -> Any:
        owners = np.zeros(self.listed_points, records.OWNERS)
        counts, owning, corners = owners["count"], owners["voxels"], owners["corners"]
        for (voxel, corner), point in np.ndenumerate(voxels["corners"][: self.moving_voxels]):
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
