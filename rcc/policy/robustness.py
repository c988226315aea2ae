"""A trained policy with noisy senses, failing actuators and a slow link."""

from collections import deque
from functools import partial

import numpy as np

from rcc.basics.identity import derived_seed
from rcc.policy.network import Policy
from rcc.procedure import Result, Stressed
from rcc.tasks.batch import Batch, Indices
from rcc.tasks.episodes import Controller, play_reported
from rcc.tasks.rollout import Floats
from rcc.values.faults import CONTROL_NOISE

_REPEATS = 8
_OBSERVATION_NOISE = 0.1  # of each observation's spread in training
_DROPOUT = 0.1  # the chance, each step, that an actuator goes to rest instead
_LATENCY_STEPS = 2


def stress_policy(result: Result, policy: Policy) -> list[Stressed]:
    """The effort is that of the first episode."""
    undisturbed = result.rollout()
    # A user's trainer keeps no record of what it saw.
    spread = np.sqrt(policy.arrays["variance"]) if type(policy) is Policy else undisturbed.observations.std(axis=0)
    return [
        _disturbed(result, policy, "observation noise", _REPEATS, noise=_OBSERVATION_NOISE * spread),
        _disturbed(result, policy, "actuator dropout", _REPEATS, dropout=_DROPOUT),
        _disturbed(result, policy, "latency", 1, latency=_LATENCY_STEPS),
        Stressed("effort", "policy", float(np.abs(undisturbed.actions - 1).mean()), int(undisturbed.unstable)),
    ]


def policy_control(result: Result, policy: Policy) -> Stressed:
    """The reward is the highest of many chaotic returns. This is what the policy earns without that luck."""
    rng = np.random.default_rng(derived_seed("policy control", result.body.id, result.declaration.id))

    def act(batch: Batch, _: int, running: Indices) -> Floats:
        actions = policy.act(batch.observe(running))
        return actions + rng.normal(0, CONTROL_NOISE, actions.shape)

    played = play_reported(result.procedure.environment, result.body, lambda batch, _: partial(act, batch), _REPEATS)
    return Stressed.of("control", "policy", played)


def _disturbed(
    result: Result,
    policy: Policy,
    condition: str,
    repeats: int,
    noise: Floats | float = 0,
    dropout: float = 0,
    latency: int = 0,
) -> Stressed:
    rng = np.random.default_rng(derived_seed("policy", result.body.id, result.declaration.id))

    def control(batch: Batch, _: Indices) -> Controller:
        shape = (len(batch.seeds), result.body.actuator_count)
        on_the_way = deque(np.ones((latency, *shape)))

        def act(_: int, running: Indices) -> Floats:
            observations = batch.observe(running)
            sent = np.ones(shape)
            sent[running] = policy.act(observations + noise * rng.standard_normal(observations.shape))
            on_the_way.append(np.where(rng.random(shape) < dropout, 1.0, sent))
            return on_the_way.popleft()[running]

        return act

    return Stressed.of("policy", condition, play_reported(result.procedure.environment, result.body, control, repeats))
