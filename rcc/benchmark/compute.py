"""One core against one core: scores and trainings."""

import contextlib
import io
import statistics
from typing import Any

import numpy as np

from rcc.benchmark.setup import Rows, random_bodies, stock_return, timed
from rcc.competence.drive import action_field, actuator_positions
from rcc.competence.measurement import Measurement, measure
from rcc.competence.trials import Trial
from rcc.options import commands
from rcc.policy.recipes import RECIPES
from rcc.tasks.catalogue import PAPER_TASKS
from rcc.tasks.environment import Environment
from rcc.tasks.stock import make_stock_env
from rcc.values.body import Body

_STOCK_TRAINING_STEPS = 4096  # two of Stable-Baselines3's rollouts, each with its update
_LARGE = (16, 16)


def score(options: commands.Benchmark) -> Rows:
    """Whole default scores, against a plain EvoGym loop over a sample of the same rollouts, scaled by steps."""
    bodies, rows = random_bodies(options), Rows()
    for task in PAPER_TASKS:
        Environment(task, backend="evogym")
        measure(bodies[0], task, budget=1)
        ours = stock = steps = 0.0
        identical = True
        for body in bodies:
            seconds, measurement = timed(measure, body, task)
            trials = _trials(measurement)
            sample = [trials[index] for index in np.linspace(0, len(trials) - 1, options["stock_rollouts"], dtype=int)]
            sampled_seconds, returns = _on_stock(measurement, sample)
            identical &= returns == [trial.total_reward for trial in sample]
            ours, steps = ours + seconds, steps + _steps(trials)
            stock += sampled_seconds * _steps(trials) / _steps(sample)
        rows.append(
            {
                "task": task,
                "rcc_seconds": ours / len(bodies),
                "stock_seconds": stock / len(bodies),
                "ratio": stock / ours,
                "microseconds_a_step": 1e6 * ours / steps,
                "identical_returns": identical,
            }
        )
    return [
        *rows,
        {"task": "geometric mean", "ratio": statistics.geometric_mean(row["ratio"] for row in rows)},
    ]


def training(options: commands.Benchmark) -> Rows:
    """Whole trainings, one body a task, against a short run of default PPO on EvoGym, scaled by steps."""
    from rcc.policy.training import train

    bodies, rows = random_bodies(options), Rows()
    train(bodies[0], PAPER_TASKS[0], steps=1)
    for index, task in enumerate(PAPER_TASKS):
        Environment(task, backend="evogym")
        body = bodies[index % len(bodies)]
        stock = _stock_seconds_a_training_step(body, task, options["seed"]) * options["ppo_steps"]
        for recipe in RECIPES:
            ours = timed(train, body, task, options["ppo_steps"], recipe=recipe)[0]
            rows.append(
                {
                    "task": task,
                    "recipe": recipe,
                    "rcc_seconds": ours,
                    "stock_seconds": stock,
                    "ratio": stock / ours,
                }
            )
    means = {name: statistics.geometric_mean(row["ratio"] for row in rows if row["recipe"] == name) for name in RECIPES}
    return rows + [{"task": "geometric mean", "recipe": name, "ratio": ratio} for name, ratio in means.items()]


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
    """What each recipe learns, on the same bodies."""
    from rcc.policy.training import train

    rows = []
    for task in PAPER_TASKS:
        for recipe in RECIPES:
            rewards = [train(body, task, options["ppo_steps"], recipe=recipe).reward for body in random_bodies(options)]
            each = " ".join(f"{reward:.2f}" for reward in rewards)
            rows.append(
                {
                    "task": task,
                    "recipe": recipe,
                    "median_reward": statistics.median(rewards),
                    "each_body": each,
                }
            )
    return rows


def _trials(measurement: Measurement) -> list[Trial]:
    return [trial for restart in measurement.restarts for trial in restart.trials]


def _steps(trials: list[Trial]) -> int:
    return sum(trial.steps for trial in trials)


def _on_stock(measurement: Measurement, trials: list[Trial]) -> tuple[float, list[float]]:
    """Only resetting and stepping are timed."""
    body, procedure = measurement.body, measurement.procedure
    env = make_stock_env(body, procedure.environment.task)
    positions, horizon = actuator_positions(body), procedure.environment.horizon
    scripts = [action_field(procedure.family, trial.params, positions, horizon) for trial in trials]

    def episode(script: Any) -> float:
        env.reset()
        return stock_return(env, script)

    with contextlib.redirect_stdout(io.StringIO()):
        return timed(lambda: [episode(script) for script in scripts])


def _seconds_a_voxel_step(bodies: list[Body]) -> float:
    measure(bodies[0], "Walker-v0", budget=1, restarts=1)
    timings = [timed(measure, body, "Walker-v0", budget=16, restarts=1) for body in bodies]
    work = sum(_steps(_trials(found)) * np.count_nonzero(found.body.grid) for _, found in timings)
    return float(sum(seconds for seconds, _ in timings) / work)


def _stock_seconds_a_training_step(body: Body, task: str, seed: int) -> float:
    """Of Stable-Baselines3's default PPO, on one thread."""
    from gymnasium.wrappers import TimeLimit
    from stable_baselines3 import PPO

    from rcc.policy.stable_baselines import PrivateGenerators, one_torch_thread

    env = TimeLimit(make_stock_env(body, task), Environment(task).horizon)
    with PrivateGenerators().in_place(), one_torch_thread(), contextlib.redirect_stdout(io.StringIO()):
        PPO("MlpPolicy", env, n_steps=64, seed=seed, device="cpu").learn(1)  # torch's first calls are slow
        model = PPO("MlpPolicy", env, seed=seed, device="cpu")
        return timed(model.learn, _STOCK_TRAINING_STEPS)[0] / _STOCK_TRAINING_STEPS
