"""The cache of compiled kernels, when it is shared or cannot be written to."""

import os
import subprocess
import sys

import pytest

KERNEL = """
from rcc.engine.compilation import entry_point

@entry_point
def double(number):
    return 2 * number

print(double(21))
"""


@pytest.mark.parametrize("has_home", [True, False])
def test_a_read_only_install_caches_in_the_home_folder_or_not_at_all(tmp_path, has_home):
    (tmp_path / "kernel.py").write_text(KERNEL)
    # Permissions do not stop root, but a file in a folder's place stops everyone.
    (tmp_path / "__pycache__").touch()
    home = tmp_path / "home"
    home.mkdir() if has_home else home.touch()
    environment = {name: value for name, value in os.environ.items() if "CACHE" not in name} | {"HOME": str(home)}
    runs = [
        subprocess.run([sys.executable, tmp_path / "kernel.py"], env=environment, capture_output=True, text=True)
        for _ in range(2)
    ]
    assert [run.stdout for run in runs] == ["42\n"] * 2
    assert ["Compiling" in run.stderr for run in runs] == [True, not has_home]


def test_processes_that_compile_at_once_leave_a_cache_that_the_next_one_uses(tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL.replace("print(", "print('ready', flush=True)\ninput()\nprint("))
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def race(count):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, tmp_path / "kernel.py"]
        racers = [subprocess.Popen(command, env=environment, text=True, **pipes) for _ in range(count)]
        assert [racer.stdout.readline() for racer in racers] == ["ready\n"] * count
        for racer in racers:
            print(file=racer.stdin, flush=True)
        return [racer.communicate() for racer in racers]

    first = race(4)
    assert [out for out, _ in first] == ["42\n"] * 4
    assert any("Compiling" in err for _, err in first)
    assert race(1) == [("42\n", "")]


def run_python(source):
    environment = {name: value for name, value in os.environ.items() if "SVML" not in name}
    return subprocess.run([sys.executable, "-c", source], env=environment, capture_output=True, text=True)


def test_intels_vector_library_is_turned_off_or_else_refused():
    assert run_python("import rcc, numba; print(numba.config.DISABLE_INTEL_SVML)").stdout == "1\n"
    late = run_python("import numba; numba.config.USING_SVML = True; import rcc.engine.compilation")
    assert "NUMBA_DISABLE_INTEL_SVML=1" in late.stderr
