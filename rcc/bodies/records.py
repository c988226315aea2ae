"""What a file says about one body."""

from dataclasses import dataclass

from rcc.bodies.body import Body


@dataclass(frozen=True)
class ArchivedDesign:
    body: Body
    generation: int
    """The generation in which the body was first seen; 0 where the file has none."""
    reward: float | None
    task: str | None
    """None where the file does not name it."""
    source: str
    """The file that holds the body."""
