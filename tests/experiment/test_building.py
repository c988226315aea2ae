"""From a design in the store to the files of a robot: tune, export, render and stress, on designs with no reward."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import rcc
from rcc.commands import render
from rcc.competence.measurement import MeasuringProcedure
from rcc.tasks.environment import Environment
from tests.support import ROOT
from tests.tasks import worlds

pytestmark = pytest.mark.xdist_group("building")

TUNE = ("tune", "--rollouts", 72)


@pytest.fixture(scope="module")
def lab(new_project):
    project = new_project()
    project.task = rcc.Task.from_world(worlds.save(project.folder / "short.json"), (1, 1), horizon=40)
    with rcc.Experiment(tracking_uri=project.uri, workers=1, progress=False) as experiment:
        bodies = [[[3, 3]], [[3, 4]], [[4, 3]]]
        experiment.evaluate(bodies, project.task, ppo_steps=0, budget=2, restarts=2, family="C2,C1")
    project.table = project.designs().sort_values("competence.C2", ascending=False)
    runoff = replace(MeasuringProcedure.of(Environment(project.task), budget=2), restarts=tuple(range(5, 11)))
    ranked = sorted(map(rcc.Body, bodies), key=lambda body: -runoff.run(body).score)
    project.best, project.other = (body.id for body in ranked[:2])
    project.tuned = project.json(*TUNE, "--out", "tuned")
    return project


def replayed(folder, name, task):
    (body,) = rcc.read_bodies(folder / "body.npz")
    return rcc.simulate(body, task, np.loadtxt(folder / name, delimiter=",", skiprows=1)[:, 2:]).total_reward


def described(folder):
    return json.loads((folder / "design.json").read_text())


def test_a_tuning_is_stored_apart_and_reused(lab, computed):
    assert lab.tuned["design"] == lab.best
    pd.testing.assert_frame_equal(lab.designs(), lab.table.sort_index())
    assert lab.json(*TUNE, "--out", "tuned") == lab.tuned
    assert computed == []
    (run,) = lab.runs("tuning")
    assert run.data.metrics["tuned.C2"] == pytest.approx(lab.tuned["unseen_drivers"]["after"])
    assert replayed(lab.folder / "tuned", "tuned-gait.csv", lab.task) == lab.tuned["undisturbed"]["after"]


def test_an_export_holds_both_gaits_also_after_a_move_to_another_store(lab, project, computed):
    lab.run("export", "--out", project.folder / "all.zip")
    project.run("import", "all.zip")
    said, folder = project.run("export", "--design", "best").err, project.folder / lab.best
    assert computed == []
    returns = lab.tuned["undisturbed"]
    assert described(folder)["gait"]["return"] == replayed(folder, "gait.csv", lab.task) == returns["before"]
    assert described(folder)["tuned_gait"]["return"] == replayed(folder, "tuned-gait.csv", lab.task) == returns["after"]
    competence = lab.table.set_index("design").at[lab.best, "competence.C2"]
    assert f"its best C2 gait earns {returns['before']:.2f}" in said
    assert f"the mean of 2 restarts, is {competence:.2f}" in said
    assert not (folder / "policy.npz").exists()


def test_the_user_chooses_among_a_designs_declarations(lab):
    simpler = lab.table["declaration.C1"].iloc[0]
    assert f"{simpler} (C1 gait)" in lab.run("export", "--design", "best", "--out", "usual").err
    for choice in (("--declaration", simpler), ("--family", "C1")):
        lab.run("export", "--design", lab.best, "--out", choice[1], *choice)
        assert described(lab.folder / choice[1])["gait"]["declaration"]["id"] == simpler
        assert "tuned_gait" not in described(lab.folder / choice[1])
    assert f"{simpler} (C1 gait)" in lab.refusal("export", "--design", "best", "--declaration", "d0")


def test_an_imported_body_without_scores_is_measured_for_its_export(project):
    (project.folder / "body.txt").write_text("3\n")
    project.run("import", "body.txt", "--task", "Walker-v0")
    assert "has a score to rank it by" in project.refusal("render", "--top", 3)
    project.run("export", "--design", "best", "--out", "robot")
    folder = project.folder / "robot"
    assert described(folder)["gait"]["return"] == replayed(folder, "gait.csv", "Walker-v0")


class Pulse(rcc.Family):
    bounds = {"f": (0.5, 2.0)}  # noqa: RUF012

    def actions(self, params, x, y, t):
        return 1 + 0.3 * (params["f"] * t % 1 < 0.5)


def test_a_users_family_is_exported_with_its_code_and_left_out_without(lab, tmp_path):
    with rcc.Experiment("own", lab.uri, workers=1, progress=False) as experiment:
        experiment.evaluate([[3, 3]], lab.task, ppo_steps=0, budget=2, family=Pulse)
        experiment.export(tmp_path, design="best", family=Pulse)
    assert described(tmp_path)["gait"]["return"] == replayed(tmp_path, "gait.csv", lab.task)
    without = lab.run("export", "--experiment", "own", "--design", "best", "--out", "own")
    assert "The gait is left out: measuring under Pulse needs its code; give --family module:Pulse" in without.err
    assert "body.npz" in without.out and "gait" not in without.out


def test_render_draws_the_tuned_gait_that_is_named_and_says_which_number_is_which(lab):
    said = lab.run("render", "--declaration", lab.tuned["declaration"]["id"], "--out", "tuned.gif").err
    returns = lab.tuned["undisturbed"]["after"], lab.tuned["unseen_drivers"]["after"]
    assert "tuned C2 gait earns {:.2f} undisturbed, and a mean of {:.2f}".format(*returns) in said
    assert Image.open(lab.folder / "tuned.gif").n_frames > 10


def test_one_designs_files_are_never_left_beside_anothers(lab):
    before = {path: path.read_bytes() for path in (lab.folder / "tuned").iterdir()}
    for command in (TUNE, ("export",)):
        assert "files of another design" in lab.attempt(*command, "--design", lab.other, "--out", "tuned").err
    assert {path: path.read_bytes() for path in (lab.folder / "tuned").iterdir()} == before


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (
            "render --family C3 --out x.mp4",
            "render writes a GIF, and x.mp4 is not named like one; end the name in .gif",
        ),
        ("render --top 3 --out x.gif", "end the name in .png"),
        ("render --top 0", "top is 0"),
        ("render --top 3 --design pair", "leave out --design"),
        ("tune --rollouts 71", "at least 72"),
        ("tune --faults clock=0.1", "unknown fault 'clock'"),
        ("tune --family C1,C2", "works on one family"),
        ("export --family C1", "give --design too"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_computed(lab, computed, command, message):
    assert message in lab.refusal(*command.split())
    assert computed == []
    assert not list(lab.folder.glob("x.*"))


def test_the_sheet_shows_the_top_designs_by_the_score_that_they_have(lab, monkeypatch):
    drawn, draw = [], render.design_sheet
    monkeypatch.setattr(render, "design_sheet", lambda *arguments: drawn.extend(arguments) or draw(*arguments))
    assert lab.json("render", "--top", 2) == {"files": ["top.png"]}
    title, notes, cells = drawn
    fresh = MeasuringProcedure.of(Environment(lab.task), budget=2, restarts=2).fresh()
    assert title == "short: the top 2 of 3 bodies"
    assert "C2 competence is the mean of 3 restarts" in notes[1]
    assert [body.id for body, _ in cells] == [lab.best, lab.other]
    assert cells[1][1][:2] == [f"2. {lab.other}", f"C2 competence {fresh.run(cells[1][0]).score:.2f}"]
    assert (lab.folder / "top.png").read_bytes().startswith(b"\x89PNG")


def test_stress_takes_one_design_and_analyze_does_not_take_that_for_the_searchs(lab):
    found = lab.json("stress", "--design", lab.best[:6], "--workers", 1)
    values = {each["condition"]: each["outcome"]["median_value"] for each in found["conditions"]}
    before = {each["condition"]: each["before"] for each in lab.tuned["conditions"]}
    assert values["clock error"] == before["clock error"]
    assert lab.client.get_run(found["run_id"]).data.tags["rcc.trial"] == "true"
    sampled = lab.json("stress", "--designs", 2, "--workers", 1)
    assert {each["outcome"]["designs"] for each in sampled["conditions"]} == {2}
    assert "rcc.trial" not in lab.client.get_run(sampled["run_id"]).data.tags


def test_a_sheet_of_several_tasks_shows_the_best_of_each(project, monkeypatch):
    table, drawn = ROOT / "studies" / "paper-arms" / "designs.csv", []
    monkeypatch.setattr("rcc.commands.render.design_sheet", lambda *parts: drawn.extend(parts) or b"")
    project.run("render", "--table", table, "--top", 1)
    best = pd.read_csv(table).sort_values("task_reward").groupby("task").last()
    assert drawn[0] == "The best on each of 3 tasks"
    assert [lines[:2] for _, lines in drawn[2]] == [[task, design] for task, design in best["design"].items()]
    origins = [f"{row.arm}, seed {row.seed}, generation {row.generation}" for row in best.itertuples()]
    assert [lines[-1] for _, lines in drawn[2]] == origins
    assert "the limit is 100" in project.refusal("render", "--table", table, "--top", 40)


def test_a_sheet_names_an_arm_and_seed_that_all_its_designs_share_once(project, monkeypatch):
    drawn = []
    monkeypatch.setattr(render, "design_sheet", lambda *parts: drawn.extend(parts) or b"")
    study = ROOT / "studies" / "paper-arms"
    rows = pd.read_csv(study / "designs.csv", dtype=str).query("arm == 'competence' and seed == '0'")
    rows.to_csv(project.folder / "designs.csv", index=False)
    shutil.copy(study / "designs.declarations.json", project.folder)
    project.run("render", "--table", "designs.csv", "--top", 1)
    _, notes, cells = drawn
    assert notes[0].endswith("(arm competence, seed 0). Best means the highest ID competence.")
    assert notes[-1].endswith("therefore too high.")
    assert all(lines[-1].startswith("generation ") for _, lines in cells)
