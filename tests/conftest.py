import contextlib
import inspect
import io
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest

import rcc
from rcc.cli import main
from tests.support import TINY, text_of

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.setdefault("OMP_NUM_THREADS", "1")
for variable in ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_ID", "MLFLOW_EXPERIMENT_NAME", "MLFLOW_RUN_ID"):
    os.environ.pop(variable, None)


def pytest_configure(config):
    config.addinivalue_line(
        "markers",
        "shares_results: the test only needs some scores, so it may get those that another test computed. "
        "Never mark one that compares two computations, as by resuming, repeating or verifying.",
    )


@dataclass
class Printed:
    code: int
    out: str
    err: str


class Project:
    """A user's folder with its own store, in which commands run in this process."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.uri = f"sqlite:///{self.folder / 'mlflow.db'}"

    def attempt(self, *arguments):
        out, err, code = io.StringIO(), io.StringIO(), 0
        with pytest.MonkeyPatch.context() as patch, contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            patch.chdir(self.folder)
            patch.setenv("MLFLOW_TRACKING_URI", self.uri)
            try:
                main([str(argument) for argument in arguments])
            except SystemExit as stop:
                code = stop.code
        return Printed(code, out.getvalue(), err.getvalue())

    def run(self, *arguments):
        outcome = self.attempt(*arguments)
        assert outcome.code == 0, outcome.err
        return outcome

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").out)

    def analysis(self, *arguments):
        """What `analyze` prints, and all the text of its report."""
        printed = self.run("analyze", *arguments, "--out", "analysis.html").out
        return printed, text_of((self.folder / "analysis.html").read_text(encoding="utf-8").partition("<script")[0])

    def refusal(self, *arguments):
        outcome = self.attempt(*arguments)
        assert outcome.code != 0
        assert outcome.out == ""
        assert outcome.err.count("\n") == 1, outcome.err
        return outcome.err

    def codesign(self, *arguments):
        return self.json("codesign", *TINY, "--workers", "1", *arguments)["searches"][-1]

    def designs(self, experiment="Default"):
        return rcc.load_designs(experiment, tracking_uri=self.uri)

    @property
    def client(self):
        from mlflow import MlflowClient

        return MlflowClient(self.uri, self.uri)

    def runs(self, kind, experiment="Default"):
        identifier = self.client.get_experiment_by_name(experiment).experiment_id
        return self.client.search_runs([identifier], f"tags.rcc.kind = '{kind}'")


@pytest.fixture(scope="session")
def new_project(tmp_path_factory):
    return lambda: Project(tmp_path_factory.mktemp("project"))


@pytest.fixture
def project(new_project):
    made = new_project()
    yield made
    shutil.rmtree(made.folder)


@pytest.fixture
def computed(monkeypatch):
    """The jobs that this process computes from now on, as opposed to finding them in the store."""
    from rcc.lab.dispatcher import Job

    monkeypatch.setattr("rcc.workers.pool.core_count", lambda: 1)  # or long jobs would go to workers, uncounted
    jobs, compute = [], Job.__call__
    monkeypatch.setattr(Job, "__call__", lambda job: jobs.append(job) or compute(job))
    return jobs


@pytest.fixture(scope="session", autouse=True)
def own_settings_folder(tmp_path_factory):
    """rcc notes there which task modules the user has named."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("settings")))
        yield


@pytest.fixture(scope="session", autouse=True)
def short_animations():
    """The GIF that ends a search takes as long as a tiny search does. Here it has an eighth of its frames."""
    from rcc.lab import animation
    from rcc.lab.searching import evolving

    def draw(design):
        with mock.patch.object(inspect.getmodule(animation.side_by_side_gif), "_STEPS_PER_FRAME", 24):
            return animation.comparison_gif(design)

    with mock.patch.object(evolving, "comparison_gif", draw):
        yield


@pytest.fixture(scope="session", autouse=True)
def closing_report():
    """The report that ends an import or a study takes seconds. To have it, set this as `Experiment._report`."""
    write = rcc.Experiment._report
    with mock.patch.object(rcc.Experiment, "_report", lambda _: None):
        yield write


@pytest.fixture(scope="session")
def earlier_results():
    return {}


@pytest.fixture(autouse=True)
def shared_results(request, earlier_results, monkeypatch):
    """Tests marked `shares_results` compute each job once between them. Every other test computes its own."""
    if not request.node.get_closest_marker("shares_results"):
        return
    from rcc.lab.dispatcher import Job

    compute = Job.__call__

    def compute_once(job):
        key = job, job.procedure.environment.backend
        if key not in earlier_results:
            earlier_results[key] = compute(job)
        return earlier_results[key]

    monkeypatch.setattr(Job, "__call__", compute_once)
