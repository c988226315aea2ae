"""What release 2 stored opens whole. `release_2.py` says what that is. Its own CSV files hold the expected values."""

import json

import gymnasium
import mlflow
import numpy as np
import pandas as pd
import pytest

import rcc
import rcc.envs
from tests.released.release_2.cases import OWN
from tests.stored.release_2 import TINY
from tests.support import needs_same_bits

HONEST = ("kept", "terrain", "own", "untrained", "stopped")
KEPT = ("--experiment", "kept")


def as_text(file):
    table = pd.read_csv(file, dtype=str, keep_default_na=False)
    return table.sort_values(["search", "design"], ignore_index=True)


def assert_holds_what_was_exported(project, experiment, file):
    project.run("export", "--experiment", experiment, "--out", "now.csv")
    then, now = as_text(file), as_text(project.folder / "now.csv")
    # `train-best` left the recipe blank. An import fills it in from the reward's declaration.
    now.loc[(then["recipe"] == "") & (then["task_reward"] != ""), "recipe"] = ""
    pd.testing.assert_frame_equal(now[then.columns], then)
    declared = file.with_suffix(".declarations.json"), project.folder / "now.declarations.json"
    assert json.loads(declared[1].read_text()) == json.loads(declared[0].read_text())


def play(policy, body):
    env = gymnasium.make("rcc/Walker-v0", body=body)
    observation, total, over = env.reset()[0], 0.0, False
    while not over:
        observation, reward, ended, truncated, _ = env.step(policy(observation))
        total, over = total + reward, ended or truncated
    return total


def test_the_store_holds_its_tables(release_2):
    for name in (*HONEST, "chance"):
        assert_holds_what_was_exported(release_2, name, release_2.folder / f"{name}.csv")


@pytest.mark.parametrize("suffix", ["csv", "parquet", "zip"])
def test_its_exports_are_imported_into_a_new_store(release_2, new_project, suffix):
    theirs = new_project()
    for name in (*HONEST, "chance"):
        theirs.run("import", release_2.folder / f"{name}.{suffix}", "--experiment", name)
        assert_holds_what_was_exported(theirs, name, release_2.folder / f"{name}.csv")
    found = theirs.json("analyze", *KEPT, "--no-measure")
    assert found["validity"]["tasks"] and found["stress"]["conditions"]
    if suffix == "zip":
        assert found["findings"]["thresholds"]["band"] == 0.1
        assert len(theirs.runs("tuning", "kept")) == 1


def test_a_table_with_scores_from_a_breach_opens(release_2, new_project):
    for suffix in ("csv", "parquet", "zip"):
        theirs = new_project()
        theirs.run("import", release_2.folder / f"breach.{suffix}", "--experiment", "breach")
        assert len(theirs.designs("breach")) == len(release_2.designs("breach")) == 4


def test_its_study_is_complete_and_its_evidence_is_read(release_2, computed):
    assert len(release_2.json("study", "study.yaml", "--workers", 1)["searches"]) == 2
    assert len(release_2.runs("search", "kept")) == 2
    found = release_2.json("analyze", *KEPT, "--no-measure")
    assert found["findings"]["thresholds"]["band"] == 0.1
    from_table = release_2.json("analyze", "--table", "kept.parquet", "--no-measure")
    assert from_table["validity"]["tasks"] == found["validity"]["tasks"] != []
    assert from_table["stress"]["conditions"] == found["stress"]["conditions"] != []
    assert computed == []


@needs_same_bits
def test_its_stopped_search_ends_as_an_uninterrupted_one(release_2, new_project):
    (experiment,) = release_2.json("status", "--experiment", "stopped")["experiments"]
    assert [each["state"] for each in experiment["searches"]] == ["stopped"]
    anew = new_project()
    for project in (release_2, anew):
        project.run(*f"codesign --seed 5 --generations 2 {TINY} --experiment stopped".split())
    resumed, whole = (project.designs("stopped") for project in (release_2, anew))
    columns = ["search", "generation", "body", "parent", "task_reward", "competence.C2"]
    assert len(resumed) == 4
    pd.testing.assert_frame_equal(resumed[columns], whole[columns], check_exact=True)


@pytest.mark.parametrize(
    ("experiment", "options"), [("terrain", "--task bumps"), ("own", f"--task {OWN}:Shove --algorithm {OWN}:Climber")]
)
def test_its_search_on_a_task_of_ones_own_extends(release_2, experiment, options):
    (release_2.folder / "bumps.json").unlink()
    before = release_2.designs(experiment)
    release_2.run(*f"codesign {options} --generations 2 {TINY} --experiment {experiment}".split())
    after = release_2.designs(experiment)
    assert (set(after["search"]), after["generation"].max()) == (set(before["search"]), 2)
    kept = after.query("generation < 2").reset_index(drop=True)
    pd.testing.assert_frame_equal(kept[before.columns], before, check_exact=True)


def test_its_removed_search_is_restored(release_2):
    (experiment,) = release_2.json("status", "--experiment", "untrained")["experiments"]
    (removed,) = experiment["removed"]
    release_2.run("restore", removed["search"], "--experiment", "untrained")
    assert release_2.designs("untrained")["search_algorithm"].value_counts().to_dict() == {"map-elites": 3, "random": 2}


@needs_same_bits
@pytest.mark.parametrize("experiment", ["kept", "terrain", "chance"])
def test_its_numbers_repeat(release_2, experiment):
    outcome = release_2.run("verify", "--experiment", experiment, "--workers", 1)
    assert "PASS" in outcome.out
    assert "not checked" not in outcome.out


def test_its_training_and_measurement_on_a_task_with_chance_are_still_there(release_2):
    (training,), (measurement,) = (release_2.runs(kind, "chance") for kind in ("training", "measurement"))
    release_2.run("export", "--experiment", "chance", "--out", "again.zip")
    release_2.run("import", "again.zip", "--experiment", "again")
    assert [run.data.metrics for run in release_2.runs("training", "again")] == [training.data.metrics]
    assert [run.data.metrics for run in release_2.runs("measurement", "again")] == [measurement.data.metrics]


def test_its_design_is_exported_with_the_same_gaits_and_policy(release_2, computed):
    release_2.run("export", *KEPT, "--arm", "reward", "--design", "best", "--out", "again")
    then, now = release_2.folder / "robot", release_2.folder / "again"
    for name in ("gait.csv", "tuned-gait.csv", "actuators.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(now / name), pd.read_csv(then / name), check_exact=True)
    np.testing.assert_equal(dict(np.load(now / "policy.npz")), dict(np.load(then / "policy.npz")))
    assert computed == []


@needs_same_bits
def test_its_policy_and_its_model_earn_what_they_recorded(release_2, monkeypatch):
    (body,) = rcc.read_bodies(release_2.folder / "robot" / "body.npz")
    policy = rcc.Policy.from_bytes((release_2.folder / "robot" / "policy.npz").read_bytes())
    rewards = release_2.designs("kept").query("arm == 'reward'").set_index("design")["task_reward"]
    assert play(policy.act, body) == rewards[body.id]

    monkeypatch.setenv("MLFLOW_TRACKING_URI", release_2.uri)
    tags = release_2.client.get_model_version_by_alias("kept", "screened").tags
    body, model = rcc.Body.from_text(tags["body"]), mlflow.pyfunc.load_model("models:/kept@screened")
    gait = model.predict(pd.DataFrame({"step": np.arange(500)}), {"mode": "gait"})
    assert rcc.simulate(body, tags["task"], gait).total_reward == float(tags["gait_reward"])
    served = play(lambda seen: model.predict(pd.DataFrame({"observation": [seen]}))[0], body)
    assert served == float(tags["policy_reward"])
