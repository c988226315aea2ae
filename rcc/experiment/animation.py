"""A design's trained policy beside its restricted gait."""

import string

from rcc.competence.measurement import Measurement
from rcc.policy.result import Training
from rcc.report.pictures import side_by_side_gif
from rcc.tasks.episodes import record
from rcc.tasks.rollout import Rollout


def gait_rollout(measurement: Measurement) -> Rollout:
    gait = measurement.gait()
    return record(measurement.procedure.environment.open(measurement.body, 1), lambda step, _: gait[step : step + 1])


def comparison_gif(*designs: tuple[Training | None, Measurement]) -> bytes:
    """A row for each design. Policies are drawn only if every design has one, so that the columns line up."""
    with_policies, panels = all(training for training, _ in designs), []
    for letter, (training, measurement) in zip(string.ascii_uppercase, designs, strict=False):
        name, declaration = f"{letter}, " if designs[1:] else "", measurement.declaration
        if training and with_policies:
            caption = f"trained policy: {training.reward:.2f} ({training.declaration.id})"
            panels.append((name + caption, training.rollout()))
        caption = f"{declaration.family.name} gait: {measurement.best_restart.score:.2f} ({declaration.id})"
        panels.append((name + caption, gait_rollout(measurement)))
    return side_by_side_gif(panels)
