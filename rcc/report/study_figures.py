"""Figures of the validity and stress studies."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rcc.analysis.against_reward import MiddleDecile
from rcc.analysis.convergence import Convergence, SamplerComparison
from rcc.analysis.reliability import Reliability
from rcc.analysis.results import Estimate, Interval, Unsupported
from rcc.analysis.stress import Outcome, StressSummary
from rcc.analysis.validity import Discrimination, Validity
from rcc.report.canvas import GREY, WIDTH, blank, colour, legend, panels, short
from rcc.report.writing import number

_THRESHOLD = {"color": GREY, "ls": "--", "lw": 1}


def validity_panels(figure: Figure, validity: Validity) -> str:
    drawers = {
        "(a) Invariance": _invariance,
        "(b) Reliability": _reliability,
        "(c) Convergence": _convergence,
        "(d) Discrimination": _discrimination,
    }
    drawn = False
    for axes, (title, draw) in zip(panels(figure, 4, 3.0, columns=2), drawers.items(), strict=True):
        axes.set_title(title)
        if draw(axes, validity):
            drawn = True
        else:
            blank(axes, "not computable")
    if not drawn:
        raise Unsupported("none of the four checks is computable")
    return (
        "(a) The largest change of a commanded action when a body's actuators are relabelled. (b) Intraclass "
        f"correlation of {validity.family} between restarts, with design-level 95% intervals. (c) The median "
        f"design's shortfall from its score at {2 * validity.budget} trials; the bar applies at the declared "
        "budget. (d) The spread of reward and of competence, in the same units, "
        "among the designs in the middle "
        "decile of reward. Dashed lines are the thresholds."
    )


def budget_curve(figure: Figure, validity: Validity) -> str:
    shown = [(task, task.convergence) for task in validity.tasks if isinstance(task.convergence, Convergence)]
    if not shown:
        raise Unsupported("convergence is not computable on any task")
    samplers = [validity.sampler, *sorted({name for task, _ in shown for name in task.samplers})]
    lines = {}
    for axes, (task, found) in zip(panels(figure, len(shown)), shown, strict=True):
        curves = {validity.sampler: found.median_scores} | {
            name: other.median_scores for name, other in task.samplers.items() if isinstance(other, SamplerComparison)
        }
        for name, curve in curves.items():
            (lines[name],) = axes.plot(range(1, len(curve) + 1), curve, color=colour(samplers.index(name)))
        axes.axvline(validity.budget, **_THRESHOLD)
        if isinstance(smallest := found.smallest_budget, int):
            axes.plot(smallest, found.median_scores[smallest - 1], "o", color=colour(0))
        axes.set_title(f"{short(task.task)}, n = {found.at_budget.rho.count}")
        axes.set(xlabel="budget Q (rollouts a restart)", ylabel=f"median {short(validity.family)} score")
    legend(figure, [(line, name) for name, line in lines.items()], loc="outside lower center", ncols=len(lines))
    return (
        "The best-of-Q curve by sampler. The dashed line is the declared budget; a dot marks the smallest "
        "budget that passes the convergence check, where one does."
    )


def shares_retained(figure: Figure, summary: StressSummary) -> str:
    shares = {
        (found.task, f"{found.group}: {found.condition}"): found.outcome.retained
        for found in summary.conditions
        if isinstance(found.outcome, Outcome) and isinstance(found.outcome.retained, Estimate)
    }
    if not shares:
        raise Unsupported("no share retained is computable")
    tasks, conditions = (list(dict.fromkeys(names)) for names in zip(*shares, strict=True))
    figure.set_size_inches(0.75 * WIDTH, 1.2 + len(conditions) * (0.16 + 0.07 * len(tasks)))
    axes = figure.add_subplot()
    for (task, condition), share in shares.items():
        place = tasks.index(task)
        height = conditions.index(condition) + 0.7 * ((place + 0.5) / len(tasks) - 0.5)
        axes.plot(100 * share.value, height, "o", color=colour(place), ms=5)
        if isinstance(share.interval, Interval):
            axes.hlines(height, 100 * share.interval.low, 100 * share.interval.high, color=colour(place))
    axes.axvline(100, color=GREY, lw=0.8)
    axes.update_datalim([(0, 0)])
    axes.set_yticks(range(len(conditions)), [short(name, 40) for name in conditions])
    axes.set(xlabel="return retained (%)", ylim=(len(conditions) - 0.5, -0.5))
    entries = [(Line2D([], [], color=colour(place), marker="o"), task) for place, task in enumerate(tasks)]
    legend(figure, entries, loc="outside lower center", ncols=min(len(entries), 3))
    return "The median share of its undisturbed return that a design keeps, with design-level 95% intervals."


def _invariance(axes: Axes, validity: Validity) -> bool:
    changes = [found.largest_change for found in validity.invariance]
    bars = axes.bar(range(len(changes)), changes, 0.6, color=GREY)
    axes.bar_label(bars, [f"{change:.2g}" for change in changes], padding=2)
    axes.set_xticks(range(len(changes)), [short(found.family, 10) for found in validity.invariance])
    axes.set(xlabel="family", ylabel="largest change of action", ylim=(0, 1.15 * max([*changes, 1])))
    return bool(changes)


def _reliability(axes: Axes, validity: Validity) -> bool:
    if not any(isinstance(task.reliability, Reliability) for task in validity.tasks):
        return False
    for place, task in enumerate(validity.tasks):
        if isinstance(found := task.reliability, Reliability):
            for shift, icc, fill in ((-0.12, found.single, "white"), (0.12, found.mean, colour(place))):
                if isinstance(icc.interval, Interval):
                    axes.vlines(place + shift, icc.interval.low, icc.interval.high, color=colour(place))
                axes.plot(place + shift, icc.value, "o", mec=colour(place), mfc=fill)
    axes.axhline(validity.thresholds.icc_floor, **_THRESHOLD)
    _task_axis(axes, validity)
    axes.margins(y=0.25)
    axes.set(ylabel="intraclass correlation", ylim=(None, 1.005))
    keys = (("white", "one restart"), (GREY, "mean of restarts"))
    entries = [(Line2D([], [], ls="", marker="o", mec=GREY, mfc=fill), name) for fill, name in keys]
    legend(axes, entries, loc="lower center", ncols=2)
    return True


def _convergence(axes: Axes, validity: Validity) -> bool:
    entries = []
    for place, task in enumerate(validity.tasks):
        if isinstance(found := task.convergence, Convergence):
            gaps = 100 * np.array(found.gaps)
            (line,) = axes.plot(range(1, len(gaps) + 1), gaps, color=colour(place))
            axes.plot(validity.budget, gaps[validity.budget - 1], "o", color=colour(place))
            entries.append((line, f"{short(task.task)}: {gaps[validity.budget - 1]:.1f}% at {validity.budget}"))
    if entries:
        axes.axhline(100 * validity.thresholds.convergence_gain, **_THRESHOLD)
        axes.set(xlabel="budget Q (rollouts a restart)", ylabel="shortfall (% of score range)")
        legend(axes, entries, loc="upper right")
    return bool(entries)


def _discrimination(axes: Axes, validity: Validity) -> bool:
    drawn = False
    for place, task in enumerate(validity.tasks):
        found = task.discrimination
        if isinstance(found, Discrimination) and isinstance(middle := found.middle_decile, MiddleDecile):
            spans = (middle.reward_span, middle.competence_span)
            bars = axes.bar([place - 0.17, place + 0.17], spans, 0.32, color=["0.75", colour(place)])
            names = ("reward", short(validity.family, 8))
            labels = [f"{name}\n{number(span)}" for name, span in zip(names, spans, strict=True)]
            axes.bar_label(bars, labels, fontsize=8, padding=2)
            drawn = True
    if drawn:
        _task_axis(axes, validity)
        axes.margins(y=0.22)
        axes.set_ylabel("span in the middle decile")
    return drawn


def _task_axis(axes: Axes, validity: Validity) -> None:
    axes.set_xticks(range(len(validity.tasks)), [short(task.task, 16) for task in validity.tasks])
    axes.set_xlim(-0.6, len(validity.tasks) - 0.4)
