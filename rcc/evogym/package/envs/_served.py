"""Gives a class of EvoGym's its `__init__`, `step` and `reset`, from one of rcc's tasks.

These go on the class itself, with no base of their own, so `super(WalkingFlat, self).step` is `EvoGymBase.step` as in
EvoGym. They need nothing of the instance but its simulation, since a subclass often builds another world.

They use the task's compiled senses and rules. Once a method is overridden that EvoGym's would call, they call those.
"""

import copy
import random
from collections.abc import Callable
from typing import Any, TypeVar, cast

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from rcc.engine.constants import ACTION_RANGE, VOXEL_SIZE
from rcc.engine.objects import ROBOT
from rcc.tasks.rollout import PENALTY, Floats
from rcc.tasks.task import built_in

from . import _methods
from ._worlds import world_of
from .base import BenchmarkBase

Class = TypeVar("Class", bound=type)
Outcome = tuple[Floats, float, bool, bool, dict[str, Any]]

above: Any = super
"""For use outside a class, where mypy cannot follow it."""

_BOUND = 100.0
_READERS = ("get_time", "object_pos_at_time", "object_vel_at_time", "object_orientation_at_time")


class Served:
    """A class decorator, which also registers the task's id with Gymnasium.

    Args:
        name: The task.
        terrain: The objects that it senses. With `is_listed`, an instance has them as its `terrain_list`.
        reward: The method, if any, that EvoGym's `step` asks for the reward. `reward_method` makes one.
        view: The one that it asks where the load is.
        inherited: Those of the two that `step` looks up with `super()`, where a subclass's override is not found.
        raw_turn: Which of `step` and `reset` read the orientation without `get_ort_obs`.
        also: Other methods that these call.
    """

    def __init__(
        self,
        name: str,
        terrain: str = "ground",
        is_listed: bool = False,
        reward: str = "",
        view: str = "",
        inherited: str = "",
        raw_turn: str = "",
        also: str = "",
    ) -> None:
        self.task = cast(Any, built_in(name))
        self._reward, self._view, self._inherited, self._raw_turn = reward, view, inherited.split(), raw_turn.split()
        self._terrain, self._is_listed = self.task.world.names if is_listed else (terrain,), is_listed
        self._has_sight = bool({"floor", "ceiling"} & set(self.task.senses))
        helpers = {method for sense, method in _methods.HELPERS.items() if sense in " ".join(self.task.senses)}
        self._called = [*_READERS, *helpers, *f"{reward} {view} {also}".split()]

    def __call__(self, kind: Class) -> Class:
        def __init__(
            env: Any,
            body: ArrayLike,
            connections: ArrayLike | None = None,
            render_mode: str | None = None,
            render_options: dict[str, Any] | None = None,
        ) -> None:
            self.build(env, body, connections, render_mode, render_options)

        def step(env: Any, action: ArrayLike) -> Outcome:
            return self.step_by_methods(env, action) if self.is_custom(env) else self.step(env, action)

        for method in (__init__, step):
            setattr(kind, method.__name__, method)
        kind.__doc__ = self.task.description
        if __name__.startswith("evogym."):
            entry_point = f"{kind.__module__}:{kind.__name__}"
            gymnasium.register(self.task.name, entry_point, max_episode_steps=self.task.horizon)
        return self.resetting(kind)

    def resetting(self, kind: Class) -> Class:
        """The decorator of a base class, which gets only `reset`."""

        def reset(env: Any, seed: int | None = None, options: Any = None) -> tuple[Floats, dict[str, Any]]:
            return self.reset(env, seed, options)

        kind.reset = reset  # type: ignore[attr-defined]
        self._overrides = _methods.override_test(kind, self._called)
        self._kind: Any = kind
        self._topmost: Any = kind.__mro__[kind.__mro__.index(BenchmarkBase) - 1]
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
        env.action_space = gymnasium.spaces.Box(*ACTION_RANGE, (env.sim.get_dim_action_space(ROBOT),), float)
        env.observation_space = gymnasium.spaces.Box(-_BOUND, _BOUND, (self.observation_size(env),), float)
        self.begin(env)

    def observation_size(self, env: Any) -> int:
        return len(env._sim._sensed()._observation(self._set(env))[0])

    def is_custom(self, env: Any) -> bool:
        return self._overrides(env)

    def reset(self, env: Any, seed: int | None, options: Any) -> tuple[Floats, dict[str, Any]]:
        above(self._topmost, env).reset(seed=seed, options=options)
        self.begin(env)
        if self.is_custom(env):
            return self.observe_by_methods(env, "reset"), {}
        return self._set(env).observe(self._now(env))[0].copy(), {}

    def step(self, env: Any, action: ArrayLike) -> Outcome:
        task, before = self._set(env), self._now(env)
        is_unstable = above(self._kind, env).step({ROBOT: action})
        now = copy.copy(env._sim._sensed())
        now.memory = before.memory.copy()
        rewards, ended = task._judge(before, now, None)
        self.keep(env, now.memory[0])
        return outcome(task.observe(now)[0].copy(), rewards[0], is_unstable, 0.0, ended[0])

    def step_by_methods(self, env: Any, action: ArrayLike) -> Outcome:
        task = self._set(env)
        old, old_turn = _methods.points_of(env, task), self._turn(env)
        is_unstable = above(self._kind, env).step({ROBOT: action})
        new, seen = _methods.points_of(env, task), self.observe_by_methods(env, "step")
        before = _methods.moment(env, task, old, old_turn, self.recall(env))
        now = _methods.moment(env, task, new, self._turn(env), before.memory)
        task._recall(task, before, now)
        self.keep(env, now.memory)
        if not self._reward:
            reward, ended = task._verdict(task, before, now)
            return outcome(seen, reward, is_unstable, 0.0, ended)
        objects = getattr(self._kind, self._reward).objects
        given = self._method(env, self._reward, "step")(*(each[name] for name in objects for each in (old, new)))
        if isinstance(given, tuple):  # the method also says whether the task is done, which earns 1
            return outcome(seen, given[0], is_unstable, float(bool(given[1])), given[1])
        # What standing still earns is the bonus for ending here.
        return outcome(seen, given, is_unstable, *task._verdict(task, now, now))

    def observe_by_methods(self, env: Any, caller: str) -> Floats:
        view = self._method(env, self._view, caller) if self._view else None
        return np.concatenate([*_methods.senses_of(env, self._set(env), view, caller in self._raw_turn)])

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
        if not self._has_sight:
            return _methods.as_set(self.task, env)
        terrain = tuple(env.terrain_list) if self._is_listed else self._terrain
        return _methods.as_set(self.task, env, sight=env.sight_dist, terrain=terrain)

    def _turn(self, env: Any) -> float:
        return env.object_orientation_at_time(env.get_time(), ROBOT) if "turn" in self.task._watched() else 0.0

    def _method(self, env: Any, name: str, caller: str) -> Callable[..., Any]:
        return getattr(above(self._kind, env) if caller == "step" and name in self._inherited else env, name)


def outcome(seen: Floats, reward: float, is_unstable: bool, bonus: float, ended: Any) -> Outcome:
    if is_unstable:
        print("SIMULATION UNSTABLE... TERMINATING")  # as EvoGym prints it, since logs are searched for it
        reward -= PENALTY
    return seen, reward + bonus, bool(is_unstable or ended), False, {}
