"""Objects made of voxels, and worlds that hold them. A `grid` has its bottom row first; a structure its top row."""

import copy
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rcc.basics.errors import InputError, located

from .utils import *  # noqa: F403
from .utils import Pair, get_full_connectivity

File = str | os.PathLike[str]


class WorldObject:
    """A robot, a load or a piece of terrain."""

    def __init__(self) -> None:
        self.name, self.pos, self.grid_size = "", Pair(0, 0), Pair(0, 0)
        self.grid: np.ndarray = np.zeros((0, 0))
        self.voxels: list[Pair] = []
        self.neighbors: dict[Pair, list[Pair]] = {}

    @classmethod
    def from_json(cls, file_path: File) -> "WorldObject":
        """The only object in a file from EvoGym's design tool."""
        objects = list(EvoWorld.from_json(file_path).objects.values())
        if len(objects) != 1:
            raise InputError(f"{file_path} holds {len(objects)} objects, not one; read it with EvoWorld.from_json")
        return objects[0]

    @classmethod
    def from_array(cls, name: str, structure: ArrayLike, connections: ArrayLike | None = None) -> "WorldObject":
        """`connections` is (2, k) row-major indices into `structure`. By default all adjacent voxels are joined."""
        made = cls()
        made.load_from_array(name, structure, connections)
        return made

    def load_from_json(self, file_path: File) -> None:
        vars(self).update(vars(self.from_json(file_path)))

    def load_from_array(self, name: str, structure: ArrayLike, connections: ArrayLike | None = None) -> None:
        grid = np.flipud(structure)
        if grid.ndim != 2:
            raise InputError(f"the structure of {name} has the shape {grid.shape}; give rows of voxel codes")
        height, width = grid.shape
        voxels = {(height - 1 - y) * width + x: Pair(x, y) for y, x in np.argwhere(grid).tolist()}
        pairs = get_full_connectivity(structure) if connections is None else np.asarray(connections)
        if pairs.size and (pairs.ndim != 2 or len(pairs) != 2):
            raise InputError(f"the connections of {name} have the shape {pairs.shape}; give (2, k)")
        neighbors: dict[Pair, list[Pair]] = {}
        for pair in pairs.T.tolist():
            if not voxels.keys() >= set(pair):
                raise InputError(f"the connections of {name} join the cells {pair}, one of which holds no voxel")
            for one, other in (pair, pair[::-1]):
                neighbors.setdefault(voxels[one], []).append(voxels[other])
        self.name, self.pos, self.grid_size = name, Pair(0, 0), Pair(width, height)
        self.grid, self.voxels, self.neighbors = grid, list(voxels.values()), neighbors

    def load_from_parsed_json(self, name: str, json_data: Any, grid_size: Pair) -> None:
        """From one entry of a file's "objects". `grid_size` is that of the file's world."""
        indices, kinds, joined = json_data["indices"], json_data["types"], json_data["neighbors"]
        if not indices:
            raise InputError(f"the object {name} has no voxels; remove it")
        heights, columns = zip(*(divmod(index, grid_size.x) for index in indices), strict=True)
        left, bottom = min(columns), min(heights)
        self.name, self.pos = name, Pair(left, bottom)
        self.grid_size = Pair(max(columns) + 1 - left, max(heights) + 1 - bottom)
        self.voxels = [Pair(x - left, y - bottom) for x, y in zip(columns, heights, strict=True)]
        kinds = [int(kind) if isinstance(kind, str) else kind for kind in kinds]
        self.grid = np.zeros((self.grid_size.y, self.grid_size.x), np.asarray(kinds).dtype)
        self.grid[np.subtract(heights, bottom), np.subtract(columns, left)] = kinds
        voxels = dict(zip(indices, self.voxels, strict=True))
        self.neighbors = {}
        for index, voxel in voxels.items():
            if strangers := [other for other in joined[str(index)] if other not in voxels]:
                raise InputError(f"the object {name} has the invalid neighbor {strangers[0]!r}, which is not in it")
            self.neighbors[voxel] = [voxels[other] for other in joined[str(index)]]

    def set_pos(self, x: int, y: int) -> None:
        """Of the bottom left corner of its grid."""
        pos = Pair(x, y)
        if min(x, y) < 0:
            raise InputError(f"the object {self.name} cannot be at {pos}; give a position that is not negative")
        self.pos = pos

    def translate(self, dx: int, dy: int) -> None:
        pos = self.pos + Pair(dx, dy)
        self.set_pos(pos.x, pos.y)

    def get_pos(self) -> tuple[int, int]:
        return self.pos.x, self.pos.y

    def get_structure(self) -> np.ndarray:
        return np.flipud(self.grid)

    def get_connections(self) -> np.ndarray:
        """(2, k) row-major indices into the structure. Each connection is there in both directions."""
        top, width = self.grid_size.y - 1, self.grid_size.x
        pairs = [(voxel, other) for voxel, others in self.neighbors.items() for other in others]
        return np.array([[(top - end.y) * width + end.x for end in pair] for pair in pairs]).T

    def get_name(self) -> str:
        return self.name

    def rename(self, name: str) -> None:
        self.name = name

    def copy(self) -> "WorldObject":
        return copy.deepcopy(self)

    __copy__ = copy

    def __str__(self) -> str:
        return f"Size {self.grid_size} object named {self.name} at {self.pos}."

    def __repr__(self) -> str:
        return f"WorldObject({self})"


class EvoWorld:
    """Named objects, each at a place of its own. The grid grows to hold them."""

    def __init__(self) -> None:
        self.grid, self.grid_size = np.zeros((1, 1), int), Pair(1, 1)
        self.objects: dict[str, WorldObject] = {}

    @classmethod
    def from_json(cls, file_path: File) -> "EvoWorld":
        """From a file that EvoGym's design tool saved."""
        world = cls()
        world.add_from_json(file_path)
        return world

    def add_from_json(self, file_path: File) -> None:
        content = Path(file_path).read_bytes()
        with located(file_path), _explained(file_path):
            saved = json.loads(content)
            sides = {key: saved[key] for key in ("grid_width", "grid_height")}
            if not all(isinstance(side, int) for side in sides.values()):
                raise TypeError(f"{sides} must be ints")
            size = Pair(*sides.values())
            for name, entry in saved["objects"].items():
                if any(len(entry["indices"]) != len(entry[other]) for other in ("types", "neighbors")):
                    raise InputError(f"the object {name} is corrupted: its lists differ in length; save it again")
                part = WorldObject()
                part.load_from_parsed_json(name, entry, size)
                self.add_object(part)

    def add_from_array(
        self, name: str, structure: ArrayLike, x: int, y: int, connections: ArrayLike | None = None
    ) -> None:
        """Put the bottom left corner of a structure at (x, y)."""
        part = WorldObject.from_array(name, structure, connections)
        part.set_pos(x, y)
        self.add_object(part)

    def add_object(self, obj: WorldObject) -> None:
        """Its whole grid must be free, empty cells included."""
        if obj.name in self.objects:
            raise InputError(f"{obj.name} is a duplicate name in this world; rename the object")
        size = self.grid_size.each_max(obj.pos + obj.grid_size)
        self.grid = np.pad(self.grid, ((0, size.y - self.grid_size.y), (0, size.x - self.grid_size.x)))
        self.grid_size = size
        if self._under(obj).any():
            raise InputError(f"the grid of {obj.name}, at {obj.pos}, overlaps another object; move it or shrink it")
        self._under(obj)[:] = obj.grid
        self.objects[obj.name] = obj

    def remove_object(self, obj_name: str) -> WorldObject:
        """Returns a copy of it."""
        if obj_name not in self.objects:
            raise InputError(f"the world has no object {obj_name}; choose from {', '.join(self.objects)}")
        part = self.objects.pop(obj_name)
        self._under(part)[:] = 0
        return part.copy()

    def translate_object(self, obj_name: str, dx: int, dy: int) -> None:
        self._put_back(obj_name, lambda part: part.translate(dx, dy))

    def move_object(self, obj_name: str, x: int, y: int) -> None:
        self._put_back(obj_name, lambda part: part.set_pos(x, y))

    def pretty_print(self, voxels_per_line: int = 50) -> None:
        """Print the grid, with the initials of Rigid, Soft, Horizontal, Vertical and Fixed."""
        for first in range(0, self.grid_size.x, voxels_per_line):
            part = self.grid[:, first : first + voxels_per_line]
            rows = [f"{y % 10} | " + "".join(f"{'.RSHVF'[code]} " for code in row) for y, row in enumerate(part)]
            ruler = "".join(f"{(first + x) % 10} " for x in range(part.shape[1]))
            print("", *rows[::-1], "   -" + "-" * len(ruler), "    " + ruler, sep="\n")

    def _put_back(self, name: str, move: Callable[[WorldObject], None]) -> None:
        """As in EvoGym, an object whose move is refused is no longer in the world."""
        part = self.remove_object(name)
        move(part)
        self.add_object(part)

    def _under(self, part: WorldObject) -> np.ndarray:
        return self.grid[part.pos.y : part.pos.y + part.grid_size.y, part.pos.x : part.pos.x + part.grid_size.x]


@contextmanager
def _explained(file: File) -> Iterator[None]:
    """Name the file and its fault. The error keeps its type, which is EvoGym's, since scripts may catch it."""
    fix = "save the world again with EvoGym's design tool"
    try:
        yield
    except InputError:
        raise
    except json.JSONDecodeError as error:
        error.args = (f"{file} is not JSON ({error}); {fix}",)
        raise
    except UnicodeDecodeError as error:
        error.reason = f"{file} is not UTF-8 text; {fix}"
        raise
    except KeyError as error:
        raise KeyError(f"{file} lacks the key {error}; {fix}") from None
    except (AttributeError, TypeError, ValueError, ZeroDivisionError) as error:
        raise type(error)(f"{file} holds a value that a world cannot have there ({error}); {fix}") from None
