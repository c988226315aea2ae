"""What rcc takes from MLflow's own settings."""

import os
import subprocess
import sys

import mlflow
import pytest

import rcc
from rcc.tracking.store import Store

SMALL = {"ppo_steps": 0, "budget": 2, "restarts": 1}


@pytest.fixture
def chosen(project, monkeypatch):
    """The id of an experiment in the current store. Whatever `set_experiment` leaves behind is undone."""
    monkeypatch.setenv("MLFLOW_TRACKING_URI", project.uri)
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", "")
    monkeypatch.setattr(mlflow.tracking.fluent, "_active_experiment_id", None)
    return Store("chosen").experiment_id


def test_set_experiment_chooses_unless_a_name_or_another_store_is_given(chosen, project, new_project, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "from the shell")
    mlflow.set_experiment("chosen")
    rcc.Experiment(workers=1).evaluate([[3, 3]], **SMALL)
    assert rcc.load_designs()["body"].tolist() == project.designs("chosen")["body"].tolist() == ["33"]
    assert Store(uri=project.uri, fallback="demo").experiment == "chosen"
    assert Store("named").experiment == "named"
    assert Store(uri=new_project().uri).experiment == "from the shell"


def test_the_variable_with_an_id_chooses_and_a_wrong_one_is_named(chosen, project, monkeypatch):
    (project.folder / "body.txt").write_text("3 3")
    command = ("import", "body.txt", "--task", "Walker-v0")
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", chosen)
    project.run(*command)
    assert project.designs("chosen")["body"].tolist() == ["33"]
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "other")
    assert "means the experiment 'chosen', but MLFLOW_EXPERIMENT_NAME is 'other'" in project.refusal(*command)
    for wrong in ("77", "chosen"):
        monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", wrong)
        assert f"MLFLOW_EXPERIMENT_ID gives the id {wrong!r}" in project.refusal(*command)


def test_a_result_is_reused_however_many_experiments_are_newer(project, computed):
    rcc.Experiment("old", project.uri, workers=1).evaluate([[3, 3]], **SMALL)
    client = project.client
    for number in range(101):
        client.create_experiment(f"newer {number}")
    rcc.Experiment("new", project.uri, workers=1).evaluate([[3, 3]], **SMALL)
    assert len(computed) == 1


@pytest.mark.parametrize(
    ("imports", "setting", "is_off"), [("mlflow, rcc", None, True), ("rcc, mlflow", "false", False)]
)
def test_telemetry_is_off_unless_the_user_turns_it_on(tmp_path, imports, setting, is_off):
    # The script calls nothing that MLflow would report. MLflow's own exception for tests is taken away.
    script = f"""
import {imports}
from mlflow.telemetry import utils
utils._IS_IN_CI_ENV_OR_TESTING = False
print(utils.is_telemetry_disabled())"""
    variables = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name} | {"DO_NOT_TRACK": ""}
    variables |= {"CI": "true"} | ({"MLFLOW_DISABLE_TELEMETRY": setting} if setting else {})
    done = subprocess.run([sys.executable, "-c", script], env=variables, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == f"{is_off}\n", done.stderr
