"""The algorithm that a user names: finding it, identifying it, and starting its searcher."""

import inspect
from typing import Any, cast

from rcc import user_code
from rcc.basics.errors import InputError, unknown
from rcc.options import defaults, groups
from rcc.search.algorithms import ALGORITHMS, Breeder, MapElites, RandomSearch
from rcc.search.elite_map import axes_text, parse_axes
from rcc.search.objectives import Objective
from rcc.search.own import OwnSearcher
from rcc.search.searcher import Searcher
from rcc.table import ALGORITHM, AXES
from rcc.user_code.own_class import OwnClass


class Algorithm:
    """A built-in name, 'module:Name' or a subclass of Searcher, with the `axes` of MAP-Elites."""

    def __init__(self, given: Any, axes: str | None, family: str, shape: tuple[int, int]) -> None:
        self._kind, self._shape = _searcher_class(given), shape
        built_in = {kind: name for name, kind in ALGORITHMS.items()}
        self.is_own = self._kind not in built_in
        self.is_breeder = issubclass(self._kind, Breeder)
        self.has_parents = self._kind.parent_of is not Searcher.parent_of and self._kind is not RandomSearch
        self.name = built_in.get(self._kind, self._kind.__name__)
        self._own = OwnClass(self._kind, "searcher", built_in) if self.is_own else None
        self.reference = given if isinstance(given, str) else self._own.reference if self._own else self.name
        """What `--algorithm` would take. Empty for a class that no command can import."""
        if self.is_own and self.name in ALGORITHMS:
            raise InputError(f"{self.name} is the name of a built-in algorithm; give your class another")
        if axes and self._kind is not MapElites:
            raise InputError(f"{self.name} has no axes; leave them out, or search with map-elites")
        self.axes = parse_axes(axes or groups.AXES, family, shape) if self._kind is MapElites else ()
        self.code = user_code.method_texts(self._kind) if self.is_own else []
        """The source of a user's methods."""

    @property
    def columns(self) -> dict[str, str]:
        """What it adds to each design's row. The default adds nothing."""
        cells = {ALGORITHM: "" if self.name == defaults.ALGORITHM else self.name, AXES: axes_text(self.axes)}
        return {column: text for column, text in cells.items() if text}

    @property
    def identity(self) -> dict[str, str]:
        """What it adds to a search's id. The default adds nothing."""
        parts = {"algorithm": self.columns.get(ALGORITHM), "axes": self.columns.get(AXES)}
        parts["algorithm_code"] = self._own.id if self._own else None
        return {name: text for name, text in parts.items() if text}

    def start(self, objective: Objective, **settings: Any) -> Searcher:
        """A user's searcher comes wrapped, so that whatever it gets wrong is an InputError that names it."""
        if self._own:
            wrapper = cast(OwnSearcher, OwnSearcher.start(objective, shape=self._shape, **settings))
            wrapper.own, wrapper.watch = self._own, self._own.watch()
            with wrapper.calling("__init__"):
                wrapper.inner = self._kind.start(objective, shape=self._shape, **settings)
            return wrapper
        searcher = self._kind.start(objective, shape=self._shape, **settings)
        if isinstance(searcher, MapElites):
            searcher.axes = self.axes
        return searcher

    def note_own_changes(self) -> None:
        """Call it after the code has run, so that a cache or a log that it filled does not give it a new id."""
        if self._own:
            self._own.note_own_changes()


def _searcher_class(given: Any) -> type[Searcher]:
    if isinstance(given, str) and given in ALGORITHMS:
        return ALGORITHMS[given]
    if isinstance(given, str) and ":" not in given:
        raise unknown("algorithm", given, ALGORITHMS, f"choose from {', '.join(ALGORITHMS)}, or give module:Name")
    found = user_code.load(given, "algorithm") if isinstance(given, str) else given
    if isinstance(found, Searcher):
        raise InputError(f"each search builds its own searcher; give the class {type(found).__name__}, not an instance")
    if not (isinstance(found, type) and issubclass(found, Searcher)):
        raise InputError(f"{given!r:.80} is not a searcher; subclass rcc.Searcher")
    if inspect.isabstract(found):
        raise InputError(f"searcher {found.__name__} is incomplete; give it both `ask` and `tell`")
    return found
