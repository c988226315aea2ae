"""The lean loops against Stable-Baselines3's own."""

import copy
import io

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import rcc
from rcc import defaults
from rcc.policy.normaliser import LeanNormalize
from rcc.policy.procedure import TrainingProcedure
from rcc.policy.recipes import RECIPES
from rcc.policy.trainer import build_model
from rcc.policy.vec_env import BatchVecEnv
from rcc.tasks.environment import Environment

BODY = rcc.Body.from_text("343/303")
WALKER = Environment("Walker-v0")


def collect(model, times=1):
    _, callback = model._setup_learn(10**6)
    for _ in range(times):
        model.collect_rollouts(model.env, callback, model.rollout_buffer, model.n_steps)
    return model.rollout_buffer


def weights(model):
    return torch.nn.utils.parameters_to_vector(model.policy.parameters()).detach().numpy().copy()


@pytest.mark.parametrize("recipe", defaults.RECIPES)
def test_the_update_matches_sb3s_on_the_same_batch(recipe):
    declaration = TrainingProcedure.of(WALKER, recipe)
    lean, stock = build_model(BODY, declaration), build_model(BODY, declaration, PPO)
    before = weights(lean)
    stock.rollout_buffer = copy.deepcopy(collect(lean))
    lean.rng = np.random.RandomState(5)
    lean.train()
    np.random.seed(5)
    stock.train()
    assert stock.logger.name_to_value["train/clip_fraction"] > 0.01
    assert np.abs(weights(stock) - before).max() > 5e-3
    assert_allclose(weights(lean), weights(stock), atol=2e-5)


def test_the_rollout_buffer_is_what_sb3_collects_from_the_same_actions():
    declaration = TrainingProcedure.of(WALKER, "baseline")
    lean, stock = build_model(BODY, declaration), build_model(BODY, declaration, PPO)
    sent, step = [], lean.env.step
    lean.env.step = lambda actions: sent.append(actions) or step(actions)
    ours = collect(lean, times=4)  # the fourth passes the time limit
    replayed = iter(sent)

    def replay(observations):
        actions = torch.from_numpy(next(replayed))
        return actions, *stock.policy.evaluate_actions(observations, actions)[:2]

    stock.policy.forward = replay
    theirs = collect(stock, times=4)
    assert ours.episode_starts.sum() == 16
    for name in ("observations", "episode_starts", "rewards", "values", "log_probs", "advantages", "returns"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-4, err_msg=name)


def test_the_normaliser_matches_vecnormalize():
    lean, stock = (kind(BatchVecEnv(BODY, WALKER, 3), gamma=0.97) for kind in (LeanNormalize, VecNormalize))
    assert_allclose(lean.reset(), stock.reset())
    for actions in np.random.default_rng(0).uniform(0.6, 1.6, (510, 3, BODY.actuator_count)):
        for ours, theirs in zip(lean.step(actions)[:3], stock.step(actions)[:3], strict=True):
            assert_allclose(ours, theirs, atol=1e-6)


def test_a_lean_model_saves_as_a_plain_ppo():
    model, file = build_model(BODY, TrainingProcedure.of(WALKER)).learn(1), io.BytesIO()
    model.save(file)
    file.seek(0)
    assert np.array_equal(weights(PPO.load(file)), weights(model))


def test_recipes_are_as_promised():
    assert tuple(RECIPES) == defaults.RECIPES
    assert TrainingProcedure.of(WALKER, "tuned", 100_000).id == "t39e7d9db63"
    assert TrainingProcedure.of(WALKER, "baseline", 100_000).id == "tec0690ff93"
