"""The layouts that EvoGym's examples and its users' projects leave behind."""

import json
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest

import rcc
from rcc.basics.errors import InputError
from rcc.io import zips
from rcc.io.finished_searches import read_finished_searches
from rcc.io.formats import shapes
from rcc.io.readers import bodies_to_run, read_bodies
from rcc.io.writers import write_npz
from rcc.values.body import Body

A = Body.from_text("03300/13410/22222/10001/40004")
B = Body.from_text("44444/30003/31113/00200/00200")
GRID_A, GRID_B = A.grid.tolist(), B.grid.tolist()
FLAT_A, FLAT_B = A.text.replace("/", ""), B.text.replace("/", "")


def write(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Body):
            write_npz(content, path)
        elif isinstance(content, np.ndarray):
            np.save(path, content)
        else:
            path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path if len(files) == 1 else folder


def designs(path, *arguments):
    found = read_finished_searches(path, *arguments)
    return [(each.body, each.reward, each.generation, each.task, each.arm) for each in found]


def row(body, reward=None, generation=0, task=None, arm=None):
    return body, reward, generation, task, arm


def run(output):
    return {"generation_1/structure/0.npz": A, "generation_1/structure/2.npz": B, "generation_1/output.txt": output}


TERRAIN = {"grid_width": 2, "objects": {"ground": {"indices": [0], "types": [5], "neighbors": {"0": []}}}}
CLUTTER = {
    "config.json": {"env_name": "Walker-v0", "shape": [5, 5]},
    "network.json": [[[0.8, -0.4], [2.6, 0.1]], [1.2, -0.4]],
    "ground.json": TERRAIN,
    "scores.csv": "Trial,Fitness\n1,3.64\n2,2.19\n",
    "progress.csv": "seed,generation,day,best\n0,1,01/02/2024,0.84\n",
    "log.txt": "starting\nround 1: best 0.84, mean 0.12\nfinished\n",
    "errors.txt": "",
    "curve.npy": np.array([0.84, 1.97]),
    "plot.png": "x",
    "policy.zip": "x",
}
GROUP = {
    "both/structure/low_one_Carrier-v0.npz": A,
    "both/structure/low_one_Walker-v0.npz": A,
    "both/structure/tall_Walker-v0.npz": B,
    "both/controller/tall_Walker-v0.zip": "x",
    "quick/structure/low_one_Walker-v0.npz": A,
    "output.json": {
        "both": {"Walker-v0": {"low_one": 6.5, "tall": 4.5}, "Carrier-v0": {"low_one": 2.5}},
        "quick": {"Walker-v0": {"low_one": 5.5}},
    },
}
CELL_COLUMNS = ",".join(f"v{at}" for at in range(25))
LAYOUTS = {
    "more columns": (run("2\t\t3.5\t\t9.0\n0\t\t1.5\t\t[7.0, 8.0]\n"), [row(A, 1.5, 1), row(B, 3.5, 1)], ""),
    "footer": (run("0\t\t1.5\n2\t\t-0.5\nevaluations used: 2\n"), [row(A, 1.5, 1), row(B, -0.5, 1)], ""),
    "unsaved designs": (run("2\t\t3.5\n0\t\t1.5\n1\t\t-10.0\n"), [row(A, 1.5, 1), row(B, 3.5, 1)], "no file: 1."),
    "controllers": (
        run("") | {"generation_1/controller/0.zip": "x"},
        [row(A, None, 1), row(B, None, 1)],
        "controllers left unread: 1.",
    ),
    "one training": (
        {
            "structure/Pusher-v0.npz": A,
            "controller/Pusher-v0.zip": "x",
            "ppo_result.json": {"best_reward": 3.5, "env_name": "Pusher-v0"},
        },
        [row(A, 3.5, 0, "Pusher-v0")],
        "controllers left unread: 1.",
    ),
    "group of trainings": (
        GROUP,
        [
            row(A, 2.5, 0, "Carrier-v0", "both"),
            row(A, 6.5, 0, "Walker-v0", "both"),
            row(B, 4.5, 0, "Walker-v0", "both"),
            row(A, 5.5, 0, "Walker-v0", "quick"),
        ],
        "controllers left unread: 1.",
    ),
    "map elites": (
        {
            "generation_0/ind1/structure.npz": A,
            "generation_1/ind2/structure.npz": B,
            "results.csv": "ind1;generation0;[0.5, 0.3];0.5\nind2;generation1;[0.5, 0.2];2.5\n",
            "metadata.txt": "ENVIRONMENT: Pusher-v0\nSEED: 7\n",
        },
        [row(A, 0.5, 0, "Pusher-v0"), row(B, 2.5, 1, "Pusher-v0")],
        "",
    ),
    "one object": (
        {"a.json": {"top_layout": (A.grid * 1.0).tolist(), "top_fitness": 4.5, "mean_fitness": 1.0, "past": [0.9]}},
        [row(A, 4.5)],
        "",
    ),
    "objects": (
        {"a.json": [{"generation": 2, "env_name": "Walker-v0", "morphology": GRID_A, "fitness": 1.5}]},
        [row(A, 1.5, 2, "Walker-v0")],
        "",
    ),
    "inner objects": (
        {"a.json": {"size": 2, "population": [{"robot": {"cells": B.grid.ravel().tolist()}, "reward": 2}]}},
        [row(B, 2.0)],
        "",
    ),
    "clutter": ({"r_10.npz": A, "r_2.json": GRID_B} | CLUTTER, [row(B), row(A)], "hold no body: 10 (config.json,"),
    "flat digits": (
        {"a.csv": f"seed,generation,robot,fitness,body\n0,0,0,-0.5,{FLAT_A}\n0,1,0,1.5,{FLAT_B}\n"},
        [row(A, -0.5), row(B, 1.5, 1)],
        "",
    ),
    "flat columns": ({"a.csv": f"id,{CELL_COLUMNS},fitness\n0,{','.join(FLAT_A)},0.5\n"}, [row(A, 0.5)], ""),
    "quoted cells": ({"a.csv": f'"id","shape","fitness"\n"0","{GRID_A}","0,5"\n'}, [row(A, 0.5)], ""),
    "flat lines": ({"a.txt": f"{FLAT_A}\n{' '.join(FLAT_B)}\n"}, [row(A), row(B)], ""),
    "flat arrays": ({"a.npy": np.array([A.grid.ravel(), B.grid.ravel()])}, [row(A), row(B)], ""),
    "own sheet": ({"a.csv": f"My robots\nShape;Fitness\n{A.text};1,5\n{GRID_B};\n"}, [row(A, 1.5), row(B)], ""),
    "no plain reward": ({"a.json": {"shape": GRID_A, "score": 2, "loss": 1}}, [row(A)], "any of score, loss;"),
    "two rewards": ({"a.json": {"shape": GRID_A, "reward": 2, "fitness": 1}}, [row(A)], "any of reward, fitness;"),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_gives_its_designs_and_at_most_one_notice_zipped_or_not(tmp_path, caplog, name):
    files, expected, notice = LAYOUTS[name]
    path = write(tmp_path / "theirs", files)
    for given in (path, shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "theirs")):
        caplog.clear()
        assert designs(given) == expected
        assert len(caplog.messages) == bool(notice)
        assert notice in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("b.npz", "cut short", "damaged"),
        ("b.json", "[[3, 3], [3", "not valid JSON"),
        ("b.json", [[3, 0, 3]], "disconnected"),
        ("b.json", {"mine": [[3, 3], [3, 7]]}, "unknown voxel 7"),
        ("b.npy", np.array([[1, 2]]), "no actuator"),
        ("b.txt", "3 3 3\n3 x 3\n", "line 2: 'x'"),
        ("b.csv", f"body,fitness\n{FLAT_B},1\n{FLAT_A[1:]},2\n", "line 3: .*leading zeros"),
        ("b.csv", f"shape,fitness\n{FLAT_B},1\n{FLAT_A}\n", "line 3: its 1 cells"),
        ("b.csv", f"shape,fitness\n{FLAT_B},1\n{FLAT_A},good\n", "line 3: fitness: 'good'"),
    ],
)
def test_a_damaged_body_among_others_is_an_error(tmp_path, name, content, cause):
    folder = write(tmp_path / "theirs", {"a.npz": A, name: content})
    with pytest.raises(InputError, match=f"theirs/{name}: .*{cause}"):
        read_bodies(folder)
    with pytest.raises(InputError, match=f"packed.zip/{name}: .*{cause}"):
        read_bodies(shutil.make_archive(tmp_path / "packed", "zip", folder))


def test_keys_name_what_is_ambiguous(tmp_path):
    path = write(tmp_path, {"a.json": {"child": GRID_A, "mother": GRID_B, "score": 2.5, "age": 3, "on": "Pusher-v0"}})
    assert designs(path, "body=child, reward=score,generation=age,task=on") == [row(A, 2.5, 3, "Pusher-v0")]
    assert read_bodies(path, keys={"body": "mother"}) == [B]
    for keys, cause in [
        (None, "any of child, mother; say which"),
        ("body=kid", "no key or column 'kid'; the body may be child, mother"),
        ("body=child,reward=points", "for the reward, it has score, age"),
        ("colour=child", "name any of body, reward"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_bodies(path, keys=keys)


def test_terrain_is_told_how_to_be_a_task(tmp_path):
    with pytest.raises(InputError, match=r"it is terrain.*--task.*Task\.from_world"):
        read_bodies(write(tmp_path, {"ground.json": TERRAIN}))


def test_a_zip_that_is_cut_or_too_large_or_an_experiment_is_refused(tmp_path, monkeypatch):
    write(tmp_path / "theirs", {"a.npz": A, "b.npz": B})
    shutil.make_archive(tmp_path / "packed", "zip", tmp_path / "theirs")
    path, cut = tmp_path / "packed.zip", tmp_path / "cut.zip"
    cut.write_bytes(path.read_bytes()[:-40])
    for reader in (read_bodies, zips.is_experiment_archive):
        with pytest.raises(InputError, match="cut short or damaged"):
            reader(cut)
    for limit in ("MAX_MEMBERS", "MAX_UNPACKED_BYTES"):
        with monkeypatch.context() as patch, pytest.raises(InputError, match="the limit is"):
            patch.setattr(zips, limit, 1)
            read_bodies(path)
    assert not zips.is_experiment_archive(path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("experiment.json", "{}")
    assert zips.is_experiment_archive(path)
    with pytest.raises(InputError, match="whole experiment"):
        read_bodies(path)


def test_the_grids_in_stacks_are_limited_in_one_file_and_across_a_zip(tmp_path, monkeypatch):
    np.savez_compressed(tmp_path / "vast.npz", np.full((200_001, 1, 1), 3, np.int8))
    with pytest.raises(InputError, match="200,001 grids so far, and the limit is 200,000"):
        read_bodies(tmp_path / "vast.npz")
    stack = [GRID_A, GRID_B]
    write(tmp_path / "theirs", {"a.npy": np.array(stack), "b.json": stack, "single.npz": A})
    path = shutil.make_archive(tmp_path / "packed", "zip", tmp_path / "theirs")
    monkeypatch.setattr(shapes, "MAX_STACKED_GRIDS", 4)
    assert read_bodies(path) == [A, B]
    monkeypatch.setattr(shapes, "MAX_STACKED_GRIDS", 3)
    with pytest.raises(InputError, match=r"packed\.zip/b\.json: stacks hold 4 grids"):
        read_bodies(path)


@pytest.fixture
def robots(tmp_path):
    columns = {"uid": ["x", "y", "z"], "body": [GRID_A, GRID_A, GRID_B], "reward": [8.5, 7.5, 3.5]}
    columns |= {"env_name": ["Walker-v0", "Walker-v0", "Carrier-v0"], "generated_by": ["Plain GA", "CPPN", "CPPN"]}
    pd.DataFrame(columns).to_parquet(tmp_path / "robots.parquet")
    return tmp_path / "robots.parquet"


def test_generators_are_arms_unless_given_one_name(robots):
    carrier = row(B, 3.5, 0, "Carrier-v0", "CPPN")
    assert designs(robots) == [row(A, 8.5, 0, "Walker-v0", "Plain GA"), row(A, 7.5, 0, "Walker-v0", "CPPN"), carrier]
    assert designs(robots, None, "all") == [row(A, 8.5, 0, "Walker-v0"), row(B, 3.5, 0, "Carrier-v0")]


def test_a_task_takes_its_own_bodies_and_a_new_task_all(robots, caplog):
    assert read_bodies(robots, task="Carrier-v0") == bodies_to_run(robots, "Carrier-v0", None, True) == [B]
    assert "for Walker-v0 are left out" in caplog.text
    assert bodies_to_run(robots, "Pusher-v0", None, True) == bodies_to_run(robots, "Walker-v0", None, False) == [A, B]
    assert "for Carrier-v0, Walker-v0 are run on Pusher-v0" in caplog.text
    with pytest.raises(InputError, match="it holds Carrier-v0, Walker-v0"):
        read_bodies(robots, task="Pusher-v0")


def test_commands_take_a_tasks_bodies_and_keep_own_columns(tmp_path, robots):
    header = "design,task,arm,seed,generation,body,task_reward"
    table = write(tmp_path, {"mine.csv": f"{header}\na,Walker-v0,mine,0,0,33,1\n"})
    with rcc.Experiment("theirs", tracking_uri=f"sqlite:///{tmp_path}/mlflow.db", workers=1) as lab:
        found = lab.import_(shutil.make_archive(tmp_path / "packed", "zip", tmp_path, robots.name), "Walker-v0")
        assert [(each.arm, each.best_reward) for each in found.searches] == [("Plain GA", 8.5), ("CPPN", 7.5)]
        lab.import_(table)
        table.write_text(f"{header},mass,note\na,Walker-v0,mine,0,0,33,1,0.1,007\n")
        lab.import_(table)
        for name in ("out.csv", "out.parquet"):
            lab.export(tmp_path / name)
            assert {each.arm: each.own for each in read_finished_searches(tmp_path / name)} == {
                "Plain GA": {"uid": "x"},
                "CPPN": {"uid": "y"},
                "mine": {"mass": 0.1, "note": "007"},
            }
        measured = lab.measure(robots, "Carrier-v0", keys="body=body", budget=1).measurements
        trained = lab.train(robots, "Carrier-v0", ppo_steps=1024).trainings
        assert [each.design for each in measured] == [each.design for each in trained] == [B.id]
        assert [each.design for each in lab.measure(robots, budget=1).measurements] == [A.id, B.id]
