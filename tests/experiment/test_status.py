"""A researcher's day: seeing what is there, going on with it, and taking a search out."""

import os
import subprocess

import pandas as pd
import pytest
from mlflow import MlflowClient

import rcc
from rcc.lab.dispatcher import Job
from rcc.tracking.schema import NOTE
from rcc.tracking.search_run import SearchRequest, SearchRun, running
from rcc.tracking.searches import SearchIdentity
from rcc.tracking.store import Store

QUICK = {"ppo_steps": 0, "budget": 1, "restarts": 2}
UNTRAINED = ("--population", 2, "--shape", "2x2", "--ppo-steps", 0, "--budget", 1, "--restarts", 2, "--workers", 1)
STUDY = "{name: my study, population: 2, shape: 2x2, ppo_steps: 0, budget: 1, restarts: 2, arms: {competence: }}"


def paste(project, command, monkeypatch):
    """Let a real shell read the command, and then run what it would have run in this process."""
    report = 'rcc() { printf "%s\\0" "$PWD" "$MLFLOW_TRACKING_URI" "$@"; }'
    variables = os.environ | {"MLFLOW_TRACKING_URI": project.uri}
    shell = subprocess.run(["sh", "-c", f"{report}; {command}"], cwd=project.folder, env=variables, capture_output=True)
    folder, uri, *words = shell.stdout.decode().split("\0")[:-1]
    with monkeypatch.context() as patch:
        patch.setattr(project, "folder", folder)
        patch.setattr(project, "uri", uri)
        return project.run(*words, *(["--workers", 1] if words[0] != "restore" else []))


def interrupted(project, monkeypatch, *arguments):
    """Press Ctrl-C as generation 1 ends."""
    add = SearchRun.add_points

    def add_or_stop(run, generation, curves):
        if generation == 1:
            raise KeyboardInterrupt
        add(run, generation, curves)

    with monkeypatch.context() as patch:
        patch.setattr(SearchRun, "add_points", add_or_stop)
        assert project.attempt(*arguments).code == 130


def searches(project):
    return {each["name"]: each["searches"] for each in project.json("status")["experiments"]}


def test_the_printed_commands_resume_a_search_and_a_study(project, monkeypatch):
    monkeypatch.setattr("rcc.lab.searching.evolving.comparison_gif", lambda design: b"")  # slow, and not looked at here
    interrupted(project, monkeypatch, "codesign", *UNTRAINED, "--generations", 2, "--experiment", "it's $mine")
    (elsewhere := project.folder / "my files").mkdir()
    (elsewhere / "study.yaml").write_text(STUDY)
    with monkeypatch.context() as patch:
        patch.setattr(project, "folder", elsewhere)
        interrupted(project, monkeypatch, "study", "study.yaml", "--generations", 1, "--workers", 1)

    def progress():
        found = [search for each in searches(project).values() for search in each]
        return [(each["state"], each["generations_done"], each["generations_planned"]) for each in found]

    provisional = ("analyze", "--experiment", "my study", "--no-measure")
    assert progress() == [("stopped", 1, 3), ("stopped", 1, 2)]
    assert "provisional, with 1 search unfinished" in project.json(*provisional)["notes"][0]
    commands = [line.strip() for line in project.run("status").out.splitlines() if "--generations" in line]
    for command in commands:
        paste(project, command, monkeypatch)
    assert progress() == [("finished", 3, 3), ("finished", 2, 2)]
    assert "generation 2 of 2" in project.run("status").out
    assert "provisional" not in str(project.json(*provisional)["notes"])

    (elsewhere / "study.yaml").write_text(STUDY.replace("population: 2", "population: 4"))
    (search,) = searches(project)["my study"]
    assert search["search"] in paste(project, search["resume"], monkeypatch).out
    assert len(searches(project)["my study"]) == 1


def test_only_a_command_that_runs_a_search_is_offered_to_resume_one(project):
    rcc.Experiment("theirs", project.uri, workers=1).evaluate([[3, 3]], ppo_steps=0, budget=1)
    (run,) = project.runs("search", "theirs")

    def offered(stored):
        MlflowClient(project.uri).set_tag(run.info.run_id, "rcc.resume", stored)
        return searches(project)["theirs"][0]["resume"]

    assert "rcc codesign --seed 3" in offered("rcc codesign --seed 3")
    for stored in ("echo hello", "rcc", "rcc study", "rcc remove s1", "rcc codesign 'open"):
        assert offered(stored) is None, stored


def test_the_best_design_is_the_best_by_its_searchs_objective_and_failures_are_named(project, monkeypatch):
    run = Job.__call__
    monkeypatch.setattr(Job, "__call__", lambda job: 1 / 0 if job.body.text == "44" else run(job))
    lab = rcc.Experiment("loop", project.uri, workers=1)
    rows = lab.evaluate([rcc.Body.from_text(text) for text in ("33", "34/33", "44")], selection="competence", **QUICK)
    (project.folder / "theirs.csv").write_text("body,reward\n3/3,1.5\n3/4,2.5\n4/3,\n")
    project.run("import", "theirs.csv", "--task", "Walker-v0", "--experiment", "theirs")

    (loop,), (theirs,) = searches(project).values()
    best = rows.loc[rows["competence.C2"].idxmax()]
    assert (loop["best"]["design"], loop["best"]["task_reward"]) == (best["design"], None)
    assert loop["best"]["competence"] == {"C2": best["competence.C2"]}
    assert loop["failures"] == {rows["design"][2]: "ZeroDivisionError: division by zero"}
    assert (theirs["best"]["task_reward"], theirs["best"]["competence"], theirs["resume"]) == (2.5, {}, None)
    printed = project.run("status", "--experiment", "loop").out
    for text in ("highest C2 competence", "1 failed", "ZeroDivisionError", "mean over restarts"):
        assert text in printed
    assert "theirs" not in printed


def test_a_running_search_is_shown_so_and_is_not_removed(project):
    settings = {"task": "Walker-v0", "arm": "a", "seed": 0, "selection": "own"}
    with running(Store("Default", project.uri), [SearchRequest(SearchIdentity(settings))]):
        ((search,),) = searches(project).values()
        assert (search["state"], search["best"]) == ("running", None)
        assert "is running" in project.refusal("remove", search["search"])
    assert searches(project)["Default"][0]["state"] == "stopped"


def test_a_removed_search_takes_its_designs_along_and_comes_back_as_it_was(project, monkeypatch):
    lab, bodies = rcc.Experiment("Default", project.uri, workers=1), [[[3, 3]], [[3, 4]], [[4, 3]]]
    rows = lab.evaluate(bodies, arm="mistake", **QUICK)
    lab.evaluate(bodies[:1], arm="kept", **QUICK)
    project.client.delete_run(rows["run_id"][0])
    before, search = project.designs(), rows["search"][0]
    assert "several searches" in project.refusal("remove", "s")
    assert f"{search} (mistake seed 0" in project.refusal("remove", "nothing")

    removed = project.json("remove", search[:8])
    assert removed["designs"] == 2
    assert [run.data.params["arm"] for run in project.runs("design") + project.runs("search")] == ["kept"] * 2
    assert "mistake" not in project.client.get_experiment("0").tags[NOTE]
    assert removed["undo"] in project.run("status").out

    usurper = lab.evaluate(bodies[:1], arm="mistake", **QUICK | {"budget": 2})["search"][0]
    assert "now stands for other settings" in project.refusal("restore", search)
    lab.remove(usurper)
    assert "with 2 designs" in paste(project, removed["undo"], monkeypatch).out
    pd.testing.assert_frame_equal(project.designs(), before)


@pytest.mark.parametrize("bodies", [(), ("theirs.csv",)])
def test_an_imported_arm_is_measured_as_the_other_arms_were_or_else_apart(project, bodies):
    rcc.Experiment("Default", project.uri, workers=1).evaluate([[3, 3]], arm="ours", **QUICK)
    (project.folder / "theirs.csv").write_text("body,reward\n3/4,1\n4/3,2\n")
    project.run("import", "theirs.csv", "--task", "Walker-v0")

    printed = project.run("measure", *(bodies or ("--arm", "imported")), "--budget", 2, "--workers", 1).out
    assert "2 of the designs are kept apart" in printed
    assert "give --budget 1 --restarts 2 --seed 0 --sampler random" in printed
    assert (project.designs()["competence.C2"].count(), len(project.runs("measurement"))) == (1, 2)

    assert project.json("measure", "--arm", "imported", "--workers", 1)["notes"] == []
    table = project.designs()
    assert (table["competence.C2"].count(), table["declaration.C2"].nunique()) == (3, 1)


def test_a_data_sheets_command_retrains_its_design(project, monkeypatch):
    lab = rcc.Experiment("my walkers", project.uri, workers=1)
    for arm, body in (("a *1*", [[3, 3]]), ("b", [[3, 4]])):
        lab.evaluate([body], arm=arm, selection="reward", **QUICK | {"ppo_steps": 1024})
    lab.screen(arm="a *1*", register="walker")
    sheet = project.client.get_model_version("walker", 1).description
    (command,) = (line for line in sheet.splitlines() if line.startswith("    rcc "))
    paste(project, command, monkeypatch)
    assert project.designs("my walkers").set_index("arm")["retrained_reward"].notna().to_dict() == {
        "a *1*": True,
        "b": False,
    }
