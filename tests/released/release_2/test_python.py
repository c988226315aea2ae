"""A program that uses the Python names that release 2's manual added, and nothing else."""

import json

import gymnasium
import numpy as np
import pandas as pd
import pytest

import rcc
import rcc.envs
from tests.released.release_2.cases import BUMPS, task_of
from tests.released.release_2.own import Climber, Shove, Talkative

GRID = np.array([[3, 3, 3, 3], [3, 0, 0, 3]])
BODY = rcc.Body(GRID)
UNTRAINED = {"ppo_steps": 0, "budget": 1, "restarts": 1}


@pytest.fixture
def lab(project):
    with rcc.Experiment("mine", project.uri, workers=1, progress=False) as opened:
        yield opened


def test_every_name_is_still_public():
    assert {"Experiment", "Recipe", "Searcher", "State", "Task", "list_tasks"} <= set(rcc.__all__)
    assert len(rcc.list_tasks()) == 32


def test_bodies_under_keys_of_ones_own(tmp_path):
    rows = [{"shape": GRID.tolist(), "env": "Walker-v0"}, {"shape": [[3, 4]], "env": "Pusher-v0"}]
    (tmp_path / "robots.json").write_text(json.dumps(rows))
    for keys in ("body=shape", {"body": "shape"}):
        assert rcc.read_bodies(tmp_path / "robots.json", task="Walker-v0", keys=keys) == [BODY]


def test_a_recipe_of_ones_own():
    recipe = rcc.Recipe("tuned", learning_rate=3e-4, ent_coef=0.01, net_arch=(8, 8))
    training = rcc.train(BODY, "Walker-v0", steps=1024, recipe=recipe)
    assert (training.unstable, training.arithmetic) == (0, "portable-1")
    assert training.rollout().total_reward == training.rollout(seed=2).total_reward == training.reward
    assert training.policy.act(training.rollout().observations[0]).shape == (6,)


def test_a_gymnasium_environment():
    env = gymnasium.make("rcc/Walker-v0", body=GRID, connections=None, render_mode="rgb_array")
    env.reset(seed=3)
    observation, reward, terminated, truncated, info = env.step(np.full(6, 1.3))
    assert (observation.shape, env.action_space.shape, env.render().shape) == ((30,), (6,), (400, 600, 3))
    assert (terminated, truncated, info.get("unstable", False)) == (False, False, False)
    assert reward == rcc.simulate(BODY, "Walker-v0", np.full((1, 6), 1.3)).total_reward
    assert env.unwrapped.get_actuator_indices("robot").tolist() == [0, 1, 2, 3, 4, 7]


def test_vector_environments():
    from stable_baselines3.common.vec_env import VecMonitor

    options = {"body": BODY, "physics": rcc.Physics(gravity=18), "autoreset_mode": "SameStep"}
    envs = gymnasium.make_vec("rcc/Walker-v0", num_envs=16, **options)
    assert envs.reset(seed=0)[0].shape == (16, 30)
    vec = rcc.envs.make_sb3_vec_env("Walker-v0", body=GRID, n_envs=16, seed=1)
    assert isinstance(vec, VecMonitor)
    assert vec.reset().shape == (16, 30)


def test_a_world_of_ones_own_as_an_environment(monkeypatch):
    monkeypatch.delitem(gymnasium.registry, "rcc/bumps", raising=False)
    bumps = rcc.Task.from_world(BUMPS, start=(1, 1))
    name = rcc.envs.register(bumps)
    try:
        assert name == "rcc/bumps"
        first = gymnasium.make(name, body=GRID).reset()[0]
        assert gymnasium.make_vec(name, num_envs=2, body=GRID).reset()[0].tolist() == [first.tolist()] * 2
        assert rcc.envs.make_sb3_vec_env(bumps, body=GRID, n_envs=2).reset().shape == (2, 30)
    finally:
        del gymnasium.registry[name]


def test_a_task_of_ones_own_in_another_world():
    actions = np.full((100, 6), 1.3)
    shorter = Shove.from_world(BUMPS.with_name("yard.json"), horizon=7)
    assert rcc.simulate(BODY, shorter, actions[:7]).rewards.tolist() == (
        rcc.simulate(BODY, Shove, actions).rewards[:7].tolist()
    )
    assert rcc.measure(BODY, task_of({"start": (1, 1), "horizon": 9, "finish": 48}), budget=1).gait().shape == (9, 6)


def test_a_tracked_search(lab):
    found = lab.codesign("Walker-v0", algorithm=Climber, population=2, generations=1, shape=(2, 3), **UNTRAINED)
    (search,) = found.searches
    assert search.best_body in lab.designs()["body"].tolist()
    assert found.to_dict()["searches"][0]["best_body"] == search.best_body
    assert "Climber-competence" in str(found)
    lab.remove(search.search)
    assert search.search in str(lab.status())
    lab.restore(search.search)
    assert len(lab.designs()) == 3


def test_a_searchers_optional_methods(lab, project):
    (search,) = lab.codesign(algorithm=Talkative, generations=0, mutation_rate=0.3, **UNTRAINED).searches
    table = lab.designs().sort_values("parent")
    assert table["parent"].tolist() == ["", table["design"].iloc[0]]
    curves = project.client.get_run(search.run_id).data.metrics
    assert (curves["rate"], curves["invalid_proposals"], curves["repeated_proposals"]) == (0.3, 1, 1)
    assert curves["survivor_competence.C2"] == table["competence.C2"].iloc[0]


def test_a_loop_of_ones_own(lab, project):
    bodies = [np.array([[4, 3]]), GRID]
    options = {"arm": "climber", "seed": 1, "selection": "reward", "ppo_steps": 1024, "budget": 2}
    rows = lab.evaluate(bodies, "Walker-v0", generation=0, **options)
    assert rows["body"].tolist() == ["43", "3333/3003"]
    assert rows["competence.C2"].tolist() == [
        rcc.measure(rcc.Body(each), "Walker-v0", budget=2).score for each in bodies
    ]
    assert rows["task_reward"].iloc[1] == rcc.train(BODY, "Walker-v0", 1024, seed=1).reward
    pd.testing.assert_frame_equal(lab.designs(), project.designs("mine"))
    assert "findings" in lab.analyze(measure=False).to_dict()
