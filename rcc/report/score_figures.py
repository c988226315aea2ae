"""Figures of one task's scores: competence against reward, and family against family."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rcc.analysis.against_reward import MiddleDecile
from rcc.analysis.findings import FamilyPair, Findings, TaskFindings
from rcc.analysis.matched_pairs import Reversals
from rcc.analysis.results import Estimate, Unsupported, value_or_stop
from rcc.report.pictures.canvas import GREY, INK, MARKERS, competence_label, legend_below, short
from rcc.report.writing import counted, exact_percent, number, whole_percent
from rcc.table import REWARD, competence

_SHARED = "in several arms"
_CROWD = 600
"""From this many points on, they are small, and a vector file holds them as one picture."""


def reward_against_competence(
    figure: Figure, rows: pd.DataFrame, task: TaskFindings, family: str, colours: Mapping[str, str]
) -> str:
    explained, column = value_or_stop(task.explained), competence(family)
    scored = rows.dropna(subset=[REWARD, column])
    labels = scored["arm"].mask(scored.groupby("design")["arm"].transform("nunique") > 1, _SHARED)
    # Shapes differ too, for print without colour.
    styles = {arm: (tone, MARKERS[place % len(MARKERS)]) for place, (arm, tone) in enumerate(colours.items())}
    styles = {label: style for label, style in (styles | {_SHARED: (GREY, ".")}).items() if (labels == label).any()}
    bodies, axes = scored.assign(label=labels).drop_duplicates("design"), figure.add_subplot()
    for label, (tone, marker) in styles.items():
        points = bodies[bodies["label"] == label]
        axes.scatter(points[REWARD], points[column], c=tone, marker=marker, **_dots(len(bodies)))
    if isinstance(task.middle_decile, MiddleDecile):
        axes.axvspan(min(task.middle_decile.rewards), max(task.middle_decile.rewards), color="0.88", zorder=0)
    count = counted(explained.pearson.count, "body")
    axes.set_title(f"{short(task.task)}\nreward explains {whole_percent(explained.variance)} of variance, {count}")
    axes.set(xlabel="task reward", ylabel=competence_label(family))
    figure.set_figheight(2.9)
    entries = [(Line2D([], [], color=tone, marker=marker, ls=""), label) for label, (tone, marker) in styles.items()]
    legend_below(figure, entries)
    return "Each point is a distinct body. The grey strip is the middle decile of task reward."


def rank_against_rank(figure: Figure, designs: pd.DataFrame, task: TaskFindings, findings: Findings) -> str:
    if (found := contrast(task, findings.family)) is None:
        raise Unsupported(f"there is no rank agreement between {findings.family} and another family")
    other, pair, rho = found
    ranks = 100 * designs.set_index("design")[[competence(findings.family), competence(other)]].dropna().rank(pct=True)
    figure.set_figheight(3.0)
    axes = figure.add_subplot()
    axes.scatter(*ranks.to_numpy().T, c=INK, **_dots(len(ranks)))
    if isinstance(pair.reversals, Reversals):
        segments = [ranks.loc[list(ends)].to_numpy() for ends in pair.reversals.widest]
        axes.add_collection(LineCollection(segments, colors=GREY, linewidths=0.6, alpha=0.7))
    axes.set_title(f"{short(task.task)}\nrho = {number(rho.value)}, {counted(rho.count, 'body')}")
    axes.set(xlim=(0, 103), ylim=(0, 103))
    axes.set(xlabel=f"percentile under {short(findings.family)}", ylabel=f"percentile under {short(other)}")
    return (
        "Each point is a body, ranked by its competence under two families. Grey lines join bodies whose rewards are "
        f"within {exact_percent(findings.thresholds.matched_reward)} and whose order the two families reverse; "
        "only the widest such pairs are drawn."
    )


def _dots(count: int) -> dict[str, Any]:
    is_crowded = count >= _CROWD
    return {"s": 4 if is_crowded else 12, "alpha": 0.6, "linewidths": 0, "rasterized": is_crowded}


def contrast(task: TaskFindings, family: str) -> tuple[str, FamilyPair, Estimate] | None:
    """ID, as in the paper; without it, the family that is measured on the most designs."""
    options = [
        (pair.second if pair.first == family else pair.first, pair, pair.rho)
        for pair in task.family_pairs
        if family in (pair.first, pair.second) and isinstance(pair.rho, Estimate)
    ]
    return max(options, key=lambda option: (option[0] == "ID", option[2].count), default=None)
