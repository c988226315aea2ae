"""Figures of the validity and stress studies."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rcc.analysis.against_reward import MiddleDecile
from rcc.analysis.convergence import Convergence, SamplerComparison
from rcc.analysis.reliability import Reliability
from rcc.analysis.results import Estimate, Interval, Unsupported, require_count, value_or_stop
from rcc.analysis.stress import Outcome, StressSummary
from rcc.analysis.validity import Discrimination, TaskValidity, Validity
from rcc.report.pictures.canvas import GREY, INK, colour, competence_label, legend_below, short
from rcc.report.writing import number

_THRESHOLD = {"color": GREY, "ls": "--", "lw": 1}
_BUDGET_LABEL = "budget (trials in a restart)"


def invariance(figure: Figure, validity: Validity) -> str:
    changes = [found.largest_change for found in validity.invariance]
    require_count(len(changes), 1, "relabelled body")
    axes = _rows(figure, [found.family for found in validity.invariance])
    bars = axes.barh(range(len(changes)), changes, 0.6, color=GREY)
    axes.bar_label(bars, [f"{change:.2g}" for change in changes], padding=2)
    axes.set(xlabel="largest change of an action", xlim=(0, 1.15 * max([*changes, 1])))
    return "How far a commanded action changes when a body's actuators are numbered in another order."


def reliability(figure: Figure, validity: Validity) -> str:
    shown = {task.task: task.reliability for task in validity.tasks if isinstance(task.reliability, Reliability)}
    require_count(len(shown), 1, "task with a reliability")
    axes = _rows(figure, list(shown), pitch=0.4)
    for place, found in enumerate(shown.values()):
        _estimate(axes, found.single, place - 0.15, fill="white")
        _estimate(axes, found.mean, place + 0.15)
    axes.axvline(validity.thresholds.icc_floor, **_THRESHOLD)
    axes.set(xlabel="agreement between restarts (ICC)", xlim=(None, 1.005))
    keys = (("white", "one restart"), (INK, "mean of restarts"))
    legend_below(figure, [(Line2D([], [], ls="", marker="o", mec=INK, mfc=fill), name) for fill, name in keys])
    return (
        f"How well {validity.family} competence repeats from one restart to another, with design-level 95% intervals. "
        "The mean of restarts must be to the right of the dashed line."
    )


def convergence(figure: Figure, validity: Validity) -> str:
    axes, entries = figure.add_subplot(), []
    for place, task in enumerate(validity.tasks):
        if isinstance(found := task.convergence, Convergence):
            gaps = 100 * np.array(found.gaps)
            (line,) = axes.plot(range(1, len(gaps) + 1), gaps, color=colour(place))
            axes.plot(validity.budget, gaps[validity.budget - 1], "o", color=colour(place))
            entries.append((line, f"{short(task.task)}: {gaps[validity.budget - 1]:.1f}% at {validity.budget}"))
    require_count(len(entries), 1, "task with a convergence check")
    axes.axhline(100 * validity.thresholds.convergence_gain, **_THRESHOLD)
    axes.set(xlabel=_BUDGET_LABEL, ylabel="shortfall (% of score range)")
    legend_below(figure, entries)
    return (
        f"How far the median body's competence is under its value at {2 * validity.budget} trials. At the declared "
        "budget, marked by a dot, it must be under the dashed line."
    )


def discrimination(figure: Figure, validity: Validity) -> str:
    middles = {
        task.task: task.discrimination.middle_decile
        for task in validity.tasks
        if isinstance(task.discrimination, Discrimination)
        and isinstance(task.discrimination.middle_decile, MiddleDecile)
    }
    require_count(len(middles), 1, "task with a middle decile of reward")
    axes = _rows(figure, list(middles), pitch=0.45)
    for place, middle in enumerate(middles.values()):
        spans = (middle.reward_span, middle.competence_span)
        bars = axes.barh([place - 0.19, place + 0.19], spans, 0.36, color=["0.75", colour(2)])
        axes.bar_label(bars, list(map(number, spans)), padding=2)
    axes.margins(x=0.18)
    axes.set_xlabel("highest minus lowest")
    legend_below(figure, [(bars[0], "task reward"), (bars[1], competence_label(validity.family))])
    return "How widely reward and competence range, in the same units, in the middle decile of reward."


def budget_curve(figure: Figure, task: TaskValidity, validity: Validity) -> str:
    found = value_or_stop(task.convergence)
    curves = {validity.sampler: found.median_scores} | {
        name: other.median_scores for name, other in task.samplers.items() if isinstance(other, SamplerComparison)
    }
    axes, entries = figure.add_subplot(), []
    for place, (name, curve) in enumerate(curves.items()):
        entries.append((axes.plot(range(1, len(curve) + 1), curve, color=colour(place))[0], name))
    axes.axvline(validity.budget, **_THRESHOLD)
    if isinstance(smallest := found.smallest_budget, int):
        axes.plot(smallest, found.median_scores[smallest - 1], "o", color=colour(0))
    axes.set_title(f"{short(task.task)}, median of {found.at_budget.rho.count} bodies")
    axes.set(xlabel=_BUDGET_LABEL, ylabel=competence_label(validity.family))
    legend_below(figure, entries)
    return (
        "How competence rises with the number of trials, for each sampler. The dashed line is the declared budget; "
        "a dot marks the smallest budget that passes the convergence check, where one does."
    )


def shares_retained(figure: Figure, summary: StressSummary, task: str) -> str:
    shares = {
        f"{found.group}: {found.condition}": found.outcome.share
        for found in summary.conditions
        if found.task == task and isinstance(found.outcome, Outcome) and isinstance(found.outcome.share, Estimate)
    }
    if not shares:
        raise Unsupported("no share retained is computable")
    axes = _rows(figure, list(shares), pitch=0.16, most=26)
    for place, share in enumerate(shares.values()):
        _estimate(axes, share, place, scale=100)
    axes.axvline(100, color=GREY, lw=0.8)
    axes.update_datalim([(0, 0)])
    axes.set(xlabel="return retained (%)", title=short(task, 22))
    return (
        "The median share of its return that a design's best gait, or its policy, keeps under each disturbance, with "
        "design-level 95% intervals. Where a control was run, the other shares are of the control's return."
    )


def _rows(figure: Figure, names: list[str], pitch: float = 0.25, most: int = 16) -> Axes:
    """Axes with a row for each name, from the top down."""
    figure.set_figheight(0.8 + pitch * len(names))
    axes = figure.add_subplot()
    axes.set_yticks(range(len(names)), [short(name, most) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    return axes


def _estimate(axes: Axes, estimate: Estimate, height: float, scale: float = 1, fill: str = INK) -> None:
    if isinstance(estimate.interval, Interval):
        axes.hlines(height, scale * estimate.interval.low, scale * estimate.interval.high, color=INK, lw=1)
    axes.plot(scale * estimate.value, height, "o", mec=INK, mfc=fill, ms=4.5)
