"""Stable-Baselines3's `VecNormalize`, with its per-step statistics compiled."""

import math
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecNormalize

from rcc.engine.compilation import entry_point
from rcc.tasks.rollout import Floats


class LeanNormalize(VecNormalize):
    """For training, with both observations and rewards normalised."""

    returns: Floats

    def __init__(self, venv: Any, gamma: float) -> None:
        super().__init__(venv, gamma=gamma)
        self.ret_rms.mean, self.ret_rms.var = np.zeros(1), np.ones(1)

    def step_wait(self) -> tuple[Any, Floats, Any, list[dict[str, Any]]]:
        observations, rewards, done, infos = self.venv.step_wait()
        self.returns = self.returns * self.gamma + rewards
        for moments, batch in ((self.obs_rms, observations), (self.ret_rms, self.returns.reshape(-1, 1))):
            moments.count = _absorb(moments.mean, moments.var, moments.count, batch)
        scaled = np.empty(observations.shape, np.float32)
        _standardise(observations, self.obs_rms.mean, self.obs_rms.var, self.epsilon, self.clip_obs, scaled)
        rewards = rewards / math.sqrt(self.ret_rms.var[0] + self.epsilon)
        for index in done.nonzero()[0]:
            infos[index]["terminal_observation"] = self.normalize_obs(infos[index]["terminal_observation"])
            self.returns[index] = 0
        return scaled, np.minimum(np.maximum(rewards, -self.clip_reward), self.clip_reward), done, infos


@entry_point
def _absorb(mean: Floats, variance: Floats, count: float, batch: Floats) -> float:
    """Merge a batch into running moments, in place. Returns the new count."""
    size = len(batch)
    total = count + size
    for column in range(len(mean)):
        batch_mean = squares = 0.0
        for row in range(size):
            batch_mean += batch[row, column]
        batch_mean /= size
        for row in range(size):
            squares += (batch[row, column] - batch_mean) ** 2
        shift = batch_mean - mean[column]
        mean[column] += shift * size / total
        variance[column] = (variance[column] * count + squares + shift * shift * count * size / total) / total
    return total


@entry_point
def _standardise(batch: Floats, mean: Floats, variance: Floats, epsilon: float, clip: float, out: Any) -> None:
    for column in range(len(mean)):
        spread = math.sqrt(variance[column] + epsilon)
        for row in range(len(batch)):
            out[row, column] = min(max((batch[row, column] - mean[column]) / spread, -clip), clip)
