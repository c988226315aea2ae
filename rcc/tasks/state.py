"""What a task can find out about the world."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rcc.basics.errors import require_at_least
from rcc.engine.constants import POSITION, VELOCITY
from rcc.engine.objects import ROBOT
from rcc.engine.simulation import Simulation
from rcc.tasks.batch import Indices
from rcc.tasks.readings import Kind, Reading
from rcc.tasks.rollout import Floats
from rcc.tasks.rules import FACTS, judge_of, settings_of
from rcc.tasks.sensors import Sensor, all_of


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

    def __init__(self, sensors: "Sensors", states: Floats, placements: Indices, memory: Floats) -> None:
        self._sensors, self._states, self._placements = sensors, states, placements
        self._found: dict[Any, Floats] = {}
        self.memory = memory
        """(rollouts, numbers): what the task keeps from step to step. See `Task.first_memory`."""

    def __len__(self) -> int:
        return len(self._states)

    def centre(self, name: str = ROBOT) -> Floats:
        """(rollouts, 2): the mean of an object's points."""
        return self._once(Kind.MEAN, name)

    def velocity(self, name: str = ROBOT, rescaled: bool = False) -> Floats:
        """(rollouts, 2): the mean velocity. `rescaled` rounds it as EvoGym's carrying and pushing tasks do."""
        return self._once(Kind.MEAN if rescaled else Kind.MEAN_OF_VOXELS, name, VELOCITY)

    def points(self, name: str = ROBOT) -> Floats:
        """(rollouts, 2, points): x and y of each corner."""
        return self._read(Kind.POINTS, name).reshape(len(self), 2, -1)

    def point_velocities(self, name: str = ROBOT) -> Floats:
        """(rollouts, 2, points)"""
        return self._read(Kind.POINTS, name, VELOCITY).reshape(len(self), 2, -1)

    def shape(self, name: str = ROBOT) -> Floats:
        """(rollouts, 2 * points): each point's x from the centre, and then each one's y."""
        return self._once(Kind.SHAPE, name)

    def orientation(self, name: str = ROBOT) -> Floats:
        """(rollouts,): how far an object has turned anticlockwise since the start, from 0 to 2 pi."""
        return self._once(Kind.TURN, name)[:, 0]

    def area(self, name: str = ROBOT) -> Floats:
        """(rollouts,): the area of the convex hull, signed as in EvoGym."""
        return self._once(Kind.AREA, name)[:, 0]

    def floor(self, sight: int = 5, objects: Sequence[str] | None = None) -> Floats:
        """(rollouts, 2 * sight + 1): the drop from the robot's centre in strips one voxel wide, left to right.

        The drop is to the highest point of any of the `objects`, by default all, and is at most 0.5.
        """
        return self._clearances(Kind.FLOOR, sight, objects)

    def ceiling(self, sight: int = 5, objects: Sequence[str] | None = None) -> Floats:
        """As `floor`, upward."""
        return self._clearances(Kind.CEILING, sight, objects)

    def _clearances(self, kind: Kind, sight: int, objects: Sequence[str] | None) -> Floats:
        names = (objects,) if isinstance(objects, str) else None if objects is None else tuple(objects)
        require_at_least("sight", sight, 0)
        return self._read(kind, ROBOT, POSITION, sight, names)

    def _read(self, *reading: Any) -> Floats:
        return self._sensors[reading].read(self._states, self._placements)

    def _once(self, *reading: Any) -> Floats:
        found = self._found.get(reading)
        if found is None:
            found = self._found[reading] = self._read(*reading)
            found.setflags(False)  # it is handed out again, so a task that changed it would spoil the next step
        return found

    def _observation(self, task: Any) -> Floats:
        """All the senses of a `SensingTask`."""
        return self._sensors.of_task(task).observer.read(self._states, self._placements)

    def _verdicts(self, task: Any, before: "State", remembers: bool) -> tuple[Floats, NDArray[np.bool_]]:
        """The rewards and the ends that the rules of a `SensingTask` give to the step that led here."""
        _, watcher, _, judge, settings = self._sensors.of_task(task)
        for state in (before, self):
            if watcher not in state._found:
                state._found[watcher] = watcher.read(state._states, state._placements)
        rewards, ended = np.empty(len(self._states)), np.empty(len(self._states), bool)
        old, new = before._found[watcher], self._found[watcher]
        everyone = all_of(len(rewards))
        judge(settings, everyone, old, before.memory, new, self.memory, remembers, rewards, ended)
        return rewards, ended


class Referee(NamedTuple):
    """What a `SensingTask` is compiled to."""

    observer: Sensor
    watcher: Sensor
    """Of the facts that its rules read."""
    both: Sensor
    """The facts and then the observation, in less time than the two take apart."""
    judge: Any
    settings: Any


class Sensors(dict[Any, Any]):
    """The sensors of one simulation, each built when it is first asked for by its reading."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._of_tasks: dict[int, tuple[Any, Referee]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Sensors, (self._simulation,)

    def __missing__(self, reading: tuple[Any, ...]) -> Sensor:
        return self.setdefault(reading, Sensor(self._simulation, [Reading(*reading)]))

    def of_task(self, task: Any) -> Referee:
        if id(task) not in self._of_tasks:
            watched, senses = {"x": Reading(Kind.MEAN)} | task._watched(), task._readings()
            facts = len(FACTS), {FACTS.index(name): reading for name, reading in watched.items()}
            sensors = (Sensor(self._simulation, *given) for given in ((senses,), ((), *facts), (senses, *facts)))
            observer, watcher, both = sensors
            referee = Referee(observer, watcher, both, judge_of(task._recall, task._verdict), settings_of(task))
            self._of_tasks[id(task)] = task, referee  # keeping the task keeps its id from passing to another
        return self._of_tasks[id(task)][1]
