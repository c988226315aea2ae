import io
import json
import textwrap
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import rcc
from rcc.lab.dispatcher import Job
from rcc.search.rules import percentile_floor
from rcc.tracking.access import client, sqlite
from tests.support import TINY

pytestmark = pytest.mark.xdist_group("codesign")

FUSSY = """
    import rcc

    class Fussy(rcc.Family):
        bounds = {"f": (0.5, 2.0)}

        def actions(self, params, x, y, t):
            if len(x) in %s:
                raise RuntimeError("not this many")
            return 1 + 0.5 * self.sin(6 * params["f"] * t + 3 * x)
"""


@pytest.fixture(scope="module")
def searched(new_project):
    project = new_project()
    project.search = project.codesign()
    return project


def test_a_design_run_holds_everything_about_the_design(searched):
    run = next(run for run in searched.runs("design") if run.data.params["generation"] == "1")
    params, metrics, tags = run.data.params, run.data.metrics, run.data.tags
    folder = Path(searched.client.download_artifacts(run.info.run_id, ""))
    body = rcc.Body.from_text(params["body"])
    assert rcc.read_bodies(folder / "body.npz") == [body]
    assert Image.open(folder / "body.png").size[0] > 100
    assert params["parent"] in set(searched.designs().query("generation == 0")["design"])
    assert (tags["mlflow.parentRunId"], tags["rcc.schema"]) == (searched.search["run_id"], "1")

    measurement, training = rcc.measure(body, "Walker-v0", budget=2, restarts=2), rcc.train(body, "Walker-v0", 1024)
    assert (metrics["competence.C2"], metrics["task_reward"]) == (measurement.score, training.reward)
    assert json.loads(tags[f"rcc.declaration.{tags['declaration.C2']}"]) == measurement.declaration.to_dict()
    assert json.loads(tags["gait.C2"]) == measurement.best_restart.params
    assert json.loads(next(folder.glob("competence/C2.*.json")).read_text()) == measurement.to_dict()
    assert np.array_equal(np.load(next(folder.glob("policy/*.npz")))["mean"], training.policy.arrays["mean"])
    curve = searched.client.get_metric_history(run.info.run_id, "learning_curve")
    assert [(point.step, point.value) for point in curve] == list(training.curve)


def test_a_search_run_holds_settings_versions_curves_and_a_gif(searched):
    run, table = searched.client.get_run(searched.search["run_id"]), searched.designs().query("arm == 'reward'")
    assert (run.info.status, run.data.params["population"]) == ("FINISHED", "4")
    assert run.data.tags["version.rcc"] == rcc.__version__
    curve = searched.client.get_metric_history(run.info.run_id, "best_reward")
    assert [point.value for point in curve] == table.groupby("generation")["task_reward"].max().cummax().tolist()
    gif = Path(searched.client.download_artifacts(run.info.run_id, "best.gif")).read_bytes()
    assert Image.open(io.BytesIO(gif)).n_frames > 20


def test_plain_mlflow_finds_designs_by_competence(searched):
    table = searched.designs()
    cut = table["competence.C2"].median()
    found = searched.client.search_runs(["0"], f"tags.rcc.kind = 'design' and metrics.competence.C2 > {cut}")
    assert {run.data.params["design"] for run in found} == set(table.loc[table["competence.C2"] > cut, "design"])
    assert list(table)[:8] == ["design", "task", "arm", "seed", "generation", "body", "task_reward", "competence.C2"]


def test_loading_pages_through_the_store(searched, monkeypatch):
    whole = searched.designs()
    for module in (sqlite, client):
        monkeypatch.setattr(module, "_PAGE", 2)
    pd.testing.assert_frame_equal(searched.designs(), whole)
    through_mlflow = rcc.load_designs("Default", tracking_uri=f"{searched.uri}?timeout=9")
    pd.testing.assert_frame_equal(through_mlflow, whole, check_exact=True)


def test_the_same_command_again_does_nothing_and_ends_with_the_link(searched, computed):
    before = searched.designs()
    printed = searched.run("codesign", *TINY).out
    assert computed == []
    pd.testing.assert_frame_equal(searched.designs(), before)
    assert "Q=2" in printed
    assert "/#/experiments/0/runs?workflowType=machine_learning" in printed.splitlines()[-1]


def test_paired_arms_share_generation_zero_without_computing_it_again(searched, computed):
    searched.codesign("--selection", "nsga2", "--generations", "0", "--experiment", "paired")
    columns = ["design", "task_reward", "competence.C2"]
    first = searched.designs().query("generation == 0 and arm == 'reward'")
    assert searched.designs("paired")[columns].values.tolist() == first[columns].values.tolist()
    assert computed == []


def test_more_generations_extend_a_search_into_the_longer_one(project, new_project, computed):
    first = project.codesign()
    computed.clear()
    assert project.codesign("--generations", "2")["run_id"] == first["run_id"]
    assert len(computed) == 4
    direct = new_project()
    direct.codesign("--generations", "2")
    pd.testing.assert_frame_equal(project.designs().drop(columns="run_id"), direct.designs().drop(columns="run_id"))
    assert [point.step for point in project.client.get_metric_history(first["run_id"], "best_reward")] == [0, 1, 2]
    assert project.codesign()["designs"] == 8


def test_other_settings_make_a_new_search_under_another_arm_name(searched):
    arguments = ("--generations", "0", "--experiment", "changed")
    first, second = searched.codesign(*arguments), searched.codesign(*arguments, "--budget", "3")
    assert first["arm"] == "reward" != second["arm"]
    assert searched.designs("changed").groupby("arm")["declaration.C2"].nunique().tolist() == [1, 1]


def test_a_percentile_floor_comes_from_the_reward_arm(searched):
    run_id = searched.codesign("--selection", "constrained", "--floor", "p40", "--experiment", "floor")["run_id"]
    rewards = searched.designs("floor").query("arm == 'reward'").groupby("generation")["task_reward"].agg(list)
    assert float(searched.client.get_run(run_id).data.tags["rcc.floor"]) == percentile_floor(list(rewards), 40)


def test_a_floor_that_nothing_reaches_is_warned_of(searched):
    arguments = ("--selection", "constrained", "--floor", "50", "--experiment", "floor")
    assert "0% of its designs reach the floor" in searched.run("codesign", *TINY, *arguments).err


@pytest.mark.shares_results
def test_a_failed_design_keeps_its_error_and_has_no_reward(project, searched):
    victim = rcc.Body.from_text(searched.designs().query("generation == 0")["body"].iloc[0])
    (project.folder / "fussy_one.py").write_text(textwrap.dedent(FUSSY % [victim.actuator_count]))
    assert project.codesign("--family", "fussy_one:Fussy")["failed"] >= 1
    table = project.designs().set_index("design")
    assert table.loc[victim.id, "status"] == "failed"
    assert "not this many" in table.loc[victim.id, "error"]
    assert np.isnan(table.loc[victim.id, "task_reward"])
    assert victim.id not in set(table["parent"])
    project.codesign("--family", "fussy_one:Fussy")
    pd.testing.assert_frame_equal(project.designs().set_index("design"), table)


def test_another_machines_live_lease_is_respected(searched):
    searched.client.set_tag(searched.search["run_id"], "rcc.driver", f"elsewhere {time.time()}")
    assert "another command" in searched.refusal("codesign", *TINY)
    searched.client.set_tag(searched.search["run_id"], "rcc.driver", f"elsewhere {time.time() - 1000}")
    assert searched.codesign()["designs"] == 6


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--task Swimmer", "Swimmer"),
        ("--family C7", "unknown family"),
        ("--budget 0", "budget is 0"),
        ("--ppo-steps -1", "ppo_steps is -1"),
        ("--ppo-steps 0 --selection nsga2", "nothing is trained"),
        ("--population 1", "population"),
        ("--selection constrained", "floor"),
        ("--floor 3", "floor"),
        ("--selection best", "best"),
        ("--task Carrier-v0 --shape 6x6", "overlap the box"),
        ("--shape 21x3", "20"),
        ("--physics wind=3", "wind"),
        ("--workers 0", "workers"),
        ("--generations 9999999", "limit"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(project, arguments, cause):
    assert cause in project.refusal("codesign", *arguments.split())
    assert list(project.folder.iterdir()) == []


@pytest.mark.shares_results
def test_an_interrupt_keeps_every_design_that_was_finished(project, monkeypatch):
    compute, started = Job.__call__, []

    def stop_at_the_fifth(job):
        started.append(job)
        if len(started) == 5:
            raise KeyboardInterrupt
        return compute(job)

    monkeypatch.setattr(Job, "__call__", stop_at_the_fifth)
    assert project.attempt("codesign", *TINY, "--workers", "1").code == 130
    assert (len(project.designs()), project.runs("search")[0].info.status) == (2, "KILLED")
    project.codesign()
    assert len(started) == 2 * 6 + 1


def test_a_search_that_died_while_opening_is_made_whole(searched):
    whole = searched.client.get_run(searched.search["run_id"])
    tags = {name: whole.data.tags[name] for name in ("rcc.kind", "rcc.search", "rcc.arm", "rcc.settings")}
    experiment = searched.client.create_experiment("half", str(searched.folder / "half"))
    for _ in range(2):
        searched.client.create_run(experiment, tags=tags)
    searched.codesign("--experiment", "half")
    (run,) = searched.runs("search", "half")
    assert run.data.params == whole.data.params
