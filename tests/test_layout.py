"""The rules of docs/architecture.md that import-linter cannot hold."""

import inspect
from collections import Counter

import pytest

import rcc
from rcc.cli import cli
from tests.support import ROOT

SOURCE = [path for path in (ROOT / "rcc").rglob("*.py") if path.name != "__init__.py"]


def test_no_folder_has_more_than_25_modules():
    assert not {folder: count for folder, count in Counter(path.parent for path in SOURCE).items() if count > 25}


def test_no_option_travels_through_locals():
    assert not [path for path in SOURCE if "locals()" in path.read_text(encoding="utf-8")]


@pytest.mark.parametrize("name", cli.commands)
def test_help_explains_each_option_of_a_command(name):
    method = getattr(rcc.Experiment(), {"import": "import_"}.get(name, name.replace("-", "_")))
    own = set(inspect.signature(method).parameters)
    assert not [option for option in own if f"\n    {option}: " not in inspect.getdoc(method)]
