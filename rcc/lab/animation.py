"""A design's trained policy beside its restricted gait."""

import string

from rcc.procedure import Result
from rcc.report.pictures.robots import side_by_side_gif


def comparison_gif(*designs: tuple[Result | None, Result]) -> bytes:
    """A row for each design. Policies are drawn only if every design has one, so that the columns line up."""
    with_policies, panels = all(training for training, _ in designs), []
    for letter, (training, gait) in zip(string.ascii_uppercase, designs, strict=False):
        name = f"{letter}, " if designs[1:] else ""
        for each in (training, gait) if training and with_policies else (gait,):
            panels.append((f"{name}{each.title}: {each.undisturbed:.2f} ({each.declaration.id})", each.rollout()))
    return side_by_side_gif(panels)
