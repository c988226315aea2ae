import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rcc
from rcc.policy.export import sb3_files
from rcc.policy.robustness import policy_outcomes
from tests.support import needs_evogym, needs_same_bits, stock_return
from tests.tasks.scenarios import TASKS

BODY = rcc.Body.from_text("33333/33333/30003")
WITHOUT_RCC = """
import sys
sys.modules["rcc"] = None
import gymnasium, numpy
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

model, env = PPO.load("ppo.zip"), gymnasium.Env()
env.observation_space, env.action_space = model.observation_space, model.action_space
normaliser = VecNormalize.load("vecnormalize.pkl", DummyVecEnv([lambda: env]))
actions, _ = model.predict(normaliser.normalize_obs(numpy.load("observations.npy")), deterministic=True)
numpy.save("actions.npy", actions)
"""

pytestmark = pytest.mark.xdist_group("training")


@pytest.fixture(scope="module")
def training():
    return rcc.train(BODY, "Walker-v0", steps=40_000)


def test_it_learns_to_walk_and_keeps_the_best_checkpoint(training):
    steps, rewards = zip(*training.curve, strict=True)
    assert training.reward == max(rewards) == training.rollout().total_reward
    assert training.reward > 2 + rewards[0]
    assert len(steps) == 16
    assert 40_000 <= steps[-1] < 41_024


def test_the_same_seed_gives_the_same_policy():
    first, again, other = (rcc.train(BODY, "Walker-v0", 2048, seed).policy.arrays for seed in (3, 3, 4))
    assert all(np.array_equal(first[name], again[name]) for name in first)
    assert not np.array_equal(first["actor.0.weight"], other["actor.0.weight"])


@needs_evogym
@needs_same_bits
@pytest.mark.parametrize(("task", "recipe"), list(zip(TASKS, ("tuned", "baseline", "tuned"), strict=True)))
def test_a_stored_policy_earns_its_reward_on_stock_evogym(task, recipe, training):
    trained = training if task == "Walker-v0" else rcc.train(BODY, task, 12_000, recipe=recipe)
    policy = rcc.Policy.from_bytes(trained.policy.to_bytes())
    assert stock_return(BODY, task, lambda _, observation: policy.act(observation)) == trained.reward


def test_sb3_opens_the_export_without_rcc_and_acts_alike(training, tmp_path):
    for name, content in sb3_files(training).items():
        (tmp_path / name).write_bytes(content)
    observations = training.rollout().observations
    np.save(tmp_path / "observations.npy", observations)
    subprocess.run([sys.executable, "-c", WITHOUT_RCC], check=True, cwd=tmp_path)
    assert_allclose(np.load(tmp_path / "actions.npy"), training.policy.act(observations), atol=1e-5)


def test_each_disturbance_changes_a_policys_return(training):
    outcomes = {condition: value for _, condition, value in policy_outcomes(training)}
    assert 0 < outcomes.pop("policy") < 0.6
    assert len(set(outcomes.values()) - {training.reward}) == 3


def test_a_wrong_observation_is_refused(training):
    with pytest.raises(ValueError, match="needs"):
        training.policy.act(np.zeros(3))


@pytest.mark.parametrize(("bad", "cause"), [({"steps": 0}, "PPO steps"), ({"recipe": "fast"}, "unknown recipe")])
def test_bad_settings_are_named(bad, cause):
    with pytest.raises(rcc.InputError, match=cause):
        rcc.train(BODY, "Walker-v0", **bad)
