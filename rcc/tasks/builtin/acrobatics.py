"""Jumping, flipping and balancing."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rcc.engine.constants import VOXEL_SIZE
from rcc.tasks.places import Site
from rcc.tasks.readings import Kind, Moment, Reading, Settings, Verdict, rule
from rcc.tasks.sensing import SensingTask, approach
from rcc.tasks.world import World, drawn

if TYPE_CHECKING:
    from rcc.values.body import Body


class Jump(SensingTask):
    @staticmethod
    @rule
    def _verdict(task: Settings, before: Moment, now: Moment) -> Verdict:
        return (now.y - before.y) * 10 - abs(now.x - before.x) * 5, False


class Flip(SensingTask):
    """Its memory counts the whole turns, anticlockwise."""

    senses = ("orientation", "shape")
    left_end: float = 1.0
    """The episode ends once the robot's centre is left of this column."""

    _ruled_by = ("left_end",)

    def first_memory(self, chance: random.Random) -> Sequence[float]:
        return [0]

    @staticmethod
    @rule
    def _recall(task: Settings, before: Moment, now: Moment) -> None:
        if before.turn < math.pi / 3 and now.turn > 5 * math.pi / 3:
            now.memory[0] -= 1
        if before.turn > 5 * math.pi / 3 and now.turn < math.pi / 3:
            now.memory[0] += 1

    @staticmethod
    @rule
    def _verdict(task: Settings, before: Moment, now: Moment) -> Verdict:
        old, new = before.memory[0] * 2 * math.pi + before.turn, now.memory[0] * 2 * math.pi + now.turn
        return new - old, now.x < task.left_end * VOXEL_SIZE

    def _watched(self) -> dict[str, Reading]:
        return {"turn": Reading(Kind.TURN)}

    def _places(self, old: Site, new: Site) -> dict[str, Any]:
        return {"left_end": self.left_end + new.left - old.left}

    def _check_start(self, body: Body) -> None:
        self._require_before("left_end", body, 0, -1)

    def _settle(self) -> None:
        super()._settle()
        self._require_places("left_end")


class Balance(SensingTask):
    senses = ("orientation", "shape")
    goal_column: float = 17.0
    """Where the robot's centre should be, in voxels."""
    goal_height: float = 5.0

    _ruled_by = ("goal_column", "goal_height")

    @staticmethod
    @rule
    def _verdict(task: Settings, before: Moment, now: Moment) -> Verdict:
        across = approach(task.goal_column * VOXEL_SIZE, before.x, now.x)
        return across + approach(task.goal_height * VOXEL_SIZE, before.y, now.y), False

    def _places(self, old: Site, new: Site) -> dict[str, Any]:
        # Without a pole, the goal is as far from the start as it was.
        here, there = (
            (new.pole, old.pole) if new.pole and old.pole else ((new.column, new.ground), (old.column, old.ground))
        )
        right, up = here[0] - there[0], here[1] - there[1]
        return {"goal_column": self.goal_column + right, "goal_height": self.goal_height + up}

    def _settle(self) -> None:
        super()._settle()
        self._require_numbers("goal_column", "goal_height")


TASKS = (
    Jump(
        name="Jumper-v0",
        description="Jump as high as possible, on the spot.",
        world=World.of(drawn("ground", "F58.F*7 60F")),
        start=(32, 1),
        senses=("velocity", "shape", "floor"),
        sight=2,
    ),
    Flip(
        name="Flipper-v0",
        description="Turn anticlockwise as often as possible.",
        world=World.of(drawn("ground", "70F")),
        start=(60, 1),
        horizon=600,
    ),
    Balance(
        name="Balancer-v0",
        description="Stay on top of a thin pole.",
        world=World.of(drawn("ground", "F28.F*2 F16.F11.F*2 30F")),
        start=(15, 3),
        horizon=600,
    ),
    Balance(
        name="Balancer-v1",
        description="Jump onto a thin pole and stay there.",
        world=World.of(drawn("ground", "F28.F F16.F11.F*3 30F")),
        start=(10, 1),
        horizon=600,
        goal_column=17.5,
        goal_height=6,
    ),
)
