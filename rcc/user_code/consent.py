"""Code runs only when the user names it. A store or a table may be anyone's, so a name in one is not enough.

That the user has named a stored task's modules is noted in their own settings folder, where no store can write.
"""

import contextlib
import hashlib
import sys
from collections.abc import Collection, Iterator
from contextvars import ContextVar
from pathlib import Path

import click

from rcc.basics.errors import InputError

_allowed: ContextVar[Collection[str] | None] = ContextVar("allowed", default=None)


class NotNamedError(InputError):
    def __init__(self, message: str, module: str = "") -> None:
        super().__init__(message)
        self.module = module


@contextlib.contextmanager
def importing_only(modules: Collection[str] = ()) -> Iterator[None]:
    """Around the use of a name that came from a file. A module that is already imported can still be used."""
    token = _allowed.set(modules)
    try:
        yield
    finally:
        _allowed.reset(token)


def require_named(module: str, reference: str, kind: str) -> None:
    allowed = _allowed.get()
    if allowed is not None and module not in allowed and module not in sys.modules:
        raise NotNamedError(
            f"the designs name the code {reference!r:.100}, and rcc runs only code that you name; "
            f"if you trust it, give it with --{kind}",
            module,
        )


def note_named(run_id: str, modules: Collection[str]) -> None:
    if new := set(modules) - named_for(run_id):
        with contextlib.suppress(OSError):  # the user then names them again
            _note(run_id).parent.mkdir(parents=True, exist_ok=True)
            with _note(run_id).open("a", encoding="utf-8") as file:
                file.writelines(f"{module}\n" for module in sorted(new))


def named_for(run_id: str) -> set[str]:
    try:
        return set(_note(run_id).read_text(encoding="utf-8").splitlines())
    except (OSError, UnicodeError):
        return set()


def _note(run_id: str) -> Path:
    return Path(click.get_app_dir("rcc"), "named-code", hashlib.sha256(run_id.encode()).hexdigest()[:32])
