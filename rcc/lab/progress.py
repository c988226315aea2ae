"""How commands report progress, and how long the rest should take."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from typing import Protocol

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from rcc.report.formats.terminal import plain_console
from rcc.report.writing import duration

_ENOUGH_TO_JUDGE = 5
_SECONDS_A_LINE = 20


class Advance(Protocol):
    def __call__(self, reused: bool = False) -> None:
        """One more item is done. It is `reused` if the store already had it."""


Bar = Callable[[str, int], Advance]
"""Starts a progress bar with a label and a total."""


def no_bar(label: str, total: int) -> Advance:
    return lambda reused=False: None


def counted_ahead(advance: Advance, stored: int) -> Advance:
    """Counts so many stored items now, and passes over them when their turn comes."""
    for _ in range(stored):
        advance(reused=True)
    reached = itertools.count()
    return lambda reused=False: None if next(reached) < stored else advance(reused)


class Pace:
    """Reused items take no time, so counting them would make a resumed command seem nearly done."""

    def __init__(self, total: int) -> None:
        self._left, self._computed = total, 0

    def advance(self, elapsed: float, reused: bool) -> float | None:
        """The seconds left, once enough items have been computed to tell."""
        self._left = max(self._left - 1, 0)  # a user's searcher may ask for more than was foreseen
        self._computed += not reused
        return elapsed / self._computed * self._left if self._computed >= _ENOUGH_TO_JUDGE else None


@contextlib.contextmanager
def progress_bars() -> Iterator[Bar]:
    """Bars on stderr. A log file or a notebook cannot show them, and gets a line now and then."""
    console = plain_console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    bars = Progress(
        *columns,
        TextColumn("{task.fields[left]}"),
        console=console,
        transient=True,
        refresh_per_second=1,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )

    def start(label: str, total: int) -> Advance:
        task, pace, last_line = bars.add_task(label, total=total, left=""), Pace(total), 0.0
        state = bars.tasks[-1]

        def advance(reused: bool = False) -> None:
            nonlocal last_line
            elapsed = state.elapsed or 0
            seconds = pace.advance(elapsed, reused)
            left = "" if seconds is None else f"about {duration(seconds)} left"
            bars.update(task, advance=1, left=left)
            if not console.is_terminal and elapsed > last_line + _SECONDS_A_LINE:
                last_line = elapsed
                console.print(f"{label}: {state.completed:.0f} of {total}{left and ', '}{left}.")

        return advance

    with bars if console.is_terminal else contextlib.nullcontext():
        yield start
