"""Which of a child's observations and actuators stand for which of its parent's, by their places in the grid."""

import itertools
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rcc.basics.errors import InputError
from rcc.tasks.batch import Indices
from rcc.tasks.checked import CheckedTask
from rcc.tasks.environment import Environment
from rcc.tasks.rollout import Floats
from rcc.tasks.task import Flags, Task
from rcc.user_code.data_files import DataFiles
from rcc.values.body import ACTUATORS, Body
from rcc.values.corners import CORNER_STEPS

if TYPE_CHECKING:
    from rcc.tasks.state import State

_CELL = 100  # places are whole numbers, in these parts of a voxel, so that every processor breaks ties alike
_SHAKE = 0.002
_MOST_INTERLEAVED = 6
_PROPORTIONAL = 1 - 1e-9


class Match(NamedTuple):
    """Between a row of the child's things and a row of the parent's."""

    source: Indices
    """For each of the child's, the nearest of the parent's."""
    is_new: Flags
    """For each of the child's, whether the parent has none at that place."""
    heir: Indices
    """For each of the parent's, the nearest of the child's."""

    @classmethod
    def of_places(cls, parent: Indices, child: Indices) -> "Match":
        distances = ((child[:, None] - parent) ** 2).sum(axis=2)
        return cls(distances.argmin(axis=1), distances.min(axis=1) > (_CELL // 2) ** 2, distances.argmin(axis=0))


class Kinship(NamedTuple):
    observations: Match
    actuators: Match
    is_turned: Flags
    """For each of the child's actuators, whether its source pulls along the other axis."""
    shift: Floats
    """For each of the child's observations of a point, how much more it is at the start than its source."""

    @classmethod
    def of(cls, parent: Body, child: Body, environment: Environment) -> "Kinship":
        offset = _CELL * _offset(parent, child)
        points = Match.of_places(_point_places(parent) + offset, _point_places(child))
        old_cells, new_cells = (np.isin(body.grid, ACTUATORS) for body in (parent, child))
        actuators = Match.of_places(_CELL * np.argwhere(old_cells) + offset, _CELL * np.argwhere(new_cells))
        is_turned = parent.grid[old_cells][actuators.source] != child.grid[new_cells]
        old, new = _Senses.of(parent, environment), _Senses.of(child, environment)
        if (len(old.of_points), len(old.others)) != (len(new.of_points), len(new.others)):
            raise InputError(
                f"task {environment.task} gives the parent {len(old.first)} observations and this body "
                f"{len(new.first)}, and they cannot be matched by point; let it observe points only through `shape`, "
                "`points` or `point_velocities`, scaled or not, or train from nothing"
            )
        source, heir = np.zeros(len(new.first), np.int64), np.zeros(len(old.first), np.int64)
        is_new, shift = np.zeros(len(source), bool), np.zeros(len(source))
        source[new.others], heir[old.others] = old.others, new.others
        for theirs, ours in zip(old.of_points, new.of_points, strict=True):
            source[ours], is_new[ours], heir[theirs] = theirs[points.source], points.is_new, ours[points.heir]
            shift[ours] = new.first[ours] - old.first[source[ours]]
        return cls(Match(source, is_new, heir), actuators, is_turned, shift)


def _offset(parent: Body, child: Body) -> Indices:
    """The row and column of the parent's grid in the child's, such that most voxels agree.

    Along each axis, the shorter grid lies within the longer. A tie goes to the bottom left, where a robot stands.
    """
    rows, columns = np.subtract(child.grid.shape, parent.grid.shape).tolist()
    theirs, ours = ({(*cell, body.grid[tuple(cell)]) for cell in np.argwhere(body.grid)} for body in (parent, child))

    def merit(offset: tuple[int, ...]) -> tuple[int, int]:
        down, right = offset
        alike = ours & {(row + down, column + right, kind) for row, column, kind in theirs}
        return len(alike), -abs(rows - down) - abs(right)

    offsets = itertools.product(*(range(min(0, spare), max(0, spare) + 1) for spare in (rows, columns)))
    best = max(offsets, key=merit)
    return np.array(best)


def _point_places(body: Body) -> Indices:
    """Each is drawn a little towards its own voxels, which tells apart two points that lie at one corner."""
    corners, steps = body.corners, np.array(CORNER_STEPS)
    places = np.zeros((corners.max() + 1, 2), np.int64)
    places[corners] = _CELL * (np.argwhere(body.grid)[:, None] + steps)
    np.add.at(places, corners, np.broadcast_to(1 - 2 * steps, (*corners.shape, 2)))
    return places


class _Senses(NamedTuple):
    """The columns of a body's observation. They are found by trying the task, so that a user's needs to say nothing."""

    first: Floats
    """The observation at the start."""
    of_points: list[Indices]
    """Each run of columns that holds one quantity of every point, such as its x."""
    others: Indices

    @classmethod
    def of(cls, body: Body, environment: Environment) -> "_Senses":
        first, observation, quantities = _try_out(body, environment)
        count, is_free, runs = quantities.shape[1], np.ones(len(first), bool), []
        for stride in range(1, _MOST_INTERLEAVED + 1):
            windows = np.arange(len(first) - stride * (count - 1))[:, None] + stride * np.arange(count)
            likeness = _standardised(observation[windows]) @ _standardised(quantities).T
            for columns in windows[likeness.max(axis=1) > _PROPORTIONAL]:
                if is_free[columns].all():
                    is_free[columns] = False
                    runs.append(columns)
        return cls(first, sorted(runs, key=min), np.flatnonzero(is_free))


class _Telling(CheckedTask):
    """After the task's own observation come each point's x, y and velocity."""

    def observe(self, now: "State") -> Floats:
        quantities = np.concatenate([now.points(), now.point_velocities()], axis=1)
        return np.column_stack([super().observe(now), quantities.reshape(len(now), -1)])


def _try_out(body: Body, environment: Environment) -> tuple[Floats, Floats, Floats]:
    """The first observation; and one moment's observation, with the (quantities, points) that it may hold."""
    from rcc.tasks.compiled import CompiledBatch  # loads Numba

    task, only, count = environment.definition, np.zeros(1, np.int64), body.corners.max() + 1
    if not isinstance(task, Task):
        stock = environment.open(body, 1)
        first = stock.observe(only)[0]
        return first, first, stock.points(0)[:, :count]
    data = DataFiles(task) if environment.user_code else DataFiles()
    batch = CompiledBatch(body, _Telling(task, data), environment.physics, [0])
    first = batch.observe(only)[0, : -4 * count]
    # At rest, all velocities are equal. A shake gives each point numbers of its own.
    batch.displace(np.random.default_rng(0).uniform(-_SHAKE, _SHAKE, (1, 2, count)))
    batch.step(only, np.ones((1, body.actuator_count)))
    observation, quantities = np.split(batch.observe(only)[0], [len(first)])
    return first, observation, quantities.reshape(4, count)


def _standardised(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=1, keepdims=True)
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)
