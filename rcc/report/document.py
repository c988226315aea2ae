"""What is shown, apart from how. Results of commands and sections of reports are made of the same lines and grids."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Line:
    text: str
    style: str = ""
    mark: Literal["", "passed", "failed", "none"] = ""
    """For a verdict. Only a comparison with a threshold that was fixed beforehand passes or fails."""
    is_gap: bool = False
    """Whether it only says that something is not computable. The page gathers these in one place."""


@dataclass(frozen=True)
class Grid:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]


Block = Line | Grid


def declaration_lines(summaries: Mapping[str, object]) -> Iterator[Line]:
    """Given declarations, or their summaries, by id."""
    return (Line(f"{name}: {summary}", "dim") for name, summary in summaries.items())
