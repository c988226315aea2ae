"""Runs PPO for a body, and takes checkpoints on the way."""

import math
import time
from dataclasses import replace
from typing import TYPE_CHECKING

from rcc.policy.inheritance import with_renewed_noise
from rcc.policy.learner import Learned, Learner
from rcc.policy.network import Policy
from rcc.policy.ppo import PortablePPO
from rcc.policy.recipes import Recipe
from rcc.tasks.environment import Environment
from rcc.values.body import Body

if TYPE_CHECKING:
    from rcc.policy.training import TrainingProcedure

_PROBE_STEPS = 2048
_STOCK_PROBE_STEPS = 128


def start_learner(body: Body, environment: Environment, recipe: Recipe, seed: int) -> Learner:
    if recipe.is_portable:
        return PortablePPO(body, environment, recipe, seed)
    from rcc.policy.stable_baselines import StableBaselinesPPO  # loads torch

    return StableBaselinesPPO(body, environment, recipe, seed)


def learn_checkpoints(learner: Learner, recipe: Recipe, steps: int, start: Policy | None) -> Learned:
    """Evenly spaced policies, the first of which is any `start`. `steps` is rounded up to whole rollouts."""
    rollouts, count = math.ceil(steps / recipe.rollout_size), recipe.checkpoints_in(steps, bool(start))
    checkpoints, learned = [], 0
    if start:
        learner.start_from(with_renewed_noise(start, recipe))
    if start and count > 1:
        checkpoints, count = [(0, learner.checkpoint())], count - 1
    for mark in sorted({math.ceil(rollouts * (k + 1) / count) for k in range(count)}):
        learner.learn(mark - learned)
        learned = mark
        checkpoints.append((mark * recipe.rollout_size, learner.checkpoint()))
    return Learned(checkpoints, learned * recipe.rollout_size, learner.breaches)


def seconds_per_step(body: Body, procedure: "TrainingProcedure") -> float:
    """The processor time for each step of one short rollout and its update. A first call also loads the kernels."""
    environment, recipe = procedure.environment, procedure.recipe
    if procedure.trainer and environment.is_compiled:
        from rcc.policy.trainers.running import run_trainer

        start = time.process_time()
        steps = min(procedure.steps, procedure.trainer.num_envs * environment.horizon)
        taken = run_trainer(procedure.trainer, body, environment, steps, 0).steps
        return (time.process_time() - start) / max(taken, steps)
    size = _PROBE_STEPS if environment.is_compiled else _STOCK_PROBE_STEPS
    probe = replace(recipe, n_steps=max(2, min(recipe.n_steps, size // recipe.n_envs)))
    learner = start_learner(body, environment, probe, 0)
    start = time.process_time()
    learner.learn(1)
    return (time.process_time() - start) / probe.rollout_size
