"""A gait: one member of a family, on one body. A built-in family's is also sine waves, as a driver takes it."""

import math
from dataclasses import dataclass, replace

from rcc.competence.drive import action_field, actuator_positions
from rcc.competence.families import Family, Params, Sine, is_built_in
from rcc.tasks.environment import Environment
from rcc.tasks.rollout import Floats
from rcc.values.body import Body


@dataclass(frozen=True)
class Gait:
    body: Body
    environment: Environment
    family: Family
    params: Params

    def actions(self, clock: float = 1.0) -> Floats:
        """(horizon, actuators). A `clock` other than 1 runs the drive fast or slow."""
        return action_field(self.family, self.params, actuator_positions(self.body), self.environment.horizon, clock)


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
