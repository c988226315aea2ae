"""On a task with chance, a reported number comes from episodes that had no part in any choice."""

import itertools
import statistics

import pytest

import rcc
from rcc.tasks.environment import training_seeds

BODY = rcc.Body.from_text("343/303")


def test_a_reward_is_the_mean_of_episodes_that_neither_trained_nor_chose_the_policy():
    training = rcc.train(BODY, "Catcher-v0", 3072)
    declared = training.declaration.environment
    assert len(declared.episodes) == 64
    assert not set(declared.episodes) & {*declared.choosing, *itertools.islice(training_seeds(0), 1000)}
    assert [training.rollout(seed).total_reward for seed in declared.episodes[:3]] == list(training.held_out[:3])
    assert training.reward == statistics.fmean(training.held_out) != max(reward for _, reward in training.curve)
    assert training.standard_error == pytest.approx(statistics.stdev(training.held_out) / 8)
    assert training.procedure.restore(BODY, training.files()).reward == training.reward


def test_a_gait_is_chosen_on_some_episodes_and_scored_on_others():
    measurement = rcc.measure(BODY, "Catcher-v0", budget=4, restarts=1)
    (restart,), declared = measurement.restarts, measurement.declaration.environment
    returns = [
        rcc.simulate(BODY, "Catcher-v0", measurement.gait(), seed=seed).total_reward
        for seed in (*declared.choosing, *declared.episodes[:3])
    ]
    assert restart.best.total_reward == max(trial.total_reward for trial in restart.trials) == sum(returns[:4]) / 4
    assert list(restart.held_out[:3]) == returns[4:]
    assert measurement.score == statistics.fmean(restart.held_out) != restart.best.total_reward
    assert measurement.procedure.restore(BODY, measurement.files()) == measurement
