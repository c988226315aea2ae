"""Whole episodes: one in full detail, or many for their returns alone."""

import itertools
import math
import statistics
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field
from typing_extensions import Unpack

from rcc.basics.errors import InputError
from rcc.options.derived import DECLARED, with_options
from rcc.options.groups import GivenTask, Robot, Seed, Simulating
from rcc.tasks.batch import Batch, Indices, as_actions, clipped
from rcc.tasks.environment import Environment
from rcc.tasks.rollout import Floats, Rollout
from rcc.values.body import Body

_MOST_ACTIONS = 16_000_000  # held at once, at 8 bytes each

Controller = Callable[[int, Indices], Floats]
"""Given the step and the rollouts still running, their actions."""


class Returns(NamedTuple):
    totals: Floats
    unstable: NDArray[np.bool_]
    steps: NDArray[np.int64]
    breached: NDArray[np.bool_]

    @classmethod
    def joined(cls, parts: Iterable["Returns"]) -> "Returns":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


@with_options
def simulate(
    body: Robot,
    task: GivenTask,
    actions: Annotated[Any, Field(description="Each actuator's length at each step, from 0.6 to 1.6 of that at rest.")],
    *,
    seed: Annotated[Seed, Field(description="On a task with chance, EvoGym's episode after `random.seed`.")] = DECLARED,
    **options: Unpack[Simulating],
) -> Rollout:
    """Play (steps, actuators) `actions` until they run out, the task ends or its horizon is reached.

    Returns:
        The episode, with EvoGym's own numbers: its rewards, actions, observations and positions. `breached` says
        whether a point sank into another object, which EvoGym may pay for and rcc's scores do not.

    Raises:
        InputError: The task is unknown, the body does not fit it, or the actions do not fit the body.

    Example:
        >>> import numpy as np, rcc
        >>> rollout = rcc.simulate(rcc.Body([[3, 3]]), "Catcher-v0", np.ones((10, 2)), seed=3)
        >>> rollout.steps, rollout.observations[0, :2].round(2).tolist()
        (10, [-0.35, 4.45])
    """
    script = checked_actions(actions, body.actuator_count)
    batch = Environment(task, **options).open_episodes(body, [seed])
    return record(batch, lambda step, _: script[step : step + 1], len(script))


def checked_actions(actions: ArrayLike, actuators: int) -> Floats:
    try:
        script = as_actions(actions)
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
    sent = clipped(np.array(actions))
    return Rollout(
        np.array(rewards), sent, np.array(observations), bool(result.unstable[0]), scene, bool(result.breached[0])
    )


def play(batch: Batch, controller: Controller, which: Indices) -> Returns:
    """Run these rollouts from their starts to their ends. One that is named again is not run again."""
    running, steps = np.unique(which), np.full(len(batch.seeds), batch.horizon, np.int64)
    _, ended, unstable, breached = batch.latest
    for step in range(batch.horizon):
        if batch.move(running, controller(step, running)):
            steps[running[ended[running]]] = step + 1
            if not len(running := running[~ended[running]]):
                break
    return Returns(batch.earned[which], (unstable & ended)[which], steps[which], breached[which])


def play_scripts(batch: Batch, scripts: Floats, repeats: int = 1) -> Returns:
    """Play (scripts, horizon, actuators) actions, each in `repeats` rollouts running."""
    return play(batch, lambda step, running: scripts[running // repeats, step], np.arange(len(scripts) * repeats))


def play_candidates(environment: Environment, body: Body, scripts: Iterable[Floats]) -> Returns:
    """Play each (horizon, actuators) script in every episode for choosing.

    A script's total is its mean over them, its steps are their sum, and it is unstable or breached if any is.
    """
    episodes, waiting = len(environment.choosing), iter(scripts)
    fit_in_memory = _MOST_ACTIONS // (environment.horizon * body.actuator_count)
    at_once = max(1, min(environment.rollouts_at_once // episodes, fit_in_memory))
    batch, played = None, []
    while chunk := list(itertools.islice(waiting, at_once)):
        if batch is None:
            batch = environment.open_evaluation(body, len(chunk))
        else:
            batch.reset(np.arange(len(chunk) * episodes))
        played.append(play_scripts(batch, np.array(chunk), repeats=episodes))
    return for_each_candidate(environment, Returns.joined(played))


def for_each_candidate(environment: Environment, played: Returns) -> Returns:
    """Sum up the rollouts that `open_evaluation` started."""
    episodes = len(environment.choosing)
    totals, unstable, steps, breached = (column.reshape(-1, episodes) for column in played)
    means = totals.cumsum(axis=1)[:, -1] / episodes  # summed in order, which NumPy's own sum does not promise
    return Returns(means, unstable.any(axis=1), steps.sum(axis=1), breached.any(axis=1))


def best_candidate(environment: Environment, totals: Sequence[float], fouls: Sequence[bool]) -> int:
    """The first with the highest return. One that breached or blew up wins only if all did."""
    return max(range(len(totals)), key=lambda at: (environment.allow_breaches or not fouls[at], totals[at]))


def play_reported(
    environment: Environment,
    body: Body,
    control: Callable[[Batch, Indices], Controller],
    repeats: int = 1,
    treats_all_alike: bool = False,
) -> Returns:
    """Play the episodes that a reported number is the mean of.

    That is each held-out episode once, where the task has them, and otherwise each episode `repeats` times. `control`
    is given each new batch with the numbers of its rollouts, counted through all batches. If it `treats_all_alike`,
    seeds that draw the same episode share one rollout.
    """
    if environment.has_held_out:
        seeds, size = environment.episodes, environment.rollouts_at_once
        groups = [seeds[start : start + size] for start in range(0, len(seeds), size)]
    else:
        groups = [(seed,) * repeats for seed in environment.episodes]
    played, numbers = [], itertools.count()
    for seeds in groups:
        batch = environment.open_scored(body, seeds)
        which = batch.first_alike() if treats_all_alike else np.arange(len(seeds))
        played.append(play(batch, control(batch, np.fromiter(numbers, np.int64, len(seeds))), which))
        if environment.has_held_out:  # here no choice can pass over an episode that blew up
            for index in np.flatnonzero(played[-1].unstable):
                played[-1].totals[index] = batch.forfeit(index, played[-1].totals[index])
    return Returns.joined(played)


def report_scripts(environment: Environment, body: Body, scripts: Sequence[Floats] | Floats) -> Returns:
    """`play_reported` for (horizon, actuators) scripts. Held-out episodes take them in turn."""
    if not environment.has_held_out:
        return play_candidates(environment, body, scripts)
    stacked = np.array(scripts)

    def control(_: Batch, numbers: Indices) -> Controller:
        return lambda step, running: stacked[numbers[running] % len(stacked), step]

    return play_reported(environment, body, control, treats_all_alike=len(stacked) == 1)


def standard_error(returns: Sequence[float]) -> float | None:
    return statistics.stdev(returns) / math.sqrt(len(returns)) if len(returns) > 1 else None
