"""A user's file as text or as JSON, within a limit on its size."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from rcc.basics.errors import InputError

MEGABYTE = 1_000_000

# What editors, spreadsheets and Windows' shells write. Among all encodings, a short file is often taken for another.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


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
    return decode_text(path.read_bytes())


def decode_text(content: bytes) -> str:
    import chardet  # slow to load, and most commands read no text

    found = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1, no_match_encoding=None)
    try:
        return content.decode(found["encoding"])  # type: ignore[arg-type]
    except (TypeError, UnicodeDecodeError):
        raise InputError("the file is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8") from None


def parse_json(text: str | bytes) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON ({error}); correct it or save it again") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(entries := dict(pairs)) < len(pairs):
        raise ValueError(f"an object repeats the key {Counter(key for key, _ in pairs).most_common(1)[0][0][:40]!r}")
    return entries
