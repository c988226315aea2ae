"""A task reward, with the policy that earns it."""

from dataclasses import dataclass

from rcc.bodies.body import Body
from rcc.policy.network import Policy
from rcc.policy.recipes import TrainingDeclaration
from rcc.sim.episodes import record
from rcc.sim.rollout import Rollout


@dataclass(frozen=True, eq=False)
class Training:
    body: Body
    declaration: TrainingDeclaration
    policy: Policy
    """The best checkpoint."""
    curve: tuple[tuple[int, float], ...]
    """Each checkpoint's PPO step and deterministic return."""

    @property
    def reward(self) -> float:
        return max(reward for _, reward in self.curve)

    def rollout(self) -> Rollout:
        batch = self.declaration.environment.open(self.body, 1)
        return record(batch, lambda _, which: self.policy.act(batch.observe(which)))

    def __repr__(self) -> str:
        return f"<Training of {self.body.id}: {self.reward:.3f} under {self.declaration.id}, {self.declaration}>"
