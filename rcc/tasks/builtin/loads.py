"""Tasks that pay for moving something else: a box or a beam."""

from __future__ import annotations

import random
from typing import TYPE_CHECKING, Any

from rcc.basics.errors import InputError
from rcc.engine.constants import VOXEL_SIZE
from rcc.engine.objects import VoxelObject
from rcc.tasks.places import Site, finish_line
from rcc.tasks.readings import Kind, Moment, Reading, Settings, Verdict, rule
from rcc.tasks.sensing import SensingTask, approach
from rcc.tasks.world import World, drawn

if TYPE_CHECKING:
    from rcc.values.body import Body


class MoveLoad(SensingTask):
    load = "package"
    senses: tuple[str, ...] = ("rescaled velocity", "load offset", "rescaled load velocity", "shape")
    finish: float | None = None
    """The episode ends, with a bonus of 1, once the robot's centre is past this column."""
    rise: float | None = None
    """Where sinking under some height costs: how many voxels higher that is than in EvoGym's world."""

    _dropped_at = 0.0
    """That height in EvoGym's world, where a script may set it."""
    _ruled_by: tuple[str, ...] = ("finish", "rise", "_dropped_at")

    def _watched(self) -> dict[str, Reading]:
        return {"load_x": Reading(Kind.MEAN, self.load or "")}

    def _places(self, old: Site, new: Site) -> dict[str, Any]:
        rise = None if self.rise is None else new.ground - old.ground
        return {"finish": finish_line(self.finish, old.right, new.right, new.column), "rise": rise}

    def _check_start(self, body: Body) -> None:
        self._require_before("finish", body, 0)

    def _settle(self) -> None:
        super()._settle()
        self._require_numbers("finish")
        self._require_places("rise", "goal_column", "step_column", "left_end")


@rule
def _finishing(task: Settings, now: Moment, reward: float, ended: bool) -> Verdict:
    """Any end earns the bonus."""
    return (reward + 1, True) if ended or now.x > task.finish * VOXEL_SIZE else (reward, False)


@rule
def _closing(before: Moment, now: Moment) -> float:
    """How much nearer the robot and the load have come."""
    return abs(before.x - before.load_x) - abs(now.x - now.load_x)


@rule
def _sinking(before: float, now: float, height: float, weight: float) -> float:
    """The price of going down, once under a height in voxels."""
    return weight * (now - before) if now < height * VOXEL_SIZE else 0.0


class Carry(MoveLoad):
    rise: float = 0.0
    has_walker_scale = True
    _dropped_at = 3.0

    @staticmethod
    @rule
    def _verdict(task: Settings, before: Moment, now: Moment) -> Verdict:
        moved = (now.load_x - before.load_x) * 0.5 + (now.x - before.x) * 0.5
        dropped = _sinking(before.load_y, now.load_y, task._dropped_at + task.rise, 10.0)
        return _finishing(task, now, moved + dropped, False)


class CarryToTable(MoveLoad):
    rise: float = 0.0
    goal_column: float = 40.0
    step_column: float = 20.0
    """Past it, the box may be two voxels lower."""

    _ruled_by = (*MoveLoad._ruled_by, "goal_column", "step_column")

    @staticmethod
    @rule
    def _verdict(task: Settings, before: Moment, now: Moment) -> Verdict:
        # EvoGym works out a reward for bringing the box to the table too, and then overwrites it.
        dropped_at = (4.0 if now.load_x > task.step_column * VOXEL_SIZE else 6.0) + task.rise
        nearer = approach(task.goal_column * VOXEL_SIZE, before.x, now.x)
        return _finishing(task, now, nearer + _sinking(before.load_y, now.load_y, dropped_at, 10.0), False)

    def _places(self, old: Site, new: Site) -> dict[str, Any]:
        def as_far_along(column: float) -> float:
            way = new.right - new.column if new.right > new.column else old.right - old.column
            return new.column + (column - old.column) * way / (old.right - old.column)

        columns = {"goal_column": as_far_along(self.goal_column), "step_column": as_far_along(self.step_column)}
        return super()._places(old, new) | columns


class Push(MoveLoad):
    @staticmethod
    @rule
    def _verdict(task: Settings, before: Moment, now: Moment) -> Verdict:
        moved = (now.load_x - before.load_x) * 0.75 + (now.x - before.x) * 0.5 + _closing(before, now)
        return _finishing(task, now, moved + _sinking(before.load_y, now.load_y, task._dropped_at, 10.0), False)


class Throw(MoveLoad):
    @staticmethod
    @rule
    def _verdict(task: Settings, before: Moment, now: Moment) -> Verdict:
        following = (now.x - before.x) * (0.25 if now.x < 0 else -0.25)
        return _finishing(task, now, (now.load_x - before.load_x) + following, False)


class Lift(MoveLoad):
    rise: float = 0.0
    senses = ("rescaled velocity", "load offset", "rescaled load velocity", "load orientation", "shape")
    goal_column: float = 5.5
    """Where the load's centre should stay."""

    _ruled_by = (*MoveLoad._ruled_by, "goal_column")

    @staticmethod
    @rule
    def _verdict(task: Settings, before: Moment, now: Moment) -> Verdict:
        centring = approach(task.goal_column * VOXEL_SIZE, before.load_x, now.load_x)
        lifted = (now.load_y - before.load_y) * 10 + centring * 10
        return _finishing(task, now, lifted + _sinking(before.y, now.y, 3 + task.rise, 20.0), False)

    def _places(self, old: Site, new: Site) -> dict[str, Any]:
        return super()._places(old, new) | {"goal_column": new.load_column}


_WATCHING_THE_LOAD = ("load offset", "velocity", "load velocity", "load orientation", "shape")


class Catch(MoveLoad):
    rise: float = 0.0
    senses = _WATCHING_THE_LOAD
    scattered: tuple[str, ...] = ()
    """The objects that chance shifts together: from 6 voxels left to 4 right, and up to 5 up."""
    _dropped_at = 5.0

    def draw_world(self, chance: random.Random) -> World:
        return self.world.moved(self.scattered, chance.randint(-6, 4), chance.randint(0, 5))

    @staticmethod
    @rule
    def _verdict(task: Settings, before: Moment, now: Moment) -> Verdict:
        dropped = _sinking(before.load_y, now.load_y, task._dropped_at + task.rise, 10.0)
        return _finishing(task, now, _closing(before, now) + dropped, False)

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

    _ruled_by = (*MoveLoad._ruled_by, "left_end")

    @staticmethod
    @rule
    def _verdict(task: Settings, before: Moment, now: Moment) -> Verdict:
        reward = _closing(before, now) + (now.load_x - before.load_x)
        # EvoGym tests the beam's x, where its description speaks of the height.
        return _finishing(task, now, reward, now.load_x < task.left_end * VOXEL_SIZE)

    def _places(self, old: Site, new: Site) -> dict[str, Any]:
        return super()._places(old, new) | {"left_end": self.left_end + new.left - old.left}

    def _check_start(self, body: Body) -> None:
        super()._check_start(body)
        if (column := self._site().load_column) <= self.left_end:
            raise InputError(
                f"{self.load!r} starts at column {column:g} of {self.name}, past its `left_end` of {self.left_end:g}, "
                "so the episode would end at once; move it, or change `left_end`"
            )


class ToppleBeam(SlideBeam):
    @staticmethod
    @rule
    def _verdict(task: Settings, before: Moment, now: Moment) -> Verdict:
        right, up = now.load_x - before.load_x, now.load_y - before.load_y
        reward = _closing(before, now) + abs(right) + abs(up) * 3 - up * 10
        return _finishing(task, now, reward, now.load_x < task.left_end * VOXEL_SIZE)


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
