"""The values that the store gives hold their runs, and only rcc/tracking may look inside those."""

import ast
from pathlib import Path

import rcc

PACKAGE = Path(rcc.__file__).parent


def reads_a_run(node):
    is_field = isinstance(node, ast.Attribute) and node.attr in ("tags", "params", "metrics", "status", "started")
    return is_field and isinstance(node.value, ast.Attribute) and node.value.attr in ("run", "data", "info")


def test_nothing_above_tracking_reads_a_run():
    assert any(map(reads_a_run, ast.walk(ast.parse("search.run.tags"))))
    paths = (path for path in PACKAGE.rglob("*.py") if PACKAGE / "tracking" not in path.parents)
    assert [path for path in paths if any(map(reads_a_run, ast.walk(ast.parse(path.read_text()))))] == []
