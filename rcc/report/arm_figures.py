"""Figures that take the search as the unit: arms seed by seed, screening's picks, and the seeds that a gain needs."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter

from rcc.analysis.arms import ArmAgainstBaseline
from rcc.analysis.design_experiment import DesignExperiment
from rcc.analysis.endpoints import Contest
from rcc.analysis.power import MOST_SEEDS, POWER, Pilot, seeds_for
from rcc.analysis.results import Maybe, require_count, value_or_stop
from rcc.analysis.screening import Choice, Screening
from rcc.report.pictures.canvas import GREY, INK, competence_label, legend_below, short
from rcc.report.writing import counted, exact_percent
from rcc.table import REWARD, fresh
from rcc.values.colours import GREEN

Colours = Mapping[str, str]
"""By arm."""

_MOST_LABELS = 20


def best_in_band(figure: Figure, experiment: DesignExperiment, family: str, colours: Colours) -> str:
    found = value_or_stop(experiment.endpoint)
    contests = {seed: each for seed, each in found.contests.items() if isinstance(each, Contest)}
    require_count(len(contests), 1, "decided pair of searches")
    pairs = {
        f"seed {seed}" + ("\n(band empty)" if each.arm_best is None else ""): (each.arm_best, each.reference_best)
        for seed, each in contests.items()
    }
    arms = [(arm, colours[arm]) for arm in (experiment.arm, experiment.reference)]
    _dumbbells(figure, pairs, arms, f"{short(experiment.task, 20)}: best in the band", competence_label(family))
    restarts = "fresh restarts" if found.column == fresh(family) else "the search's own restarts"
    return f"The most competent design in the band of each search, by its mean over {restarts}."


def best_in_search(figure: Figure, comparison: ArmAgainstBaseline, column: str, family: str, colours: Colours) -> str:
    best = value_or_stop(comparison.best[column])
    pairs = {f"seed {seed}": pair for seed, pair in best.by_seed.items()}
    arms = [(arm, colours[arm]) for arm in (comparison.arm, comparison.baseline)]
    label = "task reward" if column == REWARD else competence_label(family)
    _dumbbells(figure, pairs, arms, f"{short(comparison.task, 20)}: best in the search", label)
    shown = (
        "The best design of each search, at fresh restarts" if best.remeasured else "The highest score in each search"
    )
    return f"{shown}. A line joins the two searches of one seed."


def picks(figure: Figure, screening: Maybe[Screening]) -> str:
    found, pairs = value_or_stop(screening), {}
    family, has_several_arms = found.families[0], len({search.arm for search in found.searches}) > 1
    for search in found.searches:
        if isinstance(choice := search.choice, Choice) and family in choice.highest_reward.profile:
            arm = f" {short(search.arm, 10)}," if has_several_arms else ""
            name = f"{short(search.task.removesuffix('-v0'), 14)},{arm} seed {search.seed}"
            while name in pairs:  # long names can shorten to the same
                name += " "
            pairs[name] = (choice.pick.profile[family], choice.highest_reward.profile[family])
    require_count(len(pairs), 1, "search with a pick")
    _dumbbells(figure, pairs, [("the pick", GREEN), ("highest reward", GREY)], "", competence_label(family))
    return "Each search's pick and its highest-reward design. Where the marks coincide, they are the same body."


def hitting_times(figure: Figure, experiment: DesignExperiment, colours: Colours) -> str:
    race = value_or_stop(value_or_stop(experiment.hitting).race)
    axes, entries = figure.add_subplot(), []
    for arm, dashes, curve in zip((experiment.arm, experiment.reference), ("-", "--"), race.curves, strict=True):
        reached = 100 * (1 - np.array([1, *curve.waiting]))
        entries.append((axes.step([0, *curve.generations], reached, dashes, where="post", color=colours[arm])[0], arm))
        levels = reached[np.searchsorted(curve.generations, curve.censored_at, side="right")]
        axes.plot(curve.censored_at, levels, "+", color=colours[arm], ms=9, mew=1.5)
    axes.set(xlabel="generation", ylabel="searches in the band (%)", ylim=(-4, 104))
    axes.set_title(f"{short(experiment.task)}, {counted(race.pairs, 'pair')}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend_below(figure, entries)
    return (
        "How soon the searches that started outside the band reached it (a Kaplan-Meier estimate). A cross marks "
        "searches that ended without reaching it. The reward-only search sets the band, so it always arrives."
    )


def seeds_against_gain(figure: Figure, pilot: Pilot, significance: float) -> str:
    needed = value_or_stop(pilot.needed)
    gains = np.geomspace(needed.gain / 2, max(3 * needed.gain, 1.5 * needed.sd), 12)
    spreads = sorted([needed.sd, *needed.sd_interval])
    fewest, likely, most = np.reshape(seeds_for(np.concatenate([gains / sd for sd in spreads]), significance), (3, -1))
    axes = figure.add_subplot()
    axes.fill_between(gains, fewest, most, color="0.88", lw=0)
    axes.plot(gains, likely, color=INK)
    axes.plot(needed.gain, needed.seeds, "o", color=INK)
    axes.annotate(f"{needed.seeds:,}", (needed.gain, needed.seeds), xytext=(5, 4), textcoords="offset points")
    rival = f" against {short(pilot.baseline, 14)}" if pilot.baseline else ""
    axes.set(xlabel=f"gain in competence, {pilot.score}", ylabel="paired seeds needed", yscale="log")
    axes.set_title(f"{short(pilot.task)}\n{short(pilot.arm, 18)}{rival}")
    axes.set_ylim(4, min(1.5 * max(most), MOST_SEEDS))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    return (
        f"The seeds that give an {exact_percent(POWER)} chance of showing a gain of each size. The grey area is the "
        "95% interval that the pilot's few searches leave."
    )


def _dumbbells(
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
