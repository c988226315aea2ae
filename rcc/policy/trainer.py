"""Trains a body's controller, and keeps its best checkpoint."""

import math
import threading
from typing import Any

import numpy as np
from stable_baselines3.common.logger import Logger
from threadpoolctl import threadpool_limits

from rcc import defaults
from rcc.body import Body
from rcc.errors import require_type
from rcc.identity import derived_seed
from rcc.physics import Physics
from rcc.policy.network import Policy
from rcc.policy.normaliser import LeanNormalize
from rcc.policy.ppo import LeanPPO, linear_layers
from rcc.policy.procedure import TrainingProcedure
from rcc.policy.recipes import Recipe
from rcc.policy.result import Training
from rcc.policy.vec_env import BatchVecEnv
from rcc.tasks.batch import Indices
from rcc.tasks.environment import Environment
from rcc.tasks.episodes import play
from rcc.tasks.rollout import Floats
from rcc.tasks.tasks import ACTION_RANGE

# First weights come from torch's global generator, which a worker's threads share.
_seeding = threading.Lock()


def train(
    body: Body,
    task: str,
    steps: int = defaults.PPO_STEPS,
    seed: int = defaults.SEED,
    recipe: str = defaults.RECIPE,
    *,
    physics: Physics | None = None,
    backend: str = defaults.BACKEND,
) -> Training:
    """Train a controller with PPO. `steps` is rounded up to whole rollouts. Nothing is logged."""
    require_type("body", body, Body)
    environment = Environment(task, physics or Physics(), backend)
    return run_training(body, TrainingProcedure.of(environment, recipe, steps, seed))


def run_training(body: Body, procedure: TrainingProcedure) -> Training:
    recipe = procedure.recipe
    rollout_size = recipe.environments * recipe.rollout_steps
    rollouts = math.ceil(procedure.steps / rollout_size)
    marks = sorted({math.ceil(rollouts * (k + 1) / recipe.checkpoints) for k in range(recipe.checkpoints)})
    checkpoints = []
    # Sums split over threads round differently, and matrices this small gain nothing from them.
    with threadpool_limits(1):
        model = build_model(body, procedure)
        for mark in marks:
            model.learn(mark * rollout_size - model.num_timesteps, log_interval=None, reset_num_timesteps=False)
            checkpoints.append(snapshot(model))
        returns = _deterministic_returns(body, procedure.environment, checkpoints)
    curve = tuple((mark * rollout_size, float(value)) for mark, value in zip(marks, returns, strict=True))
    return Training(body, procedure, checkpoints[int(returns.argmax())], curve)


def build_model(body: Body, procedure: TrainingProcedure, algorithm: Any = LeanPPO) -> Any:
    recipe = procedure.recipe
    env = BatchVecEnv(body, procedure.environment, recipe.environments, recipe.centred)
    with _seeding:
        model = algorithm(
            "MlpPolicy",
            LeanNormalize(env, recipe.gamma),
            n_steps=recipe.rollout_steps,
            batch_size=recipe.minibatch,
            n_epochs=recipe.epochs,
            learning_rate=recipe.learning_rate,
            gamma=recipe.gamma,
            policy_kwargs={
                "log_std_init": recipe.log_std,
                "net_arch": network_shape(recipe),
            },
            seed=derived_seed(int(procedure.seed), body.id),
            device="cpu",
        )
    model.set_logger(Logger(None, []))
    return model


def network_shape(recipe: Recipe) -> dict[str, list[int]]:
    return {"pi": list(recipe.hidden), "vf": list(Recipe.hidden)}


def snapshot(model: Any) -> Policy:
    normaliser = model.get_vec_normalize_env()
    weights = {
        f"{network}.{index}.{name}": tensor.detach().numpy()
        for network, layers in linear_layers(model.policy).items()
        for index, layer in enumerate(layers)
        for name, tensor in layer.named_parameters()
    }
    return Policy(
        {
            "mean": normaliser.obs_rms.mean,
            "variance": normaliser.obs_rms.var,
            "epsilon": normaliser.epsilon,
            "clip": normaliser.clip_obs,
            "action_scale": normaliser.venv.action_scale,
            "action_offset": normaliser.venv.action_offset,
            "action_range": ACTION_RANGE,
            "log_std": model.policy.log_std.detach().numpy(),
            **weights,
        }
    )


def _deterministic_returns(body: Body, environment: Environment, policies: list[Policy]) -> Floats:
    batch = environment.open(body, len(policies))

    def act(_: int, running: Indices) -> Floats:
        seen = zip(running, batch.observe(running), strict=True)
        return np.array([policies[index].act(observation) for index, observation in seen])

    return play(batch, act, len(policies)).totals
