"""A policy in Stable-Baselines3's own files."""

import io
import pickle

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

from rcc.policy.ppo import linear_layers
from rcc.policy.result import Training
from rcc.policy.trainer import network_shape
from rcc.policy.vec_env import BatchVecEnv


def sb3_files(training: Training) -> dict[str, bytes]:
    """Files for `PPO.load` and `VecNormalize.load`, which act in EvoGym's range and need no rcc."""
    arrays, recipe = training.policy.arrays, training.procedure.recipe
    env = BatchVecEnv(training.body, training.procedure.environment, 1)
    normaliser = VecNormalize(env, training=False, norm_reward=False, gamma=recipe.gamma)
    normaliser.obs_rms.mean, normaliser.obs_rms.var = arrays["mean"], arrays["variance"]
    model = PPO(
        "MlpPolicy",
        normaliser,
        gamma=recipe.gamma,
        policy_kwargs={"net_arch": network_shape(recipe)},
        device="cpu",
    )
    with torch.no_grad():
        for network, layers in linear_layers(model.policy).items():
            for layer, (weight, bias) in zip(layers, training.policy.layers(network), strict=True):
                layer.weight.copy_(torch.from_numpy(weight))
                layer.bias.copy_(torch.from_numpy(bias))
        scale, offset = float(arrays["action_scale"]), float(arrays["action_offset"])
        model.policy.action_net.weight.mul_(scale)
        model.policy.action_net.bias.mul_(scale).add_(offset)
        model.policy.log_std.copy_(torch.from_numpy(arrays["log_std"] + np.log(scale)))
    archive = io.BytesIO()
    model.save(archive)
    return {"ppo.zip": archive.getvalue(), "vecnormalize.pkl": pickle.dumps(normaliser)}
