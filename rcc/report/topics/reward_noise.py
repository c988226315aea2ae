"""The noise in task reward, and what it hides of the link with competence."""

from functools import partial

from rcc.analysis.validity import RETRAININGS, Validity
from rcc.report.document import Section
from rcc.report.sections import SectionWriter, cell
from rcc.report.topic import Topic
from rcc.report.topics.validity import QUESTION
from rcc.report.writing import counted, number, percent, with_interval

_share = partial(with_interval, write=percent)


def _sections(validity: Validity) -> list[Section]:
    writer = SectionWriter("Noise in task reward")
    for found in validity.reward_noise:
        writer.say(
            f"{found.task}: over {found.seeds} training seeds, a body's reward has a standard deviation of "
            f"{number(found.spread)} ({counted(found.designs, 'design')})."
        )
        if writer.has(found.corrected, "the share of variance without noise", on=found.task):
            writer.say(
                f"{found.task}: reward explains {cell(found.observed, _share)} of the variance of competence. "
                f"If neither were noisy, it would explain {_share(found.corrected)}."
            )
        row = writer.row("The share of variance, before and after correcting for noise", task=found.task)
        row["reliability of one training [95%]"] = cell(found.reward_reliability, with_interval)
        row["reliability of a score [95%]"] = cell(found.competence_reliability, with_interval)
        row["as measured [95%]"] = cell(found.observed, _share)
        row["corrected [95%]"] = cell(found.corrected, _share)
    writer.note(
        "A reliability is the share of a number's variance that lies between bodies, and not between repeats. "
        "The corrected share is the measured one divided by both reliabilities."
    )
    return [writer.finish(validity.declarations, [validity.family, RETRAININGS])]


TOPIC = Topic(about=Validity, chapter=QUESTION, place=93, sections=_sections)
