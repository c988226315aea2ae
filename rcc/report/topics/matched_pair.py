"""Two bodies with matching rewards and unlike competence."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rcc.analysis.findings import Findings, TaskFindings
from rcc.analysis.matched_pairs import MatchedPair, rows_of_pair
from rcc.analysis.prediction import body_of
from rcc.analysis.results import Unsupported, value_or_stop
from rcc.report.document import Exhibits, Headline
from rcc.report.pictures.canvas import INK, colour, competence_label, legend_below, plate, short
from rcc.report.pictures.film import CONTROLLER_NAMES, Controller, film_strips
from rcc.report.pictures.robots import body_picture, distances
from rcc.report.topic import Material, Topic
from rcc.report.topics import reward
from rcc.report.writing import listed, number
from rcc.tasks.rollout import Rollout

PAIR, PAIR_IN_MOTION = "Matched pair", "The matched pair in motion"
_OVERSTATED_GAP = "These are the scores that they were chosen on, so the gap is overstated."
PairRollouts = dict[tuple[str, Controller], Rollout]
"""By the robot's letter and its controller."""


def _featured_task(findings: Findings) -> TaskFindings:
    """The task whose matched pair is widest."""

    def gap(task: TaskFindings) -> float:
        pair = task.matched_pair
        return pair.scores[0] - pair.scores[1] if isinstance(pair, MatchedPair) else -1

    return max(findings.tasks, key=gap)


def _robots(rows: pd.DataFrame, pair: MatchedPair) -> dict[str, pd.Series]:
    return {name: rows.loc[index] for name, index in zip("AB", rows_of_pair(rows, pair), strict=True)}


def _headline(findings: Findings) -> Headline | None:
    task = _featured_task(findings)
    if not isinstance(pair := task.matched_pair, MatchedPair):
        return None
    where = " in the upper half of reward" if pair.from_upper_half else ""
    first, second = pair.reported_scores
    if pair.fresh_scores:
        claim = f"Two bodies with matching rewards differ by {number(abs(first - second))} in competence."
        measured = "at fresh restarts their competence is"
        doubt = f"They were chosen on the scores {listed(map(number, pair.scores))}, which are partly luck."
    else:
        claim = f"Two bodies with matching rewards seem to differ by {number(first - second)} in competence."
        measured, doubt = "their competence is", _OVERSTATED_GAP
    among = f"They are the only such pair{where}."
    if pair.among > 1:
        among = f"They are the most unequal of {pair.among:,} such pairs{where}, whose mean difference is "
        among += f"{number(pair.mean_gap)}."
    return Headline(
        claim,
        f"These two earn {listed(map(number, pair.rewards))} on {task.task} when trained, and {measured} "
        f"{number(first)} and {number(second)}. {among} {doubt}",
        PAIR,
    )


def _exhibits(findings: Findings, material: Material) -> Exhibits:
    task = _featured_task(findings)
    rows = material.rows_of(task.task)
    robots = _robots(rows, task.matched_pair) if isinstance(task.matched_pair, MatchedPair) else {}
    asked = {(name, kind): material.replay(row, kind) for kind in CONTROLLER_NAMES for name, row in robots.items()}
    rollouts = {key: rollout for key, rollout in asked.items() if rollout is not None}
    return {
        PAIR: {"": plate(_portraits, rows, task, findings.family)},
        PAIR_IN_MOTION: {"frames": plate(_frames, rollouts), "distance": plate(_distances, rollouts)},
    }


def _portraits(figure: Figure, rows: pd.DataFrame, task: TaskFindings, family: str) -> str:
    pair = value_or_stop(task.matched_pair)
    figure.set_figheight(2.2)
    grid = figure.subplots(2, 2, width_ratios=[1, 2.1])
    scale = [0, *pair.rewards, *pair.reported_scores]
    for (portrait, axes), (name, row), *values in zip(
        grid, _robots(rows, pair).items(), pair.rewards, pair.reported_scores, strict=True
    ):
        portrait.imshow(np.asarray(body_picture(body_of(row))))
        portrait.set_axis_off()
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
            else _OVERSTATED_GAP
        )
    )


def _frames(figure: Figure, rollouts: PairRollouts) -> str:
    if not rollouts:
        raise Unsupported("no controller is stored for the matched pair")
    film_strips(figure, {f"{name}, {CONTROLLER_NAMES[kind]}": each for (name, kind), each in rollouts.items()})
    absent = [f"{name}'s {kind}" for kind in CONTROLLER_NAMES for name in "AB" if (name, kind) not in rollouts]
    return (
        "The frames share one scale, follow the robot and stop with its episode. The best gait is one restart's, "
        "so it earns more than the competence, which is the mean over restarts."
    ) + (f" Not stored: {', '.join(absent)}." if absent else "")


def _distances(figure: Figure, rollouts: PairRollouts) -> str:
    if not rollouts:
        raise Unsupported("no controller is stored for the matched pair")
    axes, entries = figure.add_subplot(), []
    for (name, kind), rollout in rollouts.items():
        (line,) = axes.plot(distances(rollout), "-" if kind == "policy" else "--", color=INK if name == "A" else "0.6")
        entries.append((line, f"{name}, {CONTROLLER_NAMES[kind]}"))
    axes.set(xlabel="step", ylabel="distance (voxels)")
    legend_below(figure, entries)
    return "The curves give the distance that each has covered."


TOPIC = Topic(
    about=Findings,
    applies=lambda findings: findings.has_competence,
    chapter=reward.TITLE,
    place=25,
    exhibits=_exhibits,
    headlines={90: _headline},
)
