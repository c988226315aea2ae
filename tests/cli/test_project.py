"""The project's files, and the commands as `mlflow run` runs them."""

import json
import runpy
import shlex
import shutil
import subprocess
import sys

import pytest
import yaml

import rcc
from rcc.cli import cli, project
from tests.support import ROOT, needs_evogym, running


def test_mlproject_is_in_step_with_the_commands():
    stored = yaml.safe_load((ROOT / "MLproject").read_text())
    assert stored == project.project()
    assert stored["entry_points"]["codesign"]["parameters"]["budget"]["default"] == "48"


@pytest.mark.parametrize("name", cli.commands)
def test_an_entry_points_defaults_are_the_commands(name, monkeypatch, tmp_path):
    from mlflow.projects._project_spec import load_project

    command, received = cli.commands[name], []
    monkeypatch.setattr(command, "callback", lambda **given: received.append(given))
    required = {key: str(tmp_path / "file") for key, each in project.parameters(command).items() if each.required}
    (tmp_path / "file").touch()
    _, _, module, *words = shlex.split(load_project(str(ROOT)).get_entry_point(name).compute_command(required, None))
    monkeypatch.setattr(sys, "argv", [module, *words])
    runpy.run_module(module, run_name="__main__")
    cli.main([name, *required.values()], standalone_mode=False)
    assert received[0] == received[1]


def test_mlflow_run_makes_the_search_and_resumes_it(new_project):
    ours = new_project()
    (copy := ours.folder / "checkout").mkdir()
    for name in ("rcc", "entrypoints"):
        (copy / name).symlink_to(ROOT / name)
    for name in ("MLproject", "conda.yaml"):
        shutil.copy(ROOT / name, copy)
    settings = ["population=2", "generations=0", "ppo_steps=1024", "budget=2", "mutation_rate=1e-1", "arm=it's mine"]
    arguments = [word for setting in settings for word in ("-P", setting)]
    log = ours.folder / "log"
    for _ in range(2):
        command = ("run", copy, "-e", "codesign", "--env-manager", "local", "--experiment-name", "mine", *arguments)
        with running("mlflow", *command, log=log, cwd=ours.folder) as process:
            assert process.wait(300) == 0, log.read_text()
    (search,), (pointer,) = ours.runs("search", "mine"), ours.runs("command", "mine")
    assert search.data.tags["mlflow.project.entryPoint"] == "codesign"
    assert "results are in" in pointer.data.tags["mlflow.note.content"]
    assert ours.designs("mine")["arm"].tolist() == ["it's mine"] * 2


def test_importing_rcc_and_asking_for_help_load_nothing_heavy():
    script = """
import sys, rcc, rcc.cli
for name in rcc.cli.cli.commands:
    rcc.cli.main([name, "--help"])
sys.exit(str({"torch", "mlflow", "numba", "numpy", "pandas"} & set(sys.modules)))"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr.strip() == "set()"


def test_every_public_name_loads():
    assert all(getattr(rcc, name) for name in rcc.__all__)
    assert not hasattr(rcc, "private")


@needs_evogym
def test_the_benchmark_compares_the_same_rollouts_and_prints_json_alone(tmp_path):
    command = [sys.executable, "-m", "rcc", "benchmark", "--bodies", "1", "--stock-rollouts", "1", "--json"]
    *tasks, mean = json.loads(subprocess.run(command, capture_output=True, check=True, cwd=tmp_path).stdout)["suites"][
        "score"
    ]
    assert [row["identical_returns"] for row in tasks] == [True] * 3
    for ratio in ("ratio", "ratio_of_one_env", "ratio_of_16_envs"):
        assert min(row[ratio] for row in tasks) <= mean[ratio] <= max(row[ratio] for row in tasks)
