"""What a file says about one body."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from rcc.table import Score, column_name, kind_of
from rcc.values.body import Body


@dataclass(frozen=True)
class DesignRecord:
    body: Body
    source: str
    """The file that holds the body."""
    generation: int = 0
    """The generation in which the body was first seen; 0 where the file has none."""
    reward: float | None = None
    task: str | None = None
    """None where the file does not name it, as with the arm and the seed."""
    arm: str | None = None
    seed: int | None = None
    row: Mapping[str, Any] = field(default_factory=dict)
    """From a design table, the cells that are not blank."""
    scores: Mapping[str, Score] = field(default_factory=dict)
    """By column, those of the row's scores whose declaration the table describes."""
    place: str = ""
    """In a design table, the line or row."""
    own: Mapping[str, Any] = field(default_factory=dict)
    """The cells in the user's own columns."""
    run: str = ""
    """The folder of the search that it is from, if that has generations."""


Found = list[Body] | list[DesignRecord]
"""What a reader gives: bare bodies, if the file says nothing else about them."""


def own_cells(row: Mapping[str, Any]) -> dict[str, Any]:
    """The single values, blanks aside, under names that the design table does not use."""
    cells = {name: str(cell) if hasattr(cell, "isoformat") and cell == cell else cell for name, cell in row.items()}
    return {
        name: cell
        for name, cell in cells.items()
        if name.strip() and not kind_of(column_name(name)) and isinstance(cell, str | int | float)
        if cell != "" and not (isinstance(cell, float) and math.isnan(cell))
    }
