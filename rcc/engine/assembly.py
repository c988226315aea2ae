"""Objects as arrays, joined into one world and numbered as EvoGym numbers it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from rcc.engine.box_tree import BoxTree, area, build_box_tree
from rcc.engine.mesh import Mesh
from rcc.engine.objects import VoxelObject


@dataclass(frozen=True, eq=False)
class Assembly:
    """One object, or several one after another."""

    points: Any
    """(points, 2)"""
    ends: Any
    """(springs, 2)"""
    rest: Any
    softness: Any
    on_surface: Any
    """Of each spring."""
    corners: Any
    """(voxels, 4)"""
    sides: Any
    kinds: Any
    cells: Any
    """(voxels, 2): column and height in the world."""
    leaves: Any
    """The surface voxels, object by object, in the order of each one's tree."""
    spans: Any
    """(nodes, 2): each tree node's stretch of `leaves`. An object's root is its last node."""
    children: Any
    areas: Any
    point_counts: Any
    """Of each object, as are the next two."""
    voxel_counts: Any
    node_counts: Any


# The arrays that hold numbers of other things, and the array that has a row for each such thing.
_NUMBERING = {
    "ends": "points",
    "corners": "points",
    "sides": "ends",
    "leaves": "corners",
    "spans": "leaves",
    "children": "spans",
}


def assemble(objects: Sequence[VoxelObject]) -> Assembly:
    parts = [vars(_assemble_one(part)) for part in objects]
    joined = {}
    for name in parts[0]:
        arrays = [part[name] for part in parts]
        if name in _NUMBERING:
            firsts = np.cumsum([0] + [len(part[_NUMBERING[name]]) for part in parts[:-1]])
            arrays = [array + first for array, first in zip(arrays, firsts, strict=True)]
        joined[name] = np.concatenate(arrays)
    return Assembly(**joined)


@lru_cache(maxsize=512)
def _assemble_one(part: VoxelObject) -> Assembly:
    mesh = Mesh(part.grid, part.links, part.corner)
    tree = build_box_tree(mesh)
    spans: list[tuple[int, int]] = []
    children, areas = [], []

    def add(node: BoxTree, start: int) -> int:
        first = second = 0
        if node.children:
            first = add(node.children[0], start)
            second = add(node.children[1], start + len(node.children[0].leaves))
        spans.append((start, start + len(node.leaves)))
        children.append((first, second))
        areas.append(area(node.box))
        return len(spans) - 1

    add(tree, 0)
    return Assembly(
        points=np.array(mesh.points),
        ends=np.array([(spring.first, spring.second) for spring in mesh.springs]),
        rest=np.array([spring.rest for spring in mesh.springs]),
        softness=np.array([spring.softness for spring in mesh.springs]),
        on_surface=np.array([spring.on_surface for spring in mesh.springs]),
        corners=np.array([voxel.corners for voxel in mesh.voxels]),
        sides=np.array([voxel.sides for voxel in mesh.voxels]),
        kinds=np.array([voxel.kind for voxel in mesh.voxels], dtype=np.int64),
        cells=part.cells,
        leaves=np.array(tree.leaves),
        spans=np.array(spans),
        children=np.array(children),
        areas=np.array(areas),
        point_counts=np.array([len(mesh.points)]),
        voxel_counts=np.array([len(mesh.voxels)]),
        node_counts=np.array([len(spans)]),
    )
