"""Noise that lingers, and training episodes that end once nothing happens."""

import numpy as np
import pytest

import rcc
from rcc.policy.exploration import ImpatientEpisodes, Noise
from rcc.policy.kernels.chance import Chance
from rcc.tasks.environment import Environment

BODY = rcc.Body.from_text("33333/33333/30003")


@pytest.mark.parametrize("memory", [0, 0.5, 0.9])
def test_noise_keeps_its_spread_and_its_memory_from_one_rollout_to_the_next(memory):
    noise, chance, rollouts = Noise(memory), Chance(1), np.zeros((3, 2, 100, 50), np.float32)
    for each in rollouts:
        noise.draw(chance, each)
    steps = rollouts.reshape(6, -1)
    assert steps.std(axis=1) == pytest.approx(1, abs=0.04)
    assert np.diag(np.corrcoef(steps), 1) == pytest.approx(memory, abs=0.05)


def test_only_the_robot_that_gets_nowhere_starts_again():
    walker = rcc.measure(BODY, "Walker-v0", budget=16, restarts=1).rollout()
    assert walker.total_reward > 1
    episodes, cuts = ImpatientEpisodes(BODY, Environment("Walker-v0"), 2, 0, 96), []
    episodes.reset()
    for step, action in enumerate(walker.actions, start=1):
        transition = episodes.step(np.array([action, np.ones_like(action)]))
        assert not transition.terminated.any()
        cuts += [(lane, step) for lane in np.flatnonzero(transition.truncated)]
    assert [step for lane, step in cuts if lane == 0] == [500]
    assert 96 <= min(step for lane, step in cuts if lane == 1) < 400


@pytest.mark.parametrize("setting", [{"noise_memory": 0.5}, {"patience": 16}])
def test_each_changes_a_training_and_leaves_its_scored_episode_whole(setting):
    usual, other = (rcc.train(BODY, "Walker-v0", 2048, recipe=rcc.Recipe(**each)) for each in ({}, setting))
    assert other.reward != usual.reward
    assert len(other.rollout().rewards) == 500 and other.rollout().total_reward == other.reward
