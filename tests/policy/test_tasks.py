"""Training beyond the paper's tasks: on all of EvoGym's, with chance, and on a user's own."""

import random

import numpy as np
import pytest

import rcc
from rcc.policy.recipes import Recipe
from rcc.tasks.compiled import CompiledBatch
from rcc.tasks.environment import CHOOSING, EPISODES, Environment
from tests.support import needs_evogym, needs_same_bits

BODY = rcc.Body.from_text("343/303")
BRIEF = Recipe("tuned", n_envs=2, n_steps=8, checkpoints=2)


class Gamble(rcc.Task):
    """Each episode draws a prize, and pays it at every step in proportion to the first actuator's length."""

    horizon = 5
    has_chance = True

    def first_memory(self, chance):
        return [chance.random()]

    def reward(self, before, now, actions):
        return now.memory[:, 0] * actions[:, 0]


@pytest.mark.parametrize("task", rcc.list_tasks())
def test_a_policy_earns_its_reward_again_on_every_task(task):
    shortened = Environment(task).definition
    shortened = type(shortened)(**vars(shortened) | {"name": "Short", "horizon": 6})
    training = rcc.train(BODY, shortened, 32, recipe=BRIEF)
    returns = [training.rollout(seed).total_reward for seed in training.procedure.environment.episodes]
    assert training.reward == np.cumsum(returns)[-1] / len(returns)
    assert np.abs(training.policy.arrays["actor.2.bias"]).min() > 0


@pytest.mark.parametrize("settings", [{}, {"use_sde": True}])
def test_the_reward_is_a_mean_over_the_declared_episodes_and_training_sees_others(settings, monkeypatch):
    stepped, step = [], CompiledBatch.move
    monkeypatch.setattr(
        CompiledBatch, "move", lambda batch, *rest: stepped.append(tuple(batch.seeds)) or step(batch, *rest)
    )
    recipe = Recipe.of(BRIEF, {"checkpoints": 20, **settings})  # more than one batch holds
    training = rcc.train(BODY, Gamble, 320, recipe=recipe)
    learned_from = {seed for seeds in stepped[:160] for seed in seeds}
    assert len(learned_from) == 64
    assert learned_from.isdisjoint(CHOOSING + EPISODES)
    assert list(dict.fromkeys(seed for seeds in stepped[160:] for seed in seeds)) == list(range(68))
    lengths = training.rollout().actions[:, 0].sum()
    assert training.reward == pytest.approx(np.mean([random.Random(seed).random() for seed in EPISODES]) * lengths)
    assert max(reward for _, reward in training.curve) > training.curve[0][1]


def test_stress_and_instability_cover_every_declared_episode():
    training = rcc.train(BODY, Gamble, 16, recipe=BRIEF)
    noise = training.stressed()[:-1][0]
    assert noise.value == pytest.approx(training.reward, rel=0.02)
    assert training.rollout().total_reward > 1.2 * training.reward
    blown = rcc.train(BODY, Gamble, 16, recipe=BRIEF, physics=rcc.Physics(stiffness=3e11))
    assert blown.unstable == len(CHOOSING) == blown.procedure.restore(BODY, blown.files()).recorded_unstable
    assert [outcome.unstable for outcome in blown.stressed()[:-1]] == [64, 64, 64, 1]


@needs_evogym
@needs_same_bits
def test_stock_evogym_trains_the_same_policy_on_a_task_with_chance(monkeypatch):
    monkeypatch.setattr("rcc.tasks.environment.EPISODES", EPISODES[:2])  # stock takes over a second for each
    body = rcc.Body.from_text("34")
    ours, stock = (rcc.train(body, "Catcher-v0", 16, recipe=BRIEF, backend=name) for name in ("compiled", "evogym"))
    assert (ours.curve, ours.held_out, len(ours.held_out)) == (stock.curve, stock.held_out, 2)
    np.testing.assert_equal(ours.policy.arrays, stock.policy.arrays)
