"""What each release stored must keep opening."""

import json
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest

import rcc
from rcc.io.tables import read_table
from rcc.tasks.environment import Environment
from rcc.tasks.episodes import record
from rcc.tracking.schema import SCHEMA_VERSION
from tests.stored.snapshot import SNAPSHOTS, unpack, upgrade
from tests.support import needs_same_bits

pytestmark = pytest.mark.xdist_group("stored")

KEPT = ("--experiment", "kept")


@pytest.fixture(scope="module", params=range(1, SCHEMA_VERSION + 1))
def old(request, new_project):
    project = new_project()
    unpack(SNAPSHOTS / f"schema-{request.param}.zip", project.folder)
    upgrade(project)
    return project


@pytest.mark.parametrize("name", ["designs.csv", "designs.parquet"])
def test_the_store_and_its_exports_hold_the_same_table(old, name):
    exported, stored = read_table(old.folder / name).to_frame(), old.designs("kept")
    assert len(exported) == 12
    pd.testing.assert_frame_equal(stored[exported.columns], exported, check_exact=True)
    assert stored.attrs == exported.attrs
    assert old.designs("imported")["competence.C2"].tolist() == stored.query("arm == 'nsga2'")["competence.C2"].tolist()


def test_its_study_resumes_and_its_evidence_is_read_without_computing(old, computed):
    assert len(old.json("study", "study.yaml", "--workers", 1)["searches"]) == len(old.runs("search", "kept")) == 2
    found = old.json("analyze", *KEPT, "--no-measure")
    assert found["findings"]["thresholds"]["band"] == 0.1
    assert found["validity"]["tasks"] and found["stress"]["conditions"]
    assert computed == []


@needs_same_bits
def test_its_policies_and_its_model_earn_what_they_recorded(old, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", old.uri)
    tags = old.client.get_model_version_by_alias("kept", "screened").tags
    body, model = rcc.Body.from_text(tags["body"]), mlflow.pyfunc.load_model("models:/kept@screened")
    gait = model.predict(pd.DataFrame({"step": np.arange(500)}), {"mode": "gait"})
    assert rcc.simulate(body, tags["task"], gait).total_reward == float(tags["gait_reward"])

    old.run("export", *KEPT, "--design", tags["design"], "--out", "robot")
    policy = rcc.Policy.from_bytes((old.folder / "robot" / "policy.npz").read_bytes())
    batch = Environment(tags["task"]).open(body, 1)
    rollout = record(batch, lambda _, which: policy.act(batch.observe(which)))
    assert rollout.total_reward == float(tags["policy_reward"])
    served = model.predict(pd.DataFrame({"observation": list(rollout.observations[:1])}))
    assert served.tolist() == rollout.actions[:1].tolist()


def test_its_import_is_found_again_and_its_search_extends_around_the_old_rewards(old):
    before = old.designs("kept")
    old.run("import", "designs.csv", "--arm", "nsga2", "--experiment", "imported")
    assert len(old.runs("search", "imported")) == 1
    old.run("study", "study.yaml", "--generations", 2, "--workers", 1)
    after = old.designs("kept")
    assert after.groupby("arm").size().tolist() == [8, 8]
    kept = after.query("generation < 2").reset_index(drop=True)
    pd.testing.assert_frame_equal(kept[before.columns], before, check_exact=True)
    assert set(kept["arithmetic.task_reward"]) == {""}
    assert set(after.query("generation == 2")["arithmetic.task_reward"]) == {"portable-1"}


@pytest.mark.parametrize("experiment", ["kept", "imported"])
def test_smaller_policies_are_compared_with_a_training_of_the_same_arithmetic(old, experiment):
    arguments = ("--experiment", experiment, "--arm", "nsga2", "--designs", 1, "--retrained", 1, "--workers", 1)
    run_id = old.json("stress", *arguments)["run_id"]
    rows = pd.DataFrame(json.loads(Path(old.client.download_artifacts(run_id, "inputs.json")).read_text())["rows"])
    capacity = rows[rows["group"] == "capacity"].set_index("condition")
    design = old.designs(experiment).set_index("design").loc[capacity["design"][:1]].iloc[0]
    today = rcc.train(rcc.Body.from_text(design["body"]), "Walker-v0", steps=1024).reward
    assert set(capacity["nominal"]) == {capacity.at["64x64", "value"]} == {today} != {design["task_reward"]}
    assert rows.set_index("condition").at["x1", "value"] == today
