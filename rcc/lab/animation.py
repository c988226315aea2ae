"""A design's trained policy beside its restricted gait."""

import string

from rcc.competence.measurement import Measurement
from rcc.competence.tuning import Tuning
from rcc.policy.result import Training
from rcc.report.pictures.robots import side_by_side_gif
from rcc.tasks.episodes import record
from rcc.tasks.rollout import Rollout


def gait_rollout(result: Measurement | Tuning) -> Rollout:
    gait = result.best_gait
    actions = gait.actions()
    return record(gait.environment.open_scored(gait.body, [0]), lambda step, _: actions[step : step + 1])


def comparison_gif(*designs: tuple[Training | None, Measurement | Tuning]) -> bytes:
    """A row for each design. Policies are drawn only if every design has one, so that the columns line up."""
    with_policies, panels = all(training for training, _ in designs), []
    for letter, (training, result) in zip(string.ascii_uppercase, designs, strict=False):
        name, declaration = f"{letter}, " if designs[1:] else "", result.declaration
        if training and with_policies:
            caption = f"trained policy: {training.reward:.2f} ({training.declaration.id})"
            panels.append((name + caption, training.rollout()))
        if isinstance(result, Tuning):
            caption = f"tuned {declaration.family_name} gait: {result.after.undisturbed:.2f}"
        else:
            caption = f"best {declaration.family_name} gait: {result.best_restart.score:.2f}"
        panels.append((f"{name}{caption} ({declaration.id})", gait_rollout(result)))
    return side_by_side_gif(panels)
