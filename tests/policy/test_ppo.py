"""rcc's loops against Stable-Baselines3's own."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import rcc
from rcc.policy.ppo import PortablePPO
from rcc.policy.recipes import Recipe
from rcc.policy.stable_baselines import StableBaselinesPPO, copy_weights
from rcc.tasks.environment import Environment

BODY = rcc.Body.from_text("343/303")
WALKER = Environment("Walker-v0")
# Sizes that fit no tile, and a last minibatch of one row.
ODD = {"n_envs": 3, "n_steps": 67, "batch_size": 50, "net_arch": {"pi": [70, 9, 20], "vf": []}}
UPDATES = [
    Recipe("baseline"),
    Recipe("tuned"),
    Recipe("tuned", ent_coef=0.05, vf_coef=0.1, clip_range=0.05, clip_range_vf=0.02, max_grad_norm=100),
    Recipe("tuned", normalize_advantage=False, learning_rate=3e-3, **ODD),
    Recipe("tuned", learning_rate=3e-3, **ODD),
    Recipe("tuned", target_kl=0.004, n_epochs=20),
]
ROLLOUTS = [
    Recipe("baseline"),
    Recipe("tuned", clip_obs=1.5, clip_reward=0.5, gae_lambda=0.8, **ODD),
    Recipe("tuned", norm_obs=False, norm_reward=False, **ODD),
]


def twins(recipe, environment=WALKER):
    """Both learners, with the same first weights."""
    ours, theirs = PortablePPO(BODY, environment, recipe, 0), StableBaselinesPPO(BODY, environment, recipe, 0)
    copy_weights(ours.checkpoint(), theirs.model)
    return ours, theirs


def weights(learner):
    arrays = learner.checkpoint().arrays
    return np.concatenate([arrays[name].ravel() for name in sorted(arrays) if "." in name or name == "log_std"])


def collect_alike(ours, theirs, times):
    """Stable-Baselines3 collects its own rollouts, with the actions that ours drew in place of its draws."""
    model = theirs.model
    _, callback = model._setup_learn(10**6)

    def replay(observations):
        actions = torch.from_numpy(next(drawn))
        return actions, *model.policy.evaluate_actions(observations, actions)[:2]

    model.policy.forward = replay
    for _ in range(times):
        ours.collect()
        drawn = iter(ours.experience.actions.copy())
        model.collect_rollouts(model.env, callback, model.rollout_buffer, model.n_steps)
    return ours.experience, model.rollout_buffer


@pytest.mark.parametrize("recipe", UPDATES, ids=repr)
def test_the_update_matches_sb3s_on_the_same_batch(recipe, monkeypatch):
    ours, theirs = twins(recipe)
    before = weights(ours)
    collect_alike(ours, theirs, 1)
    orders = [ours.chance.permutation(recipe.rollout_size) for _ in range(recipe.n_epochs)]
    our_orders, their_orders = iter(orders), iter(orders)
    ours.chance = SimpleNamespace(permutation=lambda _: next(our_orders))
    their_rows = np.arange(recipe.rollout_size).reshape(recipe.n_envs, recipe.n_steps).T.ravel()
    monkeypatch.setattr(np.random, "permutation", lambda _: their_rows[next(their_orders)])
    ours.update()
    theirs.model.train()
    assert theirs.model.logger.name_to_value["train/clip_fraction"] > 0.01
    assert (theirs.model._n_updates < recipe.n_epochs) == (recipe.target_kl is not None)
    assert np.abs(weights(theirs) - before).max() > 2e-3
    assert_allclose(weights(ours), weights(theirs), atol=2e-5)


@pytest.mark.parametrize("recipe", ROLLOUTS, ids=repr)
def test_the_experience_is_what_sb3_collects_from_the_same_actions(recipe):
    ours, theirs = twins(recipe)
    seen, buffer = collect_alike(ours, theirs, WALKER.horizon // recipe.n_steps + 1)
    assert seen.done.sum() == recipe.n_envs  # the last rollout passes the time limit
    assert np.array_equal(seen.done[:-1], buffer.episode_starts[1:])
    assert_allclose(seen.observations[:-1, :, : buffer.observations.shape[-1]], buffer.observations, atol=1e-6)
    assert_allclose(seen.values[:-1], buffer.values, atol=1e-4)
    for name in ("rewards", "log_probs", "advantages"):
        assert_allclose(getattr(seen, name), getattr(buffer, name), atol=1e-4, err_msg=name)
    for name in ("mean", "variance"):
        assert_allclose(ours.checkpoint().arrays[name], theirs.checkpoint().arrays[name], rtol=1e-9, atol=1e-12)


def test_an_episode_that_the_task_ends_is_not_credited_with_later_returns():
    blowing_up = Environment("Walker-v0", rcc.Physics(stiffness=3e11))
    seen, buffer = collect_alike(*twins(Recipe("tuned", **ODD), blowing_up), 1)
    assert seen.done.sum() > 10
    assert_allclose(seen.advantages, buffer.advantages, atol=1e-4)


def test_first_weights_and_exploration_are_drawn_as_sb3_draws_them():
    recipe = Recipe("tuned", net_arch=(80, 16))
    ours, theirs = PortablePPO(BODY, WALKER, recipe, 0), StableBaselinesPPO(BODY, WALKER, recipe, 0)
    policy = ours.checkpoint()
    for network in ("actor", "critic"):
        for mine, stock in zip(policy.layers(network), theirs.checkpoint().layers(network), strict=True):
            assert_allclose(*(np.linalg.svd(weight, compute_uv=False) for weight, _ in (mine, stock)), rtol=1e-5)
            assert np.array_equal(mine[1], stock[1])
    assert np.array_equal(policy.arrays["log_std"], theirs.checkpoint().arrays["log_std"])
    ours.collect()
    assert ours.experience.actions.std() == pytest.approx(np.exp(recipe.log_std_init), rel=0.03)


@pytest.mark.parametrize("kind", [PortablePPO, StableBaselinesPPO])
def test_a_checkpoint_neither_changes_the_training_nor_is_changed_by_it(kind):
    recipe = Recipe("tuned", n_envs=2, n_steps=8)
    straight, paused = kind(BODY, WALKER, recipe, 5), kind(BODY, WALKER, recipe, 5)
    straight.learn(3)
    paused.learn(1)
    early = paused.checkpoint()
    kept = early.to_bytes()
    paused.learn(2)
    assert np.array_equal(weights(straight), weights(paused))
    for name, values in rcc.Policy.from_bytes(kept).arrays.items():
        assert np.array_equal(early.arrays[name], values)
    assert not np.array_equal(early.arrays["mean"], paused.checkpoint().arrays["mean"])
