"""How many seeds a later study needs, with this one as its pilot."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from rcc.analysis.findings import Findings
from rcc.analysis.power import MOST_SEEDS, POWER, USUAL_GAIN, Pilot, SeedsNeeded, seeds_for
from rcc.analysis.results import computed, value_or_stop
from rcc.report.document import Exhibits, Headline, Section, label
from rcc.report.pictures.canvas import INK, plate, short
from rcc.report.sections import SectionWriter
from rcc.report.topic import Material, Topic
from rcc.report.topics.design_experiment import on_selection
from rcc.report.writing import counted, exact_percent, number, span
from rcc.table import REWARD, competence, score_name

SEEDS = "Seeds needed"
_IN_BAND = "best in the band"


def _pilots(findings: Findings) -> list[Pilot]:
    """Without those in a score that no search has."""
    scored = {(each.task, column) for each in findings.arms for column in computed(each.best)}
    return [each for each in findings.pilots if (each.task, each.column) in scored or each.score == _IN_BAND]


def _score(pilot: Pilot) -> str:
    return f"best {score_name(pilot.column)} {pilot.place}"


def _sections(findings: Findings) -> list[Section]:
    significance = findings.thresholds.significance
    writer = SectionWriter(
        "How many seeds?",
        "Searches differ from seed to seed, and a gain must stand out from that. Taking this study as a pilot, how "
        f"many seeds, each run under both arms, give an {exact_percent(POWER)} chance of a significant result?",
    )
    for pilot in _pilots(findings):
        needed = pilot.needed
        if not writer.has(needed, f"the number of seeds for the {_score(pilot)} of '{pilot.arm}'", pilot.task):
            continue
        writer.say(f"{_claim(pilot, needed)} {_evidence(pilot, needed)}")
        row = writer.row(f"Seeds needed, for the {_score(pilot)}", task=pilot.task, arm=pilot.arm)
        row["against"] = pilot.baseline or "a new arm"
        row["pilot"] = needed.pilot
        row["sd"] = number(needed.sd)
        row["gain"] = f"{needed.gain:g}"
        row["seeds [95%]"] = f"{_seed_count(needed.seeds)} [{', '.join(map(_seed_count, needed.seeds_interval))}]"
    if any(isinstance(pilot.needed, SeedsNeeded) and not pilot.needed.gain_is_stated for pilot in findings.pilots):
        writer.say(f"Each gain is {exact_percent(USUAL_GAIN)} of the rival's score. State your own with --gain.")
    writer.note(
        f"For a two-sided paired t-test at {significance:g}, and never under five seeds. The sd is that of the "
        "difference at one seed, and the interval takes such differences to be normal. A new arm is taken to vary as "
        "much as the old one, and to gain nothing from pairing."
    )
    if any(pilot.score == _IN_BAND for pilot in findings.pilots):
        writer.note("A pair with an empty band gives no difference, so run more to allow for those.")
    return [writer.finish(findings.declarations, [REWARD, competence(findings.family)])]


def _claim(pilot: Pilot, needed: SeedsNeeded) -> str:
    return f"About {_seed_count(needed.seeds)} seeds for each arm would show a gain of {needed.gain:g} on {pilot.task}."


def _evidence(pilot: Pilot, needed: SeedsNeeded) -> str:
    rivals = f"of '{pilot.arm}' over '{pilot.baseline}'" if pilot.baseline else f"of a new arm over '{pilot.arm}'"
    text = f"That is a gain {rivals}, in the {_score(pilot)}."
    if len(set(needed.seeds_interval)) == 1:
        return text
    return (
        f"{text} With only {counted(needed.pilot, 'seed')} to judge the "
        f"spread from, the number could be {span(needed.seeds_interval, _seed_count)}."
    )


def _seed_count(seeds: float) -> str:
    return f"{seeds:,}" + (" or more" if seeds >= MOST_SEEDS else "")


def _headline(findings: Findings, is_stated: bool) -> Headline | None:
    """For the study's own question: the design experiment if it has one, or else the reward of arm against arm."""
    known = [(pilot, pilot.needed) for pilot in _pilots(findings) if isinstance(pilot.needed, SeedsNeeded)]
    if not known:
        return None
    has_experiment = bool(on_selection(findings))

    def weight(pilot: Pilot, needed: SeedsNeeded) -> tuple[bool, bool, int, int]:
        is_asked = (pilot.column == REWARD) == bool(pilot.baseline)
        return has_experiment and pilot.score == _IN_BAND, is_asked, needed.pilot, needed.seeds

    pilot, needed = max(known, key=lambda each: weight(*each))
    if needed.gain_is_stated != is_stated:
        return None
    advice = "" if is_stated else " State a gain of your own with --gain."
    return Headline(_claim(pilot, needed), _evidence(pilot, needed) + advice, SEEDS, _panel(pilot))


def _exhibits(findings: Findings, _: Material) -> Exhibits:
    significance = findings.thresholds.significance
    return {SEEDS: {_panel(pilot): plate(_figure, pilot, significance) for pilot in _pilots(findings)}}


def _panel(pilot: Pilot) -> str:
    return label(pilot.task, pilot.arm, pilot.baseline, score_name(REWARD) if pilot.column == REWARD else pilot.score)


def _figure(figure: Figure, pilot: Pilot, significance: float) -> str:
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
    axes.set(xlabel=f"gain in {short(_score(pilot), 44)}", ylabel="seeds for each arm", yscale="log")
    axes.set_title(f"{short(pilot.task)}\n{short(pilot.arm, 18)}{rival}")
    axes.set_ylim(4, min(1.5 * max(most), MOST_SEEDS))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    return (
        f"The seeds that give an {exact_percent(POWER)} chance of showing a gain of each size. The grey area is the "
        "95% interval that the pilot's few searches leave."
    )


TOPIC = Topic(
    about=Findings,
    chapter="How many seeds?",
    place=60,
    sections=_sections,
    exhibits=_exhibits,
    # Whoever states a gain came for this answer, so no other finding crowds it out.
    headlines={5: partial(_headline, is_stated=True), 100: partial(_headline, is_stated=False)},
)
