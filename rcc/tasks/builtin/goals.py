"""Walking to goals that chance sets, one after another."""

from __future__ import annotations

import random
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rcc.engine.constants import VOXEL_SIZE
from rcc.tasks.rollout import Floats
from rcc.tasks.sensing import SensingTask, approach
from rcc.tasks.task import Flags
from rcc.tasks.world import World, drawn

if TYPE_CHECKING:
    from rcc.tasks.state import State


_NEAR = 2 * VOXEL_SIZE
_FIRST_COLUMN = 35
_COLUMNS = (20, 50)
_MOST_GOALS = 100

# A row of memory: the goals reached now, and before the last step; how many there are; then each one's column.
_REACHED, _SHOWN, _COUNT, _GOALS = range(4)


class VisitGoals(SensingTask):
    """After its senses, the robot is told its goal's number, its x, and how far to the right it lies."""

    has_chance = True
    route: float = 100.0
    """Goals are drawn until the way through them all is this many voxels long."""

    def first_memory(self, chance: random.Random) -> Sequence[float]:
        columns, length = [_FIRST_COLUMN], 0
        while length < max(self.route, 1) and len(columns) <= _MOST_GOALS:
            columns.append(chance.randrange(*_COLUMNS))
            length += abs(columns[-1] - columns[-2])
        goals = columns[1:]
        return [0, 0, len(goals), *goals, *[0] * (_MOST_GOALS - len(goals))]

    def remember(self, before: State, now: State) -> None:
        memory, x = now.memory, now.centre()[:, 0]
        # EvoGym observes before it checks for arrival, so a new goal is shown one step late.
        memory[:, _SHOWN] = memory[:, _REACHED]
        while (arrived := (np.abs(self._present_goal(now) - x) < _NEAR) & ~self.ended(now)).any():
            memory[:, _REACHED] += arrived

    def observe(self, now: State) -> Floats:
        shown = now.memory[:, _SHOWN]
        goal = _goal(now, shown)
        return np.column_stack([super().observe(now), shown, goal, goal - now.centre()[:, 0]])

    def reward(self, before: State, now: State, actions: Floats) -> Floats:
        return approach(self._present_goal(now), before.centre()[:, 0], now.centre()[:, 0]) + self.ended(now)

    def ended(self, now: State) -> Flags:
        return now.memory[:, _REACHED] == now.memory[:, _COUNT]

    def _settle(self) -> None:
        super()._settle()
        self._require_numbers("route")

    def _present_goal(self, now: State) -> Floats:
        return _goal(now, np.minimum(now.memory[:, _REACHED], now.memory[:, _COUNT] - 1))


def _goal(now: State, numbers: Floats) -> Floats:
    return now.memory[np.arange(len(now)), _GOALS + numbers.astype(int)] * VOXEL_SIZE


TASKS = (
    VisitGoals(
        name="BidirectionalWalker-v0",
        description="Walk to goals that appear to the left and to the right.",
        world=World.of(drawn("ground", "70F")),
        start=(33, 1),
        horizon=1000,
    ),
)
