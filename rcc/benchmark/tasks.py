"""Scores and Gymnasium environments beside stock EvoGym, one core against one core."""

import contextlib
import io
import statistics
import warnings
from typing import Any

import gymnasium
import numpy as np

from rcc.benchmark.setup import Rows, computed, mean_row, random_bodies
from rcc.competence.drive import action_field, actuator_positions
from rcc.competence.measurement import Measurement, measure
from rcc.options import commands
from rcc.tasks.builtin.walking import Travel
from rcc.tasks.catalogue import PAPER_TASKS, list_tasks
from rcc.tasks.environment import Environment
from rcc.tasks.rollout import Floats
from rcc.tasks.stock import StockRollout, make_stock_env
from rcc.tasks.world import World, drawn
from rcc.values.body import Body

_SAMPLED_STEPS = 200  # of each rollout that stock plays
_LEAST_STEPS = 1000  # that one rcc environment is timed on, for the sake of coarse clocks
_VECTOR_SIZE = 16
_TERRAIN_LENGTHS = (100, 1000)


def score(options: commands.Benchmark) -> Rows:
    """Whole default scores, on the paper's tasks."""
    rows = [_task_row(task, options, restarts=None) for task in PAPER_TASKS]
    return [*rows, mean_row("geometric mean", rows)]


def tasks(options: commands.Benchmark) -> Rows:
    """One restart of a score on each task, the slowest first. Then the same walk on a short and on a long terrain."""
    rows = sorted((_task_row(task, options, restarts=1) for task in list_tasks()), key=lambda row: row["ratio"])
    paper = [row for row in rows if row["task"] in PAPER_TASKS]
    means = [mean_row(f"geometric mean of all {len(rows)}", rows), mean_row("of the paper's three", paper)]
    return rows + means + [_terrain_row(length, random_bodies(options)) for length in _TERRAIN_LENGTHS]


def _task_row(task: str, options: commands.Benchmark, restarts: Any) -> dict[str, Any]:
    """Stock's time for a score is its time for a step, on a sample of the same rollouts, times the score's steps."""
    Environment(task, backend="evogym")
    bodies, identical, timings = random_bodies(options), True, []
    measure(bodies[0], task, budget=1, restarts=1)  # loads whatever this task is the first to need
    for body in bodies:
        seconds, measurement = computed(measure, body, task, restarts=restarts)
        sample = _scripts(measurement, options["stock_rollouts"])
        (stock, theirs), (single, ours) = _on_stock(task, body, sample), _on_one_environment(task, body, sample)
        vector = _on_a_vector(task, body, _scripts(measurement, _VECTOR_SIZE))
        steps = _steps(measurement)
        timings.append((seconds, stock * steps, steps, stock, single, vector))
        identical &= ours == theirs
    seconds, stock_seconds, steps, stock, single, vector = np.mean(timings, axis=0).tolist()
    return {
        "task": task,
        "rcc_seconds": seconds,
        "stock_seconds": stock_seconds,
        "ratio": stock_seconds / seconds,
        "microseconds_a_step": 1e6 * seconds / steps,
        "stock_steps_a_second": 1 / stock,
        "ratio_of_one_env": stock / single,
        f"ratio_of_{_VECTOR_SIZE}_envs": stock / vector,
        "identical_returns": identical,
    }


def _scripts(measurement: Measurement, count: int) -> Floats:
    """(count, steps, actuators): the start of some of its trials."""
    trials = [trial for restart in measurement.restarts for trial in restart.trials]
    family, positions = measurement.procedure.family, actuator_positions(measurement.body)
    chosen = np.linspace(0, len(trials) - 1, count, dtype=int)
    return np.array([action_field(family, trials[index].params, positions, _SAMPLED_STEPS) for index in chosen])


def _steps(measurement: Measurement) -> float:
    """A held-out episode is taken to last as long as those that its gait was chosen on."""
    choosing = len(measurement.procedure.environment.choosing)
    return sum(
        sum(trial.steps for trial in restart.trials) + len(restart.held_out) * restart.best.steps / choosing
        for restart in measurement.restarts
    )


def _rewards(env: Any, script: Floats) -> list[float]:
    """Of a plain loop, in an environment that has been reset."""
    rewards = []
    for action in script:
        _, reward, ended, _, _ = env.step(action)
        rewards.append(reward)
        if ended:
            break
    return rewards


def _on_stock(task: str, body: Body, scripts: Floats) -> tuple[float, list[list[float]]]:
    """The seconds for a step of a bare environment, and each script's rewards."""
    rollout, timings = StockRollout(lambda: make_stock_env(body, task)), []
    for script in scripts:
        rollout.reset(0)
        with contextlib.redirect_stdout(io.StringIO()):
            timings.append(computed(_rewards, rollout.env, script))
    return _per_step(timings), [rewards for _, rewards in timings]


def _on_one_environment(task: str, body: Body, scripts: Floats) -> tuple[float, list[list[float]]]:
    """The same, inside the wrappers that `gymnasium.make` adds."""
    timings: list[tuple[float, list[float]]] = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Gymnasium takes Carrier-v1 for a newer Carrier-v0
        env = gymnasium.make(f"rcc.envs:rcc/{task}", body=body)
        while sum(len(rewards) for _, rewards in timings) < _LEAST_STEPS:
            for script in scripts:
                env.reset(seed=0)
                timings.append(computed(_rewards, env, script))
    return _per_step(timings), [rewards for _, rewards in timings[: len(scripts)]]


def _on_a_vector(task: str, body: Body, scripts: Floats) -> float:
    """The seconds for a step of one of its environments."""
    from rcc.envs.vector import TaskVectorEnv

    envs = TaskVectorEnv(task, len(scripts), body, autoreset_mode="SameStep")
    envs.reset(seed=0)
    steps = np.ascontiguousarray(scripts.swapaxes(0, 1))
    return computed(lambda: [envs.step(actions)[1] for actions in steps])[0] / (len(steps) * len(scripts))


def _per_step(timings: list[tuple[float, list[float]]]) -> float:
    return sum(seconds for seconds, _ in timings) / sum(len(rewards) for _, rewards in timings)


def _terrain_row(length: int, bodies: list[Body]) -> dict[str, Any]:
    """Building the world counts."""
    task = Travel(name="flat", world=World.of(drawn("ground", f"{length}F")))
    seconds = statistics.fmean(computed(measure, body, task, restarts=1)[0] for body in bodies)
    return {"task": f"flat ground, {length:,} voxels long", "rcc_seconds": seconds}
