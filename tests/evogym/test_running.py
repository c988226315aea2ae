"""`python -m rcc.evogym` and `install`, each in a process of its own."""

import os
import subprocess
import sys

import pytest

from tests.support import DIRTY_MEMORY, needs_evogym, needs_same_bits

WHOSE = "import evogym\ndef whose(_=0):\n    return 'rcc' if 'package' in evogym.__path__[0][-8:] else 'other'\n"
FAMILY = """
import multiprocessing, subprocess, sys
if __name__ == "__main__":
    for method in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context(method).Pool(1) as pool:
            assert pool.map(whose, [0]) == ["rcc"], method
    subprocess.run([sys.executable, "-c", "import script, sitecustomize as s; print(script.whose(), s.MINE)"])
"""


@pytest.fixture
def python(tmp_path):
    def run(*arguments, script="", **variables):
        (tmp_path / "script.py").write_text(script)
        return subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env={name: value for name, value in (os.environ | variables).items() if value},
            capture_output=True,
            text=True,
            check=False,
        )

    return run


@pytest.mark.parametrize("start", [("script.py",), ("-m", "script")])
def test_a_script_runs_as_python_would_run_it(python, start):
    script = "import sys\nprint(__name__, __file__, sys.argv, sys.path[0])\nsys.exit(7)"
    plain, ours = (python(*runner, *start, "--help", "a b", script=script) for runner in ((), ("-m", "rcc.evogym")))
    assert (ours.returncode, ours.stdout, ours.stderr) == (7, plain.stdout, "")


def test_a_traceback_starts_at_the_script(python):
    plain, ours = (python(*runner, "script.py", script="1 / 0") for runner in ((), ("-m", "rcc.evogym")))
    assert (ours.returncode, ours.stderr) == (1, plain.stderr)


def test_it_carries_into_subprocesses_past_a_copy_of_evogyms_source(python, tmp_path):
    for folder, file, text in (("evogym", "__init__.py", "1 / 0"), ("site", "sitecustomize.py", "MINE = 'kept'")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / file).write_text(text)
    path = os.pathsep.join(filter(None, [str(tmp_path / "site"), os.environ.get("PYTHONPATH")]))
    done = python("-m", "rcc.evogym", "script.py", script=WHOSE + FAMILY, PYTHONPATH=path)
    assert (done.stdout, done.stderr) == ("rcc kept\n", "")


def test_it_loads_only_what_a_script_uses_and_never_passes_for_stock(python):
    script = """
import sys, rcc
rcc.evogym.install(), rcc.evogym.install()
import evogym.envs
body, _ = evogym.sample_robot((2, 2))
print({"numba", "mlflow", "torch", "pandas", "OpenGL", "evogym.simulator_cpp"} & set(sys.modules))
rcc.simulate(rcc.Body([[3]]), "Walker-v0", [[1]], backend="evogym")
"""
    done = python("script.py", script=script)
    assert done.stdout == "set()\n"
    assert "InputError: this needs evogym itself" in done.stderr


@needs_evogym
def test_without_it_evogym_is_stock_and_it_then_comes_too_late(python):
    done = python("script.py", script=f"import rcc.evogym, rcc.envs\n{WHOSE}print(whose())\nrcc.evogym.install()")
    assert done.stdout == "other\n"
    assert "stock evogym is already imported" in done.stderr


@needs_evogym
def test_stock_is_not_crashed_by_what_memory_holds_when_rcc_gives_it_a_lone_voxel(python):
    script = f"""
import rcc
from rcc.tasks import stock
kind = stock.make_stock_env(rcc.Body([[3, 3]]), "Walker-v0").__class__
{DIRTY_MEMORY}
envs = stock.make_stock_env(rcc.Body([[3]]), "Walker-v0"), stock.StockRollout(lambda: kind(np.array([[3]]))).env
print([env.step(np.ones(1))[0].shape for env in envs])
"""
    assert python("script.py", script=script).stdout == "[(10,), (10,)]\n"


def test_mistakes_are_named(python):
    assert "there is no script absent.py" in python("-m", "rcc.evogym", "absent.py").stderr
    assert python("-m", "rcc.evogym").stderr.startswith("usage:")
    old = python("-m", "rcc.evogym", "script.py", script="import sys; sys.modules['gym'] = None; import gym")
    assert (old.returncode, "import gymnasium as gym" in old.stderr) == (1, True)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there is always a display")
def test_with_no_display_a_script_is_told_once_and_runs_on(python):
    script = """
import numpy, evogym.envs
for _ in range(2):
    env = evogym.envs.WalkingFlat(numpy.array([[3]]), render_mode="human")
    env.step(numpy.ones(1))
"""
    done = python("-m", "rcc.evogym", "script.py", script=script, DISPLAY="")
    assert (done.returncode, done.stderr.count("UserWarning: no window can be opened")) == (0, 1)


@needs_evogym
@needs_same_bits
def test_the_benchmark_runs_one_script_both_ways():
    from rcc.benchmark import drop_in

    rows = drop_in.script({"bodies": 1, "stock_rollouts": 1, "seed": 5})
    assert [row["part"] for row in rows] == ["the whole script", "env.step", "EvoSim.step"]
    assert all(row["identical_returns"] for row in rows)
