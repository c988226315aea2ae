"""Gives a class of EvoGym's its `__init__`, `step` and `reset`, from one of rcc's tasks.

These go on the class itself, with no base of their own, so `super(WalkingFlat, self).step` is `EvoGymBase.step` as in
EvoGym. They need nothing of the instance but its simulation, since a subclass often builds another world.
"""

import copy
import random
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from rcc.engine.constants import ACTION_RANGE, VOXEL_SIZE
from rcc.engine.objects import ROBOT
from rcc.tasks.readings import Moment
from rcc.tasks.rollout import PENALTY, Floats
from rcc.tasks.task import built_in

from ._worlds import world_of
from .base import BenchmarkBase, EvoGymBase

Class = TypeVar("Class", bound=type)

_BOUND = 100.0
# The senses that EvoGym takes from a helper, which a subclass may override.
_HELPERS: dict[str, tuple[str, Callable[[Any], tuple[Any, ...]]]] = {
    "velocity": ("get_vel_com_obs", lambda task: (ROBOT,)),
    "load velocity": ("get_vel_com_obs", lambda task: (task.load,)),
    "shape": ("get_relative_pos_obs", lambda task: (ROBOT,)),
    "floor": ("get_floor_obs", lambda task: (ROBOT, list(task.terrain), task.sight)),
    "ceiling": ("get_ceil_obs", lambda task: (ROBOT, list(task.terrain), task.sight)),
}


class Served:
    """A decorator. The class's id is registered with Gymnasium, unless it is only a base.

    Args:
        name: The task.
        terrain: The objects that it senses. With `is_listed`, an instance has them as its `terrain_list`.
        reward: The method, if any, that EvoGym's `step` asks for the reward. `reward_method` makes one.
        unheeded: Other methods that EvoGym's `step` calls and ours does not. A subclass may not override them.
    """

    def __init__(
        self, name: str, terrain: str = "ground", is_listed: bool = False, reward: str = "", unheeded: str = ""
    ) -> None:
        self.task = cast(Any, built_in(name))
        self._reward, self._is_listed = reward, is_listed
        self._terrain = self.task.world.names if is_listed else (terrain,)
        self._has_sight = bool({"floor", "ceiling"} & set(self.task.senses))
        self._helpers = {_HELPERS[sense][0] for sense in self.task.senses if sense in _HELPERS}
        self._unheeded = ["object_pos_at_time", *unheeded.split()]
        if any("orientation" in sense for sense in self.task.senses):
            self._unheeded += ["get_ort_obs", "object_orientation_at_time"]

    def __call__(self, kind: Class) -> Class:
        def __init__(
            env: Any,
            body: ArrayLike,
            connections: ArrayLike | None = None,
            render_mode: str | None = None,
            render_options: dict[str, Any] | None = None,
        ) -> None:
            self.build(env, body, connections, render_mode, render_options)

        def step(env: Any, action: ArrayLike) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
            return self.step(env, action)

        def reset(env: Any, seed: int | None = None, options: Any = None) -> tuple[Floats, dict[str, Any]]:
            return self.reset(env)

        for method in (__init__, step, reset):
            setattr(kind, method.__name__, method)
        kind.__doc__ = self.task.description
        if __name__.startswith("evogym."):
            entry_point = f"{kind.__module__}:{kind.__name__}"
            gymnasium.register(self.task.name, entry_point, max_episode_steps=self.task.horizon)
        return kind

    def build(self, env: Any, body: ArrayLike, connections: ArrayLike | None, *rendering: Any) -> None:
        task = self.task
        env.world = world_of(task.name, task.draw_world(random).objects)
        env.world.add_from_array(ROBOT, body, *task.start, connections)
        BenchmarkBase.__init__(env, env.world, *rendering)
        if task.load:
            env.default_viewer.track_objects(ROBOT, task.load)
            env.thresh_height = task._dropped_at * VOXEL_SIZE
        if self._has_sight:
            env.sight_dist = task.sight
        if self._is_listed:
            env.terrain_list = list(self._terrain)
        self.begin(env)
        env.action_space = gymnasium.spaces.Box(*ACTION_RANGE, (env.sim.get_dim_action_space(ROBOT),), float)
        env.observation_space = gymnasium.spaces.Box(
            -_BOUND, _BOUND, self._set(env).observe(self._now(env))[0].shape, float
        )

    def step(self, env: Any, action: ArrayLike) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        task, before = self._set(env), self._now(env)
        for name in self._unheeded:
            if _is_overridden(env, name):
                raise NotImplementedError(
                    f"rcc's {task.name} does not call `{name}`, which {type(env).__name__} overrides; "
                    "override `step` and `reset` in its place"
                )
        is_unstable = EvoGymBase.step(env, {ROBOT: action})
        now = copy.copy(before) if is_unstable else env._sim._sensed()
        now.memory = before.memory.copy()
        rewards, ended = task._judge(before, now, None)
        self.keep(env, now.memory[0])
        reward = rewards[0]
        if self._reward and _is_overridden(env, self._reward):
            # What standing still earns is the bonus for ending here.
            reward = self._own_reward(env, before, now) + task.reward(now, now, None)[0]
        if is_unstable:
            print("SIMULATION UNSTABLE... TERMINATING")  # as EvoGym prints it, since logs are searched for it
            reward -= PENALTY
        return self._observe(env, task, now), reward, is_unstable or bool(ended[0]), False, {}

    def reset(self, env: Any) -> tuple[Floats, dict[str, Any]]:
        EvoGymBase.reset(env)
        self.begin(env)
        return self._observe(env, self._set(env), self._now(env)), {}

    # A task's memory lives in the attributes that EvoGym has for it, where a script may read or change it.

    def begin(self, env: Any) -> None:
        """Set them for a new episode."""

    def recall(self, env: Any) -> list[float]:
        return []

    def keep(self, env: Any, memory: Floats) -> None:
        pass

    def _now(self, env: Any) -> Any:
        now = env._sim._sensed()
        now.memory = np.array([self.recall(env)], float)
        return now

    def _set(self, env: Any) -> Any:
        """The task, with the instance's settings."""
        if self._has_sight:
            terrain = tuple(env.terrain_list) if self._is_listed else self._terrain
            return _changed(self.task.name, sight=env.sight_dist, terrain=terrain)
        return _with_threshold(self.task, env)

    def _observe(self, env: Any, task: Any, now: Any) -> Floats:
        whole = task.observe(now)[0]
        if not any(_is_overridden(env, name) for name in self._helpers):
            return whole.copy()
        usual = [now._read(*reading)[0] for reading in task._readings()]
        parts = [
            getattr(env, _HELPERS[sense][0])(*_HELPERS[sense][1](task)) if sense in _HELPERS else part
            for sense, part in zip(task.senses, usual, strict=True)
        ]
        return np.concatenate([*parts, whole[sum(map(len, usual)) :]])

    def _own_reward(self, env: Any, before: Any, now: Any) -> float:
        usual = next(vars(kind)[self._reward] for kind in type(env).__mro__[::-1] if self._reward in vars(kind))
        points = [np.asfortranarray(state.points(name)[0]) for name in usual.objects for state in (before, now)]
        return getattr(env, self._reward)(*points)


def base_reset(name: str) -> Any:
    """The `reset` of a base class, which observes as this task does."""
    served = Served(name)
    return lambda env, seed=None, options=None: served.reset(env)


def reward_method(name: str, *objects: str) -> Any:
    """A method that gives a task's reward, without bonuses, from each object's points before and after a step."""
    task = cast(Any, built_in(name))
    parameters = [f"{each}_pos_{moment}" for each in objects for moment in ("init", "final")]

    def method(env: Any, *arrays: Floats, **named: Floats) -> float:
        given = [*arrays, *(named[each] if each in named else named[each[6:]] for each in parameters[len(arrays) :])]
        before, now = (_moment(task, dict(zip(objects, given[first::2], strict=True))) for first in (0, 1))
        endless = _with_threshold(task, env, finish=np.inf, lowest=np.nan, steepest=np.nan)
        return task._verdict(endless, before, now)[0]

    method.objects = objects  # type: ignore[attr-defined]
    return method


def _moment(task: Any, arrays: dict[str, Floats]) -> Moment:
    """From the (2, points) arrays that a caller holds."""
    robot, size = arrays[ROBOT], getattr(task, "size", "")
    if size == "area":
        from rcc.tasks.sensors import _hull_area  # loads Numba

        extent = _hull_area.py_func(*robot, robot.shape[1])  # type: ignore[attr-defined]
    else:
        extent = np.ptp(robot[int(size == "height")])
    x, y = np.mean(robot, axis=1)
    load_x, load_y = np.mean(arrays.get(task.load, robot), axis=1)
    return Moment(x, y, load_x, load_y, 0.0, extent, np.empty(0))


def _with_threshold(task: Any, env: Any, **changes: Any) -> Any:
    if getattr(task, "load", None) and hasattr(env, "thresh_height"):
        changes["_dropped_at"] = round(env.thresh_height / VOXEL_SIZE, 12)
    return _changed(task.name, **changes)


@cache
def _changed(name: str, **settings: Any) -> Any:
    task = copy.copy(built_in(name))
    vars(task).update(settings)
    return task


def _is_overridden(env: Any, name: str) -> bool:
    return not getattr(getattr(env, name, _changed), "__module__", "").startswith(__package__)
