"""Ids and seeds that depend on content alone, so that they agree across processes and machines."""

import hashlib
import json
from typing import Any


def content_id(letter: str, content: Any) -> str:
    """A short id of JSON-able content. The letter keeps spreadsheets from reading it as a number."""
    return letter + _digest(content)[:10]


def derived_seed(*parts: int | str) -> int:
    """A seed below 2**32."""
    return int(_digest(parts)[:8], 16)


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
