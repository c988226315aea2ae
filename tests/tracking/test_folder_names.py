"""Stores in folders whose names mean something in an address."""

import contextlib
import shlex
import shutil
import sqlite3

import mlflow
import pytest

import rcc
from rcc.tracking import local_store
from rcc.tracking.local_store import create_database
from rcc.tracking.run import Entry
from rcc.tracking.store import Store

NAMES = ["a%41b", "q?x", "q?x=1", "no#1", "it's é 100%"]
FILES = {"note.txt": b"kept"}


def spell_locations(database, old, new, tables=("experiments", "runs")):
    with contextlib.closing(sqlite3.connect(database)) as sql, sql:
        for table in tables:
            column = "artifact_uri" if table == "runs" else "artifact_location"
            sql.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old, new))


@pytest.mark.parametrize("name", NAMES)
def test_everything_stays_in_the_folder_and_the_printed_address_opens_it(tmp_path, monkeypatch, name):
    (folder := tmp_path / name).mkdir()
    monkeypatch.chdir(folder)
    for experiment in ("Default", "named"):
        store = Store(experiment)
        run_id = store.record("analysis", "one", Entry(files=FILES))
    printed = shlex.split(store.link().partition("--backend-store-uri ")[2].removesuffix(")"))[0]
    monkeypatch.chdir(tmp_path)
    for uri in (printed, f"sqlite:///{folder}/mlflow.db?timeout=9" if "?" in name else store.connection.uri):
        assert Store("named", uri, create=False).read(store.run(run_id), "note.txt") == b"kept"
    assert [each.path for each in mlflow.MlflowClient(printed).list_artifacts(run_id)] == ["note.txt"]
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert {path.name for path in folder.iterdir()} == {"mlflow.db", "mlflow.db.locks", "mlruns"}
    assert len(list(folder.rglob("note.txt"))) == 2


def test_a_new_store_is_built_in_such_a_folder_and_clears_away_a_killed_attempt(tmp_path):
    database = tmp_path / "a%41b?c#d" / "mlflow.db"
    (abandoned := database.parent / "locks" / "tmp1").mkdir(parents=True)
    (abandoned / "draft.db").write_text("half")
    create_database(database, abandoned.parent)
    assert sorted(tmp_path.rglob("*")) == [database.parent, abandoned.parent, database]
    location = mlflow.MlflowClient(local_store.uri_of(database)).get_experiment("0").artifact_location
    assert local_store.local_path(location) == database.parent / "mlruns" / "0"


def test_a_model_is_registered_and_loads_in_such_a_folder(tmp_path, tmp_path_factory, monkeypatch):
    (folder := tmp_path / "a%41b?c#d").mkdir()
    monkeypatch.chdir(folder)
    with rcc.Experiment(workers=1) as lab:
        lab.evaluate([[[3, 3]], [[3, 4]]], ppo_steps=1024, budget=2)
        lab.screen(register="walker")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", local_store.uri_of(folder / "mlflow.db"))
    assert list(tmp_path.iterdir()) == [folder]
    # MLflow misreads the path of a model that it loads in place.
    model = mlflow.pyfunc.load_model("models:/walker@screened", dst_path=str(tmp_path_factory.mktemp("model")))
    assert model.unwrap_python_model().grid.shape == (1, 2)


@pytest.mark.parametrize(("recorded", "now_in"), [("a%41b", "a%41b"), ("aAb", "a%41b"), ("a%41b", "renamed")])
def test_the_files_that_an_earlier_release_put_in_another_folder_come_home(tmp_path, recorded, now_in):
    folder, astray = tmp_path / "a%41b", tmp_path / "aAb"
    run_id = Store("named", local_store.uri_of(folder / "mlflow.db")).record("analysis", "one", Entry(files=FILES))
    spell_locations(folder / "mlflow.db", folder.as_uri(), str(tmp_path / recorded))
    shutil.move(folder / "mlruns", astray / "mlruns")
    folder = folder.rename(tmp_path / now_in)
    store = Store("named", local_store.uri_of(folder / "mlflow.db"))
    shutil.rmtree(astray)
    assert store.read(store.run(run_id), "note.txt") == b"kept"


def test_a_move_is_followed_where_the_old_folder_was_spelled_in_two_cases(tmp_path):
    folder = tmp_path / "Lab"
    run_id = Store("named", f"sqlite:///{folder}/mlflow.db").record("analysis", "one", Entry(files=FILES))
    spell_locations(folder / "mlflow.db", "/Lab/", "/lab/", ["runs"])
    store = Store("named", f"sqlite:///{folder.rename(tmp_path / 'moved')}/mlflow.db")
    assert store.read(store.run(run_id), "note.txt") == b"kept"
