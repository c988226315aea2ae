"""What every format shares: size limits, errors that say where, and atomic writes."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rcc.errors import InputError, located
from rcc.text_files import MEGABYTE, parse_json, read_text, require_file, require_size  # noqa: F401

MAX_BODY_BYTES = 4 * MEGABYTE
MAX_TABLE_BYTES = 200 * MEGABYTE
MAX_UNPACKED_TABLE_BYTES = 1000 * MEGABYTE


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
