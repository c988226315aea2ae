"""Figures that show robots: the matched pair, the best design of a task, and the gallery."""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from rcc.analysis.declarations import Declarations
from rcc.analysis.findings import Findings, TaskFindings
from rcc.analysis.matched_pairs import MatchedPair, rows_of_pair
from rcc.analysis.prediction import body_of
from rcc.analysis.results import Unsupported, require_count, value_or_stop
from rcc.analysis.sampling import evenly_by
from rcc.analysis.table import REWARD_ONLY
from rcc.report.pictures.canvas import GREY, INK, colour, competence_label, legend_below, short
from rcc.report.pictures.robots import body_picture, distances, frame, view_height
from rcc.report.writing import number
from rcc.search.best import Ranking
from rcc.search.objectives import Competence
from rcc.table import REWARD, competence
from rcc.tasks.drawing import voxel_colour
from rcc.tasks.rollout import Rollout
from rcc.values.body import Voxel

Controller = Literal["policy", "gait"]
Replay = Callable[[pd.Series, Controller], Rollout | None]

PairRollouts = dict[tuple[str, Controller], Rollout]
"""By the robot's letter and its controller."""

CONTROLLERS: tuple[Controller, ...] = ("policy", "gait")
VOXEL_NAMES = {
    Voxel.RIGID: "rigid",
    Voxel.SOFT: "soft",
    Voxel.HORIZONTAL: "horizontal actuator",
    Voxel.VERTICAL: "vertical actuator",
}
_CONTROLLER_NAMES = {"policy": "trained policy", "gait": "best gait"}
OVERSTATED_GAP = "These are the scores that they were chosen on, so the gap is overstated."
_GALLERY_SIZE, _GALLERY_ACROSS = 12, 4
_FRAMES = 3
_FRAME_PIXELS = (360, 280)


def featured_task(findings: Findings) -> TaskFindings:
    """The task whose matched pair is widest."""

    def gap(task: TaskFindings) -> float:
        pair = task.matched_pair
        return pair.scores[0] - pair.scores[1] if isinstance(pair, MatchedPair) else -1

    return max(findings.tasks, key=gap)


def matched_pair(figure: Figure, rows: pd.DataFrame, task: TaskFindings, family: str) -> str:
    pair = value_or_stop(task.matched_pair)
    figure.set_figheight(2.2)
    grid = figure.subplots(2, 2, width_ratios=[1, 2.1])
    scale = [0, *pair.rewards, *pair.reported_scores]
    for (portrait, axes), (name, row), *values in zip(
        grid, _robots(rows, pair).items(), pair.rewards, pair.reported_scores, strict=True
    ):
        _body(portrait, row)
        bars = axes.barh([1, 0], values, 0.8, color=["0.75", colour(2)])
        axes.bar_label(bars, list(map(number, values)), padding=2)
        axes.set_title(f"{name}: {short(row['design'], 20)}")
        axes.set_xlim(min(scale), max(scale) + 0.25 * np.ptp(scale))
        axes.set_axis_off()
    legend_below(figure, [(bars[0], "task reward"), (bars[1], competence_label(family))])
    return (
        f"Two bodies on {task.task} with matching rewards. They were chosen to differ most, so they are not typical. "
        + (
            "Their competence is from fresh restarts, which had no part in that choice."
            if pair.fresh_scores
            else OVERSTATED_GAP
        )
    )


def pair_rollouts(rows: pd.DataFrame, task: TaskFindings, replay: Replay) -> PairRollouts:
    """Those that are at hand."""
    robots = _robots(rows, task.matched_pair) if isinstance(task.matched_pair, MatchedPair) else {}
    asked = {(name, kind): replay(row, kind) for kind in CONTROLLERS for name, row in robots.items()}
    return {key: rollout for key, rollout in asked.items() if rollout is not None}


def pair_in_motion(figure: Figure, rollouts: PairRollouts) -> str:
    if not rollouts:
        raise Unsupported("no controller is stored for the matched pair")
    _film_strips(figure, {f"{name}, {_CONTROLLER_NAMES[kind]}": each for (name, kind), each in rollouts.items()})
    absent = [f"{name}'s {kind}" for kind in CONTROLLERS for name in "AB" if (name, kind) not in rollouts]
    return (
        "The frames share one scale, follow the robot and stop with its episode. The best gait is one restart's, "
        "so it earns more than the competence, which is the mean over restarts."
    ) + (f" Not stored: {', '.join(absent)}." if absent else "")


def pair_distances(figure: Figure, rollouts: PairRollouts) -> str:
    if not rollouts:
        raise Unsupported("no controller is stored for the matched pair")
    axes, entries = figure.add_subplot(), []
    for (name, kind), rollout in rollouts.items():
        (line,) = axes.plot(distances(rollout), "-" if kind == "policy" else "--", color=INK if name == "A" else "0.6")
        entries.append((line, f"{name}, {_CONTROLLER_NAMES[kind]}"))
    axes.set(xlabel="step", ylabel="distance (voxels)")
    legend_below(figure, entries)
    return "The curves give the distance that each has covered."


def best_in_motion(figure: Figure, rows: pd.DataFrame, family: str, replay: Replay) -> str:
    """Of one task's rows."""
    column = REWARD if rows[REWARD].notna().any() else competence(family)
    if column not in rows or (scored := rows.dropna(subset=column)).empty:
        raise Unsupported("no design has a score")
    reward_only = scored[scored["selection"] == REWARD_ONLY]
    row = scored.loc[(reward_only if len(reward_only) else scored)[column].idxmax()]
    if column != REWARD:
        row = scored.loc[Ranking.by(Competence(family, None), scored).order[0]]
    for kind in CONTROLLERS:
        if (rollout := replay(row, kind)) is not None:
            label = f"{short(row['task'], 20)}: {short(row['design'], 14)}, {_CONTROLLER_NAMES[kind]}"
            _film_strips(figure, {label: rollout})
            legend_below(figure, _voxel_entries())
            return (
                "The design with the highest reward, from a task's reward-only searches where it has any; on a task "
                "without rewards, the most competent. Actuators darken as they contract and pale as they stretch."
            )
    raise Unsupported("no controller is stored for the best design")


def gallery(figure: Figure, designs: pd.DataFrame, family: str, declarations: Declarations) -> str:
    """Of one task's distinct designs."""
    column = competence(family)
    declarations.require_uniform(designs, column, *([REWARD] if designs[REWARD].notna().any() else []))
    shown = evenly_by(designs.dropna(subset=column), column, _GALLERY_SIZE)
    require_count(len(shown), 1, "design with a score")
    down, pitch = math.ceil(len(shown) / _GALLERY_ACROSS), 1.3
    figure.set_figheight(0.25 + 1.05 * down)
    axes = figure.add_subplot()
    for place, (_, row) in enumerate(shown.iterrows()):
        line, slot = divmod(place, _GALLERY_ACROSS)
        picture = body_picture(body_of(row))
        width, height = 0.9 * np.divide(picture.size, max(picture.size))
        middle, foot = slot + 0.5, -line * pitch - 0.9
        extent = (middle - width / 2, middle + width / 2, foot, foot + height)
        axes.imshow(np.asarray(picture), extent=extent)
        axes.text(middle, foot, number(row[column]), ha="center", va="top", weight="bold")
        if pd.notna(row[REWARD]):
            axes.text(middle, foot - 0.16, f"({number(row[REWARD])})", ha="center", va="top", color=GREY)
    axes.set(xlim=(0, _GALLERY_ACROSS), ylim=(-down * pitch, 0), title=short(designs["task"].iloc[0], 40))
    axes.set_axis_off()
    legend_below(figure, _voxel_entries())
    return (
        f"Bodies from the most to the least competent, evenly spaced in rank. Under each stands its {family} "
        "competence, a mean over restarts, and in brackets its task reward if it has one."
    )


def _robots(rows: pd.DataFrame, pair: MatchedPair) -> dict[str, pd.Series]:
    return {name: rows.loc[index] for name, index in zip("AB", rows_of_pair(rows, pair), strict=True)}


def _body(axes: Axes, row: pd.Series) -> None:
    axes.imshow(np.asarray(body_picture(body_of(row))))
    axes.set_axis_off()


def _voxel_entries() -> list[tuple[Patch, str]]:
    return [(Patch(color=np.divide(voxel_colour(kind), 255)), name) for kind, name in VOXEL_NAMES.items()]


def _film_strips(figure: Figure, strips: dict[str, Rollout]) -> None:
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
