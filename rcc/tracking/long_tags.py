"""Tags of any length. MLflow cuts a value at 8,000 characters, so the rest goes into further tags."""

import itertools
from collections.abc import Mapping

from rcc.tracking.schema import CONTINUED

LONGEST_TAG = 8000


def split_tags(tags: Mapping[str, str]) -> dict[str, str]:
    """A tag's further parts come before it, so that a crash between two batches never leaves it without them."""
    parts = {}
    for name, value in tags.items():
        for number, start in enumerate(range(LONGEST_TAG, len(value), LONGEST_TAG), start=1):
            parts[_part_name(name, number)] = value[start : start + LONGEST_TAG]
        parts[name] = value[:LONGEST_TAG]
    return parts


def joined_tags(parts: Mapping[str, str]) -> dict[str, str]:
    """Reverses `split_tags`."""
    tags = dict(parts)
    for name in [name for name, value in tags.items() if len(value) == LONGEST_TAG and not name.startswith(CONTINUED)]:
        for number in itertools.count(1):
            if _part_name(name, number) not in tags:
                break
            tags[name] += tags.pop(_part_name(name, number))
    return tags


def _part_name(name: str, number: int) -> str:
    return f"{CONTINUED}{number}.{name}"
