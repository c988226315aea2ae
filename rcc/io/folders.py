"""Listing a folder in the order that a person expects."""

import re
from pathlib import Path

from rcc.basics.errors import located


def entries(folder: Path) -> list[Path]:
    """What a folder holds, hidden files aside, with 2.npz before 10.npz."""
    with located(folder):
        return sorted((path for path in folder.iterdir() if not path.name.startswith(".")), key=_natural)


def _natural(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]+)", path.name.casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], path.name
