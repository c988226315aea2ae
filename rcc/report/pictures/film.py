"""Robots in a figure: frames of their rollouts, and the key to their voxels."""

from typing import Literal

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from rcc.report.pictures.robots import VOXEL_NAMES, distances, frame, view_height
from rcc.report.writing import number
from rcc.tasks.drawing import voxel_colour
from rcc.tasks.rollout import Rollout

Controller = Literal["policy", "gait"]
CONTROLLER_NAMES: dict[Controller, str] = {"policy": "trained policy", "gait": "best gait"}
_FRAMES = 3
_FRAME_PIXELS = (360, 280)


def voxel_entries() -> list[tuple[Patch, str]]:
    return [(Patch(color=np.divide(voxel_colour(kind), 255)), name) for kind, name in VOXEL_NAMES.items()]


def film_strips(figure: Figure, strips: dict[str, Rollout]) -> None:
    """On one scale and one clock."""
    height = view_height(list(strips.values()))
    states = np.linspace(0, max(rollout.steps for rollout in strips.values()), _FRAMES).round().astype(int)
    figure.set_figheight(1.42 * len(strips))
    for axes, (label, rollout) in zip(figure.subplots(len(strips), squeeze=False).flat, strips.items(), strict=True):
        shown, travelled = np.minimum(states, rollout.steps).tolist(), distances(rollout)
        pictures = [np.asarray(frame(rollout, state, _FRAME_PIXELS, height)) for state in shown]
        axes.imshow(np.hstack([np.pad(each, ((0, 0), (4, 4), (0, 0)), constant_values=255) for each in pictures]))
        labels = []
        for state in shown:
            ending = ", unstable" if rollout.unstable and state == rollout.steps else ""
            labels.append(f"step {state}{ending}\n{number(travelled[state], 1)} voxels")
        axes.set_xticks((np.arange(_FRAMES) + 0.5) * (_FRAME_PIXELS[0] + 8), labels)
        axes.tick_params(length=0)
        axes.set(yticks=[], frame_on=False, title=label)
