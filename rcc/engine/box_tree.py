"""EvoGym's bounding-box tree over an object's surface voxels. The engine uses it only to order contacts."""

from dataclasses import dataclass
from itertools import permutations

from rcc.engine.hash_order import HashOrderedSet
from rcc.engine.mesh import ACROSS_SIDE, DIAGONAL_STEPS, Mesh, MeshVoxel


@dataclass(frozen=True)
class BoxTree:
    box: tuple[float, float, float, float]
    """Left, bottom, right and top at the start."""
    leaves: tuple[MeshVoxel, ...]
    """In the order of a walk that takes first children first."""
    children: tuple["BoxTree", ...] = ()


def build_box_tree(mesh: Mesh) -> BoxTree:
    """Merge the neighbouring pair with the smallest joint box until one node is left."""
    surface = HashOrderedSet(index for index, voxel in enumerate(mesh.voxels) if voxel.on_surface)
    voxels = [mesh.voxels[index] for index in surface]
    open_nodes = {index: _leaf(mesh, voxel) for index, voxel in enumerate(voxels)}
    neighbours = _leaf_neighbours(voxels)
    while len(open_nodes) > 1:
        pairs = [(node, other) for node in open_nodes for other in neighbours[node] if other in open_nodes]
        pair = min(
            pairs or permutations(open_nodes, 2),
            key=lambda pair: area(_joint_box(open_nodes[pair[0]], open_nodes[pair[1]])),
        )
        first, second = (open_nodes.pop(node) for node in pair)
        parent = len(neighbours)
        open_nodes[parent] = BoxTree(_joint_box(first, second), first.leaves + second.leaves, (first, second))
        neighbours.append(HashOrderedSet([*neighbours[pair[0]], *neighbours[pair[1]]]))
        for child in pair:
            neighbours[parent].discard(child)
        for other in neighbours[parent]:
            for child in pair:
                neighbours[other].discard(child)
            neighbours[other].add(parent)
    return open_nodes.popitem()[1]


def area(box: tuple[float, float, float, float]) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _leaf(mesh: Mesh, voxel: MeshVoxel) -> BoxTree:
    xs, ys = zip(*(mesh.points[corner] for corner in voxel.corners), strict=True)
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
