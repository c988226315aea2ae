"""Runs a trainer, and holds it to its contract."""

import contextlib
import math
import random
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from rcc.policy.inheritance import inherited
from rcc.policy.kinship import Kinship
from rcc.policy.learner import Learned
from rcc.policy.network import Policy
from rcc.policy.trainers.chosen import ChosenTrainer
from rcc.policy.trainers.environments import TrainingEnvs
from rcc.policy.trainers.fitting import fitted
from rcc.policy.trainers.own_policy import OwnPolicy, acted, checked_weights
from rcc.policy.trainers.trainer import Trainer, Weights
from rcc.tasks.environment import Environment
from rcc.tasks.rollout import Floats
from rcc.values.body import Body


def run_trainer(
    chosen: ChosenTrainer,
    body: Body,
    environment: Environment,
    steps: int,
    seed: int,
    start: Policy | None = None,
    kinship: Kinship | None = None,
) -> Learned:
    """`kinship` relates the body of `start` to this one, if that is another."""
    envs = TrainingEnvs(body, environment, chosen.num_envs, seed, chosen.most_steps(steps, environment.horizon))
    first, build = envs.reset()[0][0], partial(chosen.build, body, steps, seed)
    # A worker that lacks a library or memory must stop the command, and not fail the design.
    own, of_the_machine = chosen.own, (ImportError, MemoryError)
    blame = own.blamed("train", own.watch(), passing=of_the_machine) if own else contextlib.nullcontext()
    with blame, _seeded_generators(seed):
        weights = checked_weights(start.arrays) if start else None
        if start and kinship and chosen.makes_networks:
            weights = inherited(start, kinship).arrays
        elif weights and kinship:
            weights = fitted(weights, kinship, partial(_can_act, build(), first))
        given = build().train(envs, weights)
        kept = {}
        for each in given if chosen.checkpoints > 1 else [given]:
            # The latest of each equal part of the budget. The first place is for what came before any step.
            place = math.ceil((chosen.checkpoints - 1) * min(1, envs.steps_taken / steps))
            kept[place] = envs.steps_taken, checked_weights(each)
        if not kept:
            raise ValueError("it yielded no weights")
    policy_of: Any = (
        Policy if chosen.makes_networks else partial(OwnPolicy, chosen=chosen, body=body, steps=steps, seed=seed)
    )
    checkpoints = [(step, policy_of(arrays)) for step, arrays in kept.values()]
    if own and not np.array_equal(*checkpoints[-1][1].act([first, first])):
        raise own.fault("acts in two ways on one observation", "keep chance and memory out of `act`")
    return Learned(checkpoints, envs.steps_taken, envs.breaches)


def _can_act(trainer: Trainer, observation: Floats, weights: Weights) -> bool:
    try:
        acted(trainer, weights, observation.copy())
    except Exception:  # a user's code
        return False
    return True


@contextlib.contextmanager
def _seeded_generators(seed: int) -> Iterator[None]:
    """Libraries draw from the global generators. They start from the training's seed, and are put back after it."""
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(seed)
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_rng_state, torch.get_rng_state())
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.manual_seed(seed)
            torch.set_num_threads(1)  # sums that are split over threads round differently
        yield
