"""Runs PPO for a body, and takes checkpoints on the way."""

import math
import time
from dataclasses import replace

from rcc.basics.identity import derived_seed
from rcc.policy.learner import Learner
from rcc.policy.network import Policy
from rcc.policy.ppo import PortablePPO
from rcc.policy.recipes import Recipe
from rcc.tasks.environment import Environment
from rcc.values.body import Body

_PROBE_STEPS = 2048
_STOCK_PROBE_STEPS = 128


def start_learner(body: Body, environment: Environment, recipe: Recipe, seed: int = 0) -> Learner:
    seed = derived_seed(int(seed), body.id)
    if recipe.is_portable:
        return PortablePPO(body, environment, recipe, seed)
    from rcc.policy.stable_baselines import StableBaselinesPPO  # loads torch

    return StableBaselinesPPO(body, environment, recipe, seed)


def learn_checkpoints(learner: Learner, recipe: Recipe, steps: int) -> dict[int, Policy]:
    """Evenly spaced policies, by their step. `steps` is rounded up to whole rollouts."""
    rollouts = math.ceil(steps / recipe.rollout_size)
    checkpoints, learned = {}, 0
    for mark in sorted({math.ceil(rollouts * (k + 1) / recipe.checkpoints) for k in range(recipe.checkpoints)}):
        learner.learn(mark - learned)
        learned = mark
        checkpoints[mark * recipe.rollout_size] = learner.checkpoint()
    return checkpoints


def seconds_per_step(body: Body, environment: Environment, recipe: Recipe) -> float:
    """The processor time for each step of one short rollout and its update. A first call also loads the kernels."""
    size = _PROBE_STEPS if environment.is_compiled else _STOCK_PROBE_STEPS
    probe = replace(recipe, n_steps=max(2, min(recipe.n_steps, size // recipe.n_envs)))
    learner = start_learner(body, environment, probe)
    start = time.process_time()
    learner.learn(1)
    return (time.process_time() - start) / probe.rollout_size
