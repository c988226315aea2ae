"""What a measurement and a tuning share."""

from abc import abstractmethod

from rcc.competence.gait import Gait
from rcc.competence.robustness import gait_control, stress_gait
from rcc.procedure import Result, Stressed
from rcc.tasks.episodes import record
from rcc.tasks.rollout import Rollout


class GaitResult(Result):
    """A result whose controller is a gait."""

    @property
    @abstractmethod
    def best_gait(self) -> Gait: ...

    def rollout(self, seed: int = 0) -> Rollout:
        actions = self.best_gait.actions()
        batch = self.procedure.environment.open_scored(self.body, [seed])
        return record(batch, lambda step, _: actions[step : step + 1])

    def stressed(self) -> list[Stressed]:
        return [*stress_gait(self.best_gait, self.declaration.id), gait_control(self.best_gait, self.declaration.id)]
