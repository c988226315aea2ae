"""Searches that measure no competence, and bodies whose rewards the caller found."""

import math

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import rcc
from rcc.lab.searching.plan import Plan
from rcc.lab.searching.study_file import read_study

BODIES = [[[3, 3]], [[3, 4]], [[4, 4, 3]]]


@pytest.fixture
def lab(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    return rcc.Experiment("Default", project.uri, workers=1, progress=False)


def test_every_command_on_a_search_of_reward_alone_plays_no_gait_until_one_is_asked_for(project, computed):
    search = project.codesign("--family", "none", "--shape", "2x2", "--population", 2, "--ppo", "checkpoints=1")
    table = project.designs()
    assert (search["competence"], search["task_reward"]) == ({}, table["task_reward"].max())
    assert not [column for column in table if column.startswith("competence")]
    (status,) = project.json("status")["experiments"][0]["searches"]
    assert "--family none" in status["resume"] and status["best"]["design"] == search["best_design"]
    assert "competence" not in project.run("train-best", "--top", 1).out
    project.run("render", "--out", "policy.gif")
    project.run("render", "--top", 2)
    project.run("export", "--design", "best", "--out", "best")
    assert (project.folder / "best" / "policy.npz").exists()
    assert [job.procedure.declaration.kind for job in computed] == ["training"] * 3

    project.run("export", "--out", "designs.csv")
    project.run("import", "designs.csv", "--experiment", "copy")
    pd.testing.assert_frame_equal(project.designs("copy").drop(columns="run_id"), table.drop(columns="run_id"))
    project.run("screen", "--budget", 1, "--restarts", 1, "--workers", 1)
    project.run("render", "--family", "C2", "--out", "both.gif")
    widths = [Image.open(project.folder / name).width for name in ("policy.gif", "both.gif")]
    assert widths[1] > 2 * widths[0]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"ppo_steps": 0}, "a design gets no score"),
        ({"selection": "nsga2"}, "nsga2 selection needs competence"),
        ({"algorithm": "map-elites", "axes": "competence,mass_x"}, "add its family"),
    ],
)
def test_what_needs_competence_is_refused(settings, cause):
    with pytest.raises(rcc.InputError, match=cause):
        Plan({"family": "none", **settings})


@pytest.mark.parametrize("command", ["measure", "validate", "screen", "stress", "tune"])
def test_a_command_on_competence_refuses_to_do_without_a_family(project, command):
    assert "needs competence; give a family" in project.refusal(command, "--family", "none")


def test_a_studys_arms_need_no_selection_on_reward_alone(tmp_path):
    (tmp_path / "s.yaml").write_text("{name: s, family: none, arms: {small: {shape: 3x3}, large: }}")
    plans = read_study(tmp_path / "s.yaml").plans
    assert [(plan.selection, plan.measurements) for plan in plans] == [("reward", [])] * 2


def test_given_rewards_are_marked_measured_and_never_taken_for_trainings(lab, project, computed):
    cheap = {"budget": 1, "restarts": 1}
    rows = lab.evaluate(BODIES, rewards=np.array([1.5, -2, math.nan]), steps=1000, **cheap)
    assert rows["task_reward"].tolist()[:2] == [1.5, -2] and rows["competence.C2"].count() == 2
    assert rows[["recipe", "status", "simulator_steps"]].values.tolist() == [
        ["given", status, 1000] for status in ("finished", "finished", "failed")
    ]
    assert "given reward" in rows.attrs["declarations"][rows["declaration.task_reward"][0]]["summary"]
    assert [job.procedure.declaration.kind for job in computed] == ["measurement"] * 2

    again = lab.evaluate([BODIES[1], [[4, 3]]], rewards=[7, 3], generation=1, **cheap)
    assert again[["task_reward", "generation"]].values.tolist() == [[-2, 0], [3, 1]]
    assert math.isnan(again["simulator_steps"][1])
    trained = lab.evaluate(BODIES[:1], arm="trained", family="none", ppo_steps=1024)
    assert trained["task_reward"][0] == rcc.train(BODIES[0], "Walker-v0", steps=1024).reward
    assert lab.evaluate(BODIES[:1], arm="bare", rewards=[4], family="none")["task_reward"].tolist() == [4]

    lab.export("designs.csv")
    with rcc.Experiment("copy", project.uri, progress=False) as copy:
        copy.import_("designs.csv")
        pd.testing.assert_frame_equal(copy.designs().drop(columns="run_id"), lab.designs().drop(columns="run_id"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rewards": [1, 2]}, "each of the 3 bodies"),
        ({"rewards": 1}, "each of the 3 bodies"),
        ({"rewards": ["a", 2, 3]}, "a number for each body"),
        ({"rewards": [1, 2, math.inf]}, "infinity"),
        ({"rewards": [1, 2, 3], "steps": -1}, "at least 0"),
        ({"steps": 1000}, "ppo_steps"),
        ({"family": "none", "ppo_steps": 0}, "no score"),
        ({"family": "none", "selection": "competence"}, "needs competence"),
    ],
)
def test_bad_rewards_are_refused_before_a_store_is_made(lab, project, options, cause):
    with pytest.raises(rcc.InputError, match=cause):
        lab.evaluate(BODIES, **options)
    assert not (project.folder / "mlflow.db").exists()
