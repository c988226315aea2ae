"""What a task can find out about the world."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rcc.basics.errors import InputError
from rcc.engine.constants import POSITION, VELOCITY, VOXEL_SIZE
from rcc.engine.objects import ROBOT
from rcc.engine.simulation import Simulation
from rcc.tasks import sensors
from rcc.tasks.batch import Indices
from rcc.tasks.orientation import bearings, orientations
from rcc.tasks.rollout import Floats


class State:
    """The world at one moment, in several rollouts. rcc hands it to a task's methods.

    Every result has a row for each rollout, is in the simulator's units (a voxel is 0.1 wide, and y is up), and is
    rounded as EvoGym's own is. `name` is "robot" or an object of the world. `len(state)` counts the rollouts.

    Raises:
        InputError: From any method, if the world has no object of the name given.

    Example:
        >>> import numpy as np, rcc
        >>> class Watch(rcc.Task):
        ...     def observe(self, now):
        ...         return np.column_stack([now.centre(), now.orientation(), now.area()])
        >>> rcc.simulate(rcc.Body([[3, 3]]), Watch(), np.ones((1, 2))).observations[0].round(2).tolist()
        [0.2, 0.15, 0.0, 0.02]
    """

    def __init__(self, index: "PointIndex", states: Floats, placements: Indices, memory: Floats) -> None:
        self._index, self._states, self._placements = index, states, placements
        self._found: dict[Any, Floats] = {}
        self._summaries: dict[str, tuple[Floats, Floats]] = {}
        self.memory = memory
        """(rollouts, numbers): what the task keeps from step to step. See `Task.first_memory`."""

    def __len__(self) -> int:
        return len(self._states)

    def centre(self, name: str = ROBOT) -> Floats:
        """(rollouts, 2): the mean of an object's points."""
        return self._summary(name)[0][sensors.CENTRE]

    def velocity(self, name: str = ROBOT, rescaled: bool = False) -> Floats:
        """(rollouts, 2): the mean velocity. `rescaled` rounds it as EvoGym's carrying and pushing tasks do."""
        return self._summary(name)[0][sensors.RESCALED_VELOCITY if rescaled else sensors.MEAN_VELOCITY]

    def points(self, name: str = ROBOT) -> Floats:
        """(rollouts, 2, points): x and y of each corner."""
        states, first, stop = self._of(name)
        return states[:, POSITION, :, first:stop] / VOXEL_SIZE * VOXEL_SIZE

    def point_velocities(self, name: str = ROBOT) -> Floats:
        """(rollouts, 2, points)"""
        states, first, stop = self._of(name)
        return states[:, VELOCITY, :, first:stop] / VOXEL_SIZE * VOXEL_SIZE

    def shape(self, name: str = ROBOT) -> Floats:
        """(rollouts, 2 * points): each point's x from the centre, and then each one's y."""
        return self._summary(name)[1]

    def orientation(self, name: str = ROBOT) -> Floats:
        """(rollouts,): how far an object has turned anticlockwise since the start, from 0 to 2 pi."""
        return self._once(State._orientations, name)

    def area(self, name: str = ROBOT) -> Floats:
        """(rollouts,): the area of the convex hull, signed as in EvoGym."""
        return self._once(State._areas, name)

    def floor(self, sight: int = 5, objects: Sequence[str] | None = None) -> Floats:
        """(rollouts, 2 * sight + 1): the drop from the robot's centre in strips one voxel wide, left to right.

        The drop is to the highest point of any of the `objects`, by default all, and is at most 0.5.
        """
        return self._clearances(sight, objects, -1.0)

    def ceiling(self, sight: int = 5, objects: Sequence[str] | None = None) -> Floats:
        """As `floor`, upward."""
        return self._clearances(sight, objects, 1.0)

    def _once(self, find: Callable[["State", str], Floats], name: str) -> Floats:
        found = self._found.get((find, name))
        if found is None:
            found = self._found[find, name] = self._guarded(find(self, name))
        return found

    def _of(self, name: str) -> tuple[Floats, int, int]:
        """States that hold all of an object's points, and the stretch of them that does."""
        if stretch := self._index.stretches.get(name):
            return self._states, *stretch
        numbers = self._index.numbers(name)
        is_moving = numbers < self._states.shape[3]
        states = np.zeros((len(self), 3, 2, len(numbers)))
        states[:, POSITION] = self._index.starts(name)[self._placements]
        states[..., is_moving] = self._states[..., numbers[is_moving]]
        return states, 0, len(numbers)

    def _summary(self, name: str) -> tuple[Floats, Floats]:
        """An object's means and its shape."""
        if name not in self._summaries:
            states, first, stop = self._of(name)
            means, shapes = np.empty((4, len(states), 2)), np.empty((len(states), 2 * (stop - first)))
            sensors.summarize(states, first, stop, means, shapes)
            self._summaries[name] = self._guarded(means), self._guarded(shapes)
        return self._summaries[name]

    def _guarded(self, kept: Floats) -> Floats:
        """What is kept is handed out again, so a task that changed it would spoil the next step."""
        kept.setflags(False)
        return kept

    def _orientations(self, name: str) -> Floats:
        states, first, stop = self._of(name)
        found = np.empty(len(self))
        orientations(
            states, first, self._index.first_bearings(name), self._placements, np.empty((3, stop - first)), found
        )
        return found

    def _areas(self, name: str) -> Floats:
        found = np.empty(len(self))
        sensors.hull_areas(self.points(name), found)
        return found

    def _clearances(self, sight: int, objects: Sequence[str] | None, up: float) -> Floats:
        names = (objects,) if isinstance(objects, str) else None if objects is None else tuple(objects)
        centres = self._summary(ROBOT)[0][sensors.CENTRE_IN_VOXELS]
        found = np.empty((len(self), 2 * sight + 1))
        if self._index.has_one_placement:
            sensors.clearances(self._states, *self._index.terrain(names, 0), centres, up, found)
            return found
        for row, placement in enumerate(self._placements.tolist()):
            one = slice(row, row + 1)
            sensors.clearances(self._states[one], *self._index.terrain(names, placement), centres[one], up, found[one])
        return found


class PointIndex:
    """Where each object's points are in a simulation's states."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._starts: dict[str, Floats] = {}
        self._bearings: dict[str, Floats] = {}
        self._terrains: dict[Any, tuple[Indices, Floats]] = {}
        self.has_one_placement = len(simulation.starts) == 1
        self.stretches = {
            name: (int(numbers[0]), int(numbers[-1]) + 1)
            for name, numbers in simulation.point_numbers.items()
            if numbers.max() < simulation.free_points
        }
        """Of the objects without fixed voxels, whose points lie side by side."""

    def forget(self) -> None:
        """A placement has changed."""
        self._starts.clear()
        self._bearings.clear()
        self._terrains.clear()

    def numbers(self, name: str) -> Indices:
        known = self._simulation.point_numbers
        if name not in known:
            raise InputError(f"the world has no object {name!r}; choose from {', '.join(known)}")
        return known[name]

    def starts(self, name: str) -> Floats:
        """(placements, 2, points)"""
        if name not in self._starts:
            self._starts[name] = np.ascontiguousarray(self._simulation.starts[:, :, self.numbers(name)])
        return self._starts[name]

    def first_bearings(self, name: str) -> Floats:
        """(placements, 3, points): what an orientation is measured from."""
        if name not in self._bearings:
            starts = self.starts(name)
            self._bearings[name] = np.empty((len(starts), 3, starts.shape[2]))
            bearings(starts, self._bearings[name])
        return self._bearings[name]

    def terrain(self, names: tuple[str, ...] | None, placement: int) -> tuple[Indices, Floats]:
        """The numbers of these objects' moving points, and where the others are: in voxels, sorted by x."""
        if (names, placement) not in self._terrains:
            simulation = self._simulation
            chosen = [name for name in simulation.point_numbers if name != ROBOT] if names is None else names
            numbers = np.concatenate([np.zeros(0, np.int64), *map(self.numbers, chosen)])
            is_moving = numbers < simulation.moving_points
            still = simulation.starts[placement][:, numbers[~is_moving]] / VOXEL_SIZE
            self._terrains[names, placement] = numbers[is_moving], np.ascontiguousarray(still[:, still[0].argsort()])
        return self._terrains[names, placement]
