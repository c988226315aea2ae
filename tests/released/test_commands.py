"""A program that follows release 1's `commands.md`, `studies.md` and `mlflow.md`, at tiny settings."""

import hashlib
import json
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest

import rcc

pytestmark = pytest.mark.xdist_group("released")

STUDY = """\
name: manual
tasks: [Walker-v0]
seeds: 0
population: 3
generations: 0
shape: 2x3
mutation_rate: 0.3
ppo_steps: 1024
recipe: tuned
family: C2
budget: 2
restarts: 2
measure_seed: 1
sampler: random
physics: gravity=100
backend: auto
arms:
  reward:
  nsga2:
  floored: {selection: constrained, floor: p40, family: [C2, ID], tasks: Walker-v0, seeds: [0]}
thresholds:
  band: 0.05
  icc_floor: 0.8
  convergence_gain: 0.05
  convergence_rho: 0.9
  family_agreement: 0.7
  win_share: 0.8
  pairs_needed: 5
  noninferiority_margin: 0.05
  matched_reward: 0.01
  competence_floor: 0.5
  floor_share: 0.5
  retention_floor: 0.5
  reward_ceiling: 0.01
  significance: 0.05
"""
HERE = ("--experiment", "manual")
WORKING = (*HERE, "--workers", 1)


@pytest.fixture(scope="module")
def manual(new_project):
    project = new_project()
    (project.folder / "study.yaml").write_text(STUDY)
    project.searches = project.json("study", "study.yaml", "--generations", 1, "--workers", 1)["searches"]
    return project


def assert_has(found, names):
    assert set(names.split()) - set(found) == set()


def files_of(project, run_id):
    folder = Path(project.client.download_artifacts(run_id, ""))
    return [path.relative_to(folder).as_posix() for path in folder.rglob("*")]


def assert_is_a_report(project, run_id, kind):
    run = project.client.get_run(run_id)
    assert (run.data.tags["rcc.kind"], run.info.status) == (kind, "FINISHED")
    assert_has(files_of(project, run_id), "report.html results.json")


def test_a_study_is_registered_and_estimated(manual):
    assert {each["arm"]: each["designs"] for each in manual.searches} == {"reward": 4, "nsga2": 4, "floored": 4}
    (study,) = manual.runs("study", "manual")
    assert study.data.tags["rcc.sha256"] == hashlib.sha256(STUDY.encode()).hexdigest()
    assert json.loads(study.data.tags["rcc.thresholds"])["band"] == 0.05
    assert "study.yaml" in files_of(manual, study.info.run_id)
    estimate = manual.json("study", "study.yaml", "--dry-run", "--workers", 2)
    assert (estimate["searches"], estimate["designs"], estimate["workers"]) == (3, 9, 2)
    assert estimate["core_hours"] >= estimate["hours"] > 0


def test_codesign_finds_the_search_of_the_study_with_the_same_settings(manual):
    options = (
        "--task Walker-v0 --seed 0 --selection nsga2 --arm nsga2 --population 3 --generations 1 --shape 2x3 "
        "--mutation-rate 0.3 --ppo-steps 1024 --recipe tuned --family C2 --budget 2 --restarts 2 --measure-seed 1 "
        "--sampler random --physics gravity=100 --backend compiled"
    )
    (search,) = manual.json("codesign", *options.split(), *WORKING)["searches"]
    assert search in manual.searches
    assert_has(search, "search run_id task arm seed designs failed best_design best_body task_reward competence")
    assert_has(search["declarations"]["competence.C2"], "id summary family bounds task physics budget restarts seed")
    assert_has(search["declarations"]["task_reward"], "id summary recipe ppo steps seed task physics")


def test_a_search_has_its_documented_run(manual):
    (search,) = (run for run in manual.runs("search", "manual") if run.data.params["arm"] == "floored")
    assert_has(search.data.params, "task seed selection floor population shape mutation_rate ppo_steps budget")
    assert_has(search.data.tags, "rcc.schema version.rcc version.numpy version.pymoo")
    curves = "best_reward survivor_reward best_competence.ID survivor_competence.C2 feasible_share"
    for curve in curves.split():
        assert sorted(point.step for point in manual.client.get_metric_history(search.info.run_id, curve)) == [0, 1]
    assert_has(files_of(manual, search.info.run_id), "declarations.json best.gif")


def test_a_design_has_its_documented_run(manual):
    runs = manual.runs("design", "manual")
    (child,) = (run for run in runs if (run.data.params["arm"], run.data.params["generation"]) == ("nsga2", "1"))
    tags = child.data.tags
    assert_has(child.data.params, "design task arm seed generation body parent search selection selected_on recipe")
    assert_has(child.data.metrics, "task_reward learning_curve competence.C2 restart_sd.C2 unstable.C2 selected_score")
    assert manual.client.get_run(tags["mlflow.parentRunId"]).data.tags["rcc.kind"] == "search"
    measured, trained = tags["declaration.C2"], tags["declaration.task_reward"]
    assert json.loads(tags[f"rcc.declaration.{measured}"])["budget"] == 2
    assert list(json.loads(tags["gait.C2"])) == ["f", "kx", "ky", "p"]
    files = f"body.npz body.png competence/C2.{measured}.json policy/{trained}.npz policy/{trained}.json"
    assert_has(files_of(manual, child.info.run_id), files)


def test_a_query_without_rcc_gives_the_design_table(manual, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", manual.uri)
    table = rcc.load_designs("manual")
    pd.testing.assert_frame_equal(table, rcc.load_designs(experiment="manual", tracking_uri=manual.uri))
    assert_has(table, "design task arm seed generation body cuts search parent selection selected_on status recipe")
    assert_has(table, "run_id error task_reward competence.C2 restart_sd.C2 unstable.C2 declaration.task_reward")
    (declaration,) = table["declaration.C2"].unique()
    assert table.attrs["declarations"][declaration]["family"] == "C2"
    query = f"tags.rcc.kind = 'design' and metrics.competence.C2 > -99 and tags.declaration.C2 = '{declaration}'"
    found = mlflow.search_runs(experiment_names=["manual"], filter_string=query)
    theirs = found[["params.arm", "params.body", "metrics.task_reward", "metrics.competence.C2"]]
    ours = table[["arm", "body", "task_reward", "competence.C2"]]
    assert sorted(theirs.to_numpy().tolist()) == sorted(ours.to_numpy().tolist())


def test_measure_takes_a_file_and_a_family_of_ones_own(manual):
    (manual.folder / "body.txt").write_text("3 3 3 3\n3 0 0 3\n")
    options = "--task Carrier-v0 --budget 2 --restarts 1 --seed 4 --sampler qmc --physics mass=2 --backend compiled"
    families = ("--family", "ID,tests.released.mine:Standing")
    first, own = manual.json("measure", "body.txt", *families, *options.split(), *WORKING)["measurements"]
    body, physics = rcc.Body.from_text("3333/3003"), rcc.Physics(mass=2)
    expected = rcc.measure(body, "Carrier-v0", "ID", 2, 1, 4, sampler="qmc", physics=physics)
    assert (first["design"], first["score"]) == (body.id, expected.score)
    assert first["declaration"]["id"] == expected.declaration.id
    assert_has(first, "body cuts unstable restarts")
    assert own["declaration"]["family"] == "Standing"
    assert body.id in [run.data.params["design"] for run in manual.runs("measurement", "manual")]


def test_the_evidence_commands_write_their_reports(manual):
    chosen = (*WORKING, "--task", "Walker-v0", "--arm", "reward", "--family", "C2")
    storage = ("--optuna-storage", "sqlite:///optuna.db")
    validity = manual.json("validate", *chosen, "--bodies", 2, "--compare", "none", "--samplers", "none", *storage)
    assert_has(validity, "tasks invariance notes")
    assert_is_a_report(manual, validity["run_id"], "validation")
    assert (manual.folder / "optuna.db").exists()
    stress = manual.json("stress", *chosen, "--designs", 1, "--retrained", 0)
    assert_is_a_report(manual, stress["run_id"], "stress")
    analysis = manual.json("analyze", *chosen, "--no-measure", "--thresholds", "band=0.1", "--out", "report.html")
    assert_is_a_report(manual, analysis["run_id"], "analysis")
    assert analysis["findings"]["thresholds"]["band"] == 0.1
    assert analysis["validity"]["tasks"] == validity["tasks"]
    assert analysis["stress"]["conditions"] == stress["conditions"]
    assert "<html" in (manual.folder / "report.html").read_text()


def test_a_screened_design_is_a_model(manual, monkeypatch):
    search = ("--search", manual.searches[0]["search"])
    found = manual.json("screen", *WORKING, *search, "--family", "C2,ID", "--register", "walker")
    assert_is_a_report(manual, found["run_id"], "screening")
    tags = manual.client.get_model_version_by_alias("walker", "screened").tags
    assert (tags["design"], tags["confirmed"]) == (found["registered"]["design"], "untested")
    assert_has(tags, "task body arm seed task_reward competence.C2 fresh.C2 policy_reward gait_reward declaration.C2")

    monkeypatch.setenv("MLFLOW_TRACKING_URI", manual.uri)
    model = mlflow.pyfunc.load_model("models:/walker@screened")
    robot = model.unwrap_python_model()
    body = rcc.Body(robot.grid, robot.connections)
    assert body.id == tags["design"]
    gait = model.predict(pd.DataFrame({"step": np.arange(500)}), params={"mode": "gait"})
    earned = rcc.simulate(body, "Walker-v0", gait, physics=rcc.Physics(gravity=100)).total_reward
    assert earned == float(tags["gait_reward"])
    actions = model.predict(model.input_example[["observation"]], params={"mode": "policy"})
    assert actions.shape == (1, body.actuator_count)


def test_a_design_is_drawn_and_exported(manual):
    best = manual.searches[0]["best_design"]
    chosen = (*HERE, "--arm", manual.searches[0]["arm"])
    assert manual.json("render", *chosen, "--design", best[:8], "--out", "best.gif") == {"files": ["best.gif"]}
    assert (manual.folder / "best.gif").read_bytes().startswith(b"GIF8")
    manual.run("export", *chosen, "--design", "best", "--out", "robot")
    folder = manual.folder / "robot"
    names = "body.npz body.json policy.npz ppo.zip vecnormalize.pkl design.json"
    assert_has([path.name for path in folder.iterdir()], names)
    assert [body.id for body in rcc.read_bodies(folder / "body.npz")] == [best]


def test_a_table_is_exported_read_and_imported(manual):
    assert "designs.csv" in manual.json("export", *HERE, "--out", "designs.csv")["files"]
    manual.run("export", *HERE, "--table", "designs.csv", "--arm", "nsga2", "--out", "nsga2.parquet")
    assert pd.read_parquet(manual.folder / "nsga2.parquet")["arm"].tolist() == ["nsga2"] * 4
    part = ("--task", "Walker-v0", "--arm", "reward", "--seed", 0)
    (imported,) = manual.json("import", "designs.csv", *part, "--experiment", "theirs")["searches"]
    assert_has(imported, "search run_id task arm seed with_reward missing_reward zero_reward best_reward left_out")
    ours = manual.designs("manual").query("arm == 'reward'")
    assert manual.designs("theirs")["competence.C2"].tolist() == ours["competence.C2"].tolist()
    assert all("rcc.without_files" in run.data.tags for run in manual.runs("design", "theirs"))


def test_bad_input_ends_with_status_2_and_one_line(manual):
    outcome = manual.attempt("codesign", "--population", 1, *HERE)
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
