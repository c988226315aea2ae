"""Many rollouts as a Stable-Baselines3 VecEnv, stepped in one engine call."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from stable_baselines3.common.vec_env import VecEnv

from rcc.engine.constants import ACTION_RANGE
from rcc.envs import common
from rcc.tasks.environment import Environment, training_seeds
from rcc.tasks.rollout import Floats
from rcc.tasks.vector import Episodes
from rcc.values.body import Body


class BatchVecEnv(VecEnv):
    """With `centred`, actions from -1 to 1 span the simulator's range."""

    def __init__(
        self,
        body: Body,
        environment: Environment,
        size: int,
        centred: bool = False,
        seed: int = 0,
        render_mode: str | None = None,
    ) -> None:
        self.body, self.render_mode = body, common.checked_render_mode(render_mode)
        self._episodes = Episodes(body, environment, size, seed)
        self.batch = self._episodes.batch
        self._action_shape = (size, body.actuator_count)
        observation_space, action_space = common.spaces(environment, self.batch.observation_size, body.actuator_count)
        low, high = ACTION_RANGE
        self.action_scale, self.action_offset = ((high - low) / 2, (high + low) / 2) if centred else (1.0, 0.0)
        super().__init__(
            size, observation_space, Box(-1.0, 1.0, action_space.shape, np.float64) if centred else action_space
        )
        self.metadata["render_fps"] = common.METADATA["render_fps"]

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """From the next reset on, the episodes are this seed's."""
        seeds = super().seed(seed)
        self.batch.later_seeds = training_seeds(seeds[0])
        return seeds

    def reset(self) -> Floats:
        return self._episodes.reset()

    def step_async(self, actions: Floats) -> None:
        self._actions = common.checked_actions(actions, self._action_shape) * self.action_scale + self.action_offset

    def step_wait(self) -> tuple[Floats, Floats, Any, list[dict[str, Any]]]:
        step = self._episodes.step(self._actions)
        done = step.terminated | step.truncated
        infos: list[dict[str, Any]] = [{"breached": breached} for breached in step.breached.tolist()]
        for index in np.flatnonzero(done):
            infos[index]["terminal_observation"] = step.final_observations[index].copy()
            infos[index]["TimeLimit.truncated"] = not step.terminated[index]
        return step.observations, step.rewards.copy(), done, infos

    def get_images(self) -> list[Any]:
        return [common.render(self.batch, index, self.body) for index in range(self.num_envs)]

    def close(self) -> None:
        """Nothing is held but memory."""

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        value = getattr(self if attr_name in vars(self) else self.batch, attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise AttributeError("rollouts in a batch have no attributes of their own")

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        raise AttributeError("rollouts in a batch have no methods of their own")

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
