"""A built-in family's gait as sine waves, one for each actuator, which is how a driver is programmed."""

import math
from dataclasses import dataclass, replace

from rcc.competence.drive import actuator_positions
from rcc.competence.families import Sine, is_built_in
from rcc.competence.gait import Gait


@dataclass(frozen=True)
class Formula:
    """Before clipping, an actuator's length is `centre` plus each wave's amplitude * sin(2 pi frequency t + phase)."""

    text: str
    """The same length in Python's notation, from `numbers`, the time t and the actuator's x, y and number i."""
    numbers: dict[str, float]
    centre: float
    waves: tuple[Sine, ...]
    """Their phases are from 0 to 2 pi."""


def formula_of(gait: Gait) -> Formula | None:
    """None for a user's own family, which need not be made of sine waves."""
    family, params = gait.family, gait.params
    if not is_built_in(family):
        return None
    centre, sines = family.sines(params, *actuator_positions(gait.body))
    waves = tuple(replace(sine, phases=sine.phases % math.tau) for sine in sines)
    swing = {"c": family.centre, "alpha": family.amplitude} if "alpha" in family.formula else {}
    return Formula(family.formula, {**swing, **params}, centre, waves)
