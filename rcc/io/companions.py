"""The JSON files that lie beside a design table, each with a checksum of its content."""

import contextlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rcc.basics.errors import InputError, located
from rcc.basics.identity import content_id
from rcc.basics.text_files import parse_json, read_text, require_size
from rcc.io.files import MAX_TABLE_BYTES, atomic_path

_FORMAT = 1
UNUSABLE = "the file was edited, or is from a newer rcc; export the table again, or remove this file"


def companion_of(table: Path, subject: str) -> Path:
    """Two tables whose names differ only in their endings must not share one."""
    return table.with_name(f"{table.name.removesuffix('.csv')}.{subject}.json")


def companion_files(path: Path, entries: Any, indent: int | None = None) -> dict[Path, bytes]:
    """What to write. An older file is emptied, so that a new table never stands beside an old one's."""
    if not (entries or path.exists()):
        return {}
    stored = {"format": _FORMAT, "id": content_id("e", entries), "entries": entries}
    content = json.dumps(stored, indent=indent, separators=(",", ": " if indent else ":")).encode() + b"\n"
    with located(path):
        require_size(len(content), MAX_TABLE_BYTES)
    return {path: content}


def write_together(files: Mapping[Path, bytes]) -> None:
    """No old file is replaced until all the new ones are written. The first is replaced last."""
    with contextlib.ExitStack() as drafts:
        for path, content in files.items():
            drafts.enter_context(atomic_path(path)).write_bytes(content)


def read_companion(table: Path, subject: str) -> Any:
    """The entries beside a table. None if there is no such file."""
    if not table.is_file() or not (path := companion_of(table, subject)).exists():
        return None
    with located(path):
        stored = parse_json(read_text(path, MAX_TABLE_BYTES))
        is_known = isinstance(stored, dict) and stored.get("format") == _FORMAT
        if not is_known or stored.get("id") != content_id("e", stored.get("entries")):
            raise InputError(UNUSABLE)
        return stored["entries"]
