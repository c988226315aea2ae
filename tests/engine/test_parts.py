import numpy as np

from rcc.engine import compilation
from rcc.engine.compilation import entry_point
from rcc.engine.lanes import LANES, load, sixth, store
from rcc.engine.objects import VoxelObject
from rcc.engine.simulation import Simulation
from rcc.values.physics import Physics
from tests.support import ROOT


@entry_point
def take_sixths(rows):
    for index in range(len(rows)):
        store(rows[index].values, sixth(load(rows[index].values)))


def test_a_sixth_has_the_bits_of_a_division():
    rng = np.random.default_rng(0)
    rows = np.zeros(100_000, [("values", np.float64, (LANES,))])
    rows["values"] = rng.uniform(-1, 1, (len(rows), LANES)) * 10.0 ** rng.integers(-200, 200, (len(rows), LANES))
    rows["values"][0] = [0, 3, 6, 1, np.nextafter(6, 0), np.nextafter(6, 7), np.inf, 1e308]
    expected = rows["values"] / 6
    take_sixths(rows)
    np.testing.assert_array_equal(rows["values"], expected)


def test_what_is_stepped_does_not_grow_with_fixed_terrain():
    robot = VoxelObject.from_grid("robot", np.array([[3, 4]]), (1, 1))
    states = []
    for length in (10, 1000):
        simulation = Simulation([robot, VoxelObject.from_grid("ground", np.full((1, length), 5), (0, 0))], Physics())
        placements = np.zeros(1, np.int64)
        states.append(simulation.step(simulation.first_states(placements), placements, np.ones((1, 2)))[0])
    assert states[0].shape == (1, 3, 2, 6)
    np.testing.assert_array_equal(*states)


def test_a_kernel_is_compiled_again_for_what_it_imports_and_for_nothing_else(monkeypatch):
    def build_id(edited):
        read = type(ROOT).read_text
        with monkeypatch.context() as patch:
            patch.setattr(type(ROOT), "read_text", lambda path, **how: read(path, **how) + "#" * (path.name == edited))
            return compilation._build_id.__wrapped__(ROOT / "rcc" / "engine" / "control_step.py")

    usual = build_id("")
    assert all(build_id(name) != usual for name in ("control_step.py", "contact_order.py", "constants.py", "lanes.py"))
    assert all(build_id(name) == usual for name in ("layout.py", "task.py", "sensors.py", "body.py"))
