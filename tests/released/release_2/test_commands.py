"""A program that uses the commands, options and files that release 2's manual added, at tiny settings."""

import json
import zipfile

import pandas as pd
import pytest

import rcc
from tests.released.release_2.cases import BODY, OWN, write_inputs
from tests.released.test_commands import assert_has, files_of
from tests.support import needs_same_bits

pytestmark = pytest.mark.xdist_group("release-2")

STUDY = f"""\
name: manual
question: Does climbing help?
population: 2
generations: 1
shape: 2x3
ppo_steps: 1024
ppo: {{learning_rate: 3e-4, net_arch: [8]}}
budget: 2
restarts: 2
arms:
  reward:
  climber: {{algorithm: "{OWN}:Climber", ppo_steps: 0}}
"""
HERE = ("--experiment", "manual")
WORKING = (*HERE, "--workers", 1)
REWARD = ("--arm", "reward")


@pytest.fixture(scope="module")
def manual(new_project):
    project = new_project()
    write_inputs(project.folder)
    (project.folder / "study.yaml").write_text(STUDY)
    searches = project.json("study", "study.yaml", "--searches-at-once", 1, "--workers", 1)["searches"]
    project.searches = {each["arm"]: each for each in searches}
    return project


def names_in(folder):
    return [path.name for path in folder.iterdir()]


def test_tasks_are_listed(manual):
    assert [each["task"] for each in manual.json("tasks")["tasks"]] == list(rcc.list_tasks())


def test_a_search_is_listed_removed_and_restored(manual):
    search = manual.searches["climber"]
    assert "searcher.txt" in files_of(manual, search["run_id"])
    (experiment,) = manual.json("status", *HERE)["experiments"]
    assert [each["state"] for each in experiment["searches"]] == ["finished", "finished"]
    manual.run("remove", search["search"][:6], *HERE)
    assert set(manual.designs("manual")["arm"]) == {"reward"}
    manual.run("restore", search["search"][:6], *HERE)
    assert set(manual.designs("manual")["arm"]) == {"reward", "climber"}


def test_bodies_are_trained_and_measured_on_a_world_that_the_store_keeps(manual):
    there = ("--experiment", "terrain", "--workers", 1)
    options = ("--ppo-steps", 1024, "--seed", 2, "--ppo", "net_arch=8")
    (trained,) = manual.json("train", "body.txt", "--task", "bumps.yaml", *options, *there)["trainings"]
    bumps = rcc.Task.from_world(manual.folder / "bumps.json", like="UpStepper-v0", start=(1, 1), horizon=500, finish=48)
    assert trained["reward"] == rcc.train(BODY, bumps, 1024, 2, rcc.Recipe(net_arch=(8,))).reward
    (measured,) = manual.json("measure", "body.txt", "--task", "bumps", "--budget", 1, *there)["measurements"]
    assert measured["score"] == rcc.measure(BODY, bumps, budget=1).score
    (task,) = manual.runs("task", "terrain")
    assert "task.json" in files_of(manual, task.info.run_id)
    assert len(manual.runs("training", "terrain")) == 1


def test_the_best_of_an_archive_of_elites_is_trained(manual):
    there = ("--experiment", "elites", "--workers", 1)
    options = "--algorithm map-elites --axes compactness,actuator_height --population 2 --generations 0 --shape 2x3"
    (search,) = manual.json("codesign", *options.split(), "--ppo-steps", 0, "--budget", 1, *there)["searches"]
    assert_has(manual.client.get_run(search["run_id"]).data.metrics, "coverage qd_score")
    manual.run("train-best", "--top", 1, "--ppo-steps", 1024, *there)
    table = manual.designs("elites")
    assert_has(table, "search_algorithm archive_axes arithmetic.task_reward")
    assert table.dropna(subset="task_reward")["design"].tolist() == [search["best_design"]]


def test_a_file_with_keys_of_ones_own_is_imported(manual):
    (manual.folder / "mine.json").write_text(json.dumps([{"shape": [[3, 4]], "score": 1.5, "colour": "red"}]))
    keys = ("--keys", "body=shape,reward=score")
    manual.run("import", "mine.json", "--task", "Walker-v0", *keys, "--experiment", "mine")
    manual.run("export", "--experiment", "mine", "--out", "mine.csv")
    (row,) = pd.read_csv(manual.folder / "mine.csv", dtype=str).itertuples()
    assert (row.body, row.task_reward, row.colour) == ("34", "1.5", "red")


def test_a_design_is_tuned_drawn_and_exported_for_building(manual):
    best = (*HERE, *REWARD, "--design", "best")
    manual.run("tune", *best, "--rollouts", 100, "--faults", "clock_error=0.01,latency=1", "--out", "robot")
    assert "tuned.C2" in manual.runs("tuning", "manual")[0].data.metrics
    declaration = manual.searches["reward"]["declarations"]["competence.C2"]["id"]
    manual.run("export", *best, "--declaration", declaration, "--out", "robot")
    assert_has(names_in(manual.folder / "robot"), "actuators.png actuators.csv gait.csv gait.md tuned-gait.csv")
    manual.run("render", *HERE, "--top", 2, "--out", "top.png")
    assert (manual.folder / "top.png").read_bytes().startswith(b"\x89PNG")


@needs_same_bits
def test_a_table_is_verified_and_brings_its_evidence_to_a_paper(manual):
    checks = ("--bodies", 2, "--compare", "none", "--samplers", "none", "--retrained", 2, "--remeasured", 2)
    manual.run("validate", *WORKING, *REWARD, *checks)
    manual.run("export", *HERE, "--out", "designs.csv")
    assert_has(names_in(manual.folder), "designs.declarations.json designs.evidence.json")
    sample = ("--sample", 1, "--sample-seed", 1)
    assert "PASS" in manual.run("verify", "--table", "designs.csv", *sample, "--workers", 1).out
    assert "PASS" in manual.run("verify", "--validation", *sample, *WORKING).out
    options = ("--no-measure", "--gain", 0.5, "--paper", "paper", "--out", "report.html")
    assert manual.json("analyze", "--table", "designs.csv", *options)["validity"]["tasks"]
    assert_has(names_in(manual.folder / "paper"), "figures tables methods.tex methods.txt preview.tex")


def test_a_study_goes_on_in_another_store(manual, project):
    manual.run("export", *HERE, "--out", project.folder / "study.zip")
    with zipfile.ZipFile(project.folder / "study.zip") as archive:
        assert "experiment.json" in archive.namelist()
    project.run("import", "study.zip")
    (project.folder / "study.yaml").write_text(STUDY)
    searches = project.json("study", "study.yaml", "--workers", 1)["searches"]
    assert {each["arm"]: each["search"] for each in searches} == {
        arm: each["search"] for arm, each in manual.searches.items()
    }
    ours, theirs = (each.designs("manual").drop(columns="run_id") for each in (manual, project))
    pd.testing.assert_frame_equal(theirs, ours, check_exact=True)
