import math
import textwrap

import numpy as np
import pytest

import rcc
from rcc import defaults
from rcc.competence.custom import resolve_family
from rcc.competence.drive import action_field, actuator_positions, relabelling_change
from rcc.competence.families import FAMILIES
from rcc.competence.procedure import MeasuringProcedure
from rcc.tasks.environment import Environment

BODY = rcc.Body.from_text("00000/03010/04230/03340")
PARAMS = {"L": 1.3, "f": 1.1, "kx": 2.0, "ky": -3.0, "p": 0.7, "kx2": -1.0, "ky2": 4.0, "p2": 2.0, "m": 0.6}
TEMPLATE = """
    import rcc

    def depth():
        return {depth}

    class Pulse(rcc.Family):
        bounds = {{"f": (0.5, 2.0)}}

        def actions(self, params, x, y, t):
            return 1 + depth() * self.sin(6 * params["f"] * t + x){extra}
"""


def test_positions_span_the_occupied_box_with_y_up():
    assert actuator_positions(BODY).tolist() == [[0, 0, 1, 0, 0.5, 1], [1, 0.5, 0.5, 0, 0, 0]]
    assert actuator_positions(rcc.Body.from_text("03/04")).tolist() == [[0, 0], [1, 0]]


def test_each_family_follows_its_formula():
    step, index, x, y = 7, 2, 1.0, 0.5
    w = 2 * math.pi * 1.1 * step * 0.05
    first, second = math.sin(w + 2 * x - 3 * y + 0.7), math.sin(2 * w - x + 4 * y + 2)
    waves = {"C1": math.sin(w + 0.7), "C2": first, "C2x": math.sin(w + 2 * x + 0.7), "ID": math.sin(w + index * 0.7)}
    waves |= {"C0": 0.6, "C3": 0.4 * first + 0.6 * second, "C3p": 0.4 * first + 0.6 * second}
    assert list(FAMILIES) == list(defaults.FAMILIES)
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


def test_a_declaration_changes_with_the_code_and_only_then(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    variants = {"a": (0.4, ""), "same": (0.4, ""), "helper": (0.3, ""), "rare": (0.4, " + (len(x) > 99)")}
    for name, (depth, extra) in variants.items():
        (tmp_path / f"pulse_{name}.py").write_text(textwrap.dedent(TEMPLATE.format(depth=depth, extra=extra)))
    ids = {name: MeasuringProcedure.of(Environment("Walker-v0"), f"pulse_{name}:Pulse").id for name in variants}
    assert ids["a"] == ids["same"]
    assert len(set(ids.values())) == 3


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"actions": lambda self, params, x, y, t: np.nan}, "NaN"),
        ({"actions": lambda self, params, x, y, t: np.ones(3)}, "steps, actuators"),
        ({"actions": lambda self, params, x, y, t: params["g"]}, "KeyError"),
        ({"bounds": {"f": (2, 1)}}, "bounds"),
        ({"name": "C2"}, "cannot name"),
        ({"name": "a'b"}, "cannot name"),
    ],
)
def test_a_broken_family_is_refused_before_any_rollout(members, cause):
    sound = {"bounds": {"f": (0, 1)}, "actions": lambda self, params, x, y, t: 1.0}
    with pytest.raises(rcc.InputError, match=cause):
        MeasuringProcedure.of(Environment("Walker-v0"), type("Mine", (rcc.Family,), sound | members))


@pytest.mark.parametrize("reference", ["C9", "no_such_module:Name", "math:pi"])
def test_an_unknown_family_is_named(reference):
    with pytest.raises(rcc.InputError, match=reference):
        resolve_family(reference)
