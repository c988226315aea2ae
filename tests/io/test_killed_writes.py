"""What a process leaves behind if it dies while it writes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import rcc
from rcc.io.files import atomic_path, write_atomically

DIES = """
import os, pathlib, sys
from rcc.io.files import atomic_path
if sys.argv[2] == "named":
    vars(os).pop("O_TMPFILE", None)
with atomic_path(pathlib.Path(sys.argv[1])) as draft:
    draft.write_bytes(b"half")
    os._exit(9)
"""


def die_writing(path, kind):
    path.write_bytes(b"old")
    assert subprocess.run([sys.executable, "-c", DIES, path, kind], cwd=Path(rcc.__file__).parents[1]).returncode == 9
    assert path.read_bytes() == b"old"


def test_on_linux_nothing_is_left(tmp_path):
    try:
        os.close(os.open(tmp_path, os.O_TMPFILE | os.O_RDWR))
    except (AttributeError, OSError):
        pytest.skip("this file system has no files without a name")
    die_writing(tmp_path / "a.csv", "nameless")
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


def test_elsewhere_the_next_write_removes_the_draft_but_no_other_file(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    (tmp_path / ".mine.tmp").touch()
    die_writing(tmp_path / "a.csv", "named")
    assert len(list(tmp_path.iterdir())) == 3
    with atomic_path(tmp_path / "b.csv") as live:
        live.write_bytes(b"b")
        write_atomically(tmp_path / "c.csv", b"c")
    found = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert found == {".mine.tmp": b"", "a.csv": b"old", "b.csv": b"b", "c.csv": b"c"}
