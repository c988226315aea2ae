"""A body is known by its content, and a search that lists one twice must agree with itself."""

import shutil

import pandas as pd
import pytest

import rcc
from rcc.analysis.findings import analyze
from rcc.analysis.thresholds import Thresholds
from rcc.io.finished_searches import read_finished_searches
from rcc.io.tables import read_table
from tests.support import RELEASE_1_STUDY

STUDY = RELEASE_1_STUDY / "designs.csv"
HEADER = "design,task,arm,seed,generation,body,task_reward,parent,cuts\n"


def study_rows():
    return pd.read_csv(STUDY, dtype=str, keep_default_na=False)


def saved(rows, folder):
    rows.to_csv(folder / "designs.csv", index=False)
    shutil.copy(STUDY.with_suffix(".declarations.json"), folder)
    return folder / "designs.csv"


def typed(folder, lines):
    (folder / "typed.csv").write_text(HEADER + lines)
    return folder / "typed.csv"


def test_designs_numbered_within_each_search_are_still_their_bodies(tmp_path):
    rows = study_rows()
    numbers = rows.groupby(["arm", "seed"]).cumcount().astype(str)
    table = read_table(saved(rows.assign(design=numbers), tmp_path))
    assert table.rows["design"].tolist() == rows["design"].tolist()
    assert table.rows["design_label"].tolist() == numbers.tolist()
    (task,) = analyze(table, family="C2", thresholds=Thresholds()).tasks
    assert (task.designs, round(task.explained.variance, 3)) == (527, 0.325)


def test_one_body_under_two_names_is_one_design_and_parents_follow(tmp_path):
    lines = "a,T,x,0,0,33/33,1,,0|1\nb,T,y,0,0,33/33,1,,1|0\nc,T,y,0,1,34,2,b,\n"
    rows = read_table(typed(tmp_path, lines)).rows
    shared = rcc.Body.from_text("33/33", "0|1").id
    assert rows["design"].tolist() == [shared, shared, rcc.Body.from_text("34").id]
    assert rows["parent"].tolist() == ["", "", shared]


def test_names_that_match_the_bodies_one_to_one_are_kept(tmp_path):
    rows = read_table(typed(tmp_path, "a,T,x,0,0,33,1,,\nb,T,x,0,0,34,2,,\na,U,x,0,0,34,2,,\n")).rows
    assert rows["design"].tolist() == ["a", "b", "a"]
    assert "design_label" not in rows


@pytest.mark.parametrize("read", [read_table, read_finished_searches])
@pytest.mark.parametrize("copies_come_first", [False, True])
def test_repeats_with_another_reward_are_refused_by_line(tmp_path, read, copies_come_first):
    rows = study_rows()
    copies = rows[rows["arm"] == "nsga2"]
    copies = copies.assign(task_reward=copies["task_reward"].astype(float) + 3)
    path = saved(pd.concat([copies, rows] if copies_come_first else [rows, copies]), tmp_path)
    second = 302 if copies_come_first else 602
    with pytest.raises(rcc.InputError, match=f"line 2 and .*line {second} give one body .* task_reward.*299 more"):
        read(path)
    assert len(rcc.read_bodies(path)) == 527


def test_repeats_that_agree_fill_each_others_blanks_in_any_order(tmp_path):
    for lines in ("a,T,x,0,0,33,,,\na,T,x,0,1,33,1.5,,\n", "a,T,x,0,1,33,1.5,,\na,T,x,0,0,33,,,\n"):
        assert read_table(typed(tmp_path, lines)).rows["task_reward"].tolist() == [1.5, 1.5]
