"""How workflows report progress, and how long the rest should take."""

from collections.abc import Callable
from typing import Protocol

_ENOUGH_TO_JUDGE = 5


class Advance(Protocol):
    def __call__(self, reused: bool = False) -> None:
        """One more item is done. It is `reused` if the store already had it."""


Bar = Callable[[str, int], Advance]
"""Starts a progress bar with a label and a total."""


def no_bar(label: str, total: int) -> Advance:
    return lambda reused=False: None


class Pace:
    """Reused items take no time, so counting them would make a resumed command seem nearly done."""

    def __init__(self, total: int) -> None:
        self._left, self._computed = total, 0

    def advance(self, elapsed: float, reused: bool) -> float | None:
        """The seconds left, once enough items have been computed to tell."""
        self._left -= 1
        self._computed += not reused
        return elapsed / self._computed * self._left if self._computed >= _ENOUGH_TO_JUDGE else None
