"""The senses that EvoGym's tasks are put together from."""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from rcc.basics.errors import InputError, require_whole
from rcc.basics.whole_numbers import as_whole
from rcc.engine.objects import VoxelObject
from rcc.tasks.rollout import Floats
from rcc.tasks.task import Task

if TYPE_CHECKING:
    from rcc.tasks.state import State
    from rcc.values.body import Body

_MAX_SIGHT = 100


class SensingTask(Task):
    """A task whose observation is a list of named senses."""

    senses: tuple[str, ...] = ("velocity", "shape")
    sight: int = 5
    """The ground and the ceiling are sensed this many voxels ahead and behind."""
    terrain: tuple[str, ...] | None = None
    """The objects that count as ground and ceiling. By default all."""
    load: str | None = None
    """The object that the robot is to move."""

    def observe(self, now: State) -> Floats:
        return np.concatenate([SENSES[sense](self, now) for sense in self.senses], axis=1)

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


# The two kinds of velocity differ in the last bit.
SENSES: dict[str, Callable[..., Floats]] = {
    "velocity": lambda task, now: now.velocity(),
    "rescaled velocity": lambda task, now: now.velocity(rescaled=True),
    "orientation": lambda task, now: now.orientation()[:, None],
    "shape": lambda task, now: now.shape(),
    "floor": lambda task, now: now.floor(task.sight, task.terrain),
    "ceiling": lambda task, now: now.ceiling(task.sight, task.terrain),
    "load offset": lambda task, now: now.centre(task.load) - now.centre(),
    "load velocity": lambda task, now: now.velocity(task.load),
    "rescaled load velocity": lambda task, now: now.velocity(task.load, rescaled=True),
    "load orientation": lambda task, now: now.orientation(task.load)[:, None],
}


def approach(goal: float | Floats, before: Floats, now: Floats) -> Floats:
    """How much nearer to a goal something has come."""
    return np.abs(goal - before) - np.abs(goal - now)
