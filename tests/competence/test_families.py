import math

import numpy as np
import pytest

import rcc
from rcc.competence.drive import action_field, actuator_positions, relabelling_change
from rcc.competence.families import FAMILIES
from rcc.options import groups

BODY = rcc.Body.from_text("00000/03010/04230/03340")
PARAMS = {"L": 1.3, "f": 1.1, "kx": 2.0, "ky": -3.0, "p": 0.7, "kx2": -1.0, "ky2": 4.0, "p2": 2.0, "m": 0.6}


def test_positions_span_the_occupied_box_with_y_up():
    assert actuator_positions(BODY).tolist() == [[0, 0, 1, 0, 0.5, 1], [1, 0.5, 0.5, 0, 0, 0]]
    assert actuator_positions(rcc.Body.from_text("03/04")).tolist() == [[0, 0], [1, 0]]


def test_each_family_follows_its_formula():
    step, index, x, y = 7, 2, 1.0, 0.5
    w = 2 * math.pi * 1.1 * step * 0.05
    first, second = math.sin(w + 2 * x - 3 * y + 0.7), math.sin(2 * w - x + 4 * y + 2)
    waves = {"C1": math.sin(w + 0.7), "C2": first, "C2x": math.sin(w + 2 * x + 0.7), "ID": math.sin(w + index * 0.7)}
    waves |= {"C0": 0.6, "C3": 0.4 * first + 0.6 * second, "C3p": 0.4 * first + 0.6 * second}
    assert list(FAMILIES) == list(groups.FAMILIES)
    for name, family in FAMILIES.items():
        field = action_field(family, PARAMS, actuator_positions(BODY), 500)
        assert field[step, index] == pytest.approx(max(0.6, 1 + 0.5 * waves[name])), name
        assert field.min() >= 0.6
    assert [len(family.bounds) for family in FAMILIES.values()] == [1, 2, 4, 3, 2, 8, 8]
    assert FAMILIES["C3p"].bounds["m"] == (0.5, 1)


@pytest.mark.parametrize("name", FAMILIES)
def test_relabelling_changes_only_the_id_family(name):
    positions, order = actuator_positions(BODY), [3, 0, 5, 1, 4, 2]
    original = action_field(FAMILIES[name], PARAMS, positions, 500)[:, order]
    relabelled = action_field(FAMILIES[name], PARAMS, positions[:, order], 500)
    assert np.array_equal(original, relabelled) == (name != "ID")
    assert (relabelling_change(FAMILIES[name], BODY, 500, 40, seed=0) == 0) == (name != "ID")
