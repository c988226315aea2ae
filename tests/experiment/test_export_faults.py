"""An export is whole, or it fails and leaves the older one as it was."""

import errno
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository

from rcc.io.companions import write_together
from rcc.io.evidence import Evidence, Scope, ScopedEvidence, evidence_beside, read_evidence
from rcc.tracking.access.files import RemoteFolder

SEARCH = ("--population", 2, "--shape", "2x2", "--ppo-steps", 0, "--budget", 1, "--restarts", 2, "--generations", 0)


@pytest.fixture
def searched(project, monkeypatch):
    monkeypatch.setattr("rcc.lab.searching.evolving.comparison_gif", lambda design: b"GIF")
    project.run("codesign", *SEARCH, "--workers", 1)
    return project


def no_room(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


def exported(project):
    return {path.name: path.read_bytes() for path in (project.folder / "out").iterdir()}


def table_of(project):
    return project.designs().drop(columns="run_id")


@pytest.mark.parametrize("name", ["out/all.zip", "out/all.csv"])
def test_a_full_temporary_folder_stops_an_export_and_the_old_one_stays(searched, monkeypatch, name):
    searched.run("export", "--out", "own.csv")
    row = table_of(searched).iloc[0]
    rows = {"rows": [{"task": row["task"], "design": row["design"]}]}
    scope = Scope("validation", "C2", {row["task"]: [row["arm"]]}, 1)
    write_together(evidence_beside([ScopedEvidence(scope, Evidence(rows, {}))], searched.folder / "own.csv"))
    searched.run("import", "own.csv")
    for each in ("out/all.zip", "out/all.csv"):
        searched.run("export", "--out", each)
    assert len(read_evidence(searched.folder / "out/all.csv")) == 1
    before = exported(searched)
    # As a server's are. Files on this machine's disk do not pass through the temporary folder.
    monkeypatch.setattr("rcc.tracking.store.folder_at", RemoteFolder)
    monkeypatch.setattr(LocalArtifactRepository, "_download_file", no_room)
    assert "No space left on device" in searched.refusal("export", "--out", name)
    assert exported(searched) == before


def test_a_table_is_not_replaced_unless_the_files_beside_it_can_be(searched, monkeypatch):
    searched.run("export", "--out", "out/all.csv")
    before, write, written = exported(searched), Path.write_bytes, []
    searched.run("measure", "--family", "C2x", "--workers", 1)

    def write_one(path, content):
        written.append(path)
        return no_room() if written[1:] else write(path, content)

    monkeypatch.setattr(Path, "write_bytes", write_one)
    assert "free some space" in searched.refusal("export", "--out", "out/all.csv")
    assert exported(searched) == before


def test_a_store_that_lost_files_replaces_no_archive_and_still_gives_its_scores(searched, new_project):
    searched.run("export", "--out", "out/all.zip")
    before, run = exported(searched), searched.runs("design")[0].info.run_id
    shutil.rmtree(next(searched.folder.rglob(run)))
    assert f"has lost files of run {run}" in searched.refusal("export", "--out", "out/all.zip")
    assert exported(searched) == before
    assert run in searched.run("export", "--out", "new.zip").err
    (other := new_project()).run("import", searched.folder / "new.zip")
    pd.testing.assert_frame_equal(table_of(other), table_of(searched), check_exact=True)


def test_a_file_that_an_archive_cannot_hold_is_named(searched):
    searched.client.log_text(searched.runs("search")[0].info.run_id, "mine", "notes.md")
    assert "goes without notes.md" in searched.run("export", "--out", "all.zip").err


def test_an_archive_holds_the_scores_and_trials_of_an_older_twin(searched, new_project, computed):
    searched.run("measure", "--family", "C2x", "--family", "C1", "--workers", 1)
    older = searched.runs("design")[0].info.run_id
    searched.client.delete_run(older)
    searched.run("codesign", *SEARCH, "--workers", 1)
    searched.run("measure", "--family", "C1", "--sampler", "qmc", "--workers", 1)
    searched.client.restore_run(older)
    assert len(searched.runs("design")) == 3
    searched.run("export", "--out", "all.zip")
    with zipfile.ZipFile(searched.folder / "all.zip") as archive:
        assert sum("competence/C2x." in name for name in archive.namelist()) == 2

    (other := new_project()).run("import", searched.folder / "all.zip")
    assert table_of(other)["competence.C2x"].count() == 2
    pd.testing.assert_frame_equal(table_of(other), table_of(searched), check_exact=True)
    computed.clear()
    for design in table_of(other)["design"]:
        other.run("export", "--design", design, "--family", "C2x")
    assert computed == []
