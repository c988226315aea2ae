"""The order in which the searches of one command start."""

from collections.abc import Callable
from typing import Any, Protocol

from rcc.lab.searching.summaries import SearchSummary


class Startable(Protocol):
    summary: SearchSummary | None
    """None until the search has ended."""

    def start(self, floor_source: Any, on_finished: Callable[[], None]) -> None: ...


class Starter:
    """Starts each search once there is room for it, and the search that its reward floor comes from has ended."""

    def __init__(self, floor_sources: dict[Startable, Startable | None], at_once: int) -> None:
        self._waiting, self._room = floor_sources, at_once
        self._is_starting = False

    def start_more(self) -> None:
        # A finished search ends within `start`. The loop then goes on, in place of a call ever deeper.
        if self._is_starting:
            return
        self._is_starting = True
        while self._room and (search := self._next_ready()):
            self._room -= 1
            search.start(self._waiting.pop(search), self._on_finished)
        self._is_starting = False

    def _next_ready(self) -> Startable | None:
        return next((search for search, source in self._waiting.items() if source is None or source.summary), None)

    def _on_finished(self) -> None:
        self._room += 1
        self.start_more()
