"""Walking to goals that chance sets, one after another."""

from __future__ import annotations

import random
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from rcc.basics.errors import InputError
from rcc.engine.constants import VOXEL_SIZE
from rcc.tasks.places import USUAL_SIZE, Site
from rcc.tasks.readings import Moment, Settings, Verdict, rule
from rcc.tasks.rollout import Floats
from rcc.tasks.sensing import SensingTask, approach
from rcc.tasks.world import World, drawn

if TYPE_CHECKING:
    from rcc.tasks.state import State


_NEAR = 2 * VOXEL_SIZE
_MARGIN = 4
"""The columns at each end of a world in which no goal lies, so that a robot can reach one beside a wall."""
_MOST_GOALS = 100

# A row of memory: the goals reached now, and before the last step; how many there are; then each one's column.
_REACHED, _SHOWN, _COUNT, _GOALS = range(4)


class VisitGoals(SensingTask):
    """After its senses, the robot is told its goal's number, its x, and how far to the right it lies."""

    has_chance = True
    route: float = 100.0
    """Goals are drawn until the way through them all is this many voxels long."""
    goal_columns: tuple[int, int] = (20, 49)
    """The first and the last in which a goal may lie."""

    def first_memory(self, chance: random.Random) -> Sequence[float]:
        first, last = self.goal_columns
        goals = draw_goals(chance, range(first, last + 1), (first + last + 1) // 2, self.route)
        return memory_of(goals) + [0] * (_MOST_GOALS - len(goals))

    def observe(self, now: State) -> Floats:
        shown = now.memory[:, _SHOWN : _SHOWN + 1]
        goal = now.memory[np.arange(len(now))[:, None], _GOALS + shown.astype(int)] * VOXEL_SIZE
        return np.concatenate([super().observe(now), shown, goal, goal - now.centre()[:, :1]], axis=1)

    @staticmethod
    @rule
    def _recall(task: Settings, before: Moment, now: Moment) -> None:
        # EvoGym observes before it checks for arrival, so a new goal is shown one step late.
        now.memory[_SHOWN] = now.memory[_REACHED]
        while now.memory[_REACHED] < now.memory[_COUNT] and abs(_present_goal(now) - now.x) < _NEAR:
            now.memory[_REACHED] += 1

    @staticmethod
    @rule
    def _verdict(task: Settings, before: Moment, now: Moment) -> Verdict:
        ended = now.memory[_REACHED] == now.memory[_COUNT]
        return approach(_present_goal(now), before.x, now.x) + ended, ended

    def _places(self, old: Site, new: Site) -> dict[str, Any]:
        first, last = self.goal_columns
        if (
            not first <= new.column + USUAL_SIZE // 2 <= last
            or first < new.left + _MARGIN
            or last > new.right - _MARGIN
        ):
            first, last = (column + new.column - old.column for column in self.goal_columns)
        right = new.right - _MARGIN if new.right > new.column else last
        return {"goal_columns": (max(first, min(new.left, new.column) + _MARGIN), min(last, right))}

    def _settle(self) -> None:
        super()._settle()
        self._require_numbers("route")
        ends = self.goal_columns
        are_whole = isinstance(ends, tuple) and len(ends) == 2 and all(isinstance(end, int) for end in ends)
        if not (are_whole and 0 <= ends[0] < ends[1] - 2 * _MARGIN):
            raise InputError(
                f"the goals would lie in the columns {ends!r}; give a longer world, "
                f"or `goal_columns` that are more than {2 * _MARGIN} apart, like [5, 25]"
            )


@rule
def _present_goal(now: Moment) -> float:
    """The last one stays, once it has been reached."""
    number = now.memory[_REACHED] - (now.memory[_REACHED] == now.memory[_COUNT])
    return now.memory[_GOALS + int(number)] * VOXEL_SIZE


def draw_goals(chance: Any, columns: range, start: int, route: float) -> list[int]:
    stops, length = [start], 0
    while length < max(route, 1) and len(stops) <= _MOST_GOALS:
        stops.append(chance.randrange(columns.start, columns.stop))
        length += abs(stops[-1] - stops[-2])
    return stops[1:]


def memory_of(goals: Sequence[float], reached: int = 0) -> list[float]:
    return [reached, reached, len(goals), *goals]


TASKS = (
    VisitGoals(
        name="BidirectionalWalker-v0",
        description="Walk to goals that appear to the left and to the right.",
        world=World.of(drawn("ground", "70F")),
        start=(33, 1),
        horizon=1000,
    ),
)
