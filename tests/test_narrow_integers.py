"""On Windows, NumPy 1 takes `int` for 32 bits. These tests make it do so in rcc's modules on any platform."""

import runpy
import sys

import numpy as np
import pytest

import rcc
from rcc.engine import records

LARGE_SEED = 2**40 + 7


class LikeInt(type):
    def __call__(cls, *arguments):
        return int(*arguments)

    def __instancecheck__(cls, value):
        return isinstance(value, int)

    def __eq__(cls, other):
        return other is cls or other is int

    def __hash__(cls):
        return hash(int)


class NarrowInt(metaclass=LikeInt):
    """`int` to Python, and 32 bits to NumPy."""

    dtype = np.dtype(np.int32)


class NarrowNumpy:
    """Makes 32-bit arrays of Python's integers, unless it is told their type or they do not fit."""

    def __getattr__(self, name):
        function = getattr(np, name)
        if name not in ("arange", "array", "asarray", "full"):
            return function

        def make(*arguments, **keywords):
            made = function(*arguments, **keywords)
            is_typed = "dtype" in keywords or any(isinstance(each, type | np.dtype | np.ndarray) for each in arguments)
            fits = not is_typed and made.dtype == np.int64 and np.all(np.abs(made) < 2**31)
            return made.astype(np.int32) if fits else made

        return make


def narrow(patch):
    for name, module in list(sys.modules.items()):
        # Kernels are left out, since Numba must see the real NumPy. Its own integers have 64 bits everywhere.
        if name.startswith("rcc.") and not any(hasattr(each, "py_func") for each in vars(module).values()):
            if getattr(module, "np", None) is np:
                patch.setattr(module, "np", NarrowNumpy())
            patch.setattr(module, "int", NarrowInt, raising=False)


def test_the_engines_records_have_the_same_layout():
    theirs = runpy.run_path(records.__file__, {"int": NarrowInt})
    layouts = {name: value for name, value in vars(records).items() if isinstance(value, np.dtype)}
    assert layouts
    assert {name: theirs[name] for name in layouts} == layouts


@pytest.mark.parametrize("task", ["Carrier-v0", "Catcher-v0"])
def test_kernels_get_the_arrays_that_they_were_compiled_for(monkeypatch, task):
    def numbers():
        body = rcc.Body([[3, 1, 3], [4, 0, 4]])
        return rcc.measure(body, task, budget=3, restarts=1).score, rcc.train(body, task, steps=1024).reward

    usual = numbers()
    narrow(monkeypatch)
    assert numbers() == usual


def test_a_large_seed_stays_whole_in_the_table_and_its_analysis(project, monkeypatch):
    from rcc.analysis.table import tidy_rows
    from rcc.tracking.designs import load_table
    from rcc.tracking.store import Store

    rcc.Experiment(tracking_uri=project.uri, workers=1).evaluate([[3, 3]], seed=LARGE_SEED, ppo_steps=0, budget=2)
    narrow(monkeypatch)
    table = load_table(Store(uri=project.uri))
    assert table.rows["seed"].tolist() == [LARGE_SEED]
    assert tidy_rows(table.rows)["seed"].tolist() == [LARGE_SEED]
