"""The demo's experiment, taken through validate, stress, analyze, render and export."""

import html
import shlex
from pathlib import Path

import optuna
import pandas as pd
import pytest
from PIL import Image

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
    assert demo.designs("demo").groupby("arm").size().to_dict() == {"nsga2": 16, "reward": 16}
    version = demo.client.get_model_version_by_alias("demo-walker", "screened")
    assert version.tags["design"] == demo.outcome["screening"]["result"]["registered"]["design"]
    folder = artifacts(demo, demo.outcome["analysis"]["run_id"])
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


def test_render_draws_the_matched_pair_with_the_more_competent_on_top(project):
    project.codesign("--generations", "0")
    assert "has no pair" in project.refusal("render", "--design", "pair")
    table = project.designs().sort_values("competence.C2")
    for run_id, reward in zip(table["run_id"], (9.0, 9.01, 9.02, 3.0), strict=True):
        project.client.log_metric(run_id, "task_reward", reward, step=1)
    (name,) = project.json("render", "--design", "pair")["files"]
    assert name == f"{table['design'].iloc[2]}-{table['design'].iloc[1]}.gif"
    assert Image.open(project.folder / name).size == (646, 452)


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
