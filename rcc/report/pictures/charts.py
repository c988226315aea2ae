"""Kinds of chart that several topics draw."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rcc.analysis.results import Estimate, Interval
from rcc.report.pictures.canvas import INK, legend_below, short

_MOST_LABELS = 20
_CROWD = 600
"""From this many points on, they are small, and a vector file holds them as one picture."""


def dumbbells(
    figure: Figure,
    pairs: Mapping[str, tuple[float | None, float | None]],
    sides: list[tuple[str, str]],
    title: str,
    label: str,
) -> None:
    """A row for each pair. The first side is a dot and the second a square frame, so that both show when equal."""
    figure.set_figheight(0.95 + 0.24 * min(len(pairs), _MOST_LABELS))
    axes = figure.add_subplot()
    styles = (
        {"marker": "o", "ms": 5.5, "color": sides[0][1]},
        {"marker": "s", "ms": 8.5, "mfc": "none", "mew": 1.5, "color": sides[1][1]},
    )
    for place, (first, second) in enumerate(pairs.values()):
        ends = np.array([first, second], dtype=float)  # None becomes NaN, which is not drawn
        axes.plot(ends, [place, place], color="0.75", lw=1.5, zorder=1)
        for end, style in zip(ends, styles, strict=True):
            axes.plot(end, place, **style)
    names = list(pairs)
    step = -(-len(names) // _MOST_LABELS)
    axes.set_yticks(range(0, len(names), step), names[::step])
    axes.set(ylim=(len(names) - 0.5, -0.5), title=title)
    axes.set_xlabel(label, loc="right")
    axes.margins(x=0.1)
    legend_below(figure, [(Line2D([], [], ls="", **style), side[0]) for side, style in zip(sides, styles, strict=True)])


def named_rows(figure: Figure, names: list[str], pitch: float = 0.25, most: int = 16) -> Axes:
    """Axes with a row for each name, from the top down."""
    figure.set_figheight(0.8 + pitch * len(names))
    axes = figure.add_subplot()
    axes.set_yticks(range(len(names)), [short(name, most) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    return axes


def draw_estimate(axes: Axes, estimate: Estimate, height: float, scale: float = 1, fill: str = INK) -> None:
    if isinstance(estimate.interval, Interval):
        axes.hlines(height, scale * estimate.interval.low, scale * estimate.interval.high, color=INK, lw=1)
    axes.plot(scale * estimate.value, height, "o", mec=INK, mfc=fill, ms=4.5)


def dots(count: int) -> dict[str, Any]:
    """The style of a scatter of so many points."""
    is_crowded = count >= _CROWD
    return {"s": 4 if is_crowded else 12, "alpha": 0.6, "linewidths": 0, "rasterized": is_crowded}
