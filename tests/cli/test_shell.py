import json
import shutil
import subprocess
import sys

import pytest

from rcc.basics import shell

WORDS = [
    "--family",
    "C2,ID",
    "1e3",
    "007",
    "-x.y",
    "@all",
    "it's; echo no",
    "a\u2019; echo no",
    "$HOME `id` *",
    "C:\\a b",
]
SHOW = "import json, os, sys; print(json.dumps([os.getcwd(), os.environ['PLACE'], *sys.argv[1:]]))"


@pytest.mark.parametrize("program", ["sh", "pwsh"])
def test_a_pasted_command_gets_its_words_folder_and_variable_as_they_are(program, tmp_path, monkeypatch):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    monkeypatch.setattr(shell, "IS_POWERSHELL", program == "pwsh")
    monkeypatch.setenv("PATH", sys.executable.rpartition("/")[0], prepend=":")
    (folder := tmp_path / "Jo's [1]").mkdir()
    command = shell.with_variable("PLACE", "a'b $c", shell.join(["python", "-c", SHOW, *WORDS]))
    line = shell.in_turn(
        [shell.in_folder(folder, command), shell.join(["python", "-c", "import os; print(os.getcwd())"])]
    )
    ran = subprocess.run([program, "-c", line], cwd=tmp_path, capture_output=True, text=True, check=True)
    inside, afterwards = ran.stdout.splitlines()
    assert (json.loads(inside), afterwards) == ([str(folder), "a'b $c", *WORDS], str(tmp_path))
