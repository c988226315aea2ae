"""Every task beside stock EvoGym, one core against one core."""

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
from rcc.tasks.builtin.walking import Travel
from rcc.tasks.catalogue import PAPER_TASKS, list_tasks
from rcc.tasks.environment import Environment
from rcc.tasks.episodes import play_scripts
from rcc.tasks.own import TaskLike
from rcc.tasks.stock import StockRollout, make_stock_env
from rcc.tasks.world import World, drawn
from rcc.values.body import Body

_ENV_STEPS = 100
_VECTOR_SIZE = 16
_TERRAIN_LENGTHS = (100, 1000)


def tasks(options: commands.Benchmark) -> Rows:
    """A row for each task, then their means, then the same walk on a short and on a long terrain.

    A score here is one restart of a default score. Stock EvoGym runs a sample of its rollouts, scaled by steps.
    """
    bodies = random_bodies(options)
    rows = [_task_row(task, bodies, options["stock_rollouts"]) for task in list_tasks()]
    paper = [row for row in rows if row["task"] in PAPER_TASKS]
    means = [_mean_row(f"geometric mean of all {len(rows)}", rows), _mean_row("of the paper's three", paper)]
    return rows + means + _terrain_rows(bodies)


def _task_row(task: str, bodies: list[Body], stock_rollouts: int) -> dict[str, Any]:
    Environment(task, backend="evogym")
    _steps_a_second(task, bodies[0], steps=1)  # compiles whatever this task is the first to need
    ours = stock = steps = 0.0
    identical = True
    for body in bodies:
        seconds, measurement = timed(measure, body, task, restarts=1)
        trials = measurement.restarts[0].trials
        sample = [trials[index] for index in np.linspace(0, len(trials) - 1, stock_rollouts, dtype=int)]
        seconds_a_step, is_same = _on_stock(measurement, sample)
        taken = sum(trial.steps for trial in trials)
        ours, stock, steps = ours + seconds, stock + seconds_a_step * taken, steps + taken
        identical &= is_same
    one, many = np.mean([_steps_a_second(task, body, _ENV_STEPS) for body in bodies], axis=0).tolist()
    return {
        "task": task,
        "rcc_seconds": ours / len(bodies),
        "stock_seconds": stock / len(bodies),
        "ratio": stock / ours,
        "stock_steps_a_second": steps / stock,
        "steps_a_second_1": one,
        f"steps_a_second_{_VECTOR_SIZE}": many,
        "identical_returns": identical,
    }


def _on_stock(measurement: Measurement, trials: list[Trial]) -> tuple[float, bool]:
    """Stock's seconds a step in a plain loop, and whether its returns are ours, in the first declared episode."""
    body, procedure = measurement.body, measurement.procedure
    environment, positions = procedure.environment, actuator_positions(body)
    scripts = np.array(
        [action_field(procedure.family, trial.params, positions, environment.horizon) for trial in trials]
    )
    ours = play_scripts(environment.open(body, len(scripts)), scripts)
    rollout = StockRollout(lambda: make_stock_env(body, environment.task))
    seconds, totals = 0.0, []
    for script in scripts:
        rollout.reset(0)
        with contextlib.redirect_stdout(io.StringIO()):
            taken, total = timed(stock_return, rollout.env, script)
        seconds += taken
        totals.append(total)
    return seconds / int(ours.steps.sum()), totals == ours.totals.tolist()


def _steps_a_second(task: TaskLike, body: Body, steps: int) -> tuple[float, float]:
    """Of one Gymnasium environment and of a vector of them, under random actions, observations included."""
    from rcc.envs.single import TaskEnv
    from rcc.envs.vector import TaskVectorEnv

    actions = np.random.default_rng(0).uniform(0.6, 1.6, (steps, _VECTOR_SIZE, body.actuator_count))
    single, vector = TaskEnv(task, body), TaskVectorEnv(task, _VECTOR_SIZE, body)
    single.reset(seed=0)
    vector.reset(seed=0)

    def run_single() -> None:
        for action in actions[:, 0]:
            if single.step(action)[2]:
                single.reset()

    def run_vector() -> None:
        for action in actions:
            vector.step(action)

    return steps / timed(run_single)[0], steps * _VECTOR_SIZE / timed(run_vector)[0]


def _mean_row(name: str, rows: Rows) -> dict[str, Any]:
    columns = [column for column in rows[0] if column == "ratio" or "steps_a_second" in column]
    return {"task": name} | {column: statistics.geometric_mean(row[column] for row in rows) for column in columns}


def _terrain_rows(bodies: list[Body]) -> Rows:
    """The robot senses the ground, so that the cost of sensing is held to the same test. Building the world counts."""
    rows = []
    for length in _TERRAIN_LENGTHS:
        world = World.of(drawn("ground", f"{length}F"))
        task = Travel(name="flat", world=world, senses=("velocity", "shape", "floor"))
        seconds = sum(timed(measure, body, task, restarts=1)[0] for body in bodies)
        one, many = np.mean([_steps_a_second(task, body, _ENV_STEPS) for body in bodies], axis=0).tolist()
        rows.append(
            {
                "task": f"flat ground, {length:,} voxels long",
                "rcc_seconds": seconds / len(bodies),
                "steps_a_second_1": one,
                f"steps_a_second_{_VECTOR_SIZE}": many,
            }
        )
    return rows
