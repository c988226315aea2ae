"""Where compiled kernels go when the install cannot be written to."""

import os
import subprocess
import sys

import pytest

KERNEL = """
from rcc.sim.engine.compilation import entry_point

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
