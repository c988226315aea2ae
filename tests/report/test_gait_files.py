import io
import math
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import rcc
from rcc.competence.drive import actuator_positions
from rcc.competence.families import C2, FAMILIES
from rcc.io.writers import write_npz
from rcc.report.gait_files import gait_files
from rcc.report.pictures.sheets import actuator_drawing
from rcc.tasks import stock
from tests.support import DIRTY_MEMORY, needs_evogym, needs_same_bits

BODY = rcc.Body.from_text("000/341/403")


class Square(C2):
    def wave(self, params, x, y, w):
        return 0.5 * np.sign(super().wave(params, x, y, w))


def exported(family="C2", body=BODY, task="Walker-v0", **settings):
    measurement = rcc.measure(body, task, family, budget=1, restarts=2, **settings)
    return measurement, gait_files(measurement)


def table(content):
    return pd.read_csv(io.BytesIO(content), float_precision="round_trip")


def code_blocks(files):
    return re.findall(r"```python\n(.*?)```", files["gait.md"].decode(), re.DOTALL)


def stated_and_replayed(measurement, files, folder, monkeypatch, capsys):
    write_npz(measurement.body, folder / "body.npz")
    (folder / "gait.csv").write_bytes(files["gait.csv"])
    monkeypatch.chdir(folder)
    exec(code_blocks(files)[-1], {})
    stated = re.search(r"earns \*\*(.*?)\*\*", files["gait.md"].decode())[1]
    return float(stated), float(capsys.readouterr().out.split()[-1])


@pytest.mark.parametrize("family", FAMILIES)
def test_the_csv_the_table_and_the_formula_all_give_the_gait(family):
    measurement, files = exported(family)
    timed, actuators = table(files["gait.csv"]), table(files["actuators.csv"]).set_index("actuator")
    assert np.array_equal(timed[actuators.index], measurement.gait())
    assert actuators[["row", "column", "kind"]].to_numpy().tolist() == [
        [1, 0, "horizontal"],
        [1, 1, "vertical"],
        [2, 0, "vertical"],
        [2, 2, "horizontal"],
    ]
    t, each = timed[["time"]].to_numpy(), {name: cells.to_numpy() for name, cells in actuators.items()}
    lengths = each["centre"] + each["amplitude"] * np.sin(math.tau * each["frequency"] * t + each["phase"])
    if "phase2" in each:
        lengths += each["amplitude2"] * np.sin(math.tau * each["frequency2"] * t + each["phase2"])
    names = {"sin": np.sin, "pi": math.pi, "t": t, "x": each["x"], "y": each["y"], "i": np.arange(4)}
    exec(code_blocks(files)[0], names)
    for found in (lengths, names["length"]):
        np.testing.assert_allclose(measurement.gait(), np.clip(found + 0 * lengths, 0.6, 1.6), atol=1e-10)


def test_a_users_family_gets_its_code_and_its_swing_but_no_phase():
    measurement, files = exported(Square)
    actuators = table(files["actuators.csv"])
    assert actuators["phase"].isna().all()
    assert set(zip(actuators["centre"], actuators["amplitude"], strict=True)) == {(1, 0.25)}
    assert np.array_equal(actuators[["x", "y"]].T, actuator_positions(BODY))
    assert "np.sign" in code_blocks(files)[0]
    assert repr(measurement.best_restart.params) in code_blocks(files)[0]


@needs_evogym
@needs_same_bits
def test_stock_evogym_earns_the_stated_return_from_the_csv(tmp_path, monkeypatch, capsys):
    stock.stock_tasks()
    measurement, files = exported(body=rcc.Body.from_text("34/43", cuts="2|3"))
    assert "rcc" not in code_blocks(files)[-1]
    returns = stated_and_replayed(measurement, files, tmp_path, monkeypatch, capsys)
    assert returns == (measurement.best_restart.score,) * 2 != (measurement.score,) * 2


@needs_evogym
@needs_same_bits
@pytest.mark.parametrize(("body", "task"), [("3", "Walker-v0"), ("34", "Traverser-v0")])
def test_the_replay_survives_whatever_memory_holds_when_stock_builds_a_lone_voxel(body, task, tmp_path):
    measurement, files = exported(body=rcc.Body.from_text(body), task=task)
    write_npz(measurement.body, tmp_path / "body.npz")
    (tmp_path / "gait.csv").write_bytes(b"".join(files["gait.csv"].splitlines(keepends=True)[:6]))
    script = f"{DIRTY_MEMORY}\n{code_blocks(files)[-1]}"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert float(done.stdout.split()[-1]) == rcc.simulate(measurement.body, task, measurement.gait()[:5]).total_reward


@needs_evogym
@needs_same_bits
def test_on_a_task_with_chance_the_replay_is_the_mean_of_the_declared_episodes(tmp_path, monkeypatch, capsys):
    stock.stock_tasks()
    measurement, files = exported(body=rcc.Body([[3]]), task="Catcher-v0")
    files["gait.csv"] = b"".join(files["gait.csv"].splitlines(keepends=True)[:21])  # stock is slow
    played = [rcc.simulate(measurement.body, "Catcher-v0", measurement.gait()[:20], seed=seed) for seed in range(4, 68)]
    returns = [rollout.total_reward for rollout in played]
    assert len(set(returns)) > 1
    expected = (sum(measurement.best_restart.held_out) / 64, sum(returns) / 64)
    assert stated_and_replayed(measurement, files, tmp_path, monkeypatch, capsys) == expected


def test_other_physics_is_replayed_with_rcc_and_a_blow_up_is_said(tmp_path, monkeypatch, capsys):
    measurement, files = exported(physics=rcc.Physics(stiffness=3e11))
    returns = stated_and_replayed(measurement, files, tmp_path, monkeypatch, capsys)
    assert returns == (measurement.best_restart.score,) * 2
    assert b"blows up" in files["gait.md"]
    assert b"blows up" not in exported()[1]["gait.md"]


def test_the_drawing_writes_each_phase_on_its_own_actuator():
    def drawn(phases):
        return np.asarray(Image.open(io.BytesIO(actuator_drawing(BODY, "title", [np.array(phases)]))), dtype=int)

    plain = drawn([0.0] * 4)
    middles = [np.argwhere((drawn(np.eye(4)[number]) != plain).any(axis=2)).mean(axis=0) for number in range(4)]
    assert np.round((middles - middles[0]) / 100).tolist() == [[0, 0], [0, 1], [1, 0], [1, 2]]
