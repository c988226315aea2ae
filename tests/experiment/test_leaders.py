"""A design that is chosen on a noisy score is measured again, and reported at restarts that chose nothing."""

import json
from dataclasses import replace

import pandas as pd
import pytest

import rcc
from rcc.commands import render
from rcc.competence.measurement import MeasuringProcedure
from rcc.tasks.environment import Environment

pytestmark = pytest.mark.xdist_group("leaders")
SEARCH = ("--ppo-steps", "0", "--generations", "2", "--seed", "1")
C2, FRESH, RUNOFF = "competence.C2", range(3, 6), range(6, 12)


def score(body, restarts):
    procedure = MeasuringProcedure.of(Environment("Walker-v0"), budget=2, seed=0)
    return replace(procedure, restarts=tuple(restarts)).run(rcc.Body.from_text(body)).score


@pytest.fixture(scope="module")
def searched(new_project):
    project = new_project()
    project.search = project.codesign(*SEARCH, "--budget", "2", "--restarts", "3")
    project.table = project.designs()
    return project


def test_the_winner_of_a_runoff_is_named_and_reported_at_yet_other_restarts(searched):
    leaders, search = searched.table.nlargest(5, C2), searched.search
    winner = max(leaders["body"], key=lambda body: score(body, RUNOFF))
    assert winner != leaders["body"].iloc[0], "this search must be one whose highest score was luck"
    assert (search["best_body"], search["competence"]["C2"]) == (winner, score(winner, FRESH))
    assert (search["declarations"][C2]["restarts"], search["remeasured"]) == (list(FRESH), True)
    assert not [column for column in searched.table if "fresh" in column or "runoff" in column]


def test_every_command_names_that_design_with_that_score(searched, computed, tmp_path, monkeypatch):
    name, competence = searched.search["best_design"], searched.search["competence"]
    assert searched.runs("search")[0].data.tags["best_design"] == name
    best = searched.json("status")["experiments"][0]["searches"][0]["best"]
    assert (best["design"], best["competence"], best["remeasured"]) == (name, competence, True)

    reported = searched.json("analyze", "--no-measure")["findings"]["tasks"][0]["most_competent"]
    assert (reported["design"], reported["score"]) == (name, competence["C2"])

    said = searched.run("export", "--design", "best", "--out", tmp_path).err
    exported = json.loads((tmp_path / "design.json").read_text())
    assert (exported["design"], exported["fresh.C2"]) == (name, pytest.approx(competence["C2"]))
    assert f"that is {competence['C2']:.2f}" in " ".join(said.split())

    sheets = []
    monkeypatch.setattr(render, "design_sheet", lambda title, notes, cells: sheets.append(cells) or b"")
    searched.run("render", "--top", "1", "--out", tmp_path / "top.png")
    assert sheets[0][0][1][:2] == [name, f"C2 competence {competence['C2']:.2f}"]
    assert not computed

    first, second = searched.json("train-best", "--top", "2", "--ppo-steps", "1024", "--workers", "1")["designs"]
    assert (first["design"], first["competence"]) == (name, competence)
    assert second["competence"]["C2"] == score(second["body"], FRESH)


def test_a_table_in_another_store_gives_the_same_winner_once_it_is_measured(searched, project):
    searched.run("export", "--out", path := project.folder / "designs.csv")
    project.run("import", path)
    assert "chosen on this score" in project.run("status").out
    project.run("analyze", "--workers", "1")
    best = project.json("status")["experiments"][0]["searches"][0]["best"]
    assert (best["design"], best["competence"]) == (searched.search["best_design"], searched.search["competence"])


def test_arms_without_training_are_compared_by_their_winners_fresh_scores(project):
    ours, theirs = (project.codesign(*SEARCH, "--algorithm", name)["competence"]["C2"] for name in ("random", "ga"))
    best = project.json("analyze", "--no-measure")["findings"]["comparisons"][0]["best"][C2]
    assert (best["remeasured"], best["by_seed"]) == (True, {"1": [ours, theirs]})


def test_the_matched_pair_is_shown_at_fresh_restarts_or_called_overstated(project):
    bodies = ["333/303", "343/404", "434/343", "33/34"]
    pd.DataFrame({"body": bodies, "reward": 2.0, "task": "Walker-v0"}).to_csv(
        path := project.folder / "t.csv", index=False
    )
    project.run("import", path)
    project.run("measure", "--budget", "2", "--restarts", "3", "--workers", "1")
    assert "the gap is overstated" in " ".join(project.json("analyze", "--no-measure")["summary"]["findings"])

    result = project.json("analyze", "--workers", "1")
    pair, body_of = result["findings"]["tasks"][0]["matched_pair"], project.designs().set_index("design")["body"]
    first, second = (score(body_of[design], FRESH) for design in pair["designs"])
    assert pair["fresh_scores"] == [first, second] != pair["scores"]
    assert f"at fresh restarts their competence is {first:.2f} and {second:.2f}" in str(result["summary"]["findings"])

    said = project.run("render", "--design", "pair", "--out", project.folder / "pair.gif").err
    assert all(f"restarts, is {each:.2f}" in " ".join(said.split()) for each in (first, second))
