"""Temporary folders that do not pile up when processes are killed."""

import contextlib
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from filelock import FileLock

_PREFIX = "rcc-scratch-"


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """An empty folder that goes when the block ends or, after a kill, when the next process asks for one."""
    home = Path(tempfile.gettempdir())
    _remove_abandoned(home)
    folder = home / f"{_PREFIX}{uuid.uuid4().hex}"
    with _removing(folder):
        folder.mkdir(mode=0o700)
        yield folder


@cache
def _remove_abandoned(home: Path) -> None:
    for lock in home.glob(f"{_PREFIX}*.lock"):
        with contextlib.suppress(OSError), _removing(lock.with_suffix(""), timeout=0):  # in use, or another user's
            pass


@contextlib.contextmanager
def _removing(folder: Path, timeout: float = -1) -> Iterator[None]:
    """Hold the folder's lock, which the system frees when its holder dies, and then remove both."""
    lock = FileLock(folder.with_suffix(".lock"), mode=0o600)
    lock.acquire(timeout)
    try:
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        lock.release()
        Path(lock.lock_file).unlink(missing_ok=True)
