"""The short way to a SQLite store gives what MLflow's own client gives."""

import gzip
import math
import re
import sqlite3
import subprocess
import sys

import pytest

from rcc.tracking import local_store
from rcc.tracking.access.calls import StoreError
from rcc.tracking.access.client import Client
from rcc.tracking.access.files import Folder
from rcc.tracking.access.sqlite import SqliteClient, opened
from rcc.tracking.connection import Connection
from rcc.tracking.run import Entry

POINTS = [("curve", 2.0, 5), ("curve", 9.0, 1), ("curve", 1.0, 5), ("curve", 2.0, 5), ("third", 1 / 3, 0)]
ODD_POINTS = [("nan", math.nan, 0), ("up", math.inf, 0), ("down", -math.inf, 0), ("whole", 3, 0)]
TIMES = ("creation_time", "last_update_time", "end_time")


def write(client):
    """Gives the ids of the runs."""
    experiment = client.add_experiment("it's é", "/files/e")
    for text in ("first", "second"):
        client.tag_experiment(experiment, "note", text)
    ids = []
    for number, status in enumerate(["FINISHED", "FAILED", "RUNNING", "FINISHED"]):
        tags = {"rcc.kind": "design" if number else "search", "mlflow.parentRunId": f"p{number % 2}", "blank": ""}
        ids.append(run := client.add_run(experiment, f"run {number}", tags, 1000 + number).id)
        for points in (POINTS, POINTS[1:2] + ODD_POINTS):
            client.log(run, Entry({"design": f"b{number % 2}", "seed": 1}, {"blank": "x" * 8000}, points), 7)
        client.set_status(run, "KILLED")
        client.set_status(run, status)
    client.log(ids[0], Entry({"long": "x" * 6001}, {"mlflow.runName": "renamed"}, [("a/b", 1, 0)]), 7)
    for run in (*ids[:2], ids[0]):
        client.name_task(client.run(run), "it's-v0")
    client.mlflow.delete_run(ids[3])
    return ids


def every_row(database, ids):
    """Of every table. Ids and the clock's times differ between any two stores."""
    found = {}
    with opened(database) as sql:
        sql.row_factory = sqlite3.Row
        for (table,) in sql.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            rows = [dict(row) for row in sql.execute(f"SELECT * FROM {table}")]
            texts = [repr(row | {name: bool(row.get(name)) for name in (*TIMES, "deleted_time")}) for row in rows]
            for number, run_id in enumerate(ids):
                texts = [text.replace(run_id, str(number)) for text in texts]
            found[table] = sorted(re.sub("[0-9a-f]{32}", "", text.replace(str(database.parent), "")) for text in texts)
    return found


@pytest.fixture(scope="module")
def written(new_project):
    connection = Connection(new_project().uri)
    assert isinstance(connection.client, SqliteClient)
    return connection, write(connection.client)


def test_every_row_is_as_in_a_store_that_mlflow_built_and_wrote(written, tmp_path):
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    connection, ids = written
    uri = f"sqlite:///{tmp_path}/mlflow.db"
    SqlAlchemyStore(uri, str(tmp_path / "mlruns"))
    their_ids = write(Client(uri))
    ours, theirs = every_row(connection.database, ids), every_row(tmp_path / "mlflow.db", their_ids)
    assert len(ours["metrics"]) == 4 * 8 + 1
    assert ours == theirs
    assert [each.dataset.name for each in connection.client.mlflow.get_run(ids[1]).inputs.dataset_inputs] == ["it's-v0"]


@pytest.mark.parametrize(
    ("conditions", "options", "expected"),
    [
        ([], {}, [2, 1, 0]),
        ([], {"deleted": True}, [3]),
        (["tags.rcc.kind = 'design'"], {"limit": 1, "oldest_first": True}, [1]),
        (["params.design = 'b0'", "attributes.status = 'FINISHED'"], {}, [0]),
        (["tags.`mlflow.parentRunId` = 'p0'", "tags.rcc.kind = 'design'"], {}, [2]),
        (["metrics.whole >= 3", "tags.blank LIKE '%'"], {}, [2, 1, 0]),
        (["metrics.whole >= 10"], {}, []),
    ],
)
def test_the_same_runs_are_found(written, conditions, options, expected):
    connection, ids = written
    ours, theirs = (
        list(each.runs(["1"], conditions, **options)) for each in (connection.client, Client(connection.uri))
    )
    assert [ids.index(run.id) for run in ours] == expected
    for run in ours + theirs:
        assert math.isnan(run.metrics.pop("nan"))
    assert ours == theirs


def test_the_same_experiments_are_found(written):
    connection, _ = written
    assert list(connection.client.experiments()) == list(Client(connection.uri).experiments())


def test_what_mlflow_refuses_is_refused(written):
    connection, ids = written
    client, before = connection.client, every_row(connection.database, ids)
    for attempt, cause in [
        (lambda: client.log(ids[0], Entry({"seed": 2})), "Changing param values"),
        (lambda: client.log(ids[0], Entry(metrics=[("a<b", 1, 0)])), "Names may only contain"),
        (lambda: client.log(ids[3], Entry(tags={"late": "1"})), "must be in the 'active' state"),
        (lambda: client.set_status(ids[3], "FAILED"), "must be in the 'active' state"),
        (lambda: client.run("0" * 32), "not found"),
        (lambda: client.add_experiment("it's é", "/other"), "UNIQUE"),
    ]:
        with pytest.raises(StoreError, match=cause):
            attempt()
    assert every_row(connection.database, ids) == before


def test_tables_that_a_newer_mlflow_has_changed_are_left_to_it(project):
    with opened(Connection(project.uri).database) as sql, sql:
        sql.execute("ALTER TABLE runs ADD COLUMN owner TEXT")
    assert type(Connection(project.uri).client) is Client


def test_no_file_is_reached_outside_its_run(tmp_path):
    for name in ("../beside", str(tmp_path / "beside")):
        with pytest.raises(StoreError, match="within a run"):
            Folder(tmp_path / "run").write({name: b""})
    assert list(tmp_path.iterdir()) == []


def test_a_damaged_empty_store_is_built_again_and_kept_where_it_can_be(tmp_path, monkeypatch):
    (blocked := tmp_path / "a file").touch()
    (kept := tmp_path / "kept.gz").write_bytes(gzip.compress(b"a store" * 100)[:-9])
    monkeypatch.setattr(local_store, "_kept_empty_stores", lambda: [blocked / "kept.gz", kept])
    assert Connection(f"sqlite:///{tmp_path}/mlflow.db").client.experiment("0").location == f"{tmp_path}/mlruns/0"
    assert gzip.decompress(kept.read_bytes()).startswith(b"SQLite format 3")
    assert str(tmp_path).encode() not in gzip.decompress(kept.read_bytes())


def test_a_search_in_a_new_store_does_not_load_mlflow(written, tmp_path):
    words = ["codesign", "--ppo-steps=0", "--selection=competence", "--budget=1", "--population=2", "--generations=0"]
    program = f"import sys, rcc.cli; rcc.cli.main({words}); assert 'mlflow' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True, capture_output=True)
