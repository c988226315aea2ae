"""The senses that EvoGym's tasks are put together from."""

from __future__ import annotations

import math
from numbers import Real
from typing import TYPE_CHECKING

from rcc.basics.errors import InputError, require_whole
from rcc.basics.whole_numbers import as_whole
from rcc.engine.constants import POSITION, VELOCITY
from rcc.engine.objects import ROBOT, VoxelObject
from rcc.tasks.readings import Kind, Moment, Reading, Settings, Verdict, rule
from rcc.tasks.rollout import Floats
from rcc.tasks.task import Flags, Task

if TYPE_CHECKING:
    from rcc.tasks.state import State
    from rcc.values.body import Body

_MAX_SIGHT = 100


class SensingTask(Task):
    """A task whose observation is a list of named senses, and whose reward and end are compiled rules.

    A subclass writes `_verdict`, and `_recall` if it has a memory. `_ruled_by` and `_watched` name what those read.
    """

    senses: tuple[str, ...] = ("velocity", "shape")
    sight: int = 5
    """The ground and the ceiling are sensed this many voxels ahead and behind."""
    terrain: tuple[str, ...] | None = None
    """The objects that count as ground and ceiling. By default all."""
    load: str | None = None
    """The object that the robot is to move."""

    _ruled_by: tuple[str, ...] = ("horizon",)
    """The settings that the rules read. A record needs at least one."""

    def observe(self, now: State) -> Floats:
        return now._observation(self)

    def reward(self, before: State, now: State, actions: Floats) -> Floats:
        return now._verdicts(self, before, False)[0]

    def ended(self, now: State) -> Flags:
        return now._verdicts(self, now, False)[1]

    def remember(self, before: State, now: State) -> None:
        now._verdicts(self, before, True)

    def _judge(self, before: State, now: State, actions: Floats) -> tuple[Floats, Flags]:
        return now._verdicts(self, before, True)

    @staticmethod
    @rule
    def _recall(task: Settings, before: Moment, now: Moment) -> None:
        """Update `now.memory`."""

    @staticmethod
    @rule
    def _verdict(task: Settings, before: Moment, now: Moment) -> Verdict:
        return now.x - before.x, False

    def _watched(self) -> dict[str, Reading]:
        """What the rules read beside the robot's centre, by the first field of a `Moment` that it fills."""
        return {}

    def _readings(self) -> list[Reading]:
        def reading(sense: str) -> Reading:
            kind, row = SENSES[sense]
            if kind in (Kind.FLOOR, Kind.CEILING):
                return Reading(kind, ROBOT, row, self.sight, self.terrain)
            return Reading(kind, self.load if self.load and "load" in sense else ROBOT, row)

        return [reading(sense) for sense in self.senses]

    def _settle(self) -> None:
        super()._settle()
        if "sight" in vars(self):
            self.sight = as_whole(self.sight)
        require_whole("sight", self.sight, 0, _MAX_SIGHT)
        self._require_names("senses", self.senses, tuple(SENSES))
        if self.terrain is not None:
            self._require_names("terrain", self.terrain, self.world.names)
        needs_load = self.load is not None or type(self).load or any("load" in sense for sense in self.senses)
        if needs_load and self.load not in self.world.names:
            raise InputError(
                f"the world has no object {self.load!r} for the robot to move; "
                f"set `load` to one of {', '.join(self.world.names)}"
            )

    def _require_places(self, *settings: str) -> None:
        """As `_require_numbers`, but one that is not set stays so, and so out of the task's id."""
        self._require_numbers(*(setting for setting in settings if setting in vars(self)))

    def _require_before(self, setting: str, body: Body, axis: int, sign: int = 1) -> None:
        """The robot's centre must start short of the line that a setting draws, which with `sign` -1 is behind it."""
        line = getattr(self, setting)
        centre = VoxelObject.from_body(body, self.start).cells[:, axis].mean() + 0.5
        if line is not None and sign * (centre - line) >= 0:
            raise InputError(
                f"the robot starts at {('column', 'height')[axis]} {centre:g} of {self.name}, past its `{setting}` of "
                f"{line:g}, so its episode would end at once; change `{setting}` or `start`"
            )

    def _require_names(self, setting: str, names: object, known: tuple[str, ...]) -> None:
        if not isinstance(names, tuple) or not names or any(name not in known for name in names):
            raise InputError(f"{setting} is {names!r}; give a list chosen from {', '.join(known)}")

    def _require_numbers(self, *settings: str) -> None:
        """Those that are None by default may stay so."""
        for setting in settings:
            value = getattr(self, setting)
            if value is None and getattr(type(self), setting) is None:
                continue
            if not isinstance(value, Real) or not math.isfinite(value):
                raise InputError(f"{setting} is {value!r}; give a finite number")
            # 40 and 40.0 must make the same declaration.
            setattr(self, setting, float(value))


SENSES = {
    "velocity": (Kind.MEAN_OF_VOXELS, VELOCITY),
    "rescaled velocity": (Kind.MEAN, VELOCITY),
    "orientation": (Kind.TURN, POSITION),
    "shape": (Kind.SHAPE, POSITION),
    "floor": (Kind.FLOOR, POSITION),
    "ceiling": (Kind.CEILING, POSITION),
    "load offset": (Kind.OFFSET, POSITION),
    "load velocity": (Kind.MEAN_OF_VOXELS, VELOCITY),
    "rescaled load velocity": (Kind.MEAN, VELOCITY),
    "load orientation": (Kind.TURN, POSITION),
}


@rule
def approach(goal: float, before: float, now: float) -> float:
    """How much nearer to a goal something has come."""
    return abs(goal - before) - abs(goal - now)
