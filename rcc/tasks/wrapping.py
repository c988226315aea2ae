"""The `additional_wrappers` of a registered environment."""

from collections.abc import Iterable
from typing import Any

import gymnasium

from rcc.basics.errors import InputError


def wrapped(env: Any, wrappers: Iterable[tuple[Any, dict[str, Any]]], horizon: int) -> gymnasium.Env:
    """As `gymnasium.make` does it: outside the time limit, so that a wrapper sees the episode's last step."""
    actions = getattr(env, "action_space", None)
    env = gymnasium.wrappers.TimeLimit(env, horizon)
    for make, keywords in wrappers:
        env = make(env=env, **keywords)
        if actions is not None and env.action_space != actions and not isinstance(env, gymnasium.wrappers.ClipAction):
            raise InputError(
                f"its wrapper {type(env).__name__} changes what an action means, and rcc's actions are lengths "
                "from 0.6 to 1.6; register it without that wrapper"
            )
        actions = getattr(env, "action_space", None)
    return _WithoutHorizon(env, horizon)


class _WithoutHorizon(gymnasium.Wrapper):
    """rcc counts the steps itself, and training must not take the horizon for an end."""

    def __init__(self, env: gymnasium.Env, horizon: int) -> None:
        super().__init__(env)
        self._horizon, self._steps = horizon, 0

    def reset(self, **keywords: Any) -> Any:
        self._steps = 0
        return self.env.reset(**keywords)

    def step(self, action: Any) -> Any:
        self._steps += 1
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward, terminated, truncated and self._steps < self._horizon, info
