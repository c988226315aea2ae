"""A user's class that rcc builds and calls, such as a searcher or a trainer: its id, and the blame for its errors."""

import contextlib
import sys
import traceback
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from rcc import user_code
from rcc.basics.errors import InputError
from rcc.basics.identity import content_id
from rcc.user_code.data_files import DataFiles, UndeclaredFileError, Watch
from rcc.user_code.members import LIBRARY_FILES

Built = TypeVar("Built")

_before_running: WeakKeyDictionary[type, dict[str, Any]] = WeakKeyDictionary()
"""For each class, what its own code has changed in this process, such as a cache, as that was at first."""


def built_with(kind: type[Built], settings: Mapping[str, Any]) -> Built:
    """The settings are set before `__init__`, which may read them, and after it, which may have left placeholders."""
    built = kind.__new__(kind)
    vars(built).update(settings)
    kind.__init__(built)
    vars(built).update(settings)
    return built


class OwnClass:
    """`role` is the word for it in an error. Those of its bases that are `built_in` count in its id."""

    def __init__(self, kind: type, role: str, built_in: Collection[type]) -> None:
        self._kind, self._title, self._data = kind, f"{role} {kind.__name__}", DataFiles(kind)
        self._dependencies = user_code.dependencies(kind)
        at_first = self._dependencies | _before_running.get(kind, {})
        bases = [cls.__name__ for cls in kind.__mro__ if cls in built_in]
        reached = {name: each for name, each in at_first.items() if each is not None}
        self.id = content_id("c", [bases, user_code.method_texts(kind), reached, *self._data.identity])
        is_importable = kind.__module__ != "__main__" and hasattr(sys.modules.get(kind.__module__), kind.__qualname__)
        self.reference = f"{kind.__module__}:{kind.__name__}" if is_importable else ""
        """How a command names it. Empty if none can."""

    def watch(self) -> Watch:
        return self._data.watch(self._title)

    def fault(self, cause: str, fix: str) -> InputError:
        return InputError(f"{self._title} {cause}; {fix}")

    @contextlib.contextmanager
    def blamed(
        self, method: str, watch: Watch, fix: str = "fix it and run again", passing: tuple[type[Exception], ...] = ()
    ) -> Iterator[None]:
        """Around a call of its code. Any error but those `passing` becomes one line that names the place."""
        try:
            with watch:
                yield
        except Exception as error:  # a user's code
            if isinstance(error, (UndeclaredFileError, *passing)):
                raise
            frames = traceback.extract_tb(error.__traceback__)
            own = [each for each in frames if not each.filename.startswith(LIBRARY_FILES)]
            place = f", at line {own[-1].lineno} of {Path(own[-1].filename).name}" if own else ""
            raise self.fault(f"failed in {method}{place} ({user_code.one_line(error)})", fix) from error

    def note_own_changes(self) -> None:
        """Call it after the code has run, so that a cache or a log that it filled does not give it a new id."""
        before, after = self._dependencies, user_code.dependencies(self._kind)
        changed = {name: before.get(name) for name in before | after if before.get(name) != after.get(name)}
        _before_running[self._kind] = changed | _before_running.get(self._kind, {})

    @contextlib.contextmanager
    def keeping_id(self) -> Iterator[None]:
        """Notes the changes that are made inside, and none that the user made before."""
        self._dependencies = user_code.dependencies(self._kind)
        try:
            yield
        finally:
            self.note_own_changes()
