"""PPO on Stable-Baselines3's own loops, for the settings that rcc's loops lack. Importing this loads torch."""

import contextlib
import random
import threading
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

from rcc.envs.stable_baselines import BatchVecEnv
from rcc.policy.learner import INHERITED_COUNT, INHERITED_RETURNS, NORMALISER_EPSILON, diverged, make_policy
from rcc.policy.network import Policy
from rcc.policy.recipes import Recipe
from rcc.tasks.environment import Environment
from rcc.values.body import Body

_ACTIVATIONS = {"tanh": torch.nn.Tanh, "relu": torch.nn.ReLU}

# The global generators are shared by all threads.
_generators_in_use = threading.Lock()


class PrivateGenerators:
    """Stable-Baselines3 draws from the global generators. This lends them a state of its own, for a while."""

    def __init__(self) -> None:
        self._own = _generator_states()

    @contextlib.contextmanager
    def in_place(self) -> Iterator[None]:
        with _generators_in_use:
            callers = _generator_states()
            _set_generator_states(self._own)
            try:
                yield
            finally:
                self._own = _generator_states()
                _set_generator_states(callers)


class StableBaselinesPPO:
    """A `Learner` for any recipe. Its result repeats on one kind of processor with one set of libraries."""

    def __init__(self, body: Body, environment: Environment, recipe: Recipe, seed: int) -> None:
        self._recipe, self._generators = recipe, PrivateGenerators()
        env = BatchVecEnv(body, environment, recipe.n_envs, centred=recipe.centred, seed=seed)
        self._batch = env.batch
        self._normaliser = _WatchfulNormalize(env, recipe)
        with self._generators.in_place(), one_torch_thread():
            self.model = build_model(self._normaliser, recipe, seed)

    def start_from(self, policy: Policy) -> None:
        copy_weights(policy, self.model)
        moments = self._normaliser.obs_rms
        moments.mean, moments.var, moments.count = policy.arrays["mean"], policy.arrays["variance"], INHERITED_COUNT
        if "return_variance" in policy.arrays:
            returns = self._normaliser.ret_rms
            returns.var, returns.count = policy.arrays["return_variance"], INHERITED_RETURNS

    def learn(self, rollouts: int) -> None:
        steps = rollouts * self._recipe.rollout_size
        with self._generators.in_place(), one_torch_thread():
            try:
                self.model.learn(steps, log_interval=None, reset_num_timesteps=False)
            except ValueError as error:
                if "to satisfy the constraint" in str(error):  # torch's words for a mean or a spread that is NaN
                    raise diverged(self._recipe) from error
                raise

    @property
    def breaches(self) -> int:
        return self._batch.breaches

    def checkpoint(self) -> Policy:
        policy, moments = self.model.policy, self._normaliser.obs_rms
        layers = {
            network: [(layer.weight.detach().numpy(), layer.bias.detach().numpy()) for layer in linear]
            for network, linear in linear_layers(policy).items()
        }
        to_train_on = {"log_std": policy.log_std.detach().numpy(), "return_variance": self._normaliser.ret_rms.var}
        return make_policy(self._recipe, moments.mean, moments.var, layers, **to_train_on)


def build_model(env: VecEnv, recipe: Recipe, seed: int | None = None) -> PPO:
    """Stable-Baselines3's PPO with the recipe's settings. It draws from the global generators."""
    policy_settings: dict[str, Any] = {
        "net_arch": {"pi": list(recipe.net_arch.pi), "vf": list(recipe.net_arch.vf)},
        "log_std_init": recipe.log_std_init,
        "ortho_init": recipe.ortho_init,
        "activation_fn": _ACTIVATIONS[recipe.activation_fn],
    }
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "You have specified a mini-batch size")  # a shorter last one is fine
        model = PPO(
            "MlpPolicy",
            env,
            n_steps=recipe.n_steps,
            batch_size=recipe.batch_size,
            n_epochs=recipe.n_epochs,
            learning_rate=recipe.learning_rate,
            gamma=recipe.gamma,
            gae_lambda=recipe.gae_lambda,
            clip_range=recipe.clip_range,
            clip_range_vf=recipe.clip_range_vf,
            normalize_advantage=recipe.normalize_advantage,
            ent_coef=recipe.ent_coef,
            vf_coef=recipe.vf_coef,
            max_grad_norm=recipe.max_grad_norm,
            target_kl=recipe.target_kl,
            use_sde=recipe.use_sde,
            sde_sample_freq=recipe.sde_sample_freq,
            policy_kwargs=policy_settings,
            seed=seed,
            device="cpu",
        )
    model.set_logger(Logger(None, []))
    return model


def linear_layers(policy: Any) -> dict[str, list[Any]]:
    """The torch layers of an `MlpPolicy`, by network."""
    extractor = policy.mlp_extractor
    return {
        "actor": [*extractor.policy_net[::2], policy.action_net],
        "critic": [*extractor.value_net[::2], policy.value_net],
    }


def copy_weights(source: Policy, model: PPO) -> None:
    with torch.no_grad():
        for network, layers in linear_layers(model.policy).items():
            for layer, (weight, bias) in zip(layers, source.layers(network), strict=True):
                layer.weight.copy_(torch.from_numpy(weight))
                layer.bias.copy_(torch.from_numpy(bias))
        model.policy.log_std.copy_(torch.from_numpy(source.arrays["log_std"]))


@contextlib.contextmanager
def one_torch_thread() -> Iterator[None]:
    """Sums that are split over threads round differently, and matrices this small gain nothing from them."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


class _WatchfulNormalize(VecNormalize):
    """Keeps the observations' moments even when it does not scale by them, since the stress tests need them."""

    def __init__(self, env: VecEnv, recipe: Recipe) -> None:
        super().__init__(
            env,
            norm_reward=recipe.norm_reward,
            clip_obs=recipe.clip_obs,
            clip_reward=recipe.clip_reward,
            gamma=recipe.gamma,
            epsilon=NORMALISER_EPSILON,
        )
        self._scales_observations = recipe.norm_obs

    def normalize_obs(self, obs: Any) -> Any:
        return super().normalize_obs(obs) if self._scales_observations else obs


def _generator_states() -> tuple[Any, Any, Any]:
    return random.getstate(), np.random.get_state(), torch.get_rng_state()


def _set_generator_states(states: tuple[Any, Any, Any]) -> None:
    random.setstate(states[0])
    np.random.set_state(states[1])
    torch.set_rng_state(states[2])
