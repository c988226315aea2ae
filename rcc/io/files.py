"""What every format shares: size limits, atomic writes and the order of a folder's files."""

import os
import platform
import re
import uuid
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from rcc.basics.errors import InputError, located
from rcc.basics.text_files import MEGABYTE

MAX_BODY_BYTES = 4 * MEGABYTE
MAX_TABLE_BYTES = 200 * MEGABYTE
MAX_UNPACKED_TABLE_BYTES = 400 * MEGABYTE

_DRAFT_PREFIX = f".rcc-{zlib.crc32(platform.node().encode()):08x}-"
"""It tells this machine's drafts from those of another that shares the folder."""


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A draft to write to. `path` is left with its old content or the whole of the new, never with a part."""
    draft = path.with_name(f"{_DRAFT_PREFIX}{os.getpid()}-{uuid.uuid4().hex}.tmp")
    with located(path):
        if blocker := next((folder for folder in path.parents if folder.is_file()), None):
            raise InputError(f"{blocker} is a file, not a folder; choose another place")
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned_drafts(path.parent)
        try:
            with _nameless_until_written(draft) as unfinished:
                yield unfinished
                with unfinished.open("rb+") as file:
                    os.fsync(file.fileno())  # some disks report only now that they are full
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with atomic_path(path) as draft:
        draft.write_bytes(content)


@contextmanager
def _nameless_until_written(draft: Path) -> Iterator[Path]:
    """Most of Linux's file systems can hold a file with no name, of which a killed process leaves nothing."""
    with ExitStack() as stack:
        try:
            stack.callback(os.close, open_files := os.open("/proc/self/fd", os.O_RDONLY))
            stack.callback(os.close, file := os.open(draft.parent, os.O_TMPFILE | os.O_RDWR, 0o666))
        except (AttributeError, OSError):
            file = None
        if file is None:
            yield draft
        else:
            yield Path(f"/proc/self/fd/{file}")
            os.link(str(file), draft, src_dir_fd=open_files)


def _remove_abandoned_drafts(folder: Path) -> None:
    for draft in folder.glob(f"{_DRAFT_PREFIX}*.tmp"):
        writer = re.match(r"[0-9]{1,9}(?=-)", draft.name.removeprefix(_DRAFT_PREFIX))
        if writer and not psutil.pid_exists(int(writer[0])):
            with suppress(OSError):  # it may be another user's
                draft.unlink()


def entries(folder: Path) -> list[Path]:
    """What a folder holds, hidden files aside, with 2.npz before 10.npz."""
    with located(folder):
        return sorted((path for path in folder.iterdir() if not path.name.startswith(".")), key=_natural)


def _natural(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]+)", path.name.casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], path.name
