import pandas as pd
import pytest

from rcc.basics.errors import InputError
from rcc.io.finished_searches import read_finished_searches
from rcc.io.readers import read_bodies
from rcc.io.records import DesignRecord
from rcc.io.writers import write_npz
from rcc.values.body import Body


def write_generation(run, number, texts, output=None):
    folder = run / f"generation_{number}"
    for label, text in enumerate(texts):
        write_npz(Body.from_text(text), folder / "structure" / f"{label}.npz")
    if output is not None:
        (folder / "output.txt").write_bytes(output.encode())


def summary(path):
    return [
        (design.body.text, design.generation, design.reward, design.task) for design in read_finished_searches(path)
    ]


def test_a_run_gives_each_body_its_first_generation_and_best_real_reward(tmp_path):
    write_generation(tmp_path, 0, ["31", "32", "33", "34"], "1\t\t2.5\n3\t\t0.0\n2\t\t0.0\n0\t\t-1.0\n")
    write_generation(tmp_path, 2, ["32", "33", "41", "31"], "0\t\t2.0\n3\t\t1.0\n1\t\t-0.5\n2\t\tnan\n")
    write_generation(tmp_path, 10, ["32", "42"])
    (tmp_path / "metadata.txt").write_text("POP_SIZE: 4\n")
    (tmp_path / "plot.csv").write_text("generation,best\n")
    assert summary(tmp_path) == [
        ("31", 0, 1.0, None),
        ("32", 0, 2.5, None),
        ("33", 0, -0.5, None),
        ("34", 0, 0.0, None),
        ("41", 2, None, None),
        ("42", 10, None, None),
    ]
    assert read_finished_searches(tmp_path)[1].source == str(tmp_path / "generation_0" / "structure" / "1.npz")
    assert read_bodies(tmp_path) == [design.body for design in read_finished_searches(tmp_path)]
    assert summary(tmp_path / "generation_2")[0] == ("32", 2, 2.0, None)


@pytest.mark.parametrize(("output", "reward"), [("\ufefflabel reward\r\n\r\n0 1,5\r\n", 1.5), ("", None)])
def test_rewards_may_be_edited_or_not_yet_written(tmp_path, output, reward):
    write_generation(tmp_path, 0, ["3"], output)
    assert summary(tmp_path) == [("3", 0, reward, None)]


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("0\t\tgood", "line 1: 'good' is not a finite number"),
        ("0\t\t1\n0\t\t2", "line 2: label 0 is listed twice"),
        ("0", "line 1: '0' is not a label and a reward"),
    ],
)
def test_broken_rewards_name_their_line(tmp_path, output, cause):
    write_generation(tmp_path, 0, ["3"], output)
    with pytest.raises(InputError, match=f"output.txt: {cause}"):
        read_finished_searches(tmp_path)


def test_two_runs_give_bodies_but_are_not_one_archive(tmp_path):
    write_generation(tmp_path / "walker", 0, ["3"], "0 1")
    write_generation(tmp_path / "carrier", 0, ["4"], "0 2")
    assert [body.text for body in read_bodies(tmp_path)] == ["4", "3"]
    with pytest.raises(InputError, match="holds 2 runs"):
        read_finished_searches(tmp_path)


def test_the_robots_data_set_gives_a_design_for_each_body_and_task(tmp_path):
    cut = Body.from_text("33/14", "0|1")
    robots = {
        "uid": list("abcd"),
        "body": [cut.grid.tolist()] * 3 + [[[4]]],
        "connections": [cut.connections.tolist()] * 3 + [[[], []]],
        "reward": [1.0, 3.0, 2.0, None],
        "env_name": ["Walker-v0", "Walker-v0", "Carrier-v0", "Walker-v0"],
        "generated_by": "Genetic Algorithm",
    }
    pd.DataFrame(robots).to_parquet(path := tmp_path / "robots.parquet")
    assert read_bodies(path) == [cut, Body([[4]])]
    assert summary(path) == [
        ("33/14", 0, 3.0, "Walker-v0"),
        ("33/14", 0, 2.0, "Carrier-v0"),
        ("4", 0, None, "Walker-v0"),
    ]


def test_a_design_table_keeps_searches_generations_and_missing_rewards(tmp_path):
    (path := tmp_path / "designs.csv").write_text(
        "design,task,arm,seed,generation,body,task_reward\na,T,x,0,3,033,1.5\na,T,x,0,1,033,\na,T,y,0,4,033,\nb,T,x,0,2,3/4,\n"
    )
    assert summary(path) == [("033", 1, 1.5, "T"), ("033", 4, None, "T"), ("3/4", 2, None, "T")]
    assert [design.arm for design in read_finished_searches(path)] == ["x", "y", "x"]


def test_a_plain_body_has_no_reward(tmp_path):
    write_npz(Body([[3]]), path := tmp_path / "body.npz")
    assert read_finished_searches(path) == [DesignRecord(Body([[3]]), str(path), generation=0, reward=None, task=None)]


def test_labels_that_a_spreadsheet_saved_as_decimals_keep_their_rewards(tmp_path):
    write_generation(tmp_path, 0, ["31", "32"], "1.0\t\t2.5\n0.000e+00\t\t-1.0\n")
    assert summary(tmp_path) == [("31", 0, -1.0, None), ("32", 0, 2.5, None)]


def write_archive_run(run, line):
    write_npz(Body.from_text("31"), run / "generation_1" / "ind0" / "structure.npz")
    (run / "results.csv").write_text(line)


@pytest.mark.parametrize(
    ("line", "reward"),
    [
        ("ind0\tgeneration1\t[0.5, 0.3]\t3.88", 3.88),
        ('ind0,generation1,"[0.5, 0.3]",3.88', 3.88),
        ("ind0,generation1,[0.5, 0.3],3.88", 3.88),
        ('"ind0";"generation1";"[0,5, 0,3]";"3,88"', 3.88),
        ("ind0;generation1;[0.5, 0.3];nan;ind7", None),
        ("ind0;generation1;(0.5, 0.3)", None),
        ("ind0,generation1,[0.5, 0.3, 0.2],", None),
        ("ind0;generation1;[0.5, 0.3];error E12", None),
        ("ind0;generation1;[0.5, 0.3];ind1;", None),
    ],
)
def test_results_keep_their_rewards_under_any_separator(tmp_path, line, reward):
    write_archive_run(tmp_path, line)
    assert summary(tmp_path) == [("31", 1, reward, None)]


@pytest.mark.parametrize("cell", ["(0.125)", "0.125-", "about 3"])
def test_a_badly_written_result_is_refused_and_not_taken_for_a_missing_one(tmp_path, cell):
    write_archive_run(tmp_path, f"ind0;generation1;[0.5, 0.3];{cell}")
    with pytest.raises(InputError, match=r"results\.csv: line 1: .* is not a finite number"):
        summary(tmp_path)
