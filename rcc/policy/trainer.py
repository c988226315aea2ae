"""Trains a body's controller, and keeps its best checkpoint."""

import logging
import math
import statistics
import time
from dataclasses import replace
from typing import Annotated

from pydantic import Field
from typing_extensions import Unpack

from rcc.basics.errors import require_type
from rcc.basics.identity import derived_seed
from rcc.options.derived import DECLARED, with_options
from rcc.options.groups import GivenTask, PpoSteps, RecipeChoice, Robot, Scoring, Seed
from rcc.policy.evaluation import evaluate, report_policy
from rcc.policy.learner import Learner
from rcc.policy.ppo import PortablePPO
from rcc.policy.procedure import TrainingProcedure
from rcc.policy.result import Training
from rcc.tasks.environment import Environment
from rcc.tasks.episodes import best_candidate
from rcc.values.body import Body

_PROBE_STEPS = 2048
_STOCK_PROBE_STEPS = 128


@with_options
def train(
    body: Robot,
    task: GivenTask,
    steps: Annotated[PpoSteps, Field(description="Training steps, rounded up to whole rollouts.")] = DECLARED,
    seed: Annotated[Seed, Field(description="With the body's id, it fixes every draw of the training.")] = DECLARED,
    recipe: RecipeChoice = DECLARED,
    **options: Unpack[Scoring],
) -> Training:
    """Train a controller for a body with PPO. Nothing is logged, and no global random generator is touched.

    Returns:
        The task reward, the policy that earns it and the learning curve. They are the same on every x86-64 Linux
        processor with AVX2 and FMA, unless the recipe has a setting that needs Stable-Baselines3's own loops.

    Raises:
        InputError: An argument is of the wrong type or out of range, the body does not fit the task, or the
            training diverged.

    Example:
        >>> import rcc
        >>> training = rcc.train(rcc.Body.from_text("343/303"), "Walker-v0", steps=2048)
        >>> [step for step, reward in training.curve]
        [1024, 2048]
    """
    require_type("body", body, Body)
    environment = Environment(task, **options)
    procedure = TrainingProcedure.of(environment, recipe, steps, seed)
    if procedure.recipe.caveat:
        logging.getLogger("rcc").warning(procedure.recipe.caveat)
    return run_training(body, procedure)


def run_training(body: Body, procedure: TrainingProcedure) -> Training:
    recipe, learner = procedure.recipe, start_learner(body, procedure)
    rollouts = math.ceil(procedure.steps / recipe.rollout_size)
    marks = sorted({math.ceil(rollouts * (k + 1) / recipe.checkpoints) for k in range(recipe.checkpoints)})
    checkpoints, learned = [], 0
    for mark in marks:
        learner.learn(mark - learned)
        learned = mark
        checkpoints.append(learner.checkpoint())
    environment = procedure.environment
    played = evaluate(body, environment, checkpoints)
    rewards = played.totals.tolist()
    curve = tuple((mark * recipe.rollout_size, reward) for mark, reward in zip(marks, rewards, strict=True))
    best = best_candidate(environment, rewards, (played.unstable | played.breached).tolist())
    held_out = report_policy(body, environment, checkpoints[best]).totals.tolist() if environment.has_held_out else []
    return Training(
        body,
        procedure,
        checkpoints[best],
        curve,
        reward=statistics.fmean(held_out or [rewards[best]]),
        held_out=tuple(held_out),
        arithmetic=learner.arithmetic,
        breaches=learner.breaches + int(played.breached.sum()),
        recorded_unstable=int(played.unstable[best]),
        recorded_breached=int(played.breached[best]),
    )


def start_learner(body: Body, procedure: TrainingProcedure) -> Learner:
    seed = derived_seed(int(procedure.seed), body.id)
    if procedure.recipe.is_portable:
        return PortablePPO(body, procedure.environment, procedure.recipe, seed)
    from rcc.policy.stable_baselines import StableBaselinesPPO  # loads torch

    return StableBaselinesPPO(body, procedure.environment, procedure.recipe, seed)


def seconds_per_step(body: Body, procedure: TrainingProcedure) -> float:
    """The processor time for each step of one short rollout and its update. A first call also loads the kernels."""
    recipe = procedure.recipe
    size = _PROBE_STEPS if procedure.environment.is_compiled else _STOCK_PROBE_STEPS
    probe = replace(recipe, n_steps=max(2, min(recipe.n_steps, size // recipe.n_envs)))
    learner = start_learner(body, replace(procedure, recipe=probe))
    start = time.process_time()
    learner.learn(1)
    return (time.process_time() - start) / probe.rollout_size
