"""A real `mlflow run`, from a folder that is not the project's."""

import os
import shutil
import signal

import psutil
import pytest

from rcc.tracking.store import Store
from tests.support import ROOT, running, wait_for

FAMILY = """
import pathlib, time
import rcc

class Mine(rcc.Family):
    bounds = {"swing": (0.0, 0.5)}

    def actions(self, params, x, y, t):
        return 1 + params["swing"] * self.sin(9 * t + 3 * x)

def __getattr__(name):
    if name != "Stuck":
        raise AttributeError(name)
    pathlib.Path("stuck").touch()
    time.sleep(300)
"""


@pytest.fixture
def mlflow_run(project, tmp_path):
    for name in ("rcc", "entrypoints"):
        (tmp_path / name).symlink_to(ROOT / name)
    for name in ("MLproject", "conda.yaml"):
        shutil.copy(ROOT / name, tmp_path)
    Store("Default", project.uri)
    (project.folder / "mine.py").write_text(FAMILY)
    (project.folder / "body.txt").write_text("3 3\n\n")

    def start(entry_point, *settings):
        words = [word for setting in settings for word in ("-P", setting)]
        command = ("run", tmp_path, "-e", entry_point, "--env-manager", "local", *words)
        log = project.folder / "log"
        return running("mlflow", *command, log=log, cwd=project.folder, MLFLOW_TRACKING_URI="sqlite:///mlflow.db")

    return start


def test_files_modules_and_the_store_are_those_of_the_users_folder(project, tmp_path, mlflow_run):
    (tmp_path / "mine.py").write_text("raise SystemExit('the module in the project')")
    (project.folder / "rcc").mkdir()
    (project.folder / "rcc" / "__init__.py").write_text("raise SystemExit('another checkout')")
    (project.folder / "two.json").write_text("[[[3, 3]], [[3, 4]]]")
    for entry_point, *settings in [
        ("measure", "path=two.json", "family=mine:Mine", "budget=2", "restarts=1", "workers=2"),
        ("import", "path=body.txt", "task=Walker-v0"),
        ("export", "out=table.csv"),
    ]:
        with mlflow_run(entry_point, *settings) as process:
            assert process.wait(300) == 0, (project.folder / "log").read_text()
    assert [("competence.Mine" in run.data.metrics) for run in project.runs("measurement")] == [True] * 2
    assert (project.folder / "table.csv").is_file()
    assert {path.name for path in tmp_path.iterdir()} == {"rcc", "entrypoints", "MLproject", "conda.yaml", "mine.py"}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL], ids=lambda number: number.name)
def test_a_kill_does_not_leave_its_run_running(project, mlflow_run, number):
    with mlflow_run("measure", "path=body.txt", "family=mine:Stuck") as process:
        wait_for((project.folder / "stuck").exists, "the command to start")
        children = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, number)
        wait_for(lambda: not any(map(is_alive, children)), "the command to end")
    if number == signal.SIGKILL:
        project.run("status")
    assert [run.info.status for run in project.client.search_runs(["0"])] == ["KILLED"]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
