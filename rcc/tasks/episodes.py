"""Whole episodes: one in full detail, or many for their returns alone."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rcc import defaults
from rcc.body import Body
from rcc.errors import InputError, require_type
from rcc.physics import Physics
from rcc.tasks.batch import Batch, Indices
from rcc.tasks.environment import Environment
from rcc.tasks.rollout import Floats, Rollout
from rcc.tasks.tasks import ACTION_RANGE

Controller = Callable[[int, Indices], Floats]
"""Given the step and the rollouts still running, their actions."""


class Returns(NamedTuple):
    totals: Floats
    unstable: NDArray[np.bool_]
    steps: NDArray[np.int64]


def simulate(
    body: Body,
    task: str,
    actions: ArrayLike,
    *,
    physics: Physics | None = None,
    backend: str = defaults.BACKEND,
) -> Rollout:
    """Play (steps, actuators) `actions` until they run out, the task ends or its horizon is reached."""
    require_type("body", body, Body)
    script = checked_actions(actions, body.actuator_count)
    batch = Environment(task, physics or Physics(), backend).open(body, 1)
    return record(batch, lambda step, _: script[step : step + 1], len(script))


def checked_actions(actions: ArrayLike, actuators: int) -> Floats:
    try:
        script = np.asarray(actions, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("the actions are not a table of numbers; give a (steps, actuators) array") from None
    if script.ndim != 2 or script.shape[1] != actuators or not len(script):
        raise InputError(f"the actions have shape {script.shape}; this body needs (steps, {actuators})")
    if not np.isfinite(script).all():
        step = np.argwhere(~np.isfinite(script))[0, 0]
        raise InputError(f"the actions hold NaN or infinity at step {step}; give finite lengths, 0.6 to 1.6")
    return script


def record(batch: Batch, controller: Controller, steps: int | None = None) -> Rollout:
    """Run the batch's first rollout and keep everything about it."""
    which = np.zeros(1, dtype=np.int64)
    points, observations, actions, rewards = [batch.points(0)], [batch.observe(which)[0]], [], []
    for step in range(min(steps or batch.horizon, batch.horizon)):
        action = controller(step, which)
        result = batch.step(which, action)
        actions.append(np.clip(action[0], *ACTION_RANGE))
        rewards.append(result.rewards[0])
        points.append(batch.points(0))
        observations.append(batch.observe(which)[0])
        if result.ended[0]:
            break
    scene = batch.scene(np.array(points))
    return Rollout(np.array(rewards), np.array(actions), np.array(observations), bool(result.unstable[0]), scene)


def play(batch: Batch, controller: Controller, count: int) -> Returns:
    """Run the batch's first `count` rollouts, from where they stand, to their ends."""
    returns = Returns(np.zeros(count), np.zeros(count, bool), np.zeros(count, np.int64))
    running = np.arange(count, dtype=np.int64)
    for step in range(batch.horizon):
        result = batch.step(running, controller(step, running))
        returns.totals[running] += result.rewards
        returns.steps[running] += 1
        if result.ended.any():
            returns.unstable[running] = result.unstable
            running = running[~result.ended]
            if not len(running):
                break
    return returns


def play_scripts(batch: Batch, scripts: Floats) -> Returns:
    """Play (rollouts, horizon, actuators) actions."""
    return play(batch, lambda step, running: scripts[running, step], len(scripts))
