"""Worlds in the design tool's format."""

import json

import numpy as np

from rcc.engine.objects import VoxelObject
from rcc.tasks.world import drawn
from rcc.values.body import adjacent_links, is_connected

RUGGED = (drawn("ground", "9.F4.2F 30F"), drawn("crate", "SR*2", 6, 1), drawn("ledge", "2F3S", 2, 7))


def document(objects, width=None):
    width = width or max(int(part.cells[:, 0].max()) for part in objects) + 1
    parts = {}
    for part in objects:
        indices = dict(zip(np.flatnonzero(part.grid).tolist(), (part.cells @ (1, width)).tolist(), strict=True))
        neighbours = {str(index): [] for index in indices.values()}
        for first, second in part.links:
            neighbours[str(indices[first])].append(indices[second])
            neighbours[str(indices[second])].append(indices[first])
        kinds = part.grid[part.grid > 0].tolist()
        parts[part.name] = {"indices": list(indices.values()), "types": kinds, "neighbors": neighbours}
    return {"grid_width": width, "grid_height": 20, "objects": parts}


def save(path, objects=RUGGED):
    path.write_text(json.dumps(document(objects)))
    return path


def random_objects(rng):
    """Thick ground of every material, with holes and cuts, and loose lumps that fall on it and on each other."""
    # Names decide the order of the objects, so some come before the ground and some after it.
    objects = [_lump(rng, "ground", (4, 16), (0, 0), (0.15, 0.15, 0.2, 0.5))]
    for number, corner in enumerate([(7, 4), (7, 7), (10, 4), (2, 9), (10, 7)]):
        fixed = 0.2 * (number == 4)
        objects.append(
            _lump(rng, rng.choice(["box", "stone"]) + str(number), (3, 3), corner, (0.3, 0.35, 0.35 - fixed, fixed))
        )
    return objects


def _lump(rng, name, shape, corner, shares):
    while True:
        grid = rng.choice([0, 1, 2, 5], shape, p=shares)
        links = set(adjacent_links(grid))
        if grid[[0, -1]].any(axis=1).all() and grid[:, [0, -1]].any(axis=0).all() and is_connected(grid, links):
            break
    for link in sorted(links):
        if rng.random() < 0.08 and is_connected(grid, links - {link}):
            links.remove(link)
    return VoxelObject.from_grid(str(name), grid, corner, links)
