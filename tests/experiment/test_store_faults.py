"""What befalls a store between two commands: moves, deletions, damage, a full disk."""

import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest

import rcc
from rcc.lab.dispatcher import Job
from tests.conftest import Project
from tests.support import TINY

pytestmark = pytest.mark.xdist_group("store faults")

SEARCH = ("--shape", "3x3", "--generations", "2")
WIDE = """
import rcc

class Wide(rcc.Family):
    bounds = {f"amplitude_of_harmonic_{number}": (0.0, 0.123456789) for number in range(200)}

    def actions(self, params, x, y, t):
        return 1 + params["amplitude_of_harmonic_199"] * self.sin(9 * t + 3 * x)
"""


@pytest.fixture(scope="module")
def original(new_project):
    project = new_project()
    project.codesign(*SEARCH)
    return project


@pytest.fixture
def copy(original, tmp_path):
    """A copy of the folder is a store of its own."""
    shutil.copytree(original.folder, tmp_path / "copy")
    project = Project(tmp_path / "copy")
    assert len(project.designs()) == 8
    return project


def files_under(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def command(project, *arguments, prefix=(), **options):
    variables = os.environ | {"MLFLOW_TRACKING_URI": project.uri}
    words = [*prefix, sys.executable, "-m", "rcc", *map(str, arguments)]
    return subprocess.run(words, cwd=project.folder, env=variables, capture_output=True, text=True, **options)


def test_a_copied_store_leaves_the_original_alone_and_a_moved_one_goes_on(original, copy, computed, monkeypatch):
    before = files_under(original.folder)
    copy.run("screen", "--register", "walker", "--workers", 1)
    assert files_under(original.folder) == before

    old, moved = copy.folder, Project(copy.folder.rename(copy.folder.with_name("moved it's")))
    computed.clear()
    moved.run("export", "--design", "best", "--out", "robot")
    assert computed == []
    moved.codesign(*SEARCH, "--generations", 3)
    assert (len(moved.designs()), old.exists()) == (10, False)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", moved.uri)
    import mlflow

    assert mlflow.pyfunc.load_model("models:/walker@screened").unwrap_python_model().grid.shape == (3, 3)


@pytest.mark.parametrize("kinds", [["design"], ["search"], ["search", "design"]], ids=" and ".join)
def test_a_run_that_is_deleted_made_again_and_restored_counts_once(copy, kinds):
    before = copy.designs().drop(columns="run_id")
    runs = [run for kind in kinds for run in copy.runs(kind)]
    deleted = [run.info.run_id for run in (runs if "search" in kinds else runs[:1])]
    for run_id in deleted:
        copy.client.delete_run(run_id)
    copy.codesign(*SEARCH)
    for run_id in deleted:
        copy.client.restore_run(run_id)
    pd.testing.assert_frame_equal(copy.designs().drop(columns="run_id"), before)
    assert copy.codesign(*SEARCH)["designs"] == 8


@pytest.mark.parametrize("pattern", ["policy/*.npz", "policy/*.json", "competence/*.json"])
@pytest.mark.parametrize("harm", [Path.unlink, lambda path: os.truncate(path, 90), lambda path: os.truncate(path, 0)])
def test_a_lost_or_cut_file_is_computed_once_and_put_back(copy, computed, pattern, harm):
    design = copy.designs().iloc[0]
    (path,) = (copy.folder / "mlruns" / "0" / design["run_id"] / "artifacts").glob(pattern)
    whole = path.read_bytes()
    harm(path)
    (copy.folder / "body.txt").write_text(design["body"])
    options = ("train", "--ppo-steps", 1024) if "policy" in pattern else ("measure", "--budget", 2, "--restarts", 2)
    for _ in range(2):
        copy.run(*options, "body.txt")
    assert len(computed) == 1
    assert path.stat().st_size == len(whole)
    assert copy.runs("training") == copy.runs("measurement") == []


def test_a_read_only_store_is_analysed_into_a_file_and_refuses_new_work_in_one_line(copy, tmp_path):
    # Root may write anywhere, until it gives up that right.
    prefix = ("setpriv", "--bounding-set", "-dac_override") if os.geteuid() == 0 else ()
    before = files_under(copy.folder)
    subprocess.run(["chmod", "-R", "a-w", copy.folder], check=True)
    try:
        analysed = command(copy, "analyze", "--no-measure", "--out", tmp_path / "report.html", prefix=prefix)
        refused = command(copy, "codesign", *TINY, "--seed", 1, prefix=prefix)
    finally:
        subprocess.run(["chmod", "-R", "u+w", copy.folder], check=True)
    assert analysed.returncode == 0, analysed.stderr
    assert "8 designs" in (tmp_path / "report.html").read_text()
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1), refused.stderr
    assert files_under(copy.folder) == before


def test_a_full_disk_stops_a_search_in_one_line_and_it_resumes(copy, original):
    limit = (copy.folder / "mlflow.db").stat().st_size

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    arguments = ("codesign", *TINY, *SEARCH, "--workers", 1, "--arm", "again")
    stopped = command(copy, *arguments, preexec_fn=fill_the_disk)
    assert (stopped.returncode, "Traceback" in stopped.stderr) == (2, False), stopped.stderr
    assert "same command resumes" in stopped.stderr.splitlines()[-1]
    copy.run(*arguments)
    columns = ["design", "task_reward", "competence.C2"]
    assert (
        copy.designs().query("arm == 'again'")[columns].values.tolist() == original.designs()[columns].values.tolist()
    )


def test_a_family_of_200_parameters_keeps_its_whole_declaration(project):
    (project.folder / "wide.py").write_text(WIDE)
    project.codesign("--family", "wide:Wide", "--generations", 0, "--population", 2)
    table = project.designs()
    declared = table.attrs["declarations"][table.at[0, "declaration.Wide"]]
    assert len(json.dumps(declared)) > 8000
    assert len(declared["bounds"]) == 200

    # As release 1 left it: cut, with no further parts.
    for run in project.runs("design"):
        for name in (name for name in run.data.tags if name.startswith("rcc.continued.")):
            project.client.delete_tag(run.info.run_id, name)
    assert project.designs().attrs == table.attrs


def test_an_experiment_made_in_the_ui_works_while_empty_and_else_names_the_server(copy):
    copy.client.create_experiment("empty", "mlflow-artifacts:/7")
    copy.codesign(*SEARCH, "--experiment", "empty")
    assert len(list((copy.folder / "mlruns").glob("e*/*/artifacts/body.npz"))) == 8
    copy.client.create_run(copy.client.create_experiment("used", "mlflow-artifacts:/8"))
    assert "set MLFLOW_TRACKING_URI to that server" in copy.refusal("codesign", *TINY, "--experiment", "used")


def test_the_default_store_is_mlflow_db_even_beside_an_old_mlruns(tmp_path):
    (tmp_path / "mlruns" / "0").mkdir(parents=True)
    (tmp_path / "mlruns" / "0" / "meta.yaml").write_text("experiment_id: '0'\nname: Default\nlifecycle_stage: active\n")
    (tmp_path / "body.txt").write_text("3 3")
    words = [sys.executable, "-m", "rcc", "import", "body.txt", "--task", "Walker-v0"]
    subprocess.run(words, cwd=tmp_path, check=True, capture_output=True)
    assert Project(tmp_path).designs()["body"].tolist() == ["33"]


def test_a_study_holds_one_lock_however_many_searches_it_has(project, monkeypatch):
    def count_and_stop(job):
        locks.extend(
            each for each in psutil.Process().open_files() if str(project.folder / "mlflow.db.locks") in each.path
        )
        raise KeyboardInterrupt

    locks = []
    monkeypatch.setattr(Job, "__call__", count_and_stop)
    (project.folder / "study.yaml").write_text(
        f"{{name: Default, population: 2, seeds: {list(range(6))}, arms: {{reward: }}}}"
    )
    assert project.attempt("study", "study.yaml", "--workers", 1).code == 130
    assert len(locks) == 1
    assert [run.info.status for run in project.runs("search")] == ["KILLED"] * 6


def test_a_seed_that_a_table_cannot_hold_is_refused_and_an_old_one_spoils_nothing_else(copy):
    (copy.folder / "body.txt").write_text("3 3")
    assert "the limit is" in copy.refusal("import", "body.txt", "--task", "Walker-v0", "--seed", 10**23)
    design = copy.runs("design")[0]
    run = copy.client.create_run("0", tags=design.data.tags)
    for name, value in (design.data.params | {"seed": 10**23, "design": "b0"}).items():
        copy.client.log_param(run.info.run_id, name, value)
    copy.client.set_terminated(run.info.run_id)
    assert "delete that search" in copy.run("export").err
    assert len(pd.read_csv(copy.folder / "designs.csv")) == 8


def test_a_design_that_blows_up_is_said_to_and_is_not_registered(project):
    outcome = project.attempt("codesign", *TINY, "--generations", 0, "--physics", "stiffness=3e11", "--workers", 1)
    assert (outcome.code, "none can breed" in outcome.err) == (2, True)
    assert "is not ranked on task_reward and competence.C2, since every try blew up" in outcome.err
    assert project.designs()[["unstable_best.task_reward", "unstable_best.C2"]].values.tolist() == [[1, 2]] * 4
    found = project.json("screen", "--register", "walker", "--workers", 1)
    assert found["registered"]["version"] is None
    assert "no search has a pick" in found["notes"][-1]
    assert "The task_reward of 4 of the designs is left out" in found["notes"][0]
    assert project.client.search_registered_models() == []
    measured = rcc.Experiment(tracking_uri=project.uri).measure([[3, 3]], budget=2, physics={"stiffness": 3e11})
    assert "blew up" in repr(measured)


def test_a_design_that_blows_up_is_not_registered_even_where_raw_returns_are_ranked(project):
    search = ("--population", 2, "--generations", 0, "--shape", "2x2", "--physics", "stiffness=3e11")
    project.codesign(*search, "--allow-breaches")
    found = project.json("screen", "--register", "walker", "--workers", 1)
    assert "blows up under its policy" in found["notes"][-1]
    assert project.client.search_registered_models() == []


def test_another_experiments_files_on_a_disk_that_is_away_stay_where_they_are(copy):
    theirs = copy.client.create_experiment("theirs", "/not/mounted/mlruns/7")
    copy.client.create_run(theirs)
    copy.designs()
    assert copy.client.get_experiment(theirs).artifact_location == "/not/mounted/mlruns/7"
