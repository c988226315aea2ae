"""A gait: one member of a family, on one body."""

from dataclasses import dataclass

from rcc.competence.drive import action_field, actuator_positions
from rcc.competence.families import Family, Params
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
