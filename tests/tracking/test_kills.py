"""A kill leaves no run RUNNING and no temporary file, once another command has opened the experiment."""

import signal
import subprocess
import sys

import pytest

from rcc.basics.interrupts import terminate_as_interrupt, uninterrupted
from rcc.basics.scratch import scratch_folder
from rcc.tracking.run import Entry
from rcc.tracking.store import Store

STUCK_WHILE_WRITING = """
import sys
from rcc.basics.scratch import scratch_folder
from rcc.tracking.access.files import Folder
from rcc.tracking.run import Entry
from rcc.tracking.search_run import SearchRequest, running
from rcc.tracking.searches import SearchIdentity
from rcc.tracking.store import Store

def stick(*_):
    with scratch_folder() as folder:
        (folder / "report.html").touch()
        print("stuck", flush=True)
        input()

store = Store("Default", sys.argv[1])
identity = SearchIdentity({"task": "Walker-v0", "arm": "mine", "seed": 0, "archive": "", "selection": ""})
with running(store, [SearchRequest(identity)]):
    Folder.write = stick
    store.record("analysis", "half written", Entry(files={"report.html": b""}))
"""


def statuses(project):
    return [run.info.status for run in project.client.search_runs(["0"])]


def test_runs_are_left_alone_while_their_runner_lives_and_ended_once_it_is_killed(project, tmp_path, monkeypatch):
    Store("Default", project.uri)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    command = [sys.executable, "-c", STUCK_WHILE_WRITING, project.uri]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as runner:
        assert runner.stdout.readline() == "stuck\n"
        project.run("status")
        with scratch_folder():
            assert statuses(project) == ["RUNNING"] * 2
        runner.kill()
    assert len(list(tmp_path.glob("rcc-scratch-*/report.html"))) == 1
    project.run("status")
    assert statuses(project) == ["KILLED"] * 2
    assert len(list((project.folder / "mlflow.db.locks").iterdir())) <= 2  # those of creating and of naming arms
    subprocess.run([sys.executable, "-c", "from rcc.basics.scratch import *\nwith scratch_folder(): pass"], check=True)
    assert list(tmp_path.glob("rcc-scratch-*")) == []


def test_what_an_earlier_release_left_running_is_ended_but_not_a_users_own_run(project):
    store = Store("Default", project.uri)
    old = store.start("design", "unsigned", Entry())
    theirs, noted = project.client.create_run("0"), project.client.create_run("0")
    Store(uri=project.uri, project_run=noted.info.run_id).sign_off()
    store.begin_command()
    assert [store.run(each).status for each in (old.id, theirs.info.run_id, noted.info.run_id)] == [
        "KILLED",
        "RUNNING",
        "RUNNING",
    ]


def test_a_closed_terminal_interrupts_once_and_lets_a_run_be_written_to_its_end():
    usual, written = signal.signal(signal.SIGHUP, signal.SIG_DFL), []
    try:
        with pytest.raises(KeyboardInterrupt), terminate_as_interrupt(), uninterrupted():
            assert signal.getsignal(signal.SIGHUP) != signal.SIG_DFL
            for part in range(2):
                signal.raise_signal(signal.SIGHUP)
                written.append(part)
        assert (written, signal.getsignal(signal.SIGHUP)) == ([0, 1], signal.SIG_DFL)
    finally:
        signal.signal(signal.SIGHUP, usual)
