"""The worlds of the 32 tasks as EvoGym has them: `EvoWorld`s, and a folder of files."""

import json
import tempfile
from collections.abc import Iterable
from functools import cache
from multiprocessing.util import get_temp_dir
from pathlib import Path
from typing import Any

import numpy as np

from rcc.engine.objects import VoxelObject
from rcc.tasks.task import built_in, built_in_tasks
from rcc.tasks.world import drawn

from ..world import EvoWorld

_SHAPES = ("AreaMaximizer-v0", "AreaMinimizer-v0", "HeightMaximizer-v0", "WingspanMazimizer-v0")
# What EvoGym calls the only terrain of these tasks.
_ODD_NAMES = {
    "BidirectionalWalker-v0": "new_object_1",
    "BridgeWalker-v0": "new_object_2",
    "Flipper-v0": "new_object_1",
    **dict.fromkeys(_SHAPES, "new_object_4"),
}


def world_of(task: str, objects: Iterable[VoxelObject]) -> EvoWorld:
    world = EvoWorld()
    # An object's whole grid must be free, so terrain comes before what lies in it.
    for part in sorted(objects, key=lambda part: -part.grid.size):
        links = np.array(sorted(part.links)).T
        world.add_from_array(_ODD_NAMES.get(task, part.name), part.grid.copy(), *part.corner, links)
    return world


class Folder:
    """The path of the world files. They are written on first use, and removed when Python ends."""

    def __get__(self, *_: object) -> str:
        return _written()


@cache
def _written() -> str:
    worlds = {
        name: world_of(name, [part for part in task.world.objects if not part.name.startswith("block_")])
        for name, task in built_in_tasks().items()
        if name not in ("Catcher-v0", *_SHAPES)
    }
    worlds["ShapeChange"] = world_of(_SHAPES[0], built_in(_SHAPES[0]).world.objects)
    worlds["package"], worlds["peg"] = (world_of("", [drawn("peg", drawing)]) for drawing in ("3S*2", "5F"))
    for side in (1, 2, 3):
        worlds[f"rigid_{side}x{side}"] = world_of("", [drawn(f"new_object_{side}", f"{side}R*{side}")])
    folder = tempfile.mkdtemp(dir=get_temp_dir())
    for name, world in worlds.items():
        Path(folder, f"{name}.json").write_text(json.dumps(_as_saved(world)), encoding="utf-8")
    return folder


def _as_saved(world: EvoWorld) -> dict[str, Any]:
    width, objects = world.grid_size.x, {}
    for name, part in world.objects.items():
        index = {voxel: (part.pos.y + voxel.y) * width + part.pos.x + voxel.x for voxel in part.voxels}
        objects[name] = {
            "indices": list(index.values()),
            "types": [int(part.grid[voxel.y, voxel.x]) for voxel in index],
            "neighbors": {index[voxel]: [index[it] for it in part.neighbors.get(voxel, ())] for voxel in index},
        }
    return {"grid_width": width, "grid_height": world.grid_size.y, "objects": objects}
