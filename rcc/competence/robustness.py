"""A design's own gait, through a crude driver, from a disturbed start and under other physics."""

from dataclasses import replace

import numpy as np

from rcc.basics.identity import derived_seed
from rcc.competence.gait import Gait
from rcc.procedure import Stressed
from rcc.tasks.batch import Batch, Indices
from rcc.tasks.compiled import CompiledBatch
from rcc.tasks.episodes import Controller, play_reported, report_scripts
from rcc.tasks.rollout import Floats
from rcc.values.faults import CONTROL_NOISE, CRUDE_DRIVER

_REPEATS = 8
_START_NOISE = 0.002
_START_LIFT = 0.01  # keeps the disturbed points out of the ground and the box
_PHYSICS_FACTORS = (0.8, 1.2)


def stress_gait(disturbed: Gait, measurement_id: str) -> list[Stressed]:
    """The id fixes the draws. The groups `start` and `physics` need the compiled backend."""
    body, environment, gait = disturbed.body, disturbed.environment, disturbed.actions()
    rng = np.random.default_rng(derived_seed("gait", body.id, measurement_id))
    driver = CRUDE_DRIVER
    gains = rng.uniform(1 - driver.gain_error, 1 + driver.gain_error, (_REPEATS, 1, body.actuator_count))
    driven: dict[str, Floats] = {
        "gain error": 1 + gains * (gait - 1),
        "action noise": gait + rng.normal(0, driver.action_noise, (_REPEATS, *gait.shape)),
        "latency": delayed(gait, driver.latency)[None],
        "clock error": np.array([disturbed.actions(1 + sign * driver.clock_error) for sign in (-1, 1)]),
    }
    found = [
        Stressed.of("driver", condition, report_scripts(environment, body, scripts))
        for condition, scripts in driven.items()
    ]
    found.append(Stressed("effort", "gait", float(np.abs(gait - 1).mean()), 0))
    if not environment.is_compiled:
        return found

    def from_disturbed_start(batch: Batch, numbers: Indices) -> Controller:
        assert isinstance(batch, CompiledBatch)
        batch.displace(rng.normal(0, _START_NOISE, (len(numbers), 2, batch.robot_points)))
        batch.lift(_START_LIFT)
        return lambda step, running: np.tile(gait[step], (len(running), 1))

    found.append(
        Stressed.of("start", "perturbed start", play_reported(environment, body, from_disturbed_start, _REPEATS))
    )
    for name in ("friction", "stiffness", "gravity", "mass"):
        for factor in _PHYSICS_FACTORS:
            physics = replace(environment.physics, **{name: factor * getattr(environment.physics, name)})
            returns = report_scripts(environment.with_physics(physics), body, [gait])
            found.append(Stressed.of("physics", f"{name} x{factor:g}", returns))
    return found


def gait_control(gait: Gait, measurement_id: str) -> Stressed:
    """A best trial is the highest of many chaotic returns. This is what its gait earns without that luck."""
    rng, actions = np.random.default_rng(derived_seed("gait control", gait.body.id, measurement_id)), gait.actions()
    scripts = actions + rng.normal(0, CONTROL_NOISE, (_REPEATS, *actions.shape))
    return Stressed.of("control", "gait", report_scripts(gait.environment, gait.body, scripts))


def delayed(gait: Floats, steps: int) -> Floats:
    """The actuators rest until the first action arrives."""
    return np.vstack([np.ones((steps, gait.shape[1])), gait])[: len(gait)]
