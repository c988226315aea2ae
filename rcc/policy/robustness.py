"""A trained policy with noisy senses, failing actuators and a slow link."""

from collections import deque
from typing import NamedTuple

import numpy as np

from rcc.identity import derived_seed
from rcc.policy.result import Training
from rcc.tasks.batch import Indices
from rcc.tasks.episodes import play
from rcc.tasks.rollout import Floats

_REPEATS = 8
_OBSERVATION_NOISE = 0.1  # of each observation's spread in training
_DROPOUT = 0.1  # the chance, each step, that an actuator goes to rest instead
_LATENCY_STEPS = 2


class Outcome(NamedTuple):
    group: str
    condition: str
    value: float
    """The mean return, or in the group `effort` the actions' mean distance from rest."""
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


def _disturbed(
    training: Training, condition: str, repeats: int, noise: float = 0, dropout: float = 0, latency: int = 0
) -> Outcome:
    body, policy = training.body, training.policy
    rng = np.random.default_rng(derived_seed("policy", body.id, training.declaration.id))
    batch, spread = training.procedure.environment.open(body, repeats), np.sqrt(policy.arrays["variance"])
    on_the_way = deque(np.ones((latency, repeats, body.actuator_count)))

    def act(_: int, running: Indices) -> Floats:
        observations = batch.observe(running)
        sent = np.ones((repeats, body.actuator_count))
        sent[running] = policy.act(observations + noise * spread * rng.standard_normal(observations.shape))
        on_the_way.append(np.where(rng.random(sent.shape) < dropout, 1.0, sent))
        return on_the_way.popleft()[running]

    returns = play(batch, act, repeats)
    return Outcome("policy", condition, float(returns.totals.mean()), int(returns.unstable.sum()))
