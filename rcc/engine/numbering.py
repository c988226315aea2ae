"""Numbers a world's points and voxels so that kernels can leave out what stands still, or what they can replay.

Points come in this order:

- Free points belong to no fixed voxel.
- Held points are fixed, but share a spring with a free point, end a rigid voxel's side or belong to a robot. EvoGym
  moves them within a substep's trial stages, and its rigid limit moves them for good. These two kinds are the moving
  points.
- Rim points are the other corners of voxels that move. With them, these are the listed points.
- All others stand still, and cost nothing until something touches them.

An *island* is a robot, or any other moving voxels that hang together: a block, or one span of a bridge. Only contact
joins one island's fate to another's. Within each kind, points come island by island, as do voxels. Robots come first.
"""

from typing import Any

import numpy as np

from rcc.engine.assembly import Assembly
from rcc.values.body import ACTUATORS, Voxel

FREE, HELD, RIM, STILL = range(4)


class Numbering:
    """Arrays are in EvoGym's order, unless they say otherwise. The island of what stands still is `island_count`."""

    def __init__(self, assembly: Assembly, shifted: tuple[int, ...] = ()) -> None:
        """The fixed points of the `shifted` objects are held, so that a caller can move them in a state."""
        corners, ends, kinds = assembly.corners, assembly.ends, assembly.kinds
        objects = np.arange(len(assembly.point_counts))
        self.voxel_parts = objects.repeat(assembly.voxel_counts)
        self.robots = len(np.unique(self.voxel_parts[np.isin(kinds, ACTUATORS)]))
        point_parts = objects.repeat(assembly.point_counts)
        # Round a cut, a voxel's sides can end at points that are not its corners.
        side_ends = ends[assembly.sides].reshape(len(corners), 8)
        points_of = np.hstack([corners, side_ends])

        roles = self.roles = np.full(len(assembly.points), FREE)
        roles[corners[kinds == Voxel.FIXED]] = STILL
        can_shift = (roles == FREE) | (point_parts < self.robots) | np.isin(point_parts, shifted)
        can_shift[side_ends[kinds == Voxel.RIGID]] = True
        for points in (ends[(roles[ends] == FREE).any(axis=1)], can_shift):
            roles[points] = np.minimum(roles[points], HELD)
        # A fixed voxel that holds a spring counts as terrain, unless other terrain may press on it from the start.
        may_be_pressed = _may_meet_terrain(assembly.points, roles != FREE, point_parts)[points_of].any(axis=1)
        moves = can_shift[points_of].any(axis=1) | (may_be_pressed & (roles[points_of] <= HELD).any(axis=1))
        roles[corners[moves]] = np.minimum(roles[corners[moves]], RIM)

        of_robots = np.flatnonzero(point_parts < self.robots)
        to_first = np.column_stack([of_robots, np.searchsorted(point_parts, point_parts[of_robots])])
        firsts = leaders(np.vstack([points_of[moves], to_first.repeat(6, axis=1)]), len(roles))
        islands = np.unique(firsts[roles <= RIM])
        self.island_count = len(islands)
        self.point_islands = np.where(roles <= RIM, np.searchsorted(islands, firsts), len(islands))
        self.voxel_islands = np.where(moves, self.point_islands[corners[:, 0]], len(islands))

        self.points = np.lexsort([self.point_islands, roles])
        """For each point in the order here, its number in EvoGym's."""
        self.point_numbers = np.argsort(self.points)
        self.free_points, self.moving_points, self.listed_points = np.bincount(roles, minlength=3).cumsum()[:3].tolist()
        surface = np.sort(assembly.leaves)
        self.voxels = surface[np.argsort(self.voxel_islands[surface], kind="stable")]
        self.moving_voxels = int(moves[surface].sum())
        self.voxel_numbers = np.zeros(len(corners), np.uint32)
        self.voxel_numbers[self.voxels] = range(len(surface))


def leaders(groups: Any, count: int) -> Any:
    """For each of `count` things, the first that is joined to it, directly or not. A row of `groups` joins its own."""
    found = np.arange(count)
    while (found[groups] != (least := found[groups].min(axis=1, keepdims=True))).any():
        np.minimum.at(found, groups.ravel(), least.repeat(groups.shape[1]))
        found = found[found]
    return found


def _may_meet_terrain(points: Any, is_fixed: Any, parts: Any) -> Any:
    """Of each point: whether another fixed point stands at its very place, or could in another placement."""
    if len(np.unique(parts[is_fixed])) > 1:
        return is_fixed
    _, places, counts = np.unique(points[is_fixed] @ np.array([1, 1j]), return_inverse=True, return_counts=True)
    is_shared = is_fixed.copy()
    is_shared[is_fixed] = counts[places] > 1
    return is_shared
