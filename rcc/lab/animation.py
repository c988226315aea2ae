"""A design's trained policy beside its restricted gait."""

import string

from rcc.procedure import Result
from rcc.report.pictures.robots import side_by_side_gif


def comparison_gif(*designs: tuple[Result | None, ...]) -> bytes:
    """A row for each design. A controller is drawn only if every design has one, so that the columns line up."""
    columns, panels = [column for column in zip(*designs, strict=True) if all(column)], []
    for letter, row in zip(string.ascii_uppercase, zip(*columns, strict=True), strict=False):
        name = f"{letter}, " if designs[1:] else ""
        for each in row:
            panels.append((f"{name}{each.title}: {each.undisturbed:.2f} ({each.declaration.id})", each.rollout()))
    return side_by_side_gif(panels)
