"""Ids and seeds that depend on content alone, so that they agree across processes and machines."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any


def described(letter: str, content: dict[str, Any], summary: str) -> dict[str, Any]:
    """A declaration in the form that stores and tables hold."""
    return {"id": content_id(letter, content), "summary": summary, **content}


def is_intact(description: Mapping[str, Any]) -> bool:
    """Whether a stored declaration still has the content that its id stands for."""
    content = {name: value for name, value in description.items() if name not in ("id", "summary")}
    return description == described(str(description.get("id"))[:1], content, str(description.get("summary")))


def content_id(letter: str, content: Any) -> str:
    """A short id of JSON-able content. The letter keeps spreadsheets from reading it as a number."""
    return letter + _digest(content)[:10]


def derived_seed(*parts: int | str) -> int:
    """A seed below 2**32."""
    return int(_digest(parts)[:8], 16)


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
