"""A task's senses and reward as the methods that EvoGym's classes have for them, which a subclass may override."""

import copy
import inspect
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np

from rcc.engine.constants import VOXEL_SIZE
from rcc.engine.objects import ROBOT
from rcc.tasks.readings import Moment
from rcc.tasks.rollout import Floats
from rcc.tasks.task import built_in

Points = dict[str, Floats]
"""Each object's (2, points)."""

# The senses that one helper gives, for the robot or for the load.
HELPERS = {
    "velocity": "get_vel_com_obs",
    "orientation": "get_ort_obs",
    "shape": "get_relative_pos_obs",
    "floor": "get_floor_obs",
    "ceiling": "get_ceil_obs",
}


def override_test(kind: type, names: Iterable[str]) -> Callable[[Any], bool]:
    """Tells whether an object has replaced any of these methods: in a subclass, on itself, or by a patch of `kind`."""
    usual = [(name, getattr(kind, name)) for name in names]
    return lambda it: any(getattr(getattr(it, name, None), "__func__", None) is not method for name, method in usual)


def points_of(env: Any, task: Any) -> Points:
    return {name: env.object_pos_at_time(env.get_time(), name) for name in (ROBOT, task.load) if name}


def senses_of(env: Any, task: Any, load_view: Callable[..., Floats] | None, has_raw_turn: bool) -> Iterator[Floats]:
    """`load_view` gives the load's offset, and with it any velocities that the task calls rescaled."""
    for sense in task.senses:
        name, plain = (task.load, sense[5:]) if sense.startswith("load ") else (ROBOT, sense)
        if plain == "offset" and load_view:
            kinds = [env.object_pos_at_time, env.object_vel_at_time][: 1 + ("rescaled velocity" in task.senses)]
            yield load_view(*(kind(env.get_time(), each) for each in (ROBOT, name) for kind in kinds))
        elif plain == "orientation" and has_raw_turn:
            yield np.array([env.object_orientation_at_time(env.get_time(), name)])
        elif plain in ("floor", "ceiling"):
            yield getattr(env, HELPERS[plain])(name, list(task.terrain), task.sight)
        elif plain in HELPERS:
            yield getattr(env, HELPERS[plain])(name)


def offset(robot: Floats, load: Floats) -> Floats:
    """(2,): from the robot's centre to the load's."""
    return np.mean(load, axis=1) - np.mean(robot, axis=1)


def reward_method(name: str, *objects: str, prefix: str = "{}_", tells_end: bool = False) -> Any:
    """A method that gives a task's reward, without bonuses, from each object's points before and after a step.

    With `tells_end`, it also gives whether the task is done.
    """
    task: Any = built_in(name)
    names = ["self", *(f"{prefix.format(each)}pos_{when}" for each in objects for when in ("init", "final"))]
    signature = inspect.Signature([inspect.Parameter(it, inspect.Parameter.POSITIONAL_OR_KEYWORD) for it in names])

    def method(*arguments: Any, **keywords: Any) -> Any:
        env, *arrays = signature.bind(*arguments, **keywords).args
        before, now = (moment(env, task, dict(zip(objects, arrays[at::2], strict=True))) for at in (0, 1))
        endless = as_set(task, env, finish=np.inf, left_end=-np.inf, lowest=-np.inf, steepest=np.nan)
        reward = task._verdict(endless, before, now)[0]
        return (reward, bool(task._verdict(as_set(task, env, finish=np.inf), before, now)[1])) if tells_end else reward

    vars(method).update(objects=objects, __signature__=signature)
    return method


def moment(env: Any, task: Any, points: Points, turn: float = 0.0, memory: Any = ()) -> Moment:
    robot, size = points[ROBOT], getattr(task, "size", "")
    if size == "area":
        extent = env.convex_poly_area(env.jarvis_march(np.transpose(robot)))
    else:
        extent = np.ptp(robot[int(size == "height")])
    x, y = np.mean(robot, axis=1)
    load_x, load_y = np.mean(points.get(task.load, robot), axis=1)
    return Moment(x, y, load_x, load_y, turn, extent, np.array(memory, float))


def as_set(task: Any, env: Any, **changes: Any) -> Any:
    """The task with these changes, and with the instance's `thresh_height`."""
    if task.load and hasattr(env, "thresh_height"):
        changes["_dropped_at"] = round(env.thresh_height / VOXEL_SIZE, 12)
    return _changed(task.name, **changes)


@cache
def _changed(name: str, **settings: Any) -> Any:
    """Its rules can be called as plain Python, so a setting that is None becomes NaN."""
    task: Any = copy.copy(built_in(name))
    vars(task).update({each: np.nan for each in task._ruled_by if getattr(task, each) is None} | settings)
    return task
