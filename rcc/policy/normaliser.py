"""What Stable-Baselines3's `VecNormalize` does to observations and rewards."""

import numpy as np

from rcc.policy.kernels.arrays import Flags, Floats, Singles
from rcc.policy.kernels.moments import Moments, discount
from rcc.policy.learner import NORMALISER_EPSILON
from rcc.policy.recipes import Recipe


class Normaliser:
    """Scales what `recipe.n_envs` environments give, and writes it as float32."""

    def __init__(self, recipe: Recipe, observation_size: int) -> None:
        self._recipe = recipe
        self.observations = Moments(observation_size, NORMALISER_EPSILON)
        self._returns = np.zeros((recipe.n_envs, 1))
        self._return_moments = Moments(1, NORMALISER_EPSILON)
        self._no_shift = np.zeros(1)

    def scale_observations(self, observations: Floats, out: Singles) -> None:
        """`out` may have spare columns, which are left alone."""
        if self._recipe.norm_obs:
            self.observations.scale(observations, self.observations.mean, self._recipe.clip_obs, out)
        else:
            out[:, : observations.shape[1]] = observations

    def scale_rewards(self, rewards: Floats, out: Singles) -> None:
        """Divide one step's rewards by the spread of the discounted returns, this step's included."""
        if self._recipe.norm_reward:
            discount(self._returns, self._recipe.gamma, rewards)
            self._return_moments.absorb(self._returns)
            self._return_moments.scale(rewards[:, None], self._no_shift, self._recipe.clip_reward, out[:, None])
        else:
            out[:] = rewards

    def end_episodes(self, done: Flags) -> None:
        self._returns[done] = 0
