import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import rcc
from tests.support import needs_evogym, needs_same_bits, stock_return

pytestmark = pytest.mark.xdist_group("screen")

BODIES = ["333/303", "343/303", "334/303", "443/303"]
SMALL = ("--budget", "4", "--restarts", "2", "--ppo-steps", "1024", "--workers", "1")
CLEAN_PROCESS = """
import json, sys
for name in ("rcc", "torch", "numba", "stable_baselines3"):
    sys.modules[name] = None
import evogym.envs, gymnasium, mlflow, pandas

model = mlflow.pyfunc.load_model("models:/walker@screened")
robot, totals = model.unwrap_python_model(), {}
for mode in ("policy", "gait"):
    env = gymnasium.make("Walker-v0", body=robot.grid, connections=robot.connections)
    observation, totals[mode] = env.reset()[0], 0.0
    for step in range(500):
        given = {"observation": [observation]} if mode == "policy" else {"step": [step]}
        observation, reward, ended, _, _ = env.step(model.predict(pandas.DataFrame(given), {"mode": mode})[0])
        totals[mode] += reward
        if ended:
            break
open(sys.argv[1], "w").write(json.dumps(totals))
"""


def write_table(project, rewards, **columns):
    rows = {"design": [rcc.Body.from_text(text).id for text in BODIES], "task": "Walker-v0", "arm": "reward"}
    rows |= {"seed": 0, "generation": 0, "body": BODIES, "task_reward": rewards}
    pd.DataFrame(rows | {f"competence.{name}": values for name, values in columns.items()}).to_csv(
        project.folder / "designs.csv", index=False
    )
    return rows["design"]


@pytest.fixture(scope="module")
def registered(new_project):
    """Rewards so low that any retraining confirms them."""
    project = new_project()
    write_table(project, [-10, -10.1, -10.2, -20])
    project.run("import", "designs.csv")
    project.first = project.json("screen", *SMALL, "--register", "walker")
    return project


def test_only_what_is_missing_is_measured(project, computed):
    ids = write_table(project, [9.0, 8.9, 8.8, 2.0], C2=[1.0, 3.0, 2.0, 9.0], C3=[1.0, 1.5, np.nan, np.nan])
    choice = project.json("screen", "--table", "designs.csv")["screening"]["searches"][0]["choice"]
    assert (choice["pick"]["design"], choice["gains"]["C2"], choice["gains"]["C3"]) == (ids[1], 2.0, 0.5)
    assert choice["reward_given_up"] == pytest.approx(0.1)
    done = {
        (job.body.id, job.procedure.declaration.family.name, job.procedure.declaration.restarts) for job in computed
    }
    assert done == {(id, *what) for id in ids[:2] for what in (("C2", (3, 4, 5)), ("C3p", (0, 1, 2)))}
    fresh = {job.body.id: job().score for job in list(computed) if job.procedure.declaration.family.name == "C2"}
    assert choice["fresh_gain"] == fresh[ids[1]] - fresh[ids[0]]


def test_a_band_of_one_is_said_plainly(project):
    write_table(project, [9.0, 1.0, 1.0, 1.0])
    assert "the band holds one design" in project.run("screen", "--table", "designs.csv", *SMALL).out


def test_several_families_choose_by_worst_rank(project):
    ids = write_table(project, [9.0, 8.9, 8.8, 8.7], C2=[4, 3, 2, 1], ID=[1, 3, 2, 4], C3=[1] * 4, C3p=[1] * 4)
    found = project.json("screen", "--table", "designs.csv", "--family", "C2,ID")
    assert found["screening"]["searches"][0]["choice"]["pick"]["design"] == ids[1]


def test_a_pick_that_leaves_the_band_is_flagged_and_the_next_is_tried(project):
    write_table(project, [9.0, 8.9, 2.0, 2.0])
    found = project.json("screen", "--table", "designs.csv", *SMALL, "--retrain", "--register", "none")
    assert [each["confirmed"] for each in found["retrained"]] == [False, False]
    assert "failed retraining" in found["screening"]["searches"][0]["choice"]["not_computable"]
    assert sum("LEAVES the band" in note for note in found["notes"]) == 2
    assert project.client.search_registered_models() == []


def test_a_pick_is_registered_once_and_confirmed_later(registered, computed):
    client, design = registered.client, registered.first["registered"]["design"]
    version = client.get_model_version_by_alias("walker", "screened")
    assert (version.tags["design"], version.tags["confirmed"]) == (design, "untested")
    assert client.get_run(version.run_id).data.params["design"] == design
    assert "Q=4" in version.tags["declaration.C3"]
    assert f"{float(version.tags['competence.C2']):.3f}" in version.description
    assert list(client.get_registered_model("walker").aliases) == ["screened"]

    registered.run("screen", *SMALL, "--register", "walker")
    assert computed == []
    registered.run("screen", *SMALL, "--register", "walker", "--retrain")
    assert [(job.body.id, job.procedure.declaration.steps) for job in computed] == [(design, 2048)]
    assert computed[0].procedure.declaration.seed != 0
    (only,) = client.search_model_versions("name = 'walker'")
    assert client.get_model_version_by_alias("walker", "confirmed").version == only.version
    assert only.tags["confirmed"] == "true"


@needs_evogym
@needs_same_bits
def test_the_model_earns_its_scores_in_a_process_without_rcc(registered, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", registered.uri)
    subprocess.run([sys.executable, "-c", CLEAN_PROCESS, tmp_path / "totals.json"], check=True, cwd=tmp_path)
    tags = registered.client.get_model_version_by_alias("walker", "screened").tags
    expected = {"policy": float(tags["policy_reward"]), "gait": float(tags["gait_reward"])}
    assert json.loads((tmp_path / "totals.json").read_text()) == expected
    assert not list((registered.folder / "mlruns").rglob("*.p*kl*"))


@needs_evogym
def test_an_exported_design_opens_in_evogym_and_sb3(registered):
    import evogym
    from stable_baselines3 import PPO

    design = registered.first["registered"]["design"]
    registered.run("export", "--design", design[:6], "--out", "robot")
    folder = registered.folder / "robot"
    grid, connections = np.load(folder / "body.npz").values()
    assert rcc.Body(grid, connections).id == design
    assert evogym.WorldObject.from_json(str(folder / "body.json")).get_structure().tolist() == grid.tolist()
    assert PPO.load(folder / "ppo.zip").action_space.shape == (rcc.Body(grid).actuator_count,)
    policy = rcc.Policy.from_bytes((folder / "policy.npz").read_bytes())
    earned = stock_return(rcc.Body(grid), "Walker-v0", lambda _, observation: policy.act(observation))
    assert earned == pytest.approx(json.loads((folder / "design.json").read_text())["policy"]["reward"], abs=1e-9)


def test_a_bad_model_name_is_refused_before_any_work(registered, computed):
    assert "cannot name a model" in registered.refusal("screen", "--register", "a/b", "--budget", "5")
    assert computed == []


def test_undeclared_scores_are_never_compared_with_new_ones_in_silence(project):
    write_table(project, [9.0, 8.9, 2.0, 2.0], C2=[50.0, np.nan, 1.0, 1.0], C3=[1.0] * 4, C3p=[1.0] * 4)
    found = project.json("screen", "--table", "designs.csv", "--workers", "1")
    assert "1 of the table's competence.C2 values were replaced" in found["notes"][0]
    assert found["screening"]["searches"][0]["choice"]["highest_reward"]["profile"]["C2"] < 11


@pytest.mark.shares_results
def test_a_trial_at_other_settings_settles_nothing_for_later(project):
    project.codesign("--generations", "0")
    before = project.designs()
    project.run("screen", "--budget", "1", "--retrain", "--ppo-steps", "1", "--workers", "1")
    (project.folder / "body.txt").write_text(before["body"].iloc[0].replace("/", "\n"))
    project.run("measure", "body.txt", "--task", "Walker-v0", "--family", "C3", "--budget", "1")
    pd.testing.assert_frame_equal(project.designs(), before)

    project.codesign("--generations", "0", "--physics", "gravity=80")
    for command in (("screen", "--register", "mixed"), ("validate",), ("render",)):
        assert "mixes 2 declarations" in project.refusal(*command)


@pytest.mark.shares_results
def test_fresh_restarts_are_none_of_those_that_the_search_used(project, computed):
    project.codesign("--generations", "0", "--restarts", "4")
    for run_id in project.designs()["run_id"]:
        project.client.log_metric(run_id, "task_reward", 9.0, step=1)
    computed.clear()
    project.run("screen", "--restarts", "1", "--workers", "1")
    assert {job.procedure.declaration.restarts for job in computed} == {(0,), (4, 5, 6)}


@pytest.mark.shares_results
def test_tasks_measured_at_different_budgets_are_not_validated_together(project):
    project.codesign("--generations", "0")
    project.codesign("--generations", "0", "--task", "Carrier-v0", "--budget", "3")
    assert "measured at different settings" in project.refusal("validate")
