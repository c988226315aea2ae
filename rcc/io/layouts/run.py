"""A search's folder of generations. Whatever else it holds is its owner's notes and results."""

from collections.abc import Iterator
from pathlib import Path

from rcc.io.files import entries
from rcc.io.layouts import generation
from rcc.io.reading import Reading
from rcc.io.records import DesignRecord


def matches(folder: Path, reading: Reading) -> bool:
    return any(generation.matches(path, reading) for path in entries(folder))


def read(folder: Path, reading: Reading) -> Iterator[DesignRecord]:
    for path in entries(folder):
        if generation.matches(path, reading):
            yield from generation.read(path, reading)
