"""Walking to one goal after another."""
# ruff: noqa: F403, F405

import random

from rcc.tasks.builtin import goals as _goals
from rcc.tasks.sensing import approach as _approach

from . import _methods, _served
from .base import *

_START = 35
_BEFORE, _AFTER = "robot_com_pos_initial", "robot_com_pos_final"


class Goal:
    """A subclass has `evaluate(args)` and `get_obs(args)`, as `WalkToX` does. `requirements` are keys of `args`."""

    def __init__(self, name: str, requirements: list[str] | None = None) -> None:
        self.name, self.requirements = name, [] if requirements is None else requirements

    def evaluate_reward(self, args: dict[str, Any]) -> tuple[float, bool]:
        raise NotImplementedError(f"{self.name} gives no reward; write `evaluate`, returning (reward, is reached)")


class WalkToX(Goal):
    """The goal of reaching a column."""

    def __init__(self, x_goal: float) -> None:
        super().__init__(f"Walk to x = {x_goal}", [_BEFORE, _AFTER])
        self.x_goal = x_goal

    def evaluate(self, args: dict[str, Any]) -> tuple[float, bool]:
        """The reward, and whether the goal is reached."""
        goal, (before, now) = self.x_goal * BenchmarkBase.VOXEL_SIZE, (_column(args[it]) for it in (_BEFORE, _AFTER))
        return _approach(goal, before, now), bool(abs(goal - now) < _goals._NEAR)

    def get_obs(self, args: dict[str, Any]) -> np.ndarray:
        """Its x, and how far to the right it lies."""
        return self.x_goal * BenchmarkBase.VOXEL_SIZE - np.array([0, _column(args[_AFTER])])


_is_own_goal = _methods.override_test(WalkToX, ("evaluate", "get_obs"))


def _column(points: np.ndarray) -> float:
    return np.mean(points, axis=1)[0]


class GoalBase(BenchmarkBase):
    def init_reward_goals(self, goals: Sequence[Any]) -> None:
        if goals is None or not len(goals):
            raise ValueError("the environment has no goals; give at least one")
        self.goals, self.current_goal = goals, 0
        keys = [key for goal in goals for key in goal.requirements]
        self.requirements = {key: [goal.name for goal in goals if key in goal.requirements] for key in keys}

    def get_reward(self, args: dict[str, Any]) -> tuple[float, bool]:
        """Pass the goals that are reached. Returns the reward of the last one asked, and whether none is left."""
        if absent := [key for key in self.requirements if args[key] is None]:
            raise ValueError(f"args[{absent[0]!r}] is None; give it, since {self.requirements[absent[0]]} need it")
        reward = 0
        for goal in self.goals[self.current_goal :]:
            reward, is_reached = goal.evaluate(args)
            if not is_reached:
                return reward, False
            self.current_goal += 1
        return reward, True

    def get_obs(self, args: dict[str, Any]) -> np.ndarray:
        return self.goals[self.current_goal].get_obs(args)


class _Visiting(_served.Served):
    def begin(self, env: Any) -> None:
        first, last = self.task.goal_columns
        env.current_goal = 0
        env.set_random_goals(first, last + 1, int(self.task.route))

    def recall(self, env: Any) -> list[float]:
        return _goals.memory_of([goal.x_goal for goal in env.goals], env.current_goal)

    def keep(self, env: Any, memory: np.ndarray) -> None:
        env.current_goal = int(memory[0])

    def observation_size(self, env: Any) -> int:
        return super().observation_size(env) + 3  # the goal's number, and what it shows

    def is_custom(self, env: Any) -> bool:
        return super().is_custom(env) or any(map(_is_own_goal, env.goals))

    def step_by_methods(self, env: Any, action: ArrayLike) -> _served.Outcome:
        base = _served.above(BiWalk, env)
        args = {_BEFORE: env.object_pos_at_time(env.get_time(), "robot")}
        is_unstable = base.step({"robot": action})
        seen = self._with_goal(env, args)
        reward, is_done = base.get_reward(args=args)
        return _served.outcome(seen, reward, is_unstable, float(is_done), is_done)

    def observe_by_methods(self, env: Any, caller: str) -> np.ndarray:
        return self._with_goal(env, {})

    def _with_goal(self, env: Any, args: dict[str, Any]) -> np.ndarray:
        args[_AFTER] = env.object_pos_at_time(env.get_time(), "robot")
        senses = _methods.senses_of(env, self.task, None, False)
        return np.concatenate([*senses, [env.current_goal], _served.above(BiWalk, env).get_obs(args=args)])


@_Visiting("BidirectionalWalker-v0", also="get_obs get_reward")
class BiWalk(GoalBase):
    def set_random_goals(self, lower_bound: int, upper_bound: int, goal_dist: float) -> None:
        """Draw columns until the way through them, from the robot's own, is `goal_dist` long."""
        columns = _goals.draw_goals(random, range(lower_bound, upper_bound), _START, goal_dist)
        super().init_reward_goals([WalkToX(column) for column in columns])
