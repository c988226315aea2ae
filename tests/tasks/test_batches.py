"""The contract of `Batch`, on both backends, and what follows from it on tasks with chance."""

import copy
import itertools
import pickle
import random
import subprocess
import sys

import numpy as np
import pytest

import rcc
from rcc.tasks import stock
from rcc.tasks.environment import CHOOSING, EPISODES, Environment, training_seeds
from rcc.tasks.episodes import play_reported
from rcc.tasks.task import built_in
from tests.support import needs_evogym, needs_same_bits

BODY = rcc.Body([[3, 4]])
WITH_CHANCE = ("Catcher-v0", "BidirectionalWalker-v0")
on_both_backends = pytest.mark.parametrize("backend", ["compiled", pytest.param("evogym", marks=needs_evogym)])


@pytest.fixture
def short_episodes(monkeypatch):
    for task in WITH_CHANCE:
        monkeypatch.setattr(built_in(task), "horizon", 40)


def run(batch, which, steps=8):
    which = np.array(which)
    rewards = [batch.step(which, np.full((len(which), 2), 0.6 + step / 8)).rewards for step in range(steps)]
    return np.column_stack([*rewards, batch.observe(which)]).tolist()


@on_both_backends
@pytest.mark.parametrize("task", WITH_CHANCE)
def test_a_rollout_depends_on_its_own_seed_and_actions_alone(task, backend):
    environment = Environment(task, backend=backend)
    alone = [run(environment.open_episodes(BODY, [seed]), [0])[0] for seed in (5, 6, 7)]
    assert len({tuple(result) for result in alone}) == 3
    batch = environment.open_episodes(BODY, [5, 6, 9])
    assert run(batch, [1, 0]) == [alone[1], alone[0]]
    batch.reset(np.array([2, 1]), [7, 5])
    batch.reset(np.array([0]))
    assert run(batch, [0, 1, 2]) == [alone[0], alone[0], alone[2]]


@on_both_backends
@pytest.mark.parametrize("task", WITH_CHANCE)
def test_the_global_generators_are_left_alone(task, backend):
    before = random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]
    rcc.simulate(BODY, task, np.ones((2, 2)), seed=4, backend=backend)
    assert (random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]) == before


def test_a_box_hits_the_pegs_of_its_own_episode_when_lanes_hold_different_ones():
    environment, seeds = Environment("Catcher-v0"), list(range(11))
    together = run(environment.open_episodes(BODY, seeds), seeds, steps=150)
    for seed in (0, 5, 10):
        assert together[seed] == run(environment.open_episodes(BODY, [seed]), [0], steps=150)[0]


@pytest.mark.parametrize("task", WITH_CHANCE)
def test_a_score_is_the_mean_over_the_declared_episodes_whatever_the_global_state(task, short_episodes):
    measurements = []
    for state in (1, 2):
        random.seed(state)
        measurements.append(rcc.measure(BODY, task, budget=2, restarts=1))
    first, second = measurements
    assert (first.score, first.declaration) == (second.score, second.declaration)
    assert first.declaration.environment.episodes == EPISODES
    returns = [rcc.simulate(BODY, task, first.gait(), seed=seed).total_reward for seed in EPISODES]
    assert len(set(returns)) > 1
    assert first.score == sum(returns, np.float64(0)) / len(EPISODES)


@needs_evogym
@needs_same_bits
@pytest.mark.parametrize("task", WITH_CHANCE)
def test_both_backends_give_one_score_on_a_task_with_chance(task, short_episodes, monkeypatch):
    monkeypatch.setattr("rcc.tasks.environment.EPISODES", EPISODES[:12])  # still more than stock holds at once
    ours, theirs = (rcc.measure(BODY, task, budget=1, restarts=1, backend=b) for b in ("compiled", "evogym"))
    assert (ours.score, ours.declaration) == (theirs.score, theirs.declaration)


@pytest.mark.parametrize("seeds", [CHOOSING, EPISODES], ids=["for choosing", "reported"])
def test_the_declared_episodes_send_a_walker_both_ways(seeds):
    batch = Environment("BidirectionalWalker-v0").open_episodes(rcc.Body(np.full((5, 5), 3)), seeds)
    ahead = batch.observe(np.arange(len(seeds)))[:, -1]
    assert ahead.min() < 0 < ahead.max()


@pytest.mark.parametrize(("task", "distinct"), [("Catcher-v0", 39), ("BidirectionalWalker-v0", 64)])
def test_held_out_seeds_that_draw_one_episode_share_a_rollout_and_no_number_changes(task, distinct, short_episodes):
    counts = []

    def control(batch, _):
        return lambda step, running: counts.append(len(running)) or 1 + np.sin(9 * batch.observe(running)[:, :2])

    shared = play_reported(Environment(task), BODY, control, treats_all_alike=True)
    assert max(counts) == distinct
    assert np.array_equal(shared, play_reported(Environment(task), BODY, control))
    assert max(counts) == len(EPISODES)


def test_training_sees_new_episodes_and_never_a_declared_one():
    batch, seen = Environment("Catcher-v0").open_training(BODY, 4, seed=0), []
    for _ in range(3):
        seen += batch.seeds
        batch.reset(np.arange(4))
    assert len(set(seen) - {*CHOOSING, *EPISODES}) == 12
    assert seen == list(itertools.islice(training_seeds(0), 12)) != list(itertools.islice(training_seeds(1), 12))


@needs_evogym
def test_a_score_on_stock_keeps_few_environments_and_reuses_them(monkeypatch):
    made, make = [], stock.make_stock_env
    monkeypatch.setattr(stock, "make_stock_env", lambda *arguments: made.append(1) or make(*arguments))
    monkeypatch.setattr(built_in("Walker-v0"), "horizon", 5)
    scores = [rcc.measure(BODY, "Walker-v0", budget=20, restarts=1, backend=b).score for b in ("evogym", "compiled")]
    assert len(made) == 8
    assert scores[0] == pytest.approx(scores[1])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda batch: pickle.loads(pickle.dumps(batch))])
def test_a_copy_of_a_batch_goes_on_by_itself(duplicate):
    batch = Environment("Catcher-v0").open_episodes(BODY, [1, 2])
    run(batch, [0, 1])
    twin = duplicate(batch)
    expected = run(batch, [0, 1], steps=80)
    del batch
    assert run(twin, [0, 1], steps=80) == expected


def test_an_environment_is_built_pickled_and_declared_without_numba():
    code = (
        "import pickle, sys; from rcc.tasks.environment import Environment; e = Environment('Catcher-v0');"
        "assert {pickle.loads(pickle.dumps(e))} == {e} and e.declaration.task_code == '' and not e.files();"
        "sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_rollouts_that_act_alike_from_different_states_are_stepped_apart():
    environment = Environment("BidirectionalWalker-v0")
    together, alone = environment.open_episodes(BODY, [5, 5, 5]), environment.open_episodes(BODY, [5])
    first = run(alone, [0])[0]
    assert run(together, [0]) == [first]
    assert run(together, [0, 1, 2]) == [run(alone, [0])[0], first, first]


@pytest.mark.parametrize("name", ["Flipper-v0", "BidirectionalWalker-v0", "BeamSlider-v0", "UpStepper-v0"])
def test_a_subclass_of_a_built_in_task_inherits_its_numbers(name):
    task, actions = built_in(name), np.random.default_rng(0).uniform(0.6, 1.6, (60, 2))

    class Mine(type(task)):
        pass

    ours, mine = (rcc.simulate(BODY, each, actions) for each in (task, Mine(**vars(task) | {"name": "Mine"})))
    assert (mine.rewards.tolist(), mine.observations.tolist()) == (ours.rewards.tolist(), ours.observations.tolist())
