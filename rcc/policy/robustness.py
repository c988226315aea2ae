"""A trained policy with noisy senses, failing actuators and a slow link."""

from collections import deque
from functools import partial
from typing import NamedTuple

import numpy as np

from rcc.basics.identity import derived_seed
from rcc.policy.result import Training
from rcc.tasks.batch import Batch, Indices
from rcc.tasks.episodes import Controller, Returns, play_reported
from rcc.tasks.rollout import Floats
from rcc.values.faults import CONTROL_NOISE

_REPEATS = 8
_OBSERVATION_NOISE = 0.1  # of each observation's spread in training
_DROPOUT = 0.1  # the chance, each step, that an actuator goes to rest instead
_LATENCY_STEPS = 2


class Outcome(NamedTuple):
    group: str
    condition: str
    value: float
    """The mean return, or in the group `effort` the actions' mean distance from rest in the first episode."""
    unstable: int
    """How many of the rollouts behind the value blew up."""


def policy_outcomes(training: Training) -> list[Outcome]:
    undisturbed = training.rollout()
    return [
        _disturbed(training, "observation noise", _REPEATS, noise=_OBSERVATION_NOISE),
        _disturbed(training, "actuator dropout", _REPEATS, dropout=_DROPOUT),
        _disturbed(training, "latency", 1, latency=_LATENCY_STEPS),
        Outcome("effort", "policy", float(np.abs(undisturbed.actions - 1).mean()), int(undisturbed.unstable)),
    ]


def policy_control(training: Training) -> Outcome:
    """The reward is the highest of many chaotic returns. This is what the policy earns without that luck."""
    body, environment = training.body, training.procedure.environment
    rng = np.random.default_rng(derived_seed("policy control", body.id, training.declaration.id))

    def act(batch: Batch, _: int, running: Indices) -> Floats:
        actions = training.policy.act(batch.observe(running))
        return actions + rng.normal(0, CONTROL_NOISE, actions.shape)

    return _outcome(
        "control", "policy", play_reported(environment, body, lambda batch, _: partial(act, batch), _REPEATS)
    )


def _disturbed(
    training: Training, condition: str, repeats: int, noise: float = 0, dropout: float = 0, latency: int = 0
) -> Outcome:
    body, environment = training.body, training.procedure.environment
    rng = np.random.default_rng(derived_seed("policy", body.id, training.declaration.id))
    played = play_reported(
        environment, body, lambda batch, _: _controller(training, batch, rng, noise, dropout, latency), repeats
    )
    return _outcome("policy", condition, played)


def _outcome(group: str, condition: str, played: Returns) -> Outcome:
    return Outcome(group, condition, float(played.totals.mean()), int(played.unstable.sum()))


def _controller(
    training: Training, batch: Batch, rng: np.random.Generator, noise: float, dropout: float, latency: int
) -> Controller:
    policy, shape = training.policy, (len(batch.seeds), training.body.actuator_count)
    spread = np.sqrt(policy.arrays["variance"])
    on_the_way = deque(np.ones((latency, *shape)))

    def act(_: int, running: Indices) -> Floats:
        observations = batch.observe(running)
        sent = np.ones(shape)
        sent[running] = policy.act(observations + noise * spread * rng.standard_normal(observations.shape))
        on_the_way.append(np.where(rng.random(shape) < dropout, 1.0, sent))
        return on_the_way.popleft()[running]

    return act
