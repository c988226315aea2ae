"""Users' families: their ids, and what is refused."""

import itertools
import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import rcc
from rcc.competence.custom import code_id, resolve_family
from rcc.competence.drive import action_field
from rcc.competence.measurement import MeasuringProcedure
from rcc.tasks.environment import Environment

BODY = rcc.Body.from_text("3333/3003")
FAMILY = """
import dataclasses, functools, math, os
import numpy as np
import rcc
{above}

class Mine(rcc.Family):
    bounds = {{"f": (0.5, 2.0)}}
{inside}

    def actions(self, params, x, y, t):
        return {actions}
"""
# No probe has so many actuators, so only following the code can notice that the start has moved.
UNSEEN = "1 + 0.3 * (len(x) > 99) * (t > {})"
PULSE = "1 + 0.3 * (np.arange(len(t))[:, None] == {})"

# How a family can come by a start: (above the class, inside it, the expression). VALUE is what changes.
ROUTES = {
    "method text": ("", "", "VALUE"),
    "class attribute": ("", "start = VALUE", "self.start"),
    "instance attribute": ("S = VALUE\ndef setup(self): self.start = S", "__init__ = setup", "self.start"),
    "slot": ("class S:\n __slots__ = ['at']\ns = S()\ns.at = VALUE", "", "s.at"),
    "property": ("", "@property\ndef start(self): return VALUE", "self.start"),
    "cached property": ("", "@functools.cached_property\ndef start(self): return VALUE", "self.start"),
    "module constant": ("START = VALUE", "", "START"),
    "constant in a comprehension": ("START = VALUE", "", "[START for _ in x][0]"),
    "helper": ("def start(): return VALUE", "", "start()"),
    "helper's helper": ("S = VALUE\ndef inner(): return S\ndef start(): return inner()", "", "start()"),
    "recursive helper": ("def start(n): return start(n - 1) if n else VALUE", "", "start(2)"),
    "cached helper": ("@functools.cache\ndef start(): return VALUE", "", "start()"),
    "vectorised helper": ("@np.vectorize\ndef start(n): return VALUE", "", "start(0)"),
    "closure": ("def at(n): return lambda: n\nfirst, start = at(0), at(VALUE)", "", "first() + start()"),
    "lambdas on one line": ("start = [lambda: 40, lambda: 300][VALUE > 99]", "", "start()"),
    "default argument": ("S = VALUE", "def start(self, at=S): return at + 0 * 40 * 300", "self.start()"),
    "partial": ("start = functools.partial(max, VALUE)", "", "start(0)"),
    "bound method": ("start = {0: VALUE}.get", "", "start(0)"),
    "decorator": (
        "def later(f):\n @functools.wraps(f)\n def g(self): return f(self) + VALUE\n return g",
        "@later\ndef start(self): return 0",
        "self.start()",
    ),
    "function attribute": ("def start(): pass\nstart.at = VALUE", "", "start.at"),
    "array": ("TABLE = np.zeros(5000)\nTABLE[2500] = VALUE", "", "TABLE[2500]"),
    "set": ("NAMES = {'a', 'b', 'c', 'VALUE'}", "", "len(NAMES)"),
    "cycle": ("LOOP = [VALUE]\nLOOP.append(LOOP)", "", "LOOP[0]"),
    "settings object": ("@dataclasses.dataclass\nclass S:\n at: int\ns = S(VALUE)", "", "s.at"),
    "settings class": ("class Base: at = VALUE\nclass S(Base): pass", "", "S.at"),
    "without source": ("exec('def start(): return VALUE')", "", "start()"),
    "other module": ("import settings_VALUE as settings", "", "settings.start()"),
    "import in a method": ("", "def start(self):\n from settings_VALUE import START\n return START", "self.start()"),
}


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Saves a family in a module of its own, and gives its reference."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    numbers = itertools.count()
    for value in (40, 300):
        (tmp_path / f"settings_{value}.py").write_text(f"START = {value}\ndef start(): return START\n")

    def write(above="", inside="", actions="1.0", value=40):
        text = FAMILY.format(above=above, inside=textwrap.indent(inside, "    "), actions=actions)
        module = f"mine_{next(numbers)}"
        (tmp_path / f"{module}.py").write_text(text.replace("VALUE", str(value)))
        return f"{module}:Mine"

    yield write
    for file in tmp_path.glob("*.py"):
        sys.modules.pop(file.stem, None)


def declared(family):
    return MeasuringProcedure.of(Environment("Walker-v0"), family).declaration.id


@pytest.mark.parametrize("route", ROUTES)
def test_an_id_changes_with_whatever_the_family_depends_on_and_only_then(write, route):
    above, inside, start = ROUTES[route]
    first, same, moved = (write(above, inside, UNSEEN.format(start), value) for value in (40, 40, 300))
    assert declared(first) == declared(first) == declared(same) != declared(moved)


def test_ids_are_the_same_in_another_process(write, tmp_path):
    references = [write(above, inside, UNSEEN.format(start)) for above, inside, start in ROUTES.values()]
    script = f"from rcc.competence.custom import *\nfor each in {references}: print(code_id(resolve_family(each), 500))"
    environment = {**os.environ, "PYTHONHASHSEED": "123"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True, cwd=tmp_path)
    assert printed.split() == [code_id(resolve_family(each), 500) for each in references]


def test_the_last_bits_of_a_computed_table_do_not_change_an_id(write):
    tables = ("np.sin(np.arange(1, 99))", "np.nextafter(np.sin(np.arange(1, 99)), 9)")
    assert len({declared(write(f"TABLE = {table}", actions="1 + TABLE[0] / 9")) for table in tables}) == 1


def test_a_change_in_a_running_program_changes_the_id_and_not_an_earlier_result(write):
    family = resolve_family(write(inside="start = 40", actions=PULSE.format("self.start")))
    ids = [declared(family)]
    type(family).start = 300
    ids.append(declared(family))
    family.start = 7
    measurement = rcc.measure(BODY, "Walker-v0", family, budget=1, restarts=1)
    ids.append(declared(family))
    family.start = 8
    assert len({*ids, declared(family)}) == 4
    assert measurement.gait()[:, 0].argmax() == 7


@pytest.mark.parametrize(("starts", "horizon"), [((40, 300), 500), ((600, 900), 1000), ((1500, 1501), 2000)])
@pytest.mark.parametrize("source", ["np.loadtxt('start.txt')", "int(os.environ['START'])"])
def test_a_pulse_that_is_moved_from_outside_the_code_changes_the_id(
    write, tmp_path, monkeypatch, source, starts, horizon
):
    monkeypatch.chdir(tmp_path)
    family, ids = resolve_family(write(actions=PULSE.format(source))), set()
    for start in starts:
        (tmp_path / "start.txt").write_text(str(start))
        monkeypatch.setenv("START", str(start))
        ids.add(code_id(family, horizon))
    assert len(ids) == 2


def test_a_file_that_is_edited_after_its_import_does_not_lend_its_id_to_the_old_code(write, tmp_path):
    old, new = (write(actions=PULSE.format(start)) for start in (40, 300))
    resolve_family(old)
    (tmp_path / "mine_0.py").write_text((tmp_path / "mine_1.py").read_text())
    assert declared(old) != declared(new)


def test_a_class_without_source_is_told_apart_by_its_constants():
    def made(start):
        actions = eval(f"lambda self, params, x, y, t: {UNSEEN.format(start)}")
        return type("Mine", (rcc.Family,), {"bounds": {"f": (0, 1)}, "actions": actions})

    assert declared(made(40)) == declared(made(40)) != declared(made(300))


@pytest.mark.parametrize(
    ("above", "inside", "actions"),
    [
        ("SEEN = {}", "", "SEEN.setdefault(params['f'], 1 + params['f'] / 9)"),
        ("", "", "vars(self).setdefault('seen', {}).setdefault(params['f'], 1 + params['f'] / 9)"),
    ],
)
def test_a_cache_does_not_change_an_id_as_it_fills(write, above, inside, actions):
    measurement = rcc.measure(BODY, "Walker-v0", write(above, inside, actions), budget=2, restarts=1)
    family = measurement.procedure.family
    assert code_id(family, 500) == measurement.declaration.family.code


# The ids are those that release 1 gives.
@pytest.mark.parametrize(
    ("above", "inside", "actions", "code"),
    [
        ("", "", "self.centre + self.amplitude * self.sin(2 * np.pi * params['f'] * t + x)", "c03bb51cff0"),
        (
            "from math import tau\nfrom numpy import abs",
            "dt = 0.1\nname = 'Other'",
            "1 + abs(t * tau % 1) / 4",
            "ca2d9011418",
        ),
        (
            "",
            "def __init__(self, a=0.4):\n    super().__init__()\n    self.amplitude = a",
            "self.amplitude + 1",
            "c92c88d9dbc",
        ),
        ("", "@staticmethod\ndef ramp(t): return t / 99", "1 + Mine.ramp(t)", "c587667472c"),
    ],
)
def test_a_family_that_its_text_determines_keeps_the_id_that_stores_hold(write, above, inside, actions, code):
    family = resolve_family(write(above, inside, actions))
    assert code_id(family, 500) == code_id(family, 1000) == code


def test_a_family_may_work_in_place_on_its_own_arrays(write):
    inside = "def scaled(self, x, y, t):\n    x *= 0.2\n    y[:] = 0\n    t /= 100\n    return 1 + x + t"
    gait = rcc.measure(BODY, "Walker-v0", write("", inside, "self.scaled(x, y, t)"), budget=2, restarts=1).gait()
    assert gait[100] == pytest.approx(1.05 + 0.2 * np.array([0, 1 / 3, 2 / 3, 1, 0, 1]))


@pytest.mark.parametrize("change", ["params['f'] *= 2 * np.pi", "params.pop('f')", "del params['f']"])
def test_a_family_cannot_change_its_parameters(write, change):
    with pytest.raises(rcc.InputError, match="tries to change its `params`, which are read-only"):
        declared(write("", f"def change(self, params):\n    {change}\n    return 1", "self.change(params)"))


@pytest.mark.parametrize(
    ("above", "inside", "actions", "cause"),
    [
        ("", "", "1 + np.random.default_rng().random() / 9", "asked the same again"),
        ("RNG = np.random.default_rng(0)", "", "1 + RNG.random() / 9", "asked the same again"),
        ("", "calls = []", "self.calls.append(1) or 1 + len(self.calls) / 999", "asked the same again"),
        (
            "",
            "def __init__(self): self.p = np.random.default_rng().random()",
            "1 + self.p / 9",
            "each time that it is built",
        ),
    ],
)
def test_a_family_that_does_not_repeat_itself_is_refused(write, above, inside, actions, cause):
    with pytest.raises(rcc.InputError, match=cause):
        declared(write(above, inside, actions))


@pytest.mark.parametrize("step", ["WEB = [WEB]", "WEB = [WEB] * 2 if depth < 60 else WEB"])
def test_a_family_that_reaches_an_endless_web_of_objects_is_refused(write, step):
    with pytest.raises(rcc.InputError, match="Mine reaches too many objects"):
        declared(write(f"WEB = []\nfor depth in range(5000): {step}", actions="1 + len(WEB) / 9"))


def test_chance_that_no_probe_meets_is_refused_when_it_shows(write):
    family = resolve_family(write(actions="1 + (len(x) > 6) * np.random.default_rng().random() / 9"))
    declared(family)
    with pytest.raises(rcc.InputError, match="asked the same again"):
        action_field(family, {"f": 1.0}, np.zeros((2, 7)), 500)


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"actions": lambda self, params, x, y, t: np.nan}, "NaN"),
        ({"actions": lambda self, params, x, y, t: np.ones(3)}, "steps, actuators"),
        ({"actions": lambda self, params, x, y, t: params["g"]}, "KeyError"),
        ({"__init__": lambda self: 1 / 0}, "cannot be built .ZeroDivisionError"),
        ({"bounds": {"f": (2, 1)}}, "bounds"),
        ({"dt": "fast"}, "dt = 'fast'"),
        ({"name": "C2"}, "cannot name"),
        ({"name": "a'b"}, "cannot name"),
        ({"name": 3}, "cannot name"),
    ],
)
def test_a_broken_family_is_refused_before_any_rollout(members, cause):
    sound = {"bounds": {"f": (0, 1)}, "actions": lambda self, params, x, y, t: 1.0}
    with pytest.raises(rcc.InputError, match=cause):
        declared(type("Mine", (rcc.Family,), sound | members))


@pytest.mark.parametrize("reference", ["C9", "no_such_module:Name", "math:pi"])
def test_an_unknown_family_is_named(reference):
    with pytest.raises(rcc.InputError, match=reference):
        resolve_family(reference)
