"""What a file says about one body."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from rcc.body import Body
from rcc.table import Score


@dataclass(frozen=True)
class DesignRecord:
    body: Body
    generation: int
    """The generation in which the body was first seen; 0 where the file has none."""
    reward: float | None
    task: str | None
    """None where the file does not name it, as with the arm and the seed."""
    source: str
    """The file that holds the body."""
    arm: str | None = None
    seed: int | None = None
    row: Mapping[str, Any] = field(default_factory=dict)
    """From a design table, the cells that are not blank."""
    scores: Mapping[str, Score] = field(default_factory=dict)
    """By column, those of the row's scores whose declaration the table describes."""
    place: str = ""
    """In a design table, the line or row."""
