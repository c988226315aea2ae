"""The demo's experiment, taken through validate, stress, analyze, render and export."""

import html
import json
import shlex
import shutil
from pathlib import Path

import optuna
import pandas as pd
import pytest
from PIL import Image

import rcc
from rcc.io.evidence import read_evidence
from rcc.io.tables import read_table

pytestmark = pytest.mark.xdist_group("evidence")

DEMO = ("--experiment", "demo", "--workers", "1")


@pytest.fixture(scope="module")
def demo(new_project):
    project = new_project()
    project.outcome = project.json("demo", "--ppo-steps", "1024", "--budget", "2", "--workers", "1")
    return project


def artifacts(project, run_id):
    return Path(project.client.download_artifacts(run_id, ""))


def test_the_demo_leaves_paired_arms_a_screening_and_a_report(demo):
    assert demo.designs("demo").groupby("arm").size().to_dict() == {"nsga2": 12, "reward": 12}
    version = demo.client.get_model_version_by_alias("demo-walker", "screened")
    assert version.tags["design"] == demo.outcome["screening"]["result"]["registered"]["design"]
    rewards = demo.designs("demo").query("arm == 'reward'").set_index("design")["task_reward"]
    band = [each["design"] for each in demo.outcome["band"]]
    assert set(band) == set(rewards.index[rewards >= rewards.max() - 0.05 * abs(rewards.max())])
    assert band[0] == version.tags["design"]
    assert Image.open(demo.folder / "demo-walker.gif").n_frames > 100
    folder = artifacts(demo, demo.outcome["analysis"]["run_id"])
    assert (demo.folder / "demo-report.html").read_bytes() == (folder / "report.html").read_bytes()
    assert "Design experiment" in (folder / "report.html").read_text()
    assert Image.open(folder / "figures" / "the-best-design-in-motion.png").size[0] > 500
    assert len(list(folder.glob("tables/*.csv"))) > 3


def test_validate_measures_what_its_checks_need_and_analyze_takes_it_in(demo):
    storage = f"sqlite:///{demo.folder / 'optuna.db'}"
    arguments = ("--bodies", 5, "--compare", "C2x,ID", "--samplers", "qmc", "--optuna-storage", storage)
    found = demo.json("validate", *DEMO, *arguments)
    changes = {each["family"]: each["largest_change"] for each in found["invariance"]}
    assert changes["C2"] == changes["C2x"] == 0 < changes["ID"]
    assert len(optuna.get_all_study_names(storage)) == 5 * 4 * 3
    table = demo.designs("demo")
    assert table.dropna(subset="competence.C2x")["design"].nunique() == 5
    assert table["declaration.C2"].nunique() == 1
    demo.run("validate", *DEMO, "--bodies", 2, "--compare", "none", "--samplers", "none", "--budget", 1)
    assert demo.json("analyze", *DEMO)["validity"]["tasks"] == found["tasks"]


def test_stress_covers_every_group(demo):
    found = demo.json("stress", *DEMO, "--designs", 1, "--retrained", 1, "--arm", "reward")
    assert {each["group"] for each in found["conditions"]} == {
        "driver",
        "start",
        "physics",
        "policy",
        "effort",
        "capacity",
        "control",
    }
    assert list(found["budgets"]["Walker-v0"]) == ["x0.5", "x1", "x2"]
    assert demo.json("analyze", *DEMO)["stress"]["conditions"] == found["conditions"]
    assert demo.json("analyze", *DEMO, "--arm", "nsga2", "--no-measure")["stress"] is None


@pytest.mark.parametrize("name", ["designs.csv", "designs.parquet"])
def test_an_exported_table_gives_the_same_findings(demo, name, computed):
    demo.run("export", "--experiment", "demo", "--out", name)
    table, stored = read_table(demo.folder / name).to_frame(), demo.designs("demo")
    pd.testing.assert_frame_equal(table, stored.drop(columns="run_id"), check_exact=True)
    assert table.attrs == stored.attrs
    reader = pd.read_csv if name.endswith("csv") else pd.read_parquet
    assert len(reader(demo.folder / name)) == len(stored)
    assert demo.json("analyze", *DEMO, "--table", name)["findings"] == demo.json("analyze", *DEMO)["findings"]
    assert computed == []


@pytest.fixture(scope="module")
def checked(new_project):
    """Two arms that were validated and stressed, and their table."""
    project = new_project()
    for selection in ("reward", "competence"):
        project.codesign("--selection", selection)
    project.run("validate", "--workers", 1, "--bodies", 4, "--compare", "ID", "--samplers", "none", "--retrained", 2)
    project.run("stress", "--workers", 1, "--designs", 1, "--retrained", 0, "--arm", "reward")
    project.files = project.json("export")["files"]
    project.report = project.json("analyze", "--no-measure")
    return project


def copy_table(checked, project):
    for name in checked.files:
        shutil.copy(checked.folder / name, project.folder)
    return project.folder / "designs.evidence.json"


def checks_in(report):
    return report["validity"], report["stress"]


def test_a_table_carries_its_validation_and_stress_to_a_machine_with_no_store(checked, project, computed):
    assert checked.files == ["designs.csv", "designs.declarations.json", "designs.evidence.json", "designs.study.json"]
    assert all(checks_in(checked.report))
    path = copy_table(checked, project)
    path.write_text(json.dumps(json.loads(path.read_text()), indent=2), encoding="utf-8-sig", newline="\r\n")
    assert checks_in(project.json("analyze", "--table", "designs.csv", "--no-measure")) == checks_in(checked.report)
    assert computed == []


def test_evidence_is_imported_once_and_exported_again_and_never_hides_newer_evidence(checked, project):
    path = copy_table(checked, project)
    project.run("import", "designs.csv")
    assert checks_in(project.json("analyze", "--no-measure")) == checks_in(checked.report)
    project.run("export", "--out", "again.parquet")
    assert (project.folder / "again.parquet.evidence.json").read_bytes() == path.read_bytes()
    project.run("validate", "--workers", 1, "--bodies", 3, "--compare", "none", "--samplers", "none")
    project.run("import", "again.parquet")
    assert (len(project.runs("validation")), len(project.runs("stress"))) == (2, 1)
    assert project.json("analyze", "--no-measure")["validity"]["tasks"][0]["designs"] == 3


def test_evidence_stays_with_the_designs_that_it_is_about(checked, project):
    copy_table(checked, project)
    project.run("import", "designs.csv", "--arm", "reward")
    assert (len(project.runs("validation")), len(project.runs("stress"))) == (0, 1)
    pd.read_csv(checked.folder / "designs.csv", dtype=str).groupby("arm").head(1).to_csv(
        project.folder / "designs.csv", index=False
    )
    outcome = project.run("analyze", "--table", "designs.csv", "--no-measure", "--json")
    assert json.loads(outcome.out)["validity"] is None
    assert "some of their designs are gone" in outcome.err
    checked.run("export", "--arm", "competence", "--out", project.folder / "designs.csv")
    assert read_evidence(project.folder / "designs.csv") == []


def test_a_second_table_of_the_same_name_leaves_the_firsts_evidence_alone(checked, project):
    before = (path := copy_table(checked, project)).read_bytes()
    project.run("export", "--table", "designs.csv", "--arm", "competence", "--out", "designs.parquet")
    assert path.read_bytes() == before


def test_the_evidence_of_a_removed_search_leaves_the_report(project):
    with rcc.Experiment("gone", tracking_uri=project.uri, workers=1) as lab:
        (search,) = set(lab.evaluate([[[3, 3]], [[3, 4]]], arm="a", ppo_steps=0, budget=2)["search"])
        lab.evaluate([[[4, 3]], [[4, 4]]], arm="a", seed=1, ppo_steps=0, budget=2)
        lab.stress(designs=1, retrained=0)
        assert lab.analyze(measure=False).result.stress is not None
        lab.remove(search)
        assert lab.analyze(measure=False).result.stress is None


@pytest.mark.parametrize(
    "damage", [lambda text: text.replace('"restart":0', '"restart":7', 1), lambda text: text[:-9], lambda _: "[]"]
)
def test_damaged_evidence_is_refused_before_anything_is_imported(checked, project, damage):
    path = copy_table(checked, project)
    path.write_text(damage(path.read_text()))
    assert "designs.evidence.json: " in project.refusal("import", "designs.csv")
    assert not (project.folder / "mlflow.db").exists()
    assert "designs.evidence.json: " in project.refusal("analyze", "--table", "designs.csv", "--no-measure")


def test_an_export_never_replaces_its_source_or_pairs_a_body_with_anothers_policy(demo, project):
    table, folder = project.folder / "designs.csv", project.folder / "robot"
    demo.run("export", "--experiment", "demo", "--out", table)
    demo.run("export", "--experiment", "demo", "--design", "best", "--out", folder)
    before = {path: path.read_bytes() for path in (table, *folder.iterdir())}
    assert "is the table being read" in project.refusal("export", "--table", table, "--arm", "reward")
    assert "holds a policy" in project.attempt("export", "--table", table, "--design", "best", "--out", folder).err
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize("command", ["analyze", "stress", "render"])
def test_a_second_family_is_refused_where_it_would_be_ignored(demo, command):
    assert "works on one family" in demo.refusal(command, "--experiment", "demo", "--family", "C2,ID")


def test_render_draws_policy_and_gait_side_by_side(demo):
    (name,) = demo.json("render", "--experiment", "demo")["files"]
    table = demo.designs("demo")
    assert name == f"{table.loc[table['task_reward'].idxmax(), 'design']}.gif"
    gif = Image.open(demo.folder / name)
    assert gif.n_frames > 20
    assert gif.size[0] > 2 * gif.size[1]
    assert "match 'zzz'" in demo.refusal("render", "--experiment", "demo", "--design", "zzz")


@pytest.mark.shares_results
def test_render_draws_the_matched_pair_with_the_more_competent_on_top(project):
    project.codesign("--generations", "0")
    assert "has no pair" in project.refusal("render", "--design", "pair")
    table = project.designs().sort_values("competence.C2")
    for run_id, reward in zip(table["run_id"], (9.0, 9.01, 9.02, 3.0), strict=True):
        project.client.log_metric(run_id, "task_reward", reward, step=1)
    (name,) = project.json("render", "--design", "pair")["files"]
    assert name == f"{table['design'].iloc[2]}-{table['design'].iloc[1]}.gif"
    assert Image.open(project.folder / name).size == (646, 452)


@pytest.mark.shares_results
def test_a_censored_search_comes_with_the_command_that_extends_it(project):
    for selection in ("reward", "competence"):
        project.codesign("--selection", selection, "--arm", f"it's {selection}")
    own = project.designs().query("selection == 'reward'")
    project.client.log_metric(own.query("generation == 1")["run_id"].iloc[0], "task_reward", 9.0, step=1)
    found = project.json("analyze", "--workers", "1", "--retrain", "--out", "page.html")
    (note,) = found["notes"]
    assert note in html.unescape((project.folder / "page.html").read_text())
    assert project.designs()["retrained_reward"].count() >= 2
    for command in note.partition(": ")[2].split(" && "):
        project.run(*shlex.split(command)[1:])
    assert project.designs().groupby("arm")["generation"].max().tolist() == [2, 2]
