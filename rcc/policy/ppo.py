"""Stable-Baselines3's PPO, with its two inner loops done in NumPy on the same weights."""

import math
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO

from rcc.policy.backprop import Network, Parameters, Singles


def linear_layers(policy: Any) -> dict[str, list[Any]]:
    """The torch layers of an `MlpPolicy`, by network."""
    extractor = policy.mlp_extractor
    return {
        "actor": [*extractor.policy_net[::2], policy.action_net],
        "critic": [*extractor.value_net[::2], policy.value_net],
    }


class LeanPPO(PPO):
    """For an `MlpPolicy` on the CPU, with PPO's default loss: no entropy bonus, value clipping or KL target."""

    _last_obs: Any
    _last_episode_starts: Any

    def _setup_model(self) -> None:
        super()._setup_model()
        layers = linear_layers(self.policy)
        tensors = [tensor for layer in layers["actor"] + layers["critic"] for tensor in (layer.weight, layer.bias)]
        tensors.append(self.policy.log_std)
        adam = self.policy.optimizer.defaults
        self._parameters = Parameters([tensor.detach().numpy() for tensor in tensors], adam["betas"], adam["eps"])
        values, gradients = self._parameters.values, self._parameters.gradients
        for tensor, value in zip(tensors, values, strict=True):
            tensor.data = torch.from_numpy(value)
        split = 2 * len(layers["actor"])
        self._actor = Network(values[:split], gradients[:split])
        self._critic = Network(values[split:-1], gradients[split:-1])
        self._log_std, self._log_std_gradient = values[-1], gradients[-1]
        self.rng: Any = np.random.default_rng(self.seed)

    def collect_rollouts(self, env: Any, callback: Any, rollout_buffer: Any, n_rollout_steps: int) -> bool:
        callback.on_rollout_start()
        buffer = rollout_buffer
        buffer.reset()
        noise = self.rng.standard_normal(buffer.actions.shape, dtype=np.float32)
        exploration = noise * np.exp(self._log_std)
        observations, starts = self._last_obs, self._last_episode_starts
        for step in range(n_rollout_steps):
            actions = self._actor.forward(observations) + exploration[step]
            buffer.observations[step], buffer.actions[step] = observations, actions
            buffer.episode_starts[step] = starts
            # The simulator clips the actions itself.
            observations, buffer.rewards[step], starts, infos = env.step(actions)
            for index in starts.nonzero()[0]:
                if infos[index]["TimeLimit.truncated"]:
                    buffer.rewards[step, index] += self.gamma * self._values(infos[index]["terminal_observation"])
        self._last_obs, self._last_episode_starts = observations, starts
        self.num_timesteps += n_rollout_steps * env.num_envs
        buffer.values[:] = self._values(buffer.observations)
        buffer.log_probs[:] = self._log_probability(noise)
        buffer.pos, buffer.full = n_rollout_steps, True
        buffer.compute_returns_and_advantage(torch.from_numpy(self._values(observations)), starts)
        callback.on_rollout_end()
        return True

    def train(self) -> None:
        buffer = self.rollout_buffer
        columns = [
            buffer.swap_and_flatten(column).astype(np.float32)
            for column in (
                buffer.observations,
                buffer.actions,
                buffer.log_probs,
                buffer.advantages,
                buffer.returns,
            )
        ]
        rate, clip = (
            self.lr_schedule(self._current_progress_remaining),
            self.clip_range(self._current_progress_remaining),
        )
        for _ in range(self.n_epochs):
            order = self.rng.permutation(len(columns[0]))
            for start in range(0, len(order), self.batch_size):
                rows = order[start : start + self.batch_size]
                observations, actions, old_log_probs, advantages, returns = (c.take(rows, 0) for c in columns)
                self._actor_gradient(observations, actions, old_log_probs[:, 0], advantages[:, 0], clip)
                self._critic.backward((self._critic.forward(observations) - returns) * (2 * self.vf_coef / len(rows)))
                self._parameters.descend(rate, self.max_grad_norm)
            self._n_updates += 1

    def _actor_gradient(
        self,
        observations: Singles,
        actions: Singles,
        old_log_probs: Singles,
        advantages: Singles,
        clip: float,
    ) -> None:
        """The gradient of PPO's clipped objective."""
        precision = np.exp(-self._log_std)
        noise = (actions - self._actor.forward(observations)) * precision
        ratio = np.exp(self._log_probability(noise) - old_log_probs)
        advantages = advantages - advantages.sum() / np.float32(len(advantages))
        advantages /= math.sqrt(advantages @ advantages / (len(advantages) - 1)) + 1e-8
        is_clipped = np.where(advantages > 0, ratio > 1 + clip, ratio < 1 - clip)
        slope = np.where(is_clipped, np.float32(0), advantages * ratio * (-1 / len(ratio)))
        self._actor.backward(slope[:, None] * noise * precision)
        np.dot(slope, noise * noise - 1, out=self._log_std_gradient)

    def _log_probability(self, noise: Singles) -> Singles:
        constant = float(self._log_std.sum()) + len(self._log_std) * math.log(math.tau) / 2
        return -0.5 * np.einsum("...i,...i", noise, noise) - constant

    def _values(self, observations: Any) -> Singles:
        flat = np.asarray(observations, np.float32).reshape(-1, observations.shape[-1])
        return self._critic.forward(flat).reshape(observations.shape[:-1])

    def _excluded_save_params(self) -> list[str]:
        mirrors = ["_parameters", "_actor", "_critic", "_log_std", "_log_std_gradient", "rng"]
        return super()._excluded_save_params() + mirrors
