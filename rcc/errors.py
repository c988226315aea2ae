"""The error that users can act on."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one line: the cause, then the fix."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Start any input error raised inside with `place`: a file, or a line or row of one."""
    try:
        yield
    except InputError as error:
        raise InputError(" ".join(f"{place}: {error}".splitlines())) from None
    except OSError as error:
        raise InputError(f"{place}: {error.strerror or error}; check the path and permissions") from None


def require_at_least(name: str, value: int, least: int) -> None:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < least:
        raise InputError(f"{name} is {value!r}; give a whole number of at least {least}")


def require_whole(name: str, value: int, least: int, most: int) -> None:
    require_at_least(name, value, least)
    if value > most:
        raise InputError(f"{name} is {value:,}; the limit is {most:,}")


def require_type(name: str, value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise InputError(f"{name} is of type {type(value).__name__}; give an rcc.{kind.__name__}")


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is most likely a slip for."""
    by_lower = {choice.lower(): choice for choice in choices}
    return next((by_lower[match] for match in difflib.get_close_matches(word.lower(), by_lower, 1, 0.7)), None)
