"""A user's trainer and a parent, through the commands."""

import json
import runpy
import sys

import numpy as np
import pytest

import rcc
from rcc.policy.trainers import chosen
from rcc.tasks.environment import Environment
from rcc.tasks.episodes import record

TRAINER = """
import numpy as np
import rcc

class Guess(rcc.Trainer):
    def train(self, envs, start):
        shape = envs.single_observation_space.shape[0], self.body.actuator_count
        return start or {"gains": self.rng.normal(0, 9, shape)}

    def act(self, weights, observations):
        return 1.1 + 0.5 * np.tanh(observations @ weights["gains"])
"""
SEARCH = ("--trainer", "guessing:Guess", "--shape", "2x2", "--inherit")


@pytest.fixture
def forget(monkeypatch):
    """As a new process would."""
    monkeypatch.setattr(sys, "path", list(sys.path))

    def forgetting():
        sys.modules.pop("guessing", None)
        chosen._named_here.clear()

    yield forgetting
    forgetting()


def test_every_command_works_on_a_trainers_designs_and_runs_its_code_only_once_named(new_project, project, forget):
    from mlflow.pyfunc import load_model

    (project.folder / "guessing.py").write_text(TRAINER)
    best = project.codesign(*SEARCH, "--workers", "2")
    assert set(project.designs()[["arm", "recipe"]].itertuples(index=False)) == {("reward-Guess-inherit", "Guess")}
    assert project.designs()["parent"].any()
    forget()
    assert project.json("verify", "--sample", "1")["repeated"] == 2
    project.run("stress", "--design", "best", "--retrained", "1", "--workers", "1")
    project.run("export", "--design", "best", "--out", "best")
    project.run("export")
    source = runpy.run_path(str(project.folder / "best/controller.py"))
    policy = source["Policy"].from_bytes((project.folder / "best/policy.npz").read_bytes())
    body = rcc.Body.from_text(best["best_body"])
    batch = Environment("Walker-v0").open(body, 1)
    rollout = record(batch, lambda _, which: policy.act(batch.observe(which)))
    assert rollout.total_reward == best["task_reward"]
    project.run("screen", "--register", "guessed", "--workers", "1")
    model = load_model(project.client.get_model_version("guessed", "1").source)
    lengths = model.predict(model.input_example)
    assert 0.6 <= np.min(lengths) <= np.max(lengths) <= 1.6

    forget()
    reader = new_project()
    (reader.folder / "guessing.py").write_text(TRAINER)
    table = ("--table", project.folder / "designs.csv", "--sample", "1", "--json")
    remarks = [check["remark"] for check in json.loads(reader.attempt("verify", *table).out)["checks"]]
    assert any("rcc runs only code that you name" in each for each in remarks)
    assert "guessing" not in sys.modules
    assert json.loads(reader.run("verify", *table, "--trainer", "guessing:Guess").out)["repeated"] == 2


def test_train_starts_from_a_parent_that_is_stored_or_at_hand(project, computed):
    parent, child, settings = [[3, 4], [3, 0]], [[3, 4], [3, 3]], {"ppo_steps": 64}
    lab = rcc.Experiment(tracking_uri=project.uri, workers=1, progress=False)
    first = lab.train(parent, ppo="n_steps=4,checkpoints=2", **settings).trainings[0]
    lab.train(parent, start=first, **settings)
    (project.folder / "child.txt").write_text("34/33")
    (found,) = project.json("train", "child.txt", "--start", first.design, "--ppo-steps", 64)["trainings"]
    at_hand = rcc.train(parent, "Walker-v0", 64, recipe=rcc.Recipe(n_steps=4, checkpoints=2))
    expected = rcc.train(child, "Walker-v0", 64, start=at_hand)
    assert (found["reward"], found["declaration"]["id"]) == (expected.reward, expected.declaration.id)
    assert lab.train(child, start=at_hand, **settings).trainings[0].reward == expected.reward
    assert len(computed) == 3
    assert "the body has t" in project.refusal("train", "child.txt", "--start", f"{first.design}:t0")
    assert "give a design's whole id" in project.refusal("train", "child.txt", "--start", "b' or '1")
