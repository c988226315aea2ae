"""Ctrl-C, a closed terminal, and SIGTERM, which is how SLURM ends a job. All stop a command in one orderly way."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

Handler = Callable[[int, Any], Any]


@contextlib.contextmanager
def terminate_as_interrupt() -> Iterator[None]:
    """Raise KeyboardInterrupt on SIGTERM and SIGHUP, unless the program ignores or handles them itself."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(_replacing(signal.SIGTERM, signal.SIG_DFL, signal.default_int_handler))
        if hasattr(signal, "SIGHUP"):  # Windows has none
            stack.enter_context(_replacing(signal.SIGHUP, signal.SIG_DFL, _terminate_once))
        yield


def _terminate_once(number: int, _: Any) -> None:
    signal.signal(number, signal.SIG_IGN)  # the shell and the system each send one
    signal.raise_signal(signal.SIGTERM)


def is_interrupt(error: BaseException | None) -> bool:
    """Whether an interrupt led to this error, as to that of writing to a terminal that was closed."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or is_interrupt(error.__context__))


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off an interrupt until the block ends. A second one is obeyed at once, in case the block hangs."""
    received: list[int] = []

    def put_off(number: int, _: Any) -> None:
        received.append(number)
        if len(received) > 1:
            raise KeyboardInterrupt

    usual = signal.default_int_handler
    with _replacing(signal.SIGINT, usual, put_off), _replacing(signal.SIGTERM, usual, put_off):
        yield
    if received:
        raise KeyboardInterrupt


@contextlib.contextmanager
def _replacing(number: int, expected: Any, handler: Handler) -> Iterator[None]:
    # Python lets only the main thread set handlers, and runs them only there.
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(number) != expected:
        yield
        return
    signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, expected)
