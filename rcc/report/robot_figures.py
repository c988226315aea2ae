"""Figures that show robots: the matched pair, the tasks and the gallery."""

import math
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from rcc.analysis.declarations import Declarations
from rcc.analysis.findings import Findings, TaskFindings
from rcc.analysis.matched_pairs import MatchedPair
from rcc.analysis.prediction import body_of
from rcc.analysis.results import Unsupported, require_count, value_or_stop
from rcc.analysis.sampling import evenly_by
from rcc.analysis.table import REWARD_ONLY
from rcc.body import Voxel
from rcc.report.canvas import GREY, WIDTH, colour, legend, short
from rcc.report.pictures import body_picture, distances, frame, view_height, voxel_colour
from rcc.report.writing import number
from rcc.table import REWARD, competence
from rcc.tasks.rollout import Rollout

Controller = Literal["policy", "gait"]
Replay = Callable[[pd.Series, Controller], Rollout | None]

CONTROLLERS: tuple[Controller, ...] = ("policy", "gait")
GALLERY_SIZE = 16
_FRAMES = 4
_FRAME_PIXELS = (600, 440)
_VOXEL_NAMES = {
    Voxel.RIGID: "rigid",
    Voxel.SOFT: "soft",
    Voxel.HORIZONTAL: "horizontal actuator",
    Voxel.VERTICAL: "vertical actuator",
}


def featured_task(findings: Findings) -> TaskFindings:
    """The task whose matched pair is widest."""

    def gap(task: TaskFindings) -> float:
        pair = task.matched_pair
        return pair.scores[0] - pair.scores[1] if isinstance(pair, MatchedPair) else -1

    return max(findings.tasks, key=gap)


def matched_pair(figure: Figure, rows: pd.DataFrame, findings: Findings, replay: Replay) -> str:
    task = featured_task(findings)
    pair = value_or_stop(task.matched_pair)
    ours = rows[rows["task"] == task.task]
    robots = {
        name: ours[(ours["design"] == design) & (ours[REWARD] == reward)].iloc[0]
        for name, design, reward in zip("AB", pair.designs, pair.rewards, strict=True)
    }
    asked = {(name, kind): replay(row, kind) for kind in CONTROLLERS for name, row in robots.items()}
    rollouts = {key: rollout for key, rollout in asked.items() if rollout is not None}
    labels = {"policy": "trained policy", "gait": f"{short(findings.family, 12)} gait"}
    heights, widths = [2.5], [1, 1, 1.5]
    if rollouts:
        heights.append(1.7 * len(rollouts))
        widths.append(2.4)
    figure.set_size_inches(WIDTH, sum(heights))
    grid = figure.add_gridspec(len(heights), 1, height_ratios=heights)
    top = figure.add_subfigure(grid[0]).subplots(1, len(widths), width_ratios=widths)
    for axes, (name, row) in zip(top, robots.items(), strict=False):
        _body(axes, row)
        axes.set_title(f"{name}: {short(row['design'], 14)}", color=colour("AB".index(name)), loc="center")
    for place, (reward, score) in enumerate(zip(pair.rewards, pair.scores, strict=True)):
        bars = top[2].bar(np.arange(2) + 0.4 * place - 0.2, (reward, score), 0.38, color=colour(place))
        top[2].bar_label(bars, [f"{'AB'[place]}\n{number(value)}" for value in (reward, score)], fontsize=8)
    top[2].set_xticks([0, 1], ["task reward", short(findings.family, 12)])
    top[2].set_ylabel("return")
    top[2].margins(y=0.22)
    caption = (
        f"Two {task.task} designs with task rewards of {' and '.join(map(number, pair.rewards))}, and "
        f"{findings.family} competence of {' and '.join(map(number, pair.scores))}. They were chosen as the "
        "widest reward-matched pair, so they are an extreme case. "
    )
    if not rollouts:
        return caption + "No controller is stored for them, so there are no film strips."
    _distance_curves(top[3], rollouts, labels)
    strips = {f"{name}, {labels[kind]}": rollout for (name, kind), rollout in rollouts.items()}
    _film_strips(figure.add_subfigure(grid[1]), strips, shared_clock=True)
    absent = [f"{name}'s {kind}" for name, kind in asked if (name, kind) not in rollouts]
    caption += (
        "The frames share one scale, follow the robot and stop with its episode. The gait shown is one "
        "restart's; competence is the mean over restarts."
    )
    return caption + (f" Not stored: {', '.join(absent)}." if absent else "")


def tasks(figure: Figure, rows: pd.DataFrame, replay: Replay) -> str:
    strips, shown = {}, []
    for task, trained in rows.dropna(subset=REWARD).groupby("task"):
        reward_only = trained[trained["selection"] == REWARD_ONLY]
        pool = reward_only if len(reward_only) else trained
        row = pool.loc[pool[REWARD].idxmax()]
        for kind in CONTROLLERS:
            if (rollout := replay(row, kind)) is not None:
                strips[f"{short(task, 20)}\n{kind}"] = rollout
                shown.append(f"{row['design']} on {task} (reward {number(row[REWARD])}), under its {kind}")
                break
    if not strips:
        raise Unsupported("no controller is stored for the best design of any task")
    figure.set_size_inches(WIDTH, 0.45 + 1.75 * len(strips))
    _film_strips(figure, strips, shared_clock=False)
    _voxel_legend(figure)
    return (
        "Each task's highest-reward design, from its reward-only searches where it has any: "
        f"{'; '.join(shown)}. "
        "Actuators darken as they contract and pale as they stretch."
    )


def gallery(figure: Figure, designs: pd.DataFrame, task: str, family: str, declarations: Declarations) -> str:
    column = competence(family)
    declarations.require_uniform(designs, REWARD, column)
    shown = evenly_by(designs.dropna(subset=[REWARD, column]), column, GALLERY_SIZE)
    require_count(len(shown), 1, "design with a reward and a score")
    across = GALLERY_SIZE // 2
    down = math.ceil(len(shown) / across)
    figure.set_size_inches(WIDTH, 0.45 + 1.85 * down)
    grid = figure.add_gridspec(2 * down, across, height_ratios=[3, 1] * down)
    values = shown[[column, REWARD]].to_numpy()
    low, high = min(values.min(), 0), max(values.max(), 0)
    for place, (_, row) in enumerate(shown.iterrows()):
        line, slot = divmod(place, across)
        portrait = figure.add_subplot(grid[2 * line, slot])
        _body(portrait, row)
        portrait.set_title(short(row["design"], 14), fontsize=7.5, color=GREY, loc="center", pad=2)
        axes = figure.add_subplot(grid[2 * line + 1, slot])
        bars = axes.barh([1, 0], values[place], color=[colour(2), GREY])
        for height, value, weight in zip((1, 0), values[place], ("bold", "normal"), strict=True):
            axes.text(max(value, 0), height, f" {number(value)}", va="center", fontsize=8, weight=weight)
        axes.set_xlim(low, high + 0.5 * (high - low))
        axes.set_axis_off()
    _voxel_legend(figure, [(bars[0], f"{family} competence"), (bars[1], "task reward")])
    return (
        f"{len(shown)} {task} designs, spaced evenly in {family} rank and ordered by it. All the bars share one scale."
    )


def _body(axes: Axes, row: pd.Series) -> None:
    axes.imshow(np.asarray(body_picture(body_of(row))))
    axes.set_axis_off()


def _voxel_legend(figure: Figure, more: Sequence[tuple[Patch, str]] = ()) -> None:
    entries = [(Patch(color=np.divide(voxel_colour(kind), 255)), name) for kind, name in _VOXEL_NAMES.items()]
    legend(figure, [*entries, *more], loc="outside lower center", ncols=len(entries) + len(more))


def _distance_curves(axes: Axes, rollouts: dict[tuple[str, Controller], Rollout], labels: dict[str, str]) -> None:
    entries = []
    for (name, kind), rollout in rollouts.items():
        dashes = "-" if kind == "policy" else "--"
        (line,) = axes.plot(distances(rollout), dashes, color=colour("AB".index(name)))
        entries.append((line, f"{name}, {labels[kind]}"))
    axes.set(xlabel="step", ylabel="distance (voxels)")
    legend(axes, entries, loc="best", fontsize=7.5)


def _film_strips(figure: Figure, strips: dict[str, Rollout], *, shared_clock: bool) -> None:
    height = view_height(list(strips.values()))
    longest = max(rollout.steps for rollout in strips.values())
    grid = figure.subplots(len(strips), _FRAMES, squeeze=False)
    for line, (label, rollout) in zip(grid, strips.items(), strict=True):
        travelled = distances(rollout)
        states = np.linspace(0, longest if shared_clock else rollout.steps, _FRAMES).round().astype(int)
        for axes, state in zip(line, np.minimum(states, rollout.steps).tolist(), strict=True):
            axes.imshow(np.asarray(frame(rollout, state, _FRAME_PIXELS, height)))
            axes.set(xticks=[], yticks=[], frame_on=False)
            ending = ", unstable" if rollout.unstable and state == rollout.steps else ""
            text = f"step {state}: {round(travelled[state], 1) + 0.0:.1f} voxels{ending}"
            axes.text(0.03, 0.96, text, va="top", fontsize=8, transform=axes.transAxes)
        line[0].set_ylabel(label)
