"""A batch of rollouts as a Stable-Baselines3 VecEnv."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box
from stable_baselines3.common.vec_env import VecEnv

from rcc.body import Body
from rcc.tasks.environment import Environment
from rcc.tasks.rollout import Floats
from rcc.tasks.tasks import ACTION_RANGE


class BatchVecEnv(VecEnv):
    """With `centred`, actions from -1 to 1 span the simulator's range."""

    def __init__(self, body: Body, environment: Environment, size: int, centred: bool = False) -> None:
        self._batch = environment.open(body, size)
        self._everyone = np.arange(size, dtype=np.int64)
        self._ages = np.zeros(size, dtype=np.int64)
        low, high = ACTION_RANGE
        self.action_scale, self.action_offset = ((high - low) / 2, (high + low) / 2) if centred else (1.0, 0.0)
        super().__init__(
            size,
            Box(-100.0, 100.0, (self._batch.observation_size,), np.float64),
            Box(*((-1.0, 1.0) if centred else ACTION_RANGE), (body.actuator_count,), np.float64),
        )

    def reset(self) -> Floats:
        self._batch.reset(self._everyone)
        self._ages[:] = 0
        return self._batch.observe(self._everyone)

    def step_async(self, actions: Floats) -> None:
        self._actions = np.asarray(actions, np.float64) * self.action_scale + self.action_offset

    def step_wait(self) -> tuple[Floats, Floats, Any, list[dict[str, Any]]]:
        result = self._batch.step(self._everyone, self._actions)
        self._ages += 1
        observations = self._batch.observe(self._everyone)
        done = result.ended | (self._ages >= self._batch.horizon)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if done.any():
            finished = np.flatnonzero(done)
            for index in finished:
                infos[index]["terminal_observation"] = observations[index].copy()
                infos[index]["TimeLimit.truncated"] = not result.ended[index]
            self._batch.reset(finished)
            self._ages[finished] = 0
            observations[finished] = self._batch.observe(finished)
        return observations, result.rewards, done, infos

    def close(self) -> None:
        """Nothing is held but memory."""

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        value = None if attr_name == "render_mode" else getattr(self._batch, attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise AttributeError("rollouts in a batch have no attributes of their own")

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        raise AttributeError("rollouts in a batch have no methods of their own")

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
