import itertools

import numpy as np

from rcc.engine import compilation
from rcc.engine.compilation import entry_point
from rcc.engine.objects import VoxelObject
from rcc.engine.simd.lanes import LANES
from rcc.engine.simd.memory import Memory, record, table, zeros
from rcc.engine.simd.quotients import over_root, sixth, sqrt_with_hint
from rcc.engine.simulation import Simulation
from rcc.values.physics import Physics
from tests.support import ROOT

NUMBERS = (float, (2 * LANES,))
ROW = record(dividend=NUMBERS, square=NUMBERS, sixth=NUMBERS, root=NUMBERS, quotient=NUMBERS)


@entry_point
def work_out(memory, count):
    for index in range(count):
        row = memory.rows[index]
        row.root, hint = sqrt_with_hint(row.square)
        row.sixth, row.quotient = sixth(row.dividend), over_root(row.dividend, row.root, hint)


def assert_as_the_divider(dividends, squares):
    """Each pair is tried in both halves of a row, which the processor may work out in different ways."""
    rows = zeros(len(squares) // LANES, ROW)
    rows["dividend"], rows["square"] = (np.tile(np.reshape(each, (-1, LANES)), 2) for each in (dividends, squares))
    work_out(Memory(record(rows=table(ROW)), rows=rows), len(rows))
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(rows["sixth"], rows["dividend"] / 6)
        np.testing.assert_array_equal(rows["root"], np.sqrt(rows["square"]))
        np.testing.assert_array_equal(rows["quotient"], rows["dividend"] / np.sqrt(rows["square"]))


def test_roots_and_quotients_have_the_dividers_bits():
    rng, count = np.random.default_rng(0), 400_000
    dividends, squares = (rng.uniform(low, 1, count) * 10.0 ** rng.integers(-150, 150, count) for low in (-1, 0))
    odd = [0, 3, 6, 1, np.nextafter(6, 0), np.nextafter(4, 0), np.nextafter(1, 2), np.inf, 1e200, np.nan]
    pairs = np.array(list(itertools.product(odd, [*odd, 1e-280, 1e-200]))).repeat(LANES, axis=0)
    assert_as_the_divider(np.append(dividends, pairs[:, 0]), np.append(squares, pairs[:, 1]))


def test_roots_and_quotients_that_all_but_tie_have_the_dividers_bits():
    """Random numbers almost never fall this near to halfway between two floats, so these are solved for."""
    squares, dividends, divisors = [], [], []
    for gap in range(-7999, 8000, 8):
        middle = 1  # in halves of the last place; its square is `gap` more than a float
        for bit in range(3, 55):
            middle += ((middle * middle - gap) >> bit & 1) << (bit - 1)
        squares.append(float(max(middle, 2**54 - middle) ** 2 - gap) * 2.0**-112)
    for divisor in (np.random.default_rng(0).integers(2**52, 2**53, 4000) | 1).tolist():
        middle = pow(divisor, -1, 2**54)  # times the divisor, it is 1 more than a float
        dividends.append(float(max(middle, 2**54 - middle) * divisor))
        divisors.append(float(divisor))
    assert_as_the_divider(np.ones(len(squares)), squares)
    assert_as_the_divider(dividends, np.square(divisors))


def test_what_is_stepped_does_not_grow_with_fixed_terrain():
    robot = VoxelObject.from_grid("robot", np.array([[3, 4]]), (1, 1))
    states = []
    for length in (10, 1000):
        simulation = Simulation([robot, VoxelObject.from_grid("ground", np.full((1, length), 5), (0, 0))], Physics())
        placements = np.zeros(1, np.int64)
        states.append(simulation.first_states(placements))
        simulation.step_alone(states[-1], np.ones((1, 2)))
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
