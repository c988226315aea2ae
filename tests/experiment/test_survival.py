"""Real processes, real kills, a real server and a real cluster."""

import contextlib
import http.server
import os
import signal
import sqlite3
import subprocess
import sys
import textwrap
import threading
import time

import pandas as pd
import psutil
import pytest
from distributed import Client

import rcc
from rcc.tracking.connection import Connection
from tests.support import TINY, free_port, is_listening, running, wait_for

pytestmark = pytest.mark.xdist_group("survival")

STUDY = """\
name: Default
population: 4
generations: 2
ppo_steps: 1024
budget: 2
restarts: 2
shape: 3x3
arms: {reward: , competence: , weighted: , constrained: {floor: p40}, nsga2: }
"""
FAMILY = """
    import rcc

    class Sway(rcc.Family):
        bounds = {"f": (0.5, 2.0)}

        def actions(self, params, x, y, t):
            return 1 + 0.5 * self.sin(6 * params["f"] * t + 3 * x)
"""
FATAL = """
    import os
    import sys

    import rcc

    class Fatal(rcc.Family):
        bounds = {"f": (0.5, 2.0)}

        def actions(self, params, x, y, t):
            if sys.argv[0].endswith("local.py"):
                os._exit(1)
            return 1 + 0.5 * self.sin(6 * params["f"] * t + 3 * x)
"""
FIRST_STORE = """
import sys
from rcc.tracking import local_store, store

local_store._kept_empty_stores = list
store.Store("Default", sys.argv[1])
"""
# Stands in for a machine whose C library rounds otherwise.
ODD_WORKER = """
import dataclasses

import rcc.workers.jobs
from rcc.proof import prove

rcc.workers.jobs.prove = lambda: dataclasses.replace(prove(), differences=("rollout",))
"""


def record(project):
    """The design table, and every run's every metric point."""
    client, points = project.client, []
    for run in client.search_runs(["0"]):
        place = [run.data.params.get(key, "") for key in ("arm", "design")]
        histories = (client.get_metric_history(run.info.run_id, name) for name in run.data.metrics)
        points += [
            (*place, run.info.status, sorted(run.data.params.items())),
            *((*place, p.key, p.step, p.value) for h in histories for p in h),
        ]
    return project.designs().drop(columns="run_id"), sorted(points, key=str)


def assert_same_record(project, expected):
    table, points = record(project)
    pd.testing.assert_frame_equal(table, expected[0], check_exact=True)
    assert points == expected[1]


def run_count(project):
    with contextlib.suppress(sqlite3.OperationalError):
        database = sqlite3.connect(f"file:{project.folder / 'mlflow.db'}?mode=ro", uri=True)
        with contextlib.closing(database):
            return database.execute("select count(*) from runs").fetchone()[0]
    return 0


def driver(project, *arguments, uri=None):
    log = project.folder / "driver.log"
    return running("rcc", *arguments, log=log, cwd=project.folder, MLFLOW_TRACKING_URI=uri or project.uri)


def finishes(process, project):
    assert process.wait(300) == 0, (project.folder / "driver.log").read_text()


def wait_for_runs(project, process, count):
    wait_for(lambda: run_count(project) >= count or process.poll() is not None, f"{count} runs")
    assert process.poll() is None, (project.folder / "driver.log").read_text()


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    (file := tmp_path_factory.mktemp("study") / "study.yaml").write_text(STUDY)
    return file


@pytest.fixture(scope="module")
def uninterrupted(new_project, study):
    project = new_project()
    project.run("study", study, "--workers", "1")
    assert len(project.designs()) == 40
    return record(project)


def test_a_study_killed_three_times_and_interrupted_once_ends_identically(project, study, uninterrupted):
    # The first kill falls while the store is being created; the others just as a run has been opened.
    with subprocess.Popen([sys.executable, "-c", FIRST_STORE, project.uri]) as process:
        wait_for(lambda: any(project.folder.glob("mlflow.db.locks/*/draft.db")), "the store's draft")
        process.kill()
    for runs in (9, 24):
        with driver(project, "study", study, "--workers", "1") as process:
            wait_for_runs(project, process, runs)
    with driver(project, "study", study, "--workers", "2") as process:
        wait_for_runs(project, process, run_count(project) + 3)
        assert "another command" in project.attempt("study", study).err.splitlines()[-1]
        family = psutil.Process(process.pid).children(recursive=True)
        sockets = [each for member in (psutil.Process(process.pid), *family) for each in member.net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 130
    assert "Traceback" not in (project.folder / "driver.log").read_text()
    project.run("study", study, "--workers", "1")
    assert_same_record(project, uninterrupted)


def test_a_cluster_and_a_server_that_both_falter_give_the_same_study(project, study, uninterrupted, tmp_path):
    port, scheduler_port, log = free_port(), free_port(), tmp_path / "services.log"
    address, uri = f"tcp://127.0.0.1:{scheduler_port}", f"http://127.0.0.1:{port}"
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")

    def server():
        files = ("--backend-store-uri", project.uri, "--artifacts-destination", tmp_path / "files")
        arguments = ("server", "--host", "127.0.0.1", "--port", port, "--workers", 1, *files)
        return running("mlflow", *arguments, log=log, cwd=tmp_path, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")

    def worker(*options):
        # In a folder of its own, and with no address of any store.
        arguments = ("worker", address, "--nthreads", 1, "--no-nanny", *local, *options)
        return running("dask", *arguments, log=log, cwd=tmp_path)

    with contextlib.ExitStack() as services:
        services.enter_context(running("dask", "scheduler", "--port", scheduler_port, *local, log=log))
        doomed, _, first_server = (services.enter_context(each) for each in (worker(), worker(), server()))
        wait_for(lambda: is_listening(port) and is_listening(scheduler_port), "the services")
        with driver(project, "study", study, "--scheduler", address, "--no-report", uri=uri) as process:
            wait_for_runs(project, process, 10)
            doomed.kill()
            wait_for_runs(project, process, 20)
            os.killpg(first_server.pid, signal.SIGKILL)
            time.sleep(1)
            services.enter_context(server())
            finishes(process, project)
        assert_same_record(project, uninterrupted)

        (project.folder / "sway.py").write_text(textwrap.dedent(FAMILY))
        (project.folder / "body.txt").write_text("3 3 3\n3 0 3\n")
        project.uri = uri
        found = project.json("measure", "body.txt", "--family", "sway:Sway", "--budget", 2, "--scheduler", address)
        expected = rcc.measure(rcc.Body.from_text("333/303"), "Walker-v0", "sway:Sway", 2)
        assert found["measurements"][0]["score"] == expected.score

        project.run("export", "--out", "study.zip")
        project.run("import", "study.zip", "--experiment", "copy")
        pd.testing.assert_frame_equal(project.designs("copy").drop(columns="run_id"), uninterrupted[0])

        (tmp_path / "odd.py").write_text(ODD_WORKER)
        services.enter_context(worker("--name", "the-odd-one", "--preload", tmp_path / "odd.py"))
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2)
        outcome = project.run("verify", "--sample", 4, "--scheduler", address)
        assert "8 of the 8 scores" in outcome.out
        assert outcome.err.count("is refused") == 1
        assert "Worker the-odd-one on" in outcome.err


def workers_of(process):
    # Imports start short-lived children of their own.
    with contextlib.suppress(psutil.NoSuchProcess):
        return [child for child in psutil.Process(process.pid).children() if "rcc.workers.local" in child.cmdline()]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_a_stop_while_workers_start_is_one_line_and_leaves_nothing_running(project, study, number):
    with driver(project, "study", study, "--workers", "2") as process:
        workers = wait_for(lambda: workers_of(process), "a worker")
        os.killpg(process.pid, number)
        assert process.wait(60) == 130
    said = [line for line in (project.folder / "driver.log").read_text().splitlines() if line]
    assert (len(said), said[-1][:8]) == (2, "Stopped."), said
    assert {run.info.status for run in project.client.search_runs(["0"])} == {"KILLED", "FINISHED"}
    assert not any(worker.is_running() for worker in workers)


def test_workers_that_keep_dying_stop_the_command_and_fail_no_design(project):
    (project.folder / "fatal.py").write_text(textwrap.dedent(FATAL))
    arguments = ("codesign", *TINY, "--population", 2, "--generations", 0, "--family", "fatal:Fatal")
    with driver(project, *arguments, "--workers", 2) as process:
        assert process.wait(300) == 2
    assert "4 workers in turn died" in (project.folder / "driver.log").read_text().splitlines()[-1]
    assert project.designs().empty
    assert project.json(*arguments, "--workers", 1)["searches"][0]["failed"] == 0


def test_two_drivers_on_different_searches_share_a_fresh_store(project):
    arguments = ("codesign", *TINY, "--workers", "1", "--experiment", "both", "--seed")
    with driver(project, *arguments, 0) as first, driver(project, *arguments, 1) as second:
        finishes(first, project)
        finishes(second, project)
    assert project.designs("both").groupby("seed").size().tolist() == [6, 6]


def test_a_store_that_does_not_answer_is_named_at_once(project):
    project.uri = f"http://127.0.0.1:{free_port()}"
    assert "check MLFLOW_TRACKING_URI" in project.refusal("codesign")


@contextlib.contextmanager
def client_of(handler):
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield Connection(f"http://127.0.0.1:{server.server_port}").client.mlflow
        finally:
            server.shutdown()


def test_a_reply_that_breaks_off_is_asked_for_again():
    reply, asked = b'{"experiment": {"experiment_id": "7", "name": "x"}}', []

    class BreaksOnce(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply[:5] if sum("get-by-name" in path for path in asked) == 1 else reply)

    with client_of(BreaksOnce) as client:
        found = client.get_experiment_by_name("x")
    assert found.experiment_id == "7"
    assert sum("get-by-name" in path for path in asked) == 2


def test_a_run_is_asked_for_again_if_the_server_dies_without_a_reply():
    reply, asked = b'{"run": {"info": {"run_id": "abc"}}}', []

    class HangsUpOnce(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(self.rfile.read(int(self.headers["Content-Length"])))
            if len(asked) > 1:
                self.send_response(200)
                self.end_headers()
                self.wfile.write(reply)

    with client_of(HangsUpOnce) as client:
        run = client.create_run("7")
    assert run.info.run_id == "abc"
    assert len(asked) == 2
