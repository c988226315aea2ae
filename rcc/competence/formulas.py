"""A built-in family's gait as sine waves, one for each actuator, which is how a driver is programmed.

This stands apart from the families, because a user's subclass must not inherit a formula that it does not follow.
"""

import math
from dataclasses import dataclass

import numpy as np

from rcc.competence.drive import actuator_positions
from rcc.competence.families import is_built_in
from rcc.competence.gait import Gait
from rcc.tasks.rollout import Floats

_TRAVELLING = "sin(2*pi*f*t + kx*x + ky*y + p)"
_MIX = f"c + alpha * ((1 - m) * {_TRAVELLING} + m * sin(4*pi*f*t + kx2*x + ky2*y + p2))"
_FORMULAS = {
    "C0": "L",
    "C1": "c + alpha * sin(2*pi*f*t + p)",
    "C2": f"c + alpha * {_TRAVELLING}",
    "C2x": "c + alpha * sin(2*pi*f*t + kx*x + p)",
    "ID": "c + alpha * sin(2*pi*f*t + i*p)",
    "C3": _MIX,
    "C3p": _MIX,
}


@dataclass(frozen=True, eq=False)
class Wave:
    frequency: float
    """In cycles for each unit of drive time."""
    amplitude: float
    phases: Floats
    """(actuators,), in radians from 0 to 2 pi."""


@dataclass(frozen=True)
class Formula:
    """Before clipping, an actuator's length is `centre` plus each wave's amplitude * sin(2 pi frequency t + phase)."""

    text: str
    """The same length in Python's notation, from `numbers`, the time t and the actuator's x, y and number i."""
    numbers: dict[str, float]
    centre: float
    waves: tuple[Wave, ...]


def formula_of(gait: Gait) -> Formula | None:
    """None for a user's own family, which need not be made of sine waves."""
    family, params = gait.family, gait.params
    if not is_built_in(family):
        return None
    if family.name == "C0":
        still = Wave(0.0, 0.0, np.zeros(gait.body.actuator_count))
        return Formula(_FORMULAS["C0"], dict(params), params["L"], (still,))
    x, y = actuator_positions(gait.body)
    if family.name == "ID":
        phases = np.arange(len(x)) * params["p"]
    else:
        phases = params.get("kx", 0.0) * x + params.get("ky", 0.0) * y + params["p"]
    waves = [Wave(params["f"], family.amplitude * (1 - params.get("m", 0.0)), phases % math.tau)]
    if "m" in params:
        second_phases = params["kx2"] * x + params["ky2"] * y + params["p2"]
        waves.append(Wave(2 * params["f"], family.amplitude * params["m"], second_phases % math.tau))
    numbers = {"c": family.centre, "alpha": family.amplitude, **params}
    return Formula(_FORMULAS[family.name], numbers, family.centre, tuple(waves))
