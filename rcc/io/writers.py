"""A body in the files that EvoGym opens."""

import io
import json
from pathlib import Path

import numpy as np

from rcc.io.files import write_atomically
from rcc.values.body import Body


def npz_bytes(body: Body) -> bytes:
    """The grid as `arr_0` and the connections as `arr_1`, as EvoGym's examples save them."""
    packed = io.BytesIO()
    np.savez(packed, body.grid, body.connections)
    return packed.getvalue()


def write_npz(body: Body, path: str | Path) -> None:
    write_atomically(Path(path), npz_bytes(body))


def write_world_json(body: Body, path: str | Path) -> None:
    """A design-tool world that holds the body as the object `robot`.

    An object is only its voxels, so a body with empty borders reads back without them.
    """
    height, width = body.grid.shape
    # The design tool counts rows from the bottom.
    index_of = np.flipud(np.arange(height * width).reshape(height, width)).ravel()
    cells = np.flatnonzero(body.grid)
    neighbours: dict[int, list[int]] = {index: [] for index in index_of[cells].tolist()}
    for first, second in index_of[body.connections.T].tolist():
        neighbours[first].append(second)
        neighbours[second].append(first)
    robot = {"indices": list(neighbours), "types": body.grid.ravel()[cells].tolist(), "neighbors": neighbours}
    world = {"grid_width": width, "grid_height": height, "objects": {"robot": robot}}
    write_atomically(Path(path), json.dumps(world, indent=2).encode())
