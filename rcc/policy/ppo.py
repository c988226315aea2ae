"""Stable-Baselines3's PPO on kernels that give the same bits everywhere. The tests hold it to the original."""

import math

import numpy as np

from rcc.policy.exploration import ImpatientEpisodes, Noise
from rcc.policy.kernels import objective
from rcc.policy.kernels.adam import Adam
from rcc.policy.kernels.arrays import Floats, Indices, Singles, aligned_zeros
from rcc.policy.kernels.chance import Chance
from rcc.policy.kernels.elementary import EXP_LIMIT
from rcc.policy.kernels.layers import Network, input_width, parameter_shapes
from rcc.policy.kernels.normalisers import ObservationNormaliser, RewardNormaliser
from rcc.policy.learner import (
    INHERITED_COUNT,
    INHERITED_RETURNS,
    NORMALISER_EPSILON,
    ActionMapping,
    diverged,
    make_policy,
)
from rcc.policy.network import Policy
from rcc.policy.recipes import Recipe
from rcc.tasks.environment import Environment
from rcc.tasks.vector import Episodes
from rcc.values.body import Body

_ACTOR_GAIN = 0.01
_CRITIC_GAIN = 1.0
_KL_TOLERANCE = 1.5  # Stable-Baselines3 stops an update at this multiple of target_kl


class Experience:
    """One rollout of all environments. Each array is (steps, environments, ...)."""

    def __init__(self, recipe: Recipe, observation_size: int, actuators: int) -> None:
        steps, envs = recipe.n_steps, recipe.n_envs
        # These two also hold the state after the last step.
        self.observations = aligned_zeros(steps + 1, envs, input_width(observation_size))
        self.values = aligned_zeros(steps + 1, envs)
        self.actions = aligned_zeros(steps, envs, actuators)
        self.log_probs, self.rewards, self.advantages = aligned_zeros(3, steps, envs)
        self.done = np.zeros((steps, envs), bool)


class PortablePPO:
    """A `Learner` for every recipe that `is_portable`."""

    def __init__(self, body: Body, environment: Environment, recipe: Recipe, seed: int) -> None:
        self._recipe, self.chance, self._noise = recipe, Chance(seed), Noise(recipe.noise_memory)
        setting = (body, environment, recipe.n_envs, seed)
        self._episodes = ImpatientEpisodes(*setting, recipe.patience) if recipe.patience else Episodes(*setting)
        first = self._episodes.reset()
        inputs, actuators = first.shape[1], body.actuator_count
        self._capacity = max(min(recipe.batch_size, recipe.rollout_size), recipe.n_envs)
        self._build_networks(inputs, actuators)
        self.experience = Experience(recipe, inputs, actuators)
        self._observations = ObservationNormaliser(inputs, NORMALISER_EPSILON, recipe.clip_obs)
        self._rewards = RewardNormaliser(recipe.n_envs, recipe.gamma, NORMALISER_EPSILON, recipe.clip_reward)
        self._observations.absorb(first)
        self._write_inputs(first, self.experience.observations[-1])
        self._inputs = aligned_zeros(self._capacity, input_width(inputs))
        self._precision = aligned_zeros(actuators)
        self._deviations = aligned_zeros(self._capacity, actuators)
        self._ratios = np.zeros(self._capacity)

    def start_from(self, policy: Policy) -> None:
        for name, network in (("actor", self._actor), ("critic", self._critic)):
            for ours, theirs in zip(network.layers(), policy.layers(name), strict=True):
                ours[0][:], ours[1][:] = theirs
        self._log_std.value[:] = policy.arrays["log_std"]
        self._observations.start_from(policy.arrays["mean"], policy.arrays["variance"], INHERITED_COUNT)
        if "return_variance" in policy.arrays:
            self._rewards.start_from(np.zeros(1), policy.arrays["return_variance"], INHERITED_RETURNS)
        self._write_inputs(self._episodes.reset(), self.experience.observations[-1])

    def learn(self, rollouts: int) -> None:
        for _ in range(rollouts):
            self.collect()
            self.update()
            if not self._adam.is_finite() or np.abs(self._log_std.value).max() > EXP_LIMIT:
                raise diverged(self._recipe)

    @property
    def breaches(self) -> int:
        return self._episodes.batch.breaches

    def checkpoint(self) -> Policy:
        moments = self._observations
        layers = {"actor": self._actor.layers(), "critic": self._critic.layers()}
        to_train_on = {"log_std": self._log_std.value, "return_variance": self._rewards.variance[0]}
        return make_policy(self._recipe, moments.mean, moments.variance, layers, **to_train_on)

    def collect(self) -> None:
        """Fill `experience`, going on from the last rollout's end."""
        recipe, seen = self._recipe, self.experience
        seen.observations[0] = seen.observations[-1]
        self._noise.draw(self.chance, seen.actions)
        objective.scale_noise(_rows(seen.actions), self._log_std.value, seen.log_probs.ravel())
        rewards, later_returns = self._play()
        if recipe.norm_reward:
            self._rewards.scale(rewards, seen.done, seen.rewards)
        else:
            seen.rewards[:] = rewards
        seen.rewards += later_returns
        seen.values.ravel()[:] = self._values(_rows(seen.observations))
        objective.estimate_advantages(
            seen.rewards, seen.values, seen.done, recipe.gamma, recipe.gae_lambda, seen.advantages
        )

    def update(self) -> None:
        """Learn from `experience`, a shuffled minibatch at a time."""
        recipe = self._recipe
        for _ in range(recipe.n_epochs):
            order = self.chance.permutation(recipe.rollout_size)
            for start in range(0, len(order), recipe.batch_size):
                chosen = order[start : start + recipe.batch_size]
                # Without a mode, `take` checks the indices by copying through a buffer.
                inputs = _rows(self.experience.observations).take(chosen, 0, self._inputs[: len(chosen)], "clip")
                divergence = self._set_actor_gradient(chosen, inputs)
                if recipe.target_kl is not None and divergence > _KL_TOLERANCE * recipe.target_kl:
                    return
                self._set_critic_gradient(chosen, inputs)
                self._adam.step(recipe.learning_rate, recipe.max_grad_norm)

    def _build_networks(self, inputs: int, actuators: int) -> None:
        actor_widths = (inputs, *self._recipe.net_arch.pi, actuators)
        critic_widths = (inputs, *self._recipe.net_arch.vf, 1)
        actor_shapes = parameter_shapes(actor_widths)
        self._adam = Adam([*actor_shapes, *parameter_shapes(critic_widths), (actuators,)])
        parameters, split = self._adam.parameters, len(actor_shapes)
        self._actor = Network(actor_widths, parameters[:split], self._capacity)
        self._critic = Network(critic_widths, parameters[split:-1], self._capacity)
        self._log_std = parameters[-1]
        self._actor.initialise(self.chance, _ACTOR_GAIN)
        self._critic.initialise(self.chance, _CRITIC_GAIN)
        self._log_std.value[:] = self._recipe.log_std_init

    def _play(self) -> tuple[Floats, Singles]:
        """Step the environments, with the exploration that `experience.actions` holds.

        Returns the rewards, and what each episode that only ran out of time would have gone on to earn.
        """
        seen, mapping = self.experience, ActionMapping.of(self._recipe)
        rewards, later_returns = np.empty(seen.rewards.shape), np.zeros_like(seen.rewards)
        lengths, inputs = np.empty(seen.actions.shape[1:]), seen.observations[0]
        seen.done[:] = False
        for step, actions in enumerate(seen.actions):
            objective.add_means(self._actor.forward(inputs), actions, *mapping, lengths)
            observations, rewards[step], terminated, truncated, final_observations, _ = self._episodes.step(lengths)
            inputs = seen.observations[step + 1]
            self._observations.absorb(observations)
            self._write_inputs(observations, inputs)
            if final_observations is not observations:
                seen.done[step], cut_short = terminated | truncated, truncated & ~terminated
                later_returns[step, cut_short] = self._later_returns(final_observations[cut_short])
        return rewards, later_returns

    def _write_inputs(self, observations: Floats, out: Singles) -> None:
        if self._recipe.norm_obs:
            self._observations.scale(observations, out)
        else:
            out[:, : observations.shape[1]] = observations

    def _later_returns(self, observations: Floats) -> Singles:
        """The critic's estimate of what follows these observations, discounted by one step."""
        inputs = self._inputs[: len(observations)]
        self._write_inputs(observations, inputs)
        return np.float32(self._recipe.gamma) * self._critic.forward(inputs)[:, 0]

    def _values(self, inputs: Singles) -> Singles:
        values = np.empty(len(inputs), np.float32)
        for start in range(0, len(inputs), self._capacity):
            part = slice(start, start + self._capacity)
            values[part] = self._critic.forward(inputs[part])[:, 0]
        return values

    def _set_actor_gradient(self, chosen: Indices, inputs: Singles) -> float:
        """Returns the policy's estimated KL divergence from the one that collected the experience."""
        recipe, seen = self._recipe, self.experience
        advantages = seen.advantages.take(chosen)
        if recipe.normalize_advantage and len(chosen) > 1:
            objective.standardise_advantages(advantages)
        divergence = objective.compare_policies(
            chosen,
            _rows(seen.actions),
            seen.log_probs.ravel(),
            self._actor.forward(inputs),
            self._log_std.value,
            self._precision,
            self._deviations,
            self._ratios,
        )
        objective.policy_slopes(
            advantages,
            self._ratios,
            self._deviations,
            self._precision,
            recipe.clip_range,
            recipe.ent_coef,
            self._actor.output_slope,
            self._log_std.gradient,
        )
        self._actor.backward(inputs)
        return divergence

    def _set_critic_gradient(self, chosen: Indices, inputs: Singles) -> None:
        recipe, seen = self._recipe, self.experience
        objective.value_slopes(
            chosen,
            seen.values.ravel(),
            seen.advantages.ravel(),
            self._critic.forward(inputs),
            recipe.clip_range_vf or math.inf,
            recipe.vf_coef,
            self._critic.output_slope,
        )
        self._critic.backward(inputs)


def _rows(array: Singles) -> Singles:
    """A view of a (steps, environments, width) array with a row for each step of each environment."""
    return array.reshape(-1, array.shape[-1])
