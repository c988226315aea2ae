import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from rcc.basics.errors import InputError
from rcc.competence.measurement import MeasuringProcedure
from rcc.io import tables
from rcc.io.companions import write_together
from rcc.io.formats import parquet
from rcc.io.readers import read_bodies
from rcc.io.tables import csv_text
from rcc.table import DesignTable
from rcc.tasks.environment import Environment
from rcc.values.declarations import read_declaration

HEADER = "design,task,arm,seed,generation,body,task_reward,competence.C2\n"
CLEAN = HEADER + "007,Walker-v0,NA,0,0,033,8.125,\n1e5,Walker-v0,reward,1,12,3/4,-0.25,0.5\n"

DECLARED = MeasuringProcedure.of(Environment("Walker-v0")).declaration.to_dict()

both_formats = pytest.mark.parametrize("name", ["designs.csv", "designs.PARQUET"])


@pytest.fixture
def table():
    return pd.DataFrame(
        {
            "design": ["007", "1e5"],
            "task": "Walker-v0",
            "arm": ["NA", "reward"],
            "seed": [0, 1],
            "generation": [0, 12],
            "body": ["033", "3/4"],
            "task_reward": [8.125, -0.25],
            "competence.C2": [np.nan, 0.5],
        }
    )


def read_table(path):
    return tables.read_table(path).to_frame()


def write_table(frame, path):
    declarations = {name: read_declaration(each) for name, each in frame.attrs.get("declarations", {}).items()}
    rows = frame.copy()
    rows.attrs.clear()
    write_together(tables.table_files(DesignTable(rows, declarations), path))


def read_csv(folder, text):
    (folder / "designs.csv").write_bytes(text.encode())
    return read_table(folder / "designs.csv")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ",").replace("competence,", "competence."),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n,,,\n\n"),
        'Results: design, task and "body\n\n' + CLEAN,
        CLEAN.replace(HEADER, HEADER.title()).replace("Task_Reward", "Task Reward"),
        CLEAN.replace("8.125,", "8.125e+00,n/a").replace(",12,", ",12.0,").replace("-0", "\N{MINUS SIGN}0"),
        CLEAN.replace("1e5", HEADER + "1e5"),
        "," + CLEAN.replace("007", "0,007").replace("1e5", "1,1e5"),
    ],
)
def test_tables_as_people_save_them(tmp_path, table, text):
    read = read_csv(tmp_path, text)
    assert_frame_equal(read, table, check_exact=True)
    assert read.attrs["declarations"] == {}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("8.125", "good", "line 2, column task_reward: 'good'"),
        ("8.125", "1e999", "line 2, column task_reward: '1e999' is not a finite"),
        ("8.125", '"8,125"', "line 2, column task_reward: '8,125' has a comma"),
        ("-0.25", "-0,25", "line 3: its 9 cells do not line up"),
        (",0.5", "", "line 3: its 7 cells do not line up"),
        (",12,", ",1.5,", "line 3, column generation: '1.5' is not a whole"),
        (",12,", ",,", "line 3, column generation: the cell is blank"),
        ("3/4", "04-Mar", "line 3, column body: '04-Mar' is not a body"),
        ("3/4", "3" * 21, "line 3, column body: the grid is 1 x 21"),
        ("NA", '"open', "line 2: not valid CSV"),
        ("arm", "leg", "the table lacks arm"),
        ("competence.C2", "Seed", "the column seed appears twice"),
        (HEADER, "", "no header found"),
    ],
)
def test_a_refusal_names_the_file_line_and_cause(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=f"designs.csv: {cause}"):
        read_csv(tmp_path, CLEAN.replace(old, new))


@both_formats
def test_every_kind_of_column_and_the_declarations_come_back(tmp_path, table, name):
    table["seed"] = [2**62 + 1, 0]
    table["declaration.C2"] = ["1234e5", None]
    table["cuts"] = np.nan
    table["unstable.C2"] = [0, 3]
    own = {"note": ["a,\n'b'", ""], "count": [1, 2], "mass": [0.1, np.nan], "kept": [True, False]}
    table = table.assign(**own, lot=["01", "02"]).set_axis([5, 5])
    table.attrs["declarations"] = {"1234e5": DECLARED}
    write_table(table, tmp_path / name)
    read = read_table(tmp_path / name)
    expected = table.assign(**{"declaration.C2": ["1234e5", ""], "cuts": "", "unstable.C2": [0.0, 3.0]})
    assert_frame_equal(read, expected.reset_index(drop=True), check_exact=True)
    assert read.attrs == table.attrs
    assert [body.text for body in read_bodies(tmp_path)] == ["033", "3/4"]


@both_formats
def test_an_empty_table_replaces_a_full_one_with_its_declarations(tmp_path, table, name):
    table.attrs["declarations"] = {"old": DECLARED}
    write_table(table, tmp_path / name)
    table.attrs = {}
    write_table(table[:0], tmp_path / name)
    read = read_table(tmp_path / name)
    assert_frame_equal(read, table[:0])
    assert read.attrs["declarations"] == {}


@both_formats
def test_a_refused_write_keeps_the_old_file(tmp_path, table, name):
    write_table(table, tmp_path / name)
    with pytest.raises(InputError, match="row 1, column task_reward"):
        write_table(table.assign(task_reward=np.inf), tmp_path / name)
    assert_frame_equal(read_table(tmp_path / name), table)


def test_other_formats_and_broken_declarations_are_refused(tmp_path, table):
    with pytest.raises(InputError, match="end the name in"):
        write_table(table, tmp_path / "designs.xlsx")
    with pytest.raises(InputError, match="not a table file"):
        read_table(tmp_path / "designs.xlsx")
    (tmp_path / "designs.declarations.json").write_text("[]")
    with pytest.raises(InputError, match=r"designs\.declarations\.json: the declarations are not"):
        read_csv(tmp_path, CLEAN)


def test_size_limits_apply_before_reading(tmp_path, table, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(201_000_000)
    with pytest.raises(InputError, match="limit is 200 MB"):
        read_table(tmp_path / "huge.csv")
    table.loc[[0] * 20_000].to_parquet(tmp_path / "repeats.parquet", index=False)
    monkeypatch.setattr(parquet, "MAX_UNPACKED_TABLE_BYTES", 1_000_000)
    with pytest.raises(InputError, match="the unpacked file is"):
        read_table(tmp_path / "repeats.parquet")
    table.assign(error="long" * 250).loc[[0] * 2000].to_parquet(tmp_path / "strings.parquet", index=False)
    with pytest.raises(InputError, match="unpacked so far"):
        read_table(tmp_path / "strings.parquet")


def test_spreadsheets_see_formulas_as_text_and_numbers_as_numbers():
    report = pd.DataFrame({"=arm": pd.Categorical(["=cmd()", "-1", "@a", "plain"]), "gain": -1.5})
    assert list(csv.reader(io.StringIO(csv_text(report)))) == [
        ["'=arm", "gain"],
        ["'=cmd()", "-1.5"],
        ["'-1", "-1.5"],
        ["'@a", "-1.5"],
        ["plain", "-1.5"],
    ]


@settings(
    max_examples=80,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.lists(st.text("='+-@\t\r\n \",;a1é\u2028", max_size=5), min_size=2, max_size=2),
    st.lists(st.floats(allow_infinity=False), min_size=2, max_size=2),
)
def test_any_text_and_any_float_survive_csv_exactly(tmp_path, table, arms, rewards):
    changed = table.assign(arm=arms, task_reward=rewards)
    write_table(changed, tmp_path / "designs.csv")
    assert_frame_equal(read_table(tmp_path / "designs.csv"), changed, check_exact=True)


def test_a_respelt_heading_keeps_its_declaration(tmp_path):
    headings = "Declaration.Task Reward,DECLARATION.FRESH.C2,Declaration.Body"
    read = read_csv(tmp_path, f"{HEADER.strip()},{headings}\n007,Walker-v0,NA,0,0,033,8.125,,t1,d1,d2\n")
    assert read.iloc[0, -3:].to_dict() == {
        "declaration.task_reward": "t1",
        "declaration.fresh.C2": "d1",
        "declaration.Body": "d2",
    }
