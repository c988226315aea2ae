"""The noise in task reward, and the order of bodies under other physics, in sentences and tables."""

from functools import partial

from rcc.analysis.other_physics import OtherPhysics
from rcc.analysis.results import Estimate, NotComputable
from rcc.analysis.validity import OTHER_PHYSICS, RETRAININGS, Validity
from rcc.report.writing import Section, SectionWriter, cell, counted, number, percent, with_interval

_share = partial(with_interval, write=percent)


def repeat_sections(validity: Validity) -> list[Section]:
    sections = [_reward_noise(validity)] if validity.reward_noise else []
    return sections + ([_other_physics(validity)] if validity.other_physics else [])


def _reward_noise(validity: Validity) -> Section:
    writer = SectionWriter("Noise in task reward")
    for found in validity.reward_noise:
        writer.say(
            f"{found.task}: over {found.seeds} training seeds, a body's reward has a standard deviation of "
            f"{number(found.spread)} ({counted(found.designs, 'design')})."
        )
        if isinstance(found.corrected, NotComputable):
            writer.say_not_computable("the share of variance without noise", found.corrected, on=found.task)
        else:
            writer.say(
                f"{found.task}: reward explains {cell(found.observed, _share)} of the variance of competence. "
                f"If neither were noisy, it would explain {_share(found.corrected)}."
            )
        writer.row(
            "The share of variance, before and after correcting for noise",
            {
                "task": found.task,
                "reliability of one training [95%]": cell(found.reward_reliability, with_interval),
                "reliability of a score [95%]": cell(found.competence_reliability, with_interval),
                "as measured [95%]": cell(found.observed, _share),
                "corrected [95%]": cell(found.corrected, _share),
            },
        )
    writer.note(
        "A reliability is the share of a number's variance that lies between bodies, and not between repeats. "
        "The corrected share is the measured one divided by both reliabilities."
    )
    return writer.finish(validity.declarations, [validity.family, RETRAININGS])


def _other_physics(validity: Validity) -> Section:
    writer = SectionWriter("The order of bodies under other physics")
    for found in validity.other_physics:
        _say_largest_reordering(writer, found)
        for each in (found.control, *found.changes):
            writer.row(
                "Scores with the gaits searched anew",
                {
                    "task": found.task,
                    "change": each.condition,
                    "rho with the declared score [95%]": cell(each.rho, with_interval),
                    "median score": number(each.median),
                    "median as declared": number(found.median),
                    "unstable rollouts": f"{each.unstable:,} of {each.rollouts:,}",
                },
            )
    writer.note("Every score is a mean over restarts. A rho of 1 means that the bodies keep their order exactly.")
    return writer.finish(validity.declarations, [validity.family, OTHER_PHYSICS])


def _say_largest_reordering(writer: SectionWriter, found: OtherPhysics) -> None:
    control = found.control.rho
    ranked = {each.condition: each.rho for each in found.changes if isinstance(each.rho, Estimate)}
    if isinstance(control, NotComputable):
        writer.say_not_computable("the order under other physics", control, on=found.task)
    elif ranked:
        worst = min(ranked, key=lambda condition: ranked[condition].value)
        writer.say(
            f"{found.task}: of {counted(len(found.changes), 'change')}, {worst} reorders the "
            f"{counted(found.designs, 'design')} most, to rho = {with_interval(ranked[worst])}. "
            f"A new search with nothing changed gives {with_interval(control)}."
        )
    if unranked := [each.condition for each in found.changes if each.condition not in ranked and ranked]:
        writer.say(f"{found.task}: under {', '.join(unranked)}, the scores no longer tell the designs apart.")
