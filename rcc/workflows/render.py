"""A design's trained policy beside its restricted gait."""

from rcc.competence.measurement import Measurement
from rcc.policy.result import Training
from rcc.report.pictures import side_by_side_gif
from rcc.sim.episodes import record
from rcc.sim.rollout import Rollout


def gait_rollout(measurement: Measurement) -> Rollout:
    gait = measurement.gait()
    return record(measurement.declaration.environment.open(measurement.body, 1), lambda step, _: gait[step : step + 1])


def comparison_gif(training: Training | None, measurement: Measurement) -> bytes:
    declaration = measurement.declaration
    caption = f"{declaration.family.name} gait: {measurement.best_restart.score:.2f} ({declaration.id})"
    panels = [(caption, gait_rollout(measurement))]
    if training:
        panels.insert(0, (f"Trained policy: {training.reward:.2f} ({training.declaration.id})", training.rollout()))
    return side_by_side_gif(panels)
