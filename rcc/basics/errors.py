"""The error that users can act on."""

import difflib
import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one line: the cause, then the fix.

    It is a ValueError. The command line prints it and exits with status 2.

    Example:
        >>> import rcc
        >>> rcc.Body([[1, 2]])
        Traceback (most recent call last):
        rcc.basics.errors.InputError: the body has no actuator; give it at least one voxel of type 3 or 4
    """


@contextmanager
def located(place: object) -> Iterator[None]:
    """Start any input error raised inside with `place`: a file, or a line or row of one."""
    try:
        yield
    except InputError as error:
        raise InputError(" ".join(f"{place}: {error}".splitlines())) from None
    except OSError as error:
        fix = "free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "check the path and permissions"
        raise InputError(f"{place}: {error.strerror or error}; {fix}") from None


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


def unknown(noun: str, word: object, choices: Iterable[str], otherwise: str = "") -> InputError:
    """For a name that is none of the choices. It suggests the nearest, or else says `otherwise`, or lists them."""
    choices = list(choices)
    guess = nearest(str(word), choices)
    fix = f"did you mean {guess}?" if guess else otherwise or f"choose from {', '.join(choices)}"
    return InputError(f"unknown {noun} {word!r:.60}; {fix}")
