"""Figures of a design table's scores: against reward, family against family, and the race to the band."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from rcc.analysis.against_reward import Explained, MiddleDecile
from rcc.analysis.design_experiment import DesignExperiment
from rcc.analysis.findings import FamilyPair, Findings, TaskFindings
from rcc.analysis.matched_pairs import MatchedPair, Reversals
from rcc.analysis.results import Estimate, Unsupported, value_or_stop
from rcc.report.canvas import COLOURS, GREY, MARKERS, WIDTH, colour, legend, panels, short
from rcc.report.robot_figures import featured_task
from rcc.report.writing import counted, exact_percent, number, percent
from rcc.table import REWARD, competence

_SHARED = "in several arms"


def reward_against_competence(figure: Figure, rows: pd.DataFrame, findings: Findings) -> str:
    shown = [(task, task.explained) for task in findings.tasks if isinstance(task.explained, Explained)]
    if not shown:
        value_or_stop(findings.tasks[0].explained)
    column = competence(findings.family)
    scored = rows.dropna(subset=[REWARD, column])
    scored = scored[scored["task"].isin([task.task for task, _ in shown])]
    shared = scored.groupby(["task", "design"])["arm"].transform("nunique") > 1
    labels = scored["arm"].mask(shared, _SHARED)
    arms = sorted(set(labels) - {_SHARED})
    tones = {arm: colour(place) for place, arm in enumerate(arms)} | {_SHARED: GREY}
    markers = {arm: MARKERS[place // len(COLOURS) % len(MARKERS)] for place, arm in enumerate(arms)}
    markers[_SHARED] = MARKERS[0]
    # Shuffled, so that no arm is painted over the others.
    scored = scored.assign(tone=labels.map(tones), marker=labels.map(markers))
    scored = scored.drop_duplicates(["task", "design"]).sample(frac=1, random_state=0)
    for axes, (task, explained) in zip(panels(figure, len(shown), 3.6), shown, strict=True):
        designs = scored[scored["task"] == task.task]
        for marker, points in designs.groupby("marker"):
            style = {"c": points["tone"].tolist(), "marker": marker, **_dots(len(designs))}
            axes.scatter(points[REWARD], points[column], **style)
        if isinstance(task.middle_decile, MiddleDecile):
            rewards = task.middle_decile.rewards
            axes.axvspan(min(rewards), max(rewards), color="0.88", zorder=0)
        count = explained.pearson.count
        axes.set_title(f"{short(task.task)}\n{percent(explained.variance)} of variance, n = {count:,}")
        axes.set(xlabel="task reward", ylabel=f"{short(findings.family)} competence")
    keys = [*arms, _SHARED] if shared.any() else arms
    entries = [(Line2D([], [], color=tones[arm], marker=markers[arm], ls=""), arm) for arm in keys]
    legend(figure, entries, loc="outside lower center", ncols=min(len(entries), 3 * len(shown)))
    return "Each point is a distinct design. The grey strip is the middle decile of task reward."


def rank_against_rank(figure: Figure, designs: pd.DataFrame, findings: Findings) -> str:
    shown = [(task, found) for task in findings.tasks if (found := _contrast(task, findings.family))]
    if not shown:
        raise Unsupported(f"no task has a rank agreement between {findings.family} and another family")
    featured = featured_task(findings)
    inset = None
    plots = panels(figure, len(shown) + 1, 2.9, columns=4 if len(shown) == 3 else 3)
    for axes, (task, (other, pair, rho)) in zip(plots, shown, strict=False):
        columns = [competence(findings.family), competence(other)]
        scores = designs[designs["task"] == task.task].set_index("design")[columns].dropna()
        ranks = 100 * scores.rank(pct=True)
        axes.scatter(*ranks.to_numpy().T, c=colour(5), **_dots(len(ranks)))
        if isinstance(pair.reversals, Reversals):
            segments = [ranks.loc[list(ends)].to_numpy() for ends in pair.reversals.widest]
            axes.add_collection(LineCollection(segments, colors=GREY, linewidths=0.6, alpha=0.7))
        matched = task.matched_pair
        if isinstance(matched, MatchedPair) and task is featured and set(matched.designs) <= set(ranks.index):
            inset = (matched, scores, other)
            for place, design in enumerate(matched.designs):
                axes.plot(*ranks.loc[design], "o", ms=10, mfc="none", mec=colour(place), mew=2, clip_on=False)
        axes.set_title(f"{short(task.task)}\nSpearman {number(rho.value)}, n = {rho.count:,}")
        axes.set(xlim=(0, 103), ylim=(0, 103), aspect="equal")
        axes.set(xlabel=f"{short(findings.family)} percentile", ylabel=f"{short(other)} percentile")
    caption = (
        "Percentile rank under two families. "
        "Grey lines join the widest of the pairs whose rewards are within "
        f"{exact_percent(findings.thresholds.matched_reward)} and whose order the families reverse."
    )
    if inset is None:
        plots[-1].remove()
        return caption
    _pair_by_family(plots[-1], *inset, findings.family)
    return caption + " Circles mark the matched pair, A and B, whose scores the last panel gives."


def hitting_times(figure: Figure, experiment: DesignExperiment) -> str:
    race = value_or_stop(value_or_stop(experiment.hitting).race)
    figure.set_size_inches(WIDTH / 2, 3.2)
    axes, entries = figure.add_subplot(), []
    for place, (arm, curve) in enumerate(zip((experiment.arm, experiment.reference), race.curves, strict=True)):
        reached = 100 * (1 - np.array([1, *curve.waiting]))
        style = {"color": colour(place), "ls": ("-", "--")[place]}
        entries.append((axes.step([0, *curve.generations], reached, where="post", **style)[0], arm))
        levels = reached[np.searchsorted(curve.generations, curve.censored_at, side="right")]
        axes.plot(curve.censored_at, levels, "+", color=colour(place), ms=11, mew=1.5)
    axes.set(xlabel="generation", ylabel="searches that reached the band (%)", ylim=(-4, 104))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend(figure, entries, loc="outside lower center", ncols=2)
    return (
        f"Kaplan-Meier estimate on {experiment.task}, over {counted(race.pairs, 'pair')} of searches that "
        "started outside the band. A cross marks searches that ended without reaching it. The reward-only "
        "search sets the threshold, so it always arrives."
    )


def _dots(count: int) -> dict[str, float]:
    return {"s": 16 if count < 600 else 5, "alpha": 0.7 if count < 600 else 0.4, "linewidths": 0}


def _contrast(task: TaskFindings, family: str) -> tuple[str, FamilyPair, Estimate] | None:
    """ID, as in the paper; without it, the family that is measured on the most designs."""
    options = [
        (pair.second if pair.first == family else pair.first, pair, pair.rho)
        for pair in task.family_pairs
        if family in (pair.first, pair.second) and isinstance(pair.rho, Estimate)
    ]
    return max(options, key=lambda option: (option[0] == "ID", option[2].count), default=None)


def _pair_by_family(axes: Axes, pair: MatchedPair, scores: pd.DataFrame, other: str, family: str) -> None:
    entries = []
    for place, design in enumerate(pair.designs):
        entries.append((axes.plot(scores.loc[design].to_numpy(), "o-", color=colour(place))[0], "AB"[place]))
    axes.set_xticks([0, 1], [short(family, 14), short(other, 14)])
    axes.set(xlim=(-0.3, 1.3), xlabel="family", ylabel="competence", title="The matched pair", box_aspect=1)
    legend(axes, entries)
