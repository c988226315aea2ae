"""Users' tasks, and built-in tasks unlike the paper's, through the commands."""

import sys

import mlflow
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import rcc
from rcc.tasks.environment import Environment
from rcc.tasks.world import drawn
from tests.tasks.test_own_code import SUBCLASS
from tests.tasks.worlds import RUGGED, save

SEARCH = ("--population", 2, "--generations", 0, "--shape", "2x2", "--ppo-steps", 1024, "--budget", 2, "--restarts", 1)
HERE = ("--workers", 1)


def search(project, task, *more):
    project.run("codesign", "--task", task, *SEARCH, *HERE, *more)
    return project.designs()


def write_world_task(project, objects=RUGGED):
    save(project.folder / "rugged.json", objects)
    (project.folder / "rugged.yaml").write_text("world: rugged.json\nhorizon: 40\nlike: UpStepper-v0\n")


def remove_files(project):
    for name in ("rugged.json", "rugged.yaml"):
        (project.folder / name).unlink(missing_ok=True)


@pytest.fixture
def subclass(project, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(project.folder)
    save(project.folder / "rugged.json")
    (project.folder / "own_task.py").write_text(SUBCLASS)
    yield project.folder / "own_task.py"
    sys.modules.pop("own_task", None)


def test_later_commands_need_no_file_even_in_another_store(project, new_project):
    write_world_task(project)
    task = Environment(project.folder / "rugged.yaml").definition
    rows = search(project, "rugged.yaml")
    assert set(rows["task"]) == {"rugged"}
    remove_files(project)
    project.run("export", "--out", "study.zip")
    other = new_project()
    other.run("import", project.folder / "study.zip")
    for each in (project, other):
        each.run("measure", "--family", "C3", "--budget", 2, "--restarts", 1, *HERE)
        row = each.designs().iloc[0]
        expected = rcc.measure(rcc.Body.from_text(row["body"]), task, "C3", budget=2, restarts=1)
        assert row["competence.C3"] == expected.score
    project.run("render", "--design", rows["design"][0], "--out", "design.gif")
    assert Image.open(project.folder / "design.gif").n_frames > 5


def test_an_edited_terrain_never_meets_an_old_score(project, computed):
    write_world_task(project)
    search(project, "rugged.yaml")
    first = len(computed)
    search(project, "rugged.yaml")
    assert len(computed) == first == 4
    write_world_task(project, (drawn("ground", "F3.F 30F"), *RUGGED[1:]))
    rows = search(project, "rugged.yaml")
    assert len(computed) == 8
    assert (len(rows), rows["design"].nunique()) == (4, 2)
    assert len({job.procedure.declaration.id for job in computed}) == 4


def test_a_subclass_runs_on_workers_and_is_refused_once_edited(project, subclass):
    project.run("codesign", "--task", "own_task:Reach", *SEARCH, "--workers", 2)
    row = project.designs().iloc[0]
    expected = rcc.measure(rcc.Body.from_text(row["body"]), "own_task:Reach", budget=2, restarts=1)
    assert (row["task"], row["competence.C2"]) == ("Reach", expected.score)
    remove_files(project)
    project.run("measure", "--family", "C3", "--budget", 2, "--restarts", 1, *HERE)
    subclass.write_text(SUBCLASS.replace("PRICE = 0.01", "PRICE = 0.5"))
    del sys.modules["own_task"]
    assert "Reach has changed" in project.refusal("measure", "--family", "C1", "--budget", 2, *HERE)


@pytest.mark.parametrize("task", ["Catcher-v0", "Climber-v0"])
def test_a_task_unlike_the_papers_is_stressed_drawn_and_registered(project, task, monkeypatch):
    monkeypatch.setattr("rcc.tasks.environment.EPISODES", (4, 5, 6))  # all 64 are slow, and show no more
    rows = search(project, task)
    environment = Environment(task)
    assert project.json("stress", "--designs", 1, "--retrained", 0, *HERE)
    project.run("render", "--design", rows["design"][0], "--out", "design.gif")
    assert Image.open(project.folder / "design.gif").n_frames > environment.horizon // 6
    design = project.json("screen", "--register", "robot", *HERE)["registered"]["design"]

    monkeypatch.setenv("MLFLOW_TRACKING_URI", project.uri)
    model = mlflow.pyfunc.load_model("models:/robot@screened")
    body = rcc.Body.from_text(rows.set_index("design")["body"][design])
    gait = model.predict(pd.DataFrame({"step": np.arange(environment.horizon)}), {"mode": "gait"})
    returns = [rcc.simulate(body, task, gait, seed=seed).total_reward for seed in environment.episodes]
    tags = project.client.get_model_version_by_alias("robot", "screened").tags
    assert np.mean(returns) == pytest.approx(float(tags["gait_reward"]), rel=1e-12)
