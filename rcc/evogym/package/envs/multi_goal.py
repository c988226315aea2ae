"""Walking to one goal after another."""
# ruff: noqa: F403, F405

import random

from rcc.tasks.builtin import goals as _goals

from . import _served
from .base import *

_START = 35


class WalkToX:
    """A goal: the column to reach."""

    def __init__(self, x_goal: float) -> None:
        self.x_goal = x_goal


class GoalBase(BenchmarkBase):
    def init_reward_goals(self, goals: Sequence[WalkToX]) -> None:
        if not goals or any(type(goal) is not WalkToX for goal in goals):
            raise ValueError("rcc's BidirectionalWalker-v0 needs goals, and takes only WalkToX; give a list of those")
        self.goals, self.current_goal = goals, 0


class _Visiting(_served.Served):
    def begin(self, env: Any) -> None:
        first, last = self.task.goal_columns
        env.current_goal = 0
        env.set_random_goals(first, last + 1, int(self.task.route))

    def recall(self, env: Any) -> list[float]:
        return _goals.memory_of([goal.x_goal for goal in env.goals], env.current_goal)

    def keep(self, env: Any, memory: np.ndarray) -> None:
        env.current_goal = int(memory[0])


@_Visiting("BidirectionalWalker-v0")
class BiWalk(GoalBase):
    def set_random_goals(self, lower_bound: int, upper_bound: int, goal_dist: float) -> None:
        """Draw columns until the way through them, from the robot's own, is `goal_dist` long."""
        columns = _goals.draw_goals(random, range(lower_bound, upper_bound), _START, goal_dist)
        GoalBase.init_reward_goals(self, [WalkToX(column) for column in columns])
