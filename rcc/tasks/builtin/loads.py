"""Tasks that pay for moving something else: a box or a beam."""

from __future__ import annotations

import math
import random
from typing import TYPE_CHECKING, Any

import numpy as np

from rcc.basics.errors import InputError
from rcc.engine.constants import VOXEL_SIZE
from rcc.engine.objects import VoxelObject
from rcc.tasks.places import Site, finish_line
from rcc.tasks.rollout import Floats
from rcc.tasks.sensing import SensingTask, approach
from rcc.tasks.task import Flags
from rcc.tasks.world import World, drawn

if TYPE_CHECKING:
    from rcc.tasks.state import State
    from rcc.values.body import Body


class MoveLoad(SensingTask):
    load = "package"
    senses: tuple[str, ...] = ("rescaled velocity", "load offset", "rescaled load velocity", "shape")
    finish: float | None = None
    """The episode ends, with a bonus of 1, once the robot's centre is past this column."""
    rise: float | None = None
    """Where sinking under some height costs: how many voxels higher that is than in EvoGym's world."""

    def reward(self, before: State, now: State, actions: Floats) -> Floats:
        load = self.load or ""
        reward = self._earned(Way(before.centre(), now.centre()), Way(before.centre(load), now.centre(load)))
        ended = self.ended(now)
        return reward + ended if np.count_nonzero(ended) else reward

    def ended(self, now: State) -> Flags:
        return now.centre()[:, 0] > (math.inf if self.finish is None else self.finish * VOXEL_SIZE)

    def _earned(self, robot: Way, load: Way) -> Floats:
        raise NotImplementedError

    def _places(self, old: Site, new: Site) -> dict[str, Any]:
        rise = None if self.rise is None else new.ground - old.ground
        return {"finish": finish_line(self.finish, old.right, new.right, new.column), "rise": rise}

    def _check_start(self, body: Body) -> None:
        self._require_before("finish", body, 0)

    def _settle(self) -> None:
        super()._settle()
        self._require_numbers("finish")
        self._require_places("rise", "goal_column", "step_column", "left_end")


class Way:
    """Where an object's centre was before a step, and where it is now."""

    def __init__(self, before: Floats, now: Floats) -> None:
        self.old_x, self.x, self.y = before[:, 0], now[:, 0], now[:, 1]
        self.right, self._before = self.x - self.old_x, before

    @property
    def up(self) -> Floats:
        return self.y - self._before[:, 1]

    def closing_on(self, other: Way) -> Floats:
        return np.abs(self.old_x - other.old_x) - np.abs(self.x - other.x)

    def sinking(self, height: float | Floats, weight: float = 10.0) -> Floats | float:
        """The price of going down, once under a height in voxels."""
        is_under = self.y < height * VOXEL_SIZE
        return weight * self.up * is_under if np.count_nonzero(is_under) else 0.0


class Carry(MoveLoad):
    rise: float = 0.0
    has_walker_scale = True

    def _earned(self, robot: Way, load: Way) -> Floats:
        return load.right * 0.5 + robot.right * 0.5 + load.sinking(3 + self.rise)


class CarryToTable(MoveLoad):
    rise: float = 0.0
    goal_column: float = 40.0
    step_column: float = 20.0
    """Past it, the box may be two voxels lower."""

    def _earned(self, robot: Way, load: Way) -> Floats:
        # EvoGym works out a reward for bringing the box to the table too, and then overwrites it.
        dropped_at = np.where(load.x > self.step_column * VOXEL_SIZE, 4.0, 6.0) + self.rise
        return approach(self.goal_column * VOXEL_SIZE, robot.old_x, robot.x) + load.sinking(dropped_at)

    def _places(self, old: Site, new: Site) -> dict[str, Any]:
        def as_far_along(column: float) -> float:
            way = new.right - new.column if new.right > new.column else old.right - old.column
            return new.column + (column - old.column) * way / (old.right - old.column)

        columns = {"goal_column": as_far_along(self.goal_column), "step_column": as_far_along(self.step_column)}
        return super()._places(old, new) | columns


class Push(MoveLoad):
    def _earned(self, robot: Way, load: Way) -> Floats:
        return load.right * 0.75 + robot.right * 0.5 + robot.closing_on(load) + load.sinking(0)


class Throw(MoveLoad):
    def _earned(self, robot: Way, load: Way) -> Floats:
        return load.right + robot.right * np.where(robot.x < 0, 0.25, -0.25)


class Lift(MoveLoad):
    rise: float = 0.0
    senses = ("rescaled velocity", "load offset", "rescaled load velocity", "load orientation", "shape")
    goal_column: float = 5.5
    """Where the load's centre should stay."""

    def _earned(self, robot: Way, load: Way) -> Floats:
        centring = approach(self.goal_column * VOXEL_SIZE, load.old_x, load.x)
        return load.up * 10 + centring * 10 + robot.sinking(3 + self.rise, weight=20)

    def _places(self, old: Site, new: Site) -> dict[str, Any]:
        return super()._places(old, new) | {"goal_column": new.load_column}


_WATCHING_THE_LOAD = ("load offset", "velocity", "load velocity", "load orientation", "shape")


class Catch(MoveLoad):
    rise: float = 0.0
    senses = _WATCHING_THE_LOAD
    scattered: tuple[str, ...] = ()
    """The objects that chance shifts together: from 6 voxels left to 4 right, and up to 5 up."""

    def draw_world(self, chance: random.Random) -> World:
        return self.world.moved(self.scattered, chance.randint(-6, 4), chance.randint(0, 5))

    def _earned(self, robot: Way, load: Way) -> Floats:
        return robot.closing_on(load) + load.sinking(5 + self.rise)

    def _lent_settings(self) -> dict[str, Any]:
        return super()._lent_settings() | {"scattered": ()}

    def _settle(self) -> None:
        super()._settle()
        self.has_chance = self.scattered != ()
        if self.has_chance:
            self._require_names("scattered", self.scattered, self.world.names)


class SlideBeam(MoveLoad):
    load = "beam"
    senses = _WATCHING_THE_LOAD
    horizon = 1000
    left_end: float = 2.0
    """The episode ends, with a bonus of 1, once the beam's centre is left of this column."""

    def ended(self, now: State) -> Flags:
        # EvoGym tests the beam's x, where its description speaks of the height.
        return super().ended(now) | (now.centre(self.load)[:, 0] < self.left_end * VOXEL_SIZE)

    def _places(self, old: Site, new: Site) -> dict[str, Any]:
        return super()._places(old, new) | {"left_end": self.left_end + new.left - old.left}

    def _check_start(self, body: Body) -> None:
        super()._check_start(body)
        if (column := self._site().load_column) <= self.left_end:
            raise InputError(
                f"{self.load!r} starts at column {column:g} of {self.name}, past its `left_end` of {self.left_end:g}, "
                "so the episode would end at once; move it, or change `left_end`"
            )

    def _earned(self, robot: Way, load: Way) -> Floats:
        return robot.closing_on(load) + load.right


class ToppleBeam(SlideBeam):
    def _earned(self, robot: Way, load: Way) -> Floats:
        return robot.closing_on(load) + np.abs(load.right) + np.abs(load.up) * 3 - load.up * 10


def _pegs(*pegs: tuple[str, int, int]) -> list[VoxelObject]:
    return [drawn(f"peg{number}", *peg) for number, peg in enumerate(pegs, start=1)]


_FLAT = drawn("ground", "100F")
_SHORT_FLAT = drawn("ground", "70F")
_SOFT_BOX, _RIGID_BOX, _BEAM = "3S*2", "3R*2", "10R*2"
_POSTS = (
    "39.F29.F*2 28.F10.F29.F 23.F4.F10.F29.F*2 18.F4.F4.F10.F29.F 14.F3.F4.F4.F10.F29.F 10.F3.F3.F4.F4.F10.F29.F*2 70F"
)

TASKS = (
    Carry(
        name="Carrier-v0",
        description="Carry a box along flat ground.",
        world=World.of(_FLAT, drawn("package", _SOFT_BOX, 3, 6)),
        finish=99,
    ),
    CarryToTable(
        name="Carrier-v1",
        description="Carry a box down a slope to a table.",
        world=World.of(drawn("ground", "48.2F 24F24.2F 23.4F21.2F 26.34F", 0, 1), drawn("package", _RIGID_BOX, 3, 10)),
        start=(1, 4),
        horizon=1000,
    ),
    Push(
        name="Pusher-v0",
        description="Push a box that lies ahead.",
        world=World.of(_FLAT, drawn("package", _SOFT_BOX, 8, 1)),
        finish=99,
    ),
    Push(
        name="Pusher-v1",
        description="Move a box to the right that lies behind.",
        world=World.of(_FLAT, drawn("package", _RIGID_BOX, 8, 1)),
        start=(13, 1),
        horizon=600,
        finish=69,
    ),
    Throw(
        name="Thrower-v0",
        description="Throw a box far, without following it.",
        world=World.of(drawn("ground", _POSTS), drawn("package", _SOFT_BOX, 3, 7)),
        horizon=300,
    ),
    Catch(
        name="Catcher-v0",
        description="Catch a box that falls, spinning, from a place that chance sets.",
        world=World.of(_FLAT, drawn("package", _SOFT_BOX, 21, 41), *_pegs(("5F", 17, 39), ("5F", 19, 25))),
        start=(22, 1),
        horizon=400,
        scattered=("package", "peg1", "peg2"),
    ),
    Lift(
        name="Lifter-v0",
        description="Lift a box out of a hole.",
        world=World.of(drawn("ground", "F9.F*2 4F3.4F 3.F3.F 3.5F"), drawn("package", "R*2", 5, 1)),
        start=(2, 3),
        horizon=300,
    ),
    ToppleBeam(
        name="BeamToppler-v0",
        description="Knock a beam off its two pegs from below.",
        world=World.of(_SHORT_FLAT, drawn("beam", _BEAM, 29, 5), *_pegs(("5F", 27, 4), ("5F", 36, 4))),
    ),
    SlideBeam(
        name="BeamSlider-v0",
        description="Slide a beam along a row of pegs from below.",
        world=World.of(
            _SHORT_FLAT,
            drawn("beam", _BEAM, 22, 5),
            *_pegs(("5F", 20, 4), ("3F", 29, 4), ("3F", 35, 4), ("3F", 41, 4), ("3F", 49, 4)),
        ),
    ),
)
