"""EvoGym's bounding-box tree over an object's surface voxels. The engine uses it only to order contacts."""

import heapq
from dataclasses import dataclass

import numpy as np

from rcc.engine.hash_order import HashOrderedSet
from rcc.engine.mesh import ACROSS_SIDE, Mesh, MeshVoxel
from rcc.values.corners import DIAGONAL_STEPS


@dataclass(frozen=True)
class BoxTree:
    box: tuple[float, float, float, float]
    """Left, bottom, right and top at the start."""
    leaves: tuple[int, ...]
    """Voxels, by their numbers in the mesh, in the order of a walk that takes first children first."""
    children: tuple["BoxTree", ...] = ()


def build_box_tree(mesh: Mesh) -> BoxTree:
    """Merge the neighbouring pair with the smallest joint box until one node is left."""
    surface = list(HashOrderedSet(index for index, voxel in enumerate(mesh.voxels) if voxel.on_surface))
    forest = _Forest([_leaf(mesh, index) for index in surface], _leaf_neighbours([mesh.voxels[i] for i in surface]))
    while len(forest.roots) > 1:
        forest.merge(*(forest.smallest_neighbours() or forest.smallest_pair()))
    return forest.roots.popitem()[1]


def area(box: tuple[float, float, float, float]) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


class _Forest:
    """The trees that are still to be merged. Ties go to the oldest, and then to its first neighbour."""

    def __init__(self, leaves: list[BoxTree], neighbours: list[HashOrderedSet]) -> None:
        self.roots = dict(enumerate(leaves))
        self._neighbours = neighbours
        self._offers: list[tuple[float, int, int]] = []
        for node in self.roots:
            self._offer(node)

    def smallest_neighbours(self) -> tuple[int, int] | None:
        while self._offers:
            offer = heapq.heappop(self._offers)
            _, node, other = offer
            if offer == self._best_offer(node):
                return node, other
            # The neighbour has been merged since, and no merge makes a box smaller.
            self._offer(node)
        return None

    def smallest_pair(self) -> tuple[int, int]:
        """For surfaces that do not meet, such as the outside of an object and the rim of a hole in it."""
        nodes = list(self.roots)
        boxes = np.array([tree.box for tree in self.roots.values()])
        spans = np.maximum(boxes[:, None, 2:], boxes[:, 2:]) - np.minimum(boxes[:, None, :2], boxes[:, :2])
        areas = spans[..., 0] * spans[..., 1]
        np.fill_diagonal(areas, np.inf)
        first, second = divmod(int(areas.argmin()), len(nodes))
        return nodes[first], nodes[second]

    def merge(self, one: int, other: int) -> None:
        first, second, neighbours = self.roots.pop(one), self.roots.pop(other), self._neighbours
        parent = len(neighbours)
        self.roots[parent] = BoxTree(_joint_box(first, second), first.leaves + second.leaves, (first, second))
        neighbours.append(HashOrderedSet([*neighbours[one], *neighbours[other]]))
        neighbours[parent].discard(one)
        neighbours[parent].discard(other)
        for node in neighbours[parent]:
            neighbours[node].discard(one)
            neighbours[node].discard(other)
            neighbours[node].add(parent)
            self._offer(node)
        self._offer(parent)

    def _offer(self, node: int) -> None:
        if offer := self._best_offer(node):
            heapq.heappush(self._offers, offer)

    def _best_offer(self, node: int) -> tuple[float, int, int] | None:
        """The area of the node's smallest joint box with a neighbour, the node, and that neighbour."""
        if node not in self.roots:
            return None
        others = [other for other in self._neighbours[node] if other in self.roots]
        offers = [(area(_joint_box(self.roots[node], self.roots[other])), node, other) for other in others]
        return min(offers, key=lambda offer: offer[0], default=None)


def _leaf(mesh: Mesh, voxel: int) -> BoxTree:
    xs, ys = zip(*(mesh.points[corner] for corner in mesh.voxels[voxel].corners), strict=True)
    return BoxTree((min(xs), min(ys), max(xs), max(ys)), (voxel,))


def _joint_box(first: BoxTree, second: BoxTree) -> tuple[float, float, float, float]:
    a, b = first.box, second.box
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])


def _leaf_neighbours(voxels: list[MeshVoxel]) -> list[HashOrderedSet]:
    leaf_at = {voxel.cell: index for index, voxel in enumerate(voxels)}

    def joined(voxel: MeshVoxel, steps: tuple[tuple[int, int], ...]) -> list[int]:
        cells = [voxel.beside(step) for step in steps if step in voxel.joined]
        return [leaf_at[cell] for cell in cells if cell in leaf_at]

    sides = tuple(ACROSS_SIDE.values())
    return [HashOrderedSet(joined(voxel, sides) or joined(voxel, DIAGONAL_STEPS)) for voxel in voxels]
