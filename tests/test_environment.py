"""The files that say what to install agree with each other, and the environment built from them works."""

import re
import subprocess
import sys

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import ROOT

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib  # pytest itself needs it on Python 3.10


def by_name(lines):
    return {canonicalize_name(each.name): each for each in map(Requirement, lines)}


NEEDED = by_name(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
CONSTRAINTS = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if not line.startswith("#")]
PINNED = {canonicalize_name(name): version for name, _, version in (line.partition("==") for line in CONSTRAINTS)}
*FROM_CONDA, _PIP_SECTION = yaml.safe_load((ROOT / "conda.yaml").read_text())["dependencies"]
PIP_OPTION, *FROM_PIP = _PIP_SECTION["pip"]


def test_the_constraints_are_plain_versions_that_meet_every_requirement():
    assert [line for line in CONSTRAINTS if not re.fullmatch(r"[\w.-]+==[\w.]+", line)] == []
    assert [name for name, each in NEEDED.items() if name not in PINNED or PINNED[name] not in each.specifier] == []


def test_every_requirement_has_a_lowest_version():
    unbounded = [name for name, each in NEEDED.items() if not re.search(r"[>=]=", str(each.specifier))]
    assert unbounded == []


def test_conda_installs_every_requirement_at_its_constraint():
    """At any other version, pip would replace conda's package with a wheel."""
    conda = dict(line.replace("pytorch-cpu", "torch").partition("=")[::2] for line in FROM_CONDA)
    libraries = {name: version for name, version in conda.items() if name not in ("python", "pip", "glew")}
    assert libraries == {name: PINNED[name] for name in libraries}
    assert PIP_OPTION == "--constraint constraints.txt"
    assert sorted([*libraries, *by_name(FROM_PIP)]) == sorted(NEEDED)


@pytest.mark.parametrize(
    ("python", "system", "machine", "has_a_wheel"),
    [
        ("3.10", "linux", "x86_64", True),
        ("3.10", "darwin", "x86_64", True),
        ("3.10", "darwin", "arm64", True),
        ("3.10", "win32", "AMD64", True),
        ("3.10", "linux", "aarch64", False),
        ("3.10", "linux", "ppc64le", False),
        ("3.10", "win32", "ARM64", False),
        ("3.11", "linux", "x86_64", False),
        ("3.13", "darwin", "arm64", False),
    ],
)
def test_evogym_is_required_exactly_where_it_has_a_wheel(python, system, machine, has_a_wheel):
    platform = {"python_version": python, "sys_platform": system, "platform_machine": machine}
    assert NEEDED["evogym"].marker.evaluate(platform) == has_a_wheel
    assert by_name(FROM_PIP)["evogym"].marker.evaluate(platform) == has_a_wheel


@pytest.mark.parametrize("first", ["pandas", "mlflow"])
def test_torch_loads_and_a_training_runs_after_a_notebooks_usual_first_import(first):
    """The first library to need the C++ runtime chooses the copy that all the later ones get."""
    script = f"import {first}, rcc, torch; print(len(rcc.train(rcc.Body([[3, 3]]), 'Walker-v0', 1024).curve))"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=ROOT)
    assert (done.returncode, done.stdout) == (0, "1\n"), done.stderr
