"""One core against one core: trainings, and large bodies."""

import contextlib
import io
import itertools
import statistics

import numpy as np

from rcc.benchmark.setup import Rows, computed, mean_row, random_bodies
from rcc.competence.measurement import measure
from rcc.options import commands
from rcc.policy.recipes import RECIPES
from rcc.tasks.catalogue import PAPER_TASKS
from rcc.tasks.environment import Environment
from rcc.tasks.stock import make_stock_env
from rcc.values.body import Body

_STOCK_TRAINING_STEPS = 512  # one short rollout, whose update costs as much a step as the default's
_TRAINED_TASKS = (*PAPER_TASKS, "BridgeWalker-v0", "Climber-v0", "Catcher-v0", "Flipper-v0", "AreaMaximizer-v0")
_TRAINED_BODIES = 2  # on each task
_LARGE = (16, 16)


def training(options: commands.Benchmark) -> Rows:
    """Whole `tuned` trainings, against a short run of default PPO on EvoGym, scaled by steps.

    The tasks are of different kinds, and take the bodies in turn.
    """
    from rcc.policy.train import train

    bodies, steps, rows = itertools.cycle(random_bodies(options)), options["ppo_steps"], Rows()
    for task in _TRAINED_TASKS:
        Environment(task, backend="evogym")
        chosen = list(itertools.islice(bodies, min(_TRAINED_BODIES, options["bodies"])))
        train(chosen[0], task, steps=1)  # loads whatever this task is the first to need
        timings = [
            (computed(train, body, task, steps)[0], steps * _stock_seconds_a_training_step(body, task, options["seed"]))
            for body in chosen
        ]
        ours, stock = np.mean(timings, axis=0).tolist()
        rows.append({"task": task, "rcc_seconds": ours, "stock_seconds": stock, "ratio": stock / ours})
    return [*rows, mean_row("geometric mean", rows), mean_row("of the paper's three", rows[: len(PAPER_TASKS)])]


def size(options: commands.Benchmark) -> Rows:
    """How the time for each voxel grows with the body."""
    small, large = (
        _seconds_a_voxel_step(bodies) for bodies in (random_bodies(options), random_bodies(options, _LARGE))
    )
    return [
        {"body": "5 x 5", "microseconds_a_voxel_step": 1e6 * small, "ratio": 1.0},
        {"body": "16 x 16", "microseconds_a_voxel_step": 1e6 * large, "ratio": large / small},
    ]


def recipes(options: commands.Benchmark) -> Rows:
    """What each recipe learns on the same bodies, and in what time."""
    from rcc.policy.train import train

    rows = []
    for task in PAPER_TASKS:
        for recipe in RECIPES:
            timings = [
                computed(train, body, task, options["ppo_steps"], recipe=recipe) for body in random_bodies(options)
            ]
            rewards = [found.reward for _, found in timings]
            each = " ".join(f"{reward:.2f}" for reward in rewards)
            rows.append(
                {
                    "task": task,
                    "recipe": recipe,
                    "median_reward": statistics.median(rewards),
                    "each_body": each,
                    "median_seconds": statistics.median(seconds for seconds, _ in timings),
                }
            )
    return rows


def _seconds_a_voxel_step(bodies: list[Body]) -> float:
    measure(bodies[0], "Walker-v0", budget=1, restarts=1)
    timings = [computed(measure, body, "Walker-v0", budget=16, restarts=1) for body in bodies]
    work = sum(
        trial.steps * np.count_nonzero(found.body.grid) for _, found in timings for trial in found.restarts[0].trials
    )
    return float(sum(seconds for seconds, _ in timings) / work)


def _stock_seconds_a_training_step(body: Body, task: str, seed: int) -> float:
    """Of Stable-Baselines3's default PPO, on one thread."""
    from gymnasium.wrappers import TimeLimit
    from stable_baselines3 import PPO

    from rcc.policy.stable_baselines import PrivateGenerators, one_torch_thread

    env = TimeLimit(make_stock_env(body, task), Environment(task).horizon)
    with PrivateGenerators().in_place(), one_torch_thread(), contextlib.redirect_stdout(io.StringIO()):
        PPO("MlpPolicy", env, n_steps=64, seed=seed, device="cpu").learn(1)  # torch's first calls are slow
        model = PPO("MlpPolicy", env, n_steps=_STOCK_TRAINING_STEPS, seed=seed, device="cpu")
        return computed(model.learn, _STOCK_TRAINING_STEPS)[0] / _STOCK_TRAINING_STEPS
