"""The stand-in against stock EvoGym, on all that `cases.py` does."""

import json
import subprocess
import sys

from tests.support import ROOT, needs_evogym, needs_same_bits

RECORDED = json.loads((ROOT / "tests" / "data" / "evogym_cases.json").read_text())


def digests(folder, *runner):
    command = [sys.executable, *runner, ROOT / "tests" / "evogym" / "cases.py", folder / "seen.json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads((folder / "seen.json").read_text())


@needs_same_bits
def test_the_stand_in_sees_what_stock_saw(tmp_path):
    assert digests(tmp_path, "-m", "rcc.evogym") == RECORDED


@needs_evogym
@needs_same_bits
def test_the_record_is_stocks(tmp_path):
    assert digests(tmp_path) == RECORDED
