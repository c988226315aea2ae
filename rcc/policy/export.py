"""A policy in Stable-Baselines3's own files. Importing this loads torch.

Those files are pickles. NumPy 2 pickles its arrays under module names that NumPy 1 lacks, so arrays and spaces are
written here as plain lists, with the public call that rebuilds them.
"""

import io
import pickle
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

from rcc.envs.stable_baselines import BatchVecEnv
from rcc.policy.network import Policy
from rcc.policy.recipes import Recipe
from rcc.policy.stable_baselines import PrivateGenerators, build_model, copy_weights
from rcc.tasks.environment import Environment
from rcc.values.body import Body

_PICKLE_PROTOCOL = 4


def sb3_files(body: Body, environment: Environment, recipe: Recipe, policy: Policy) -> dict[str, bytes]:
    """Files for `PPO.load` and `VecNormalize.load`, which act in EvoGym's range and need no rcc."""
    arrays, env = policy.arrays, BatchVecEnv(body, environment, 1)
    with PrivateGenerators().in_place():
        model = build_model(env, recipe)
    copy_weights(policy, model)
    scale, offset = float(arrays["action_scale"]), float(arrays["action_offset"])
    with torch.no_grad():
        model.policy.action_net.weight.mul_(scale)
        model.policy.action_net.bias.mul_(scale).add_(offset)
        model.policy.log_std.add_(float(np.log(scale)))
    normaliser = VecNormalize(
        env, training=False, norm_reward=False, clip_obs=recipe.clip_obs, clip_reward=recipe.clip_reward
    )
    normaliser.norm_obs, normaliser.gamma = recipe.norm_obs, recipe.gamma
    normaliser.obs_rms.mean, normaliser.obs_rms.var = arrays["mean"], arrays["variance"]
    return {"ppo.zip": _saved_model(model, recipe), "vecnormalize.pkl": _saved_normaliser(normaliser)}


class _Call:
    """Is unpickled as the result of a call."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._call = (function, arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call


def _plain_array(array: np.ndarray) -> _Call:
    return _Call(np.array, array.tolist(), array.dtype.name)


def _plain_box(box: Box) -> _Call:
    return _Call(Box, _plain_array(box.low), _plain_array(box.high), box.shape, box.dtype.name)


def _saved_model(model: PPO, recipe: Recipe) -> bytes:
    model.observation_space, model.action_space = _plain_box(model.observation_space), _plain_box(model.action_space)
    # A schedule may be pickled as one Python version's bytecode. Loading builds them again from the numbers.
    model.clip_range, model.clip_range_vf = recipe.clip_range, recipe.clip_range_vf
    saved = io.BytesIO()
    model.save(saved, exclude=["lr_schedule"])
    return saved.getvalue()


def _saved_normaliser(normaliser: VecNormalize) -> bytes:
    for holder in (normaliser.obs_rms, normaliser.ret_rms, normaliser):
        for name, value in list(vars(holder).items()):
            if isinstance(value, np.ndarray):
                setattr(holder, name, _plain_array(value))
            elif isinstance(value, Box):
                setattr(holder, name, _plain_box(value))
    return pickle.dumps(normaliser, _PICKLE_PROTOCOL)
