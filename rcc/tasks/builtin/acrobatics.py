"""Jumping, flipping and balancing."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from rcc.engine.constants import VOXEL_SIZE
from rcc.tasks.places import Site
from rcc.tasks.rollout import Floats
from rcc.tasks.sensing import SensingTask, approach
from rcc.tasks.task import Flags
from rcc.tasks.world import World, drawn

if TYPE_CHECKING:
    from rcc.tasks.state import State
    from rcc.values.body import Body


class Jump(SensingTask):
    def reward(self, before: State, now: State, actions: Floats) -> Floats:
        right, up = (now.centre() - before.centre()).T
        return up * 10 - np.abs(right) * 5


class Flip(SensingTask):
    """Its memory counts the whole turns, anticlockwise."""

    senses = ("orientation", "shape")
    left_end: float = 1.0
    """The episode ends once the robot's centre is left of this column."""

    def first_memory(self, chance: random.Random) -> Sequence[float]:
        return [0]

    def remember(self, before: State, now: State) -> None:
        old, new = before.orientation(), now.orientation()
        now.memory[:, 0] -= (old < math.pi / 3) & (new > 5 * math.pi / 3)
        now.memory[:, 0] += (old > 5 * math.pi / 3) & (new < math.pi / 3)

    def reward(self, before: State, now: State, actions: Floats) -> Floats:
        old, new = (state.memory[:, 0] * 2 * math.pi + state.orientation() for state in (before, now))
        return new - old

    def ended(self, now: State) -> Flags:
        return now.centre()[:, 0] < self.left_end * VOXEL_SIZE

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

    def reward(self, before: State, now: State, actions: Floats) -> Floats:
        goal = np.array([self.goal_column, self.goal_height]) * VOXEL_SIZE
        across, up = approach(goal, before.centre(), now.centre()).T
        return across + up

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
