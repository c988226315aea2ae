"""A design's own gait, through a crude driver, from a disturbed start and under other physics."""

from dataclasses import replace

import numpy as np

from rcc.competence.measurement import Measurement
from rcc.identity import derived_seed
from rcc.tasks.compiled import CompiledBatch
from rcc.tasks.episodes import Returns, play_declared, play_scripts
from rcc.tasks.rollout import Floats

Outcome = tuple[str, str, float, int]
"""A group, a condition, the mean return or the effort, and how many of its rollouts blew up."""

_REPEATS = 8
_GAIN_ERROR = 0.3
_ACTION_NOISE = 0.05
_LATENCY_STEPS = 4
_CLOCK_ERROR = 0.2
_START_NOISE = 0.002
_START_LIFT = 0.01  # keeps the disturbed points out of the ground and the box
_PHYSICS_FACTORS = (0.8, 1.2)


def gait_outcomes(measurement: Measurement) -> list[Outcome]:
    """The groups `start` and `physics` need the compiled backend."""
    body, environment, gait = measurement.body, measurement.procedure.environment, measurement.gait()
    rng = np.random.default_rng(derived_seed("gait", body.id, measurement.declaration.id))
    gains = rng.uniform(1 - _GAIN_ERROR, 1 + _GAIN_ERROR, (_REPEATS, 1, body.actuator_count))
    driven: dict[str, Floats] = {
        "gain error": 1 + gains * (gait - 1),
        "action noise": gait + rng.normal(0, _ACTION_NOISE, (_REPEATS, *gait.shape)),
        "latency": np.vstack([np.ones_like(gait[:_LATENCY_STEPS]), gait[:-_LATENCY_STEPS]])[None],
        "clock error": np.array([measurement.gait(1 - _CLOCK_ERROR), measurement.gait(1 + _CLOCK_ERROR)]),
    }
    outcomes = [
        _outcome("driver", condition, play_declared(environment, body, scripts))
        for condition, scripts in driven.items()
    ]
    outcomes.append(("effort", "gait", float(np.abs(gait - 1).mean()), 0))
    if not environment.is_compiled:
        return outcomes
    batch, rollouts = environment.open_evaluation(body, _REPEATS), _REPEATS * len(environment.episodes)
    assert isinstance(batch, CompiledBatch)
    batch.displace(rng.normal(0, _START_NOISE, (rollouts, 2, batch.robot_points)))
    batch.lift(_START_LIFT)
    outcomes.append(_outcome("start", "perturbed start", play_scripts(batch, gait[None], repeats=rollouts)))
    for name in ("friction", "stiffness", "gravity", "mass"):
        for factor in _PHYSICS_FACTORS:
            physics = replace(environment.physics, **{name: factor * getattr(environment.physics, name)})
            returns = play_declared(environment.with_physics(physics), body, [gait])
            outcomes.append(_outcome("physics", f"{name} x{factor:g}", returns))
    return outcomes


def _outcome(group: str, condition: str, returns: Returns) -> Outcome:
    return group, condition, float(returns.totals.mean()), int(returns.unstable.sum())
