"""What every format shares: size limits, errors that say where, and atomic writes."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rcc.errors import InputError, located

MEGABYTE = 1_000_000
MAX_BODY_BYTES = 4 * MEGABYTE
MAX_TABLE_BYTES = 200 * MEGABYTE
MAX_UNPACKED_TABLE_BYTES = 1000 * MEGABYTE


def require_size(size: int, limit: int, what: str = "the file") -> None:
    if size > limit:
        raise InputError(f"{what} is {size / MEGABYTE:,.2f} MB and the limit is {limit / MEGABYTE:,g} MB; split it up")


def require_file(path: Path, limit: int) -> None:
    size = path.stat().st_size
    if not path.is_file():
        raise InputError("this is not a regular file; give the path of one")
    if not size:
        raise InputError("the file is empty; save it again")
    require_size(size, limit)


def read_text(path: Path, limit: int) -> str:
    require_file(path, limit)
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("the file is not UTF-8 text; save it as UTF-8") from None


def parse_json(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON ({error}); correct it or save it again") from None


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A draft to write to. `path` is left with its old content or the whole of the new, never with a part."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    with located(path):
        if blocker := next((folder for folder in path.parents if folder.is_file()), None):
            raise InputError(f"{blocker} is a file, not a folder; choose another place")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with atomic_path(path) as draft:
        draft.write_bytes(content)
