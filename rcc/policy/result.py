"""A task reward, with the policy that earns it."""

import json
from dataclasses import dataclass
from functools import cached_property

from rcc.basics.errors import require_at_least
from rcc.basics.whole_numbers import accepts_whole_floats
from rcc.policy.network import Policy
from rcc.policy.procedure import TrainingProcedure
from rcc.tasks.episodes import record, standard_error
from rcc.tasks.rollout import Rollout
from rcc.values.body import Body
from rcc.values.declarations import TrainingDeclaration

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
        policy: The best checkpoint. One that breached or blew up is taken only if all did.
        curve: Each checkpoint's PPO step and deterministic return. On a task with chance, that is a mean over
            the four episodes that the checkpoint is chosen on.
        reward: The task reward: the best checkpoint's return. On a task with chance, the mean of `held_out`.
        held_out: On a task with chance, the policy's returns in 64 episodes that had no part in choosing it.
        arithmetic: Which arithmetic made it. Only `"portable-1"` repeats on another processor; the others are
            `"stable-baselines3"` and `"release-1"`.
        breaches: How many episodes of the training breached. None for a stored one from before that was looked for.
        recorded_unstable: What `unstable` gives, or None if that must be found by replaying the policy.
        recorded_breached: Likewise for `breached`.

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
    reward: float
    held_out: tuple[float, ...] = ()
    arithmetic: str = PORTABLE
    breaches: int | None = None
    recorded_unstable: int | None = None
    recorded_breached: int | None = None

    @property
    def standard_error(self) -> float | None:
        """Of the reward, from the chance in its episodes. None on a task without chance."""
        return standard_error(self.held_out)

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
        """Above 0 if the policy blew up when it was chosen. The reward is then not to be trusted."""
        if self.recorded_unstable is not None:
            return self.recorded_unstable
        return sum(self.rollout(seed).unstable for seed in self.procedure.environment.choosing)

    @property
    def unstable_best(self) -> int:
        """`unstable`, under the name that it shares with a measurement's."""
        return self.unstable

    @cached_property
    def breached(self) -> int:
        """Above 0 if the policy sank a point into another object when it was chosen."""
        if self.recorded_breached is not None:
            return self.recorded_breached
        return sum(self.rollout(seed).breached for seed in self.procedure.environment.choosing)

    @accepts_whole_floats
    def rollout(self, seed: int = 0) -> Rollout:
        """Replay the policy.

        Args:
            seed: On a task with chance, which episode. The reward is the mean over those in
                `declaration.environment.episodes`.

        Returns:
            The episode: its rewards, actions, observations and positions.

        Raises:
            InputError: The seed is not a whole number of at least 0.
        """
        require_at_least("seed", seed, 0)
        batch = self.procedure.environment.open_scored(self.body, [int(seed)])
        return record(batch, lambda _, which: self.policy.act(batch.observe(which)))

    def files(self) -> dict[str, bytes]:
        """All of the result, by file extension, as a store holds it."""
        summary = {
            "reward": self.reward,
            "curve": self.curve,
            "held_out": self.held_out,
            "unstable": self.unstable,
            "breached": self.breached,
            "breaches": self.breaches,
            "arithmetic": self.arithmetic,
            "declaration": self.declaration.to_dict(),
        }
        return {".npz": self.policy.to_bytes(), ".json": json.dumps(summary).encode()}

    def __repr__(self) -> str:
        return f"<Training of {self.body.id}: {self.reward:.3f} under {self.declaration.id}, {self.declaration}>"
