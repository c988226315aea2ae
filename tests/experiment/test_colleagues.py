"""Someone who has only an export, and no file of its author's, sees the study as it was and goes on with it."""

import json
import shlex
import shutil
import sys

import pandas as pd
import pytest

from rcc.lab.dispatcher import Job
from tests.support import ROOT

STUDY = """\
name: trip
population: 2
generations: 1
shape: 2x2
ppo_steps: 0
budget: 1
restarts: 2
thresholds: {band: 0.125}
"""
PLAIN = STUDY + "arms: {competence: }\nseeds: %s\n"
SEARCHER = """\
import rcc

class Wander(rcc.Searcher):
    def ask(self):
        return [self.random_body() for _ in range(self.population)]

    def tell(self, designs):
        pass
"""
TRIP = ("--experiment", "trip")
BOTH = pytest.mark.parametrize("name", ["trip.zip", "trip.csv"])


@pytest.fixture(autouse=True)
def no_animations(monkeypatch):
    monkeypatch.setattr("rcc.lab.searching.evolving.comparison_gif", lambda design: b"GIF")


def run_study(project, text, *options, stop_after=None):
    (project.folder / "study.yaml").write_text(text)
    command = ("study", "study.yaml", "--workers", 1, "--searches-at-once", 1, *options)
    return run_until(project, stop_after, *command) if stop_after else project.run(*command)


def run_until(project, jobs, *command):
    compute, started = Job.__call__, []

    def stop(job):
        started.append(job)
        if len(started) > jobs:
            raise KeyboardInterrupt
        return compute(job)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Job, "__call__", stop)
        assert project.attempt(*command).code == 130


def hand_over(author, colleague, name):
    for path in author.json("export", *TRIP, "--out", name)["files"]:
        shutil.move(author.folder / path, colleague.folder / path)
    colleague.run("import", name, *TRIP)


def searches(project):
    return project.json("status", *TRIP)["experiments"][0]["searches"]


def states(project):
    return [each["state"] for each in searches(project)]


def resume(project, at=0):
    return project.attempt(*shlex.split(searches(project)[at]["resume"])[1:], "--workers", 1)


def table_of(project):
    return project.designs("trip").drop(columns="run_id")


def threshold_notes(project, *source):
    found = project.json("analyze", *(source or TRIP), "--no-measure")
    return found["findings"]["thresholds"]["band"], [note for note in found["notes"] if note.startswith("Threshold")]


def add_world(project):
    (project.folder / "worlds").mkdir()
    shutil.copy(ROOT / "docs" / "how-to" / "bumps.json", project.folder / "worlds")
    task = "{name: rough, world: bumps.json, like: Walker-v0, start: [1, 1], horizon: 20, finish: 48}"
    (project.folder / "worlds" / "mine.yaml").write_text(task)


@pytest.mark.parametrize("name", ["trip.csv", "trip.parquet"])
def test_a_study_goes_from_machine_to_machine_by_its_table_with_its_pre_registration(new_project, name):
    first, second, third = (new_project() for _ in range(3))
    run_study(first, PLAIN % [0, 1], stop_after=1)
    registered = threshold_notes(first)
    assert "before the study had any design" in registered[1][0]
    hand_over(first, second, name)
    assert states(second) == ["stopped", "stopped"]
    assert threshold_notes(new_project(), "--table", second.folder / name) == registered
    hand_over(second, third, name)
    assert resume(third).code == 0
    assert threshold_notes(third) == registered == (0.125, registered[1])

    hand_over(third, first, name)
    assert states(first) == states(third) == ["finished", "finished"]
    assert len(first.runs("study", "trip")) == 1
    run_study(alone := new_project(), PLAIN % [0, 1])
    for project in (first, third):
        pd.testing.assert_frame_equal(table_of(project), table_of(alone), check_exact=True)


def test_thresholds_that_were_set_after_the_designs_of_an_imported_table_are_not_pre_registered(project, new_project):
    run_study(author := new_project(), PLAIN % [0])
    run_study(project, (PLAIN % [1]).replace("0.125", "0.25"), stop_after=1)
    hand_over(author, project, "trip.csv")
    band, notes = threshold_notes(project)
    assert (band, notes[1]) == (0.25, "Threshold band was changed from 0.125 to 0.25 after designs existed.")


@BOTH
def test_each_search_is_resumed_by_the_version_of_the_study_that_has_it(project, new_project, name):
    for seed in (0, 1):
        run_study(author := new_project(), PLAIN % [seed], stop_after=1)
        hand_over(author, project, name)
    assert resume(project, 0).code == 0
    assert states(project) == ["finished", "stopped"]


def test_an_edited_pre_registration_is_refused(project, new_project):
    run_study(project, PLAIN % [0], "--generations", 0)
    project.run("export", *TRIP)
    record = project.folder / "designs.study.json"
    assert json.loads(record.read_text())["entries"]["registrations"][0]["thresholds"]["band"] == 0.125
    record.write_text(record.read_text().replace("0.125", "0.25"))
    other = new_project()
    assert "designs.study.json: the file was edited" in other.refusal("import", project.folder / "designs.csv")
    assert list(other.folder.iterdir()) == []


@BOTH
@pytest.mark.parametrize("command", ["study", "codesign"])
def test_a_world_travels(project, new_project, name, command):
    add_world(author := new_project())
    (author.folder / "study.yaml").write_text(PLAIN % [0] + "tasks: [worlds/mine.yaml]")
    search = ("--population", 2, "--generations", 1, "--shape", "2x2", "--ppo-steps", 0, "--budget", 1, "--restarts", 2)
    words = ("study", "study.yaml") if command == "study" else ("codesign", "--task", "worlds/mine.yaml", *search)
    run_until(author, 1, *words, *TRIP, "--workers", 1)
    hand_over(author, project, name)
    run_until(project, 1, *shlex.split(searches(project)[0]["resume"])[1:], "--workers", 1)
    assert (outcome := resume(project)).code == 0, outcome.err
    author.run(*words, *TRIP, "--workers", 1)
    pd.testing.assert_frame_equal(table_of(project), table_of(author), check_exact=True)


def test_a_table_on_a_world_of_its_own_is_verified_without_a_store(project, new_project):
    add_world(project)
    run_study(project, PLAIN % [0] + "tasks: [worlds/mine.yaml]", "--generations", 0)
    project.run("export", *TRIP)
    checks = new_project().json("verify", "--table", project.folder / "designs.csv", "--workers", 1)["checks"]
    assert {each["verdict"] for each in checks} == {"repeats"}


@BOTH
def test_a_searcher_is_named_by_status_and_runs_once_the_colleague_has_its_file(
    project, new_project, monkeypatch, name
):
    monkeypatch.setattr(sys, "path", path := list(sys.path))
    clean, study = list(path), STUDY + "arms: {mine: {algorithm: 'wandering:Wander'}}"
    ((author := new_project()).folder / "wandering.py").write_text(SEARCHER)
    run_study(author, study, stop_after=1)
    hand_over(author, project, name)
    run_study(author, study)
    path[:] = clean
    del sys.modules["wandering"]
    assert "wandering:Wander" in resume(project).err

    shutil.copy(author.folder / "wandering.py", project.folder)
    assert "That runs the code wandering:Wander" in project.run("status").out
    assert "wandering" not in sys.modules
    assert resume(project).code == 0
    del sys.modules["wandering"]
    pd.testing.assert_frame_equal(table_of(project), table_of(author), check_exact=True)
