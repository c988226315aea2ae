"""Commands to paste, written for this system's usual shell: PowerShell on Windows, and elsewhere a POSIX one.

A store holds commands in POSIX's form on every system, so that it can move between them.
"""

import re
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path

IS_POWERSHELL = sys.platform == "win32"


def quote(word: str) -> str:
    if not IS_POWERSHELL:
        return shlex.quote(word)
    return word if re.fullmatch(r"[0-9]+|(--)?[A-Za-z][\w-]*", word, re.ASCII) else _powershell_text(word)


def join(words: Iterable[str]) -> str:
    return " ".join(map(quote, words))


def pasteable(stored: str) -> str:
    return join(shlex.split(stored))


def in_turn(commands: Iterable[str]) -> str:
    return ("; " if IS_POWERSHELL else " && ").join(commands)


def in_folder(folder: Path, command: str) -> str:
    """The shell is afterwards where it was."""
    place = quote(str(folder))
    return f"pushd -LiteralPath {place}; {command}; popd" if IS_POWERSHELL else f"(cd {place} && {command})"


def with_variable(name: str, value: str, command: str) -> str:
    return f"$env:{name}={_powershell_text(value)}; {command}" if IS_POWERSHELL else f"{name}={quote(value)} {command}"


def variable(name: str) -> str:
    return f"$env:{name}" if IS_POWERSHELL else f'"${name}"'


def _powershell_text(word: str) -> str:
    # PowerShell ends a text at a curly quote too.
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
