"""The designs in a folder: by the layout that it has, or else file by file."""

import importlib
import pkgutil
import re
from pathlib import Path

from rcc.basics.errors import located
from rcc.io import layouts
from rcc.io.files import entries
from rcc.io.formats.any_file import read_file
from rcc.io.layouts.ppo import GROUP_RESULTS, SINGLE_RESULT
from rcc.io.logs import with_logged_rewards
from rcc.io.reading import NotABody, Reading
from rcc.io.records import DesignRecord

_LAYOUTS = [
    importlib.import_module(f"{layouts.__name__}.{each.name}") for each in pkgutil.iter_modules(layouts.__path__)
]
# Files that lie beside bodies in a folder and hold none.
_COMPANION = re.compile(r"(readme|license|metadata|output)\.txt|.*\.(declarations|evidence|study)\.json", re.IGNORECASE)


def read_folder(folder: Path, reading: Reading) -> list[DesignRecord]:
    for layout in _LAYOUTS:
        if layout.matches(folder, reading):
            return list(layout.read(folder, reading))
    records: list[DesignRecord] = []
    earlier = len(reading.passed_over)
    for path in entries(folder):
        if path.is_dir():
            # A link may lead back up the tree.
            if not path.is_symlink():
                records += read_folder(path, reading)
        elif not _COMPANION.fullmatch(path.name):
            records += _read_or_pass_over(path, reading)
    return with_logged_rewards(records, folder, reading.passed_over[earlier:], reading)


def _read_or_pass_over(path: Path, reading: Reading) -> list[DesignRecord]:
    with located(path):
        try:
            return read_file(path, reading)
        except NotABody:
            if path.parent.name == "controller":
                reading.controllers += 1
            elif path.name not in (SINGLE_RESULT, GROUP_RESULTS):
                reading.passed_over.append(path)
            return []
