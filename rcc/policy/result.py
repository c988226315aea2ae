"""A task reward, with the policy that earns it."""

import json
from dataclasses import dataclass
from functools import cached_property

from rcc.body import Body
from rcc.declarations import TrainingDeclaration
from rcc.errors import require_at_least
from rcc.policy.network import Policy
from rcc.policy.procedure import TrainingProcedure
from rcc.tasks.episodes import record
from rcc.tasks.rollout import Rollout

PORTABLE = "portable-1"
"""The arithmetic of rcc's own loops, which gives the same bits on every processor."""
STABLE_BASELINES = "stable-baselines3"
"""The arithmetic of Stable-Baselines3's own loops, which depends on the processor."""
RELEASE_1 = "release-1"
"""The arithmetic of rcc's first release, which depended on the processor."""


@dataclass(frozen=True, eq=False)
class Training:
    """What `rcc.train` returns: a task reward, the policy that earns it, and how it came about.

    Attributes:
        body: The robot.
        procedure: The environment, recipe, steps and seed that it was trained with.
        policy: The best checkpoint.
        curve: Each checkpoint's PPO step and deterministic return. On a task with chance, that is a mean over
            the declared episodes.
        arithmetic: Which arithmetic made it. Only `"portable-1"` repeats on another processor; the others are
            `"stable-baselines3"` and `"release-1"`.
        recorded_unstable: What `unstable` gives, or None if that must be found by replaying the policy.

    Example:
        >>> import rcc
        >>> training = rcc.train(rcc.Body.from_text("343/303"), "Walker-v0", steps=2048)
        >>> training.reward == training.rollout().total_reward
        True
        >>> training.arithmetic, training.unstable
        ('portable-1', 0)
    """

    body: Body
    procedure: TrainingProcedure
    policy: Policy
    curve: tuple[tuple[int, float], ...]
    arithmetic: str = PORTABLE
    recorded_unstable: int | None = None

    @property
    def reward(self) -> float:
        """The task reward: the highest return on the curve."""
        return max(reward for _, reward in self.curve)

    @property
    def score(self) -> float:
        """The reward, under the name that it shares with a measurement's score."""
        return self.reward

    @property
    def declaration(self) -> TrainingDeclaration:
        """Everything that the reward depends on, apart from the body."""
        return self.procedure.declaration

    @cached_property
    def unstable(self) -> int:
        """How many of the rollouts behind the reward blew up. If any did, the reward is not to be trusted."""
        if self.recorded_unstable is not None:
            return self.recorded_unstable
        return sum(self.rollout(seed).unstable for seed in self.procedure.environment.episodes)

    def rollout(self, seed: int = 0) -> Rollout:
        """Replay the policy.

        Args:
            seed: On a task with chance, which episode. The reward is the mean over those in
                `declaration.environment.episodes`, of which 0 is the first.

        Returns:
            The episode: its rewards, actions, observations and positions.

        Raises:
            InputError: The seed is not a whole number of at least 0.
        """
        require_at_least("seed", seed, 0)
        batch = self.procedure.environment.open_episodes(self.body, [int(seed)])
        return record(batch, lambda _, which: self.policy.act(batch.observe(which)))

    def files(self) -> dict[str, bytes]:
        """All of the result, by file extension, as a store holds it."""
        summary = {
            "reward": self.reward,
            "curve": self.curve,
            "unstable": self.unstable,
            "arithmetic": self.arithmetic,
            "declaration": self.declaration.to_dict(),
        }
        return {".npz": self.policy.to_bytes(), ".json": json.dumps(summary).encode()}

    def __repr__(self) -> str:
        return f"<Training of {self.body.id}: {self.reward:.3f} under {self.declaration.id}, {self.declaration}>"
