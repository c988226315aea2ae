"""Whole episodes: one in full detail, or many for their returns alone."""

import itertools
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rcc import defaults
from rcc.body import Body
from rcc.engine.constants import ACTION_RANGE
from rcc.errors import InputError, require_at_least, require_type
from rcc.physics import Physics
from rcc.tasks.batch import Batch, Indices
from rcc.tasks.environment import Environment, TaskLike
from rcc.tasks.rollout import Floats, Rollout

_MOST_ACTIONS = 16_000_000  # held at once, at 8 bytes each

Controller = Callable[[int, Indices], Floats]
"""Given the step and the rollouts still running, their actions."""


class Returns(NamedTuple):
    totals: Floats
    unstable: NDArray[np.bool_]
    steps: NDArray[np.int64]


def simulate(
    body: Body,
    task: TaskLike,
    actions: ArrayLike,
    *,
    seed: int = 0,
    physics: Physics | None = None,
    backend: str = defaults.BACKEND,
) -> Rollout:
    """Play (steps, actuators) `actions` until they run out, the task ends or its horizon is reached.

    Args:
        body: The robot.
        task: A task's name, an `rcc.Task`, a YAML task file or "module:Name".
        actions: Each actuator's length at each step, as a share of its length at rest. Clipped to 0.6 to 1.6.
        seed: On a task with chance, the episode of stock EvoGym's `random.seed(seed); env.reset()`.
        physics: Constants other than EvoGym's.
        backend: "auto", "compiled" or "evogym".

    Returns:
        The episode: its rewards, actions, observations and positions.

    Raises:
        InputError: The task is unknown, the body does not fit it, or the actions do not fit the body.

    Example:
        >>> import numpy as np, rcc
        >>> rollout = rcc.simulate(rcc.Body([[3, 3]]), "Catcher-v0", np.ones((10, 2)), seed=3)
        >>> rollout.steps, rollout.observations[0, :2].round(2).tolist()
        (10, [-0.35, 4.45])
    """
    require_at_least("seed", seed, 0)
    require_type("body", body, Body)
    script = checked_actions(actions, body.actuator_count)
    batch = Environment(task, physics, backend).open_episodes(body, [int(seed)])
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
        actions.append(np.array(action[0]))
        rewards.append(result.rewards[0])
        points.append(batch.points(0))
        observations.append(batch.observe(which)[0])
        if result.ended[0]:
            break
    scene = batch.scene(np.array(points))
    clipped = np.clip(actions, *ACTION_RANGE)
    return Rollout(np.array(rewards), clipped, np.array(observations), bool(result.unstable[0]), scene)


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


def play_scripts(batch: Batch, scripts: Floats, repeats: int = 1) -> Returns:
    """Play (scripts, horizon, actuators) actions, each in `repeats` rollouts running."""
    return play(batch, lambda step, running: scripts[running // repeats, step], len(scripts) * repeats)


def play_declared(environment: Environment, body: Body, scripts: Iterable[Floats]) -> Returns:
    """Play each (horizon, actuators) script in every declared episode.

    A script's total is its mean over them, its steps are their sum, and it is unstable if any of them is.
    """
    episodes, waiting = len(environment.episodes), iter(scripts)
    fit_in_memory = _MOST_ACTIONS // (environment.horizon * body.actuator_count)
    batch, played = None, []
    while chunk := list(
        itertools.islice(waiting, max(1, min(environment.rollouts_at_once // episodes, fit_in_memory)))
    ):
        if batch is None:
            batch = environment.open_evaluation(body, len(chunk))
        else:
            batch.reset(np.arange(len(chunk) * episodes))
        played.append(play_scripts(batch, np.array(chunk), repeats=episodes))
    totals, unstable, steps = (np.concatenate(column).reshape(-1, episodes) for column in zip(*played, strict=True))
    return Returns(environment.episode_means(totals), unstable.any(axis=1), steps.sum(axis=1))
