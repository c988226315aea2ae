"""Whether bodies keep their order under other physics."""

from rcc.analysis.repeats import OtherPhysics
from rcc.analysis.results import Estimate
from rcc.analysis.validity import OTHER_PHYSICS, Validity
from rcc.report.document import Section
from rcc.report.sections import SectionWriter, cell
from rcc.report.topic import Topic
from rcc.report.topics.validity import QUESTION
from rcc.report.writing import counted, number, times, with_interval


def _sections(validity: Validity) -> list[Section]:
    writer = SectionWriter(
        "The order of bodies under other physics",
        "Does the better body stay the better one when a constant of the simulation is multiplied by some factor?",
    )
    for found in validity.other_physics:
        _say_largest_reordering(writer, found)
        for each in (found.control, *found.changes):
            row = writer.row("Scores with the gaits searched anew", task=found.task, change=times(each.condition))
            row["rho with the declared score [95%]"] = cell(each.rho, with_interval)
            row["median score"] = number(each.median)
            row["median as declared"] = number(found.median)
            row["unstable rollouts"] = f"{each.unstable:,} of {each.rollouts:,}"
    writer.note("Every score is a mean over restarts. A rho of 1 means that the bodies keep their order exactly.")
    return [writer.finish(validity.declarations, [validity.family, OTHER_PHYSICS])]


def _say_largest_reordering(writer: SectionWriter, found: OtherPhysics) -> None:
    control = found.control.rho
    ranked = {each.condition: each.rho for each in found.changes if isinstance(each.rho, Estimate)}
    if writer.has(control, "the order under other physics", on=found.task) and ranked:
        worst = min(ranked, key=lambda condition: ranked[condition].value)
        writer.say(
            f"{found.task}: of {counted(len(found.changes), 'change')}, {times(worst)} reorders the "
            f"{counted(found.designs, 'design')} most, to rho = {with_interval(ranked[worst])}. "
            f"A new search with nothing changed gives {with_interval(control)}."
        )
    if unranked := [times(each.condition) for each in found.changes if each.condition not in ranked and ranked]:
        writer.say(f"{found.task}: under {', '.join(unranked)}, the scores no longer tell the designs apart.")


TOPIC = Topic(about=Validity, chapter=QUESTION, place=96, sections=_sections)
