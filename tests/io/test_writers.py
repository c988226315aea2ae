import numpy as np
import pytest

from rcc.basics.errors import InputError
from rcc.io.readers import read_bodies
from rcc.io.writers import write_npz, write_world_json
from rcc.values.body import Body

CUT = Body.from_text("033/214", "1|2")
BORDERED = Body.from_text("0000/0033/0214/0000", "6|7")


@pytest.mark.parametrize("body", [CUT, BORDERED, Body([[3]])])
def test_npz_keeps_everything(tmp_path, body):
    write_npz(body, tmp_path / "body.npz")
    assert read_bodies(tmp_path / "body.npz") == [body]


@pytest.mark.parametrize("body", [CUT, BORDERED])
def test_a_world_keeps_connections_but_not_empty_borders(tmp_path, body):
    write_world_json(body, tmp_path / "body.json")
    assert read_bodies(tmp_path / "body.json") == [CUT]


def test_evogym_opens_both_formats(tmp_path):
    evogym = pytest.importorskip("evogym")
    write_npz(BORDERED, tmp_path / "body.npz")
    with np.load(tmp_path / "body.npz") as arrays:
        robot = evogym.WorldObject.from_array("robot", arrays["arr_0"], arrays["arr_1"])
    assert Body(robot.get_structure(), robot.get_connections()) == BORDERED

    write_world_json(BORDERED, tmp_path / "body.json")
    robot = evogym.WorldObject.from_json(str(tmp_path / "body.json"))
    assert Body(robot.get_structure(), robot.get_connections()) == CUT
    assert robot.get_pos() == (1, 1)


def test_a_failed_write_names_the_file_and_leaves_nothing(tmp_path):
    (tmp_path / "taken.npz").mkdir()
    with pytest.raises(InputError, match=r"taken\.npz: "):
        write_npz(CUT, tmp_path / "taken.npz")
    assert [path.name for path in tmp_path.iterdir()] == ["taken.npz"]
