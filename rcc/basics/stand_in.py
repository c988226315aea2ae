"""Makes `import evogym` give rcc's own package of that name. Subprocesses load this as they start, so keep it light."""

import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "evogym"


class _Finder:
    """Comes before `sys.path`, on which a script's own folder may hold a copy of EvoGym's source."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if name != "evogym":
            return None
        return importlib.util.spec_from_file_location(name, FOLDER / "package" / "__init__.py")


def serve() -> None:
    """In this process alone."""
    if not is_serving():
        sys.meta_path.insert(0, _Finder)


def is_serving() -> bool:
    return _Finder in sys.meta_path
