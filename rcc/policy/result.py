"""A task reward, with the policy that earns it."""

import json
from dataclasses import dataclass

from rcc.body import Body
from rcc.declarations import TrainingDeclaration
from rcc.policy.network import Policy
from rcc.policy.procedure import TrainingProcedure
from rcc.tasks.episodes import record
from rcc.tasks.rollout import Rollout


@dataclass(frozen=True, eq=False)
class Training:
    body: Body
    procedure: TrainingProcedure
    policy: Policy
    """The best checkpoint."""
    curve: tuple[tuple[int, float], ...]
    """Each checkpoint's PPO step and deterministic return."""

    @property
    def reward(self) -> float:
        return max(reward for _, reward in self.curve)

    @property
    def declaration(self) -> TrainingDeclaration:
        return self.procedure.declaration

    @property
    def score(self) -> float:
        return self.reward

    @property
    def unstable(self) -> int:
        return int(self.rollout().unstable)

    def files(self) -> dict[str, bytes]:
        summary = {"reward": self.reward, "curve": self.curve, "declaration": self.declaration.to_dict()}
        return {".npz": self.policy.to_bytes(), ".json": json.dumps(summary).encode()}

    def rollout(self) -> Rollout:
        batch = self.procedure.environment.open(self.body, 1)
        return record(batch, lambda _, which: self.policy.act(batch.observe(which)))

    def __repr__(self) -> str:
        return f"<Training of {self.body.id}: {self.reward:.3f} under {self.declaration.id}, {self.declaration}>"
