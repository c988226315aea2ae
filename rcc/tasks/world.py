"""Everything in a task but the robot, and a compact way to write it down.

A drawing gives an object's rows from the top, with spaces between them. F is a fixed voxel, R a rigid one, S a soft
one and a dot an empty cell. A number repeats the letter after it, and `*n` repeats a row. So "F3.F*2 5F" is a cup.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from rcc.basics.errors import InputError
from rcc.engine.objects import VoxelObject
from rcc.values.body import Body, Link

MAX_WIDTH = 2000
MAX_HEIGHT = 200
MAX_VOXELS = 10_000
MAX_MOVING_VOXELS = 1000
MAX_OBJECTS = 200

_LETTERS = ".RSHVF"


@dataclass(frozen=True)
class World:
    objects: tuple[VoxelObject, ...]
    """By name, which is EvoGym's order."""

    @classmethod
    def of(cls, *objects: VoxelObject) -> "World":
        return cls(tuple(sorted(objects, key=lambda part: part.name)))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(part.name for part in self.objects)

    def moved(self, names: Iterable[str], right: int, up: int) -> "World":
        """The same, with some objects shifted by whole voxels."""
        chosen = set(names)
        return World(tuple(part.moved(right, up) if part.name in chosen else part for part in self.objects))

    def is_rearranged(self, other: "World") -> bool:
        """Whether these are the other's objects, each within bounds and clear of the rest."""
        shapes = [[(part.name, part.rows, part.cuts) for part in world.objects] for world in (self, other)]
        if shapes[0] != shapes[1]:
            return False
        cells = np.concatenate(list(self._cells.values()))
        is_within = ((cells >= 0) & (cells < (MAX_WIDTH, MAX_HEIGHT))).all()
        return bool(is_within) and len(np.unique(cells @ (MAX_HEIGHT, 1))) == len(cells)

    def check_fits(self, body: Body, start: tuple[int, int], task: str) -> None:
        """Refuse a body whose grid, empty cells included, overlaps an object, as EvoGym does."""
        rows, columns = body.grid.shape
        for name, cells in self._cells.items():
            offsets = cells - start
            inside = offsets[((offsets >= 0) & (offsets < (columns, rows))).all(axis=1)]
            if not len(inside):
                continue
            if (inside == 0).all(axis=1).any():
                raise InputError(f"the robot starts inside {name!r} of {task}, at {start}; give a start in the open")
            room = np.concatenate(list(self._cells.values())) - start
            room = room[((room >= 0) & (room < (columns, rows))).all(axis=1)]
            limits = [
                f"{most} {unit}" for most, unit in zip(room.min(axis=0), ("columns", "rows"), strict=True) if most
            ]
            fix = f"use at most {' or '.join(limits)}" if limits else "use a smaller grid"
            obstacle = "the box" if name == "package" else repr(name)
            raise InputError(f"the body's {rows} rows and {columns} columns overlap {obstacle} of {task}; {fix}")

    def content(self) -> list[dict[str, Any]]:
        """As JSON values."""
        return [
            {"name": part.name, "drawing": _drawing(part), "corner": list(part.corner), "cuts": list(part.cuts)}
            for part in self.objects
        ]

    @classmethod
    def from_content(cls, content: list[dict[str, Any]]) -> "World":
        return cls.of(*(drawn(part["name"], part["drawing"], *part["corner"], cuts=part["cuts"]) for part in content))

    @cached_property
    def _cells(self) -> dict[str, Any]:
        return {part.name: part.cells for part in self.objects}

    def __deepcopy__(self, _: object) -> "World":
        return self


def drawn(name: str, drawing: str, column: int = 0, height: int = 0, *, cuts: Iterable[Link] = ()) -> VoxelObject:
    """An object from its drawing, with its bottom left corner at a column and height."""
    rows = []
    for text in drawing.split():
        runs, _, repeats = text.partition("*")
        row = b"".join(
            bytes([_LETTERS.index(letter)]) * _count(count, MAX_WIDTH)
            for count, letter in re.findall(r"(\d*)(\D)", runs)
        )
        rows += [row] * _count(repeats, MAX_HEIGHT)
    width = max(map(len, rows))
    filled = tuple(row.ljust(width, b"\0") for row in rows)
    return VoxelObject(name, filled, (column, height), tuple((first, second) for first, second in cuts))


def _count(digits: str, most: int) -> int:
    if int(digits or 1) > most:
        raise InputError(f"the drawing repeats something {digits} times; the limit is {most:,}")
    return int(digits or 1)


def _drawing(part: VoxelObject) -> str:
    def counted(things: Iterable[Any]) -> list[tuple[Any, str]]:
        runs = [(thing, len(list(same))) for thing, same in groupby(things)]
        return [(thing, str(count) if count > 1 else "") for thing, count in runs]

    rows = ["".join(count + _LETTERS[code] for code, count in counted(row)) for row in part.rows]
    return " ".join(f"{row}*{count}" if count else row for row, count in counted(rows))
