"""Arms against each other, and the seeds that a study of them needs, in sentences and tables."""

from rcc.analysis.arms import ArmAgainstBaseline, BestScores
from rcc.analysis.findings import Findings
from rcc.analysis.power import MOST_SEEDS, POWER, USUAL_GAIN, Pilot, SeedsNeeded
from rcc.analysis.results import NotComputable
from rcc.report.experiment_text import experiment_sections
from rcc.report.measurement_text import matched_reward_section
from rcc.report.writing import (
    TOO_SMALL,
    Section,
    SectionWriter,
    arm_difference,
    cell,
    counted,
    exact_percent,
    listed,
    number,
    p_value,
    span,
)
from rcc.table import REWARD, competence, score_name


def arm_sections(findings: Findings) -> list[Section]:
    return [_best_section(findings), matched_reward_section(findings), *experiment_sections(findings)]


def best_sentence(comparison: ArmAgainstBaseline, best: BestScores, score: str) -> str:
    difference = best.difference
    over = counted(difference.count, "seed")
    if not best.paired:
        counts = (sum(score is not None for score in side) for side in zip(*best.by_seed.values(), strict=True))
        over = f"{listed(counts)} searches, not paired by seed"
    text = (
        f"In a search's best {score}, '{comparison.arm}' differs from '{comparison.baseline}' by "
        f"{arm_difference(difference)} on average over {over}"
    )
    if best.remeasured:
        text += ", at fresh restarts"
    if not best.allows_verdict:
        return f"{text}; the study is {TOO_SMALL} whether that holds."
    return f"{text}, which {'holds across searches' if best.established else 'cannot be told from zero'}."


def _best_section(findings: Findings) -> Section:
    writer = SectionWriter("The best design of each search")
    writer.explain("Whatever sets two arms apart, does one end with a higher reward, or with a more competent body?")
    if findings.unfinished:
        writer.say(f"The comparisons leave out {counted(len(findings.unfinished), 'unfinished search')}.")
    for each in findings.comparisons:
        for column, best in each.best.items():
            score = score_name(column)
            if isinstance(best, NotComputable):
                writer.say_not_computable(f"the best {score} of {each.arm} against {each.baseline}", best, on=each.task)
                continue
            writer.say(f"{each.task}: {best_sentence(each, best, score)}")
            writer.row(
                f"Best scores on {each.task}, each arm minus {each.baseline}",
                {
                    "arm": each.arm,
                    "score": score,
                    "seeds": best.difference.count,
                    "difference [95%]": arm_difference(best.difference),
                    "Holm p": cell(best.p, p_value),
                },
            )
        if round(each.designs[0]) != round(each.designs[1]):
            writer.say(
                f"{each.task}: a search of {each.arm} holds {each.designs[0]:,.0f} designs and one of {each.baseline} "
                f"{each.designs[1]:,.0f}, on average, and more designs give a higher best."
            )
    writer.note(
        "Unless they are at fresh restarts, these are the searches' own scores, at any reward. Those favour an arm "
        "that selected on them, since selection also picks lucky restarts and trainings."
    )
    return writer.finish(findings.declarations, [REWARD, competence(findings.family)])


def seed_count(seeds: float) -> str:
    return f"{seeds:,}" + (" or more" if seeds >= MOST_SEEDS else "")


def seeds_sentence(pilot: Pilot, needed: SeedsNeeded, family: str) -> str:
    rival = f"of {pilot.arm} over {pilot.baseline}" if pilot.baseline else f"of another arm over {pilot.arm}"
    return (
        f"To show a gain of {needed.gain:g} {rival} in the best {family} competence {pilot.place} "
        f"would take about {seed_count(needed.seeds)} paired seeds. {seeds_doubt(pilot, needed)}"
    )


def seeds_doubt(pilot: Pilot, needed: SeedsNeeded) -> str:
    source = counted(needed.pilot, "pair" if pilot.baseline else "search")
    return (
        f"With only {source} to judge the spread from, the number could be {span(needed.seeds_interval, seed_count)}."
    )


def seeds_section(findings: Findings) -> Section:
    writer, significance = SectionWriter("How many seeds?"), findings.thresholds.significance
    writer.explain(
        "Searches differ from seed to seed, and a gain must stand out from that. Taking this study as a pilot, how "
        f"many seeds, each run under both arms, give an {exact_percent(POWER)} chance of a significant result?"
    )
    for pilot in findings.pilots:
        needed = pilot.needed
        if isinstance(needed, NotComputable):
            subject = f"the number of seeds for {pilot.arm}'s best competence {pilot.place}"
            writer.say_not_computable(subject, needed, on=pilot.task)
            continue
        writer.say(f"{pilot.task}: {seeds_sentence(pilot, needed, findings.family)}")
        writer.row(
            f"Paired seeds needed, for the best competence {pilot.place}",
            {
                "task": pilot.task,
                "arm": pilot.arm,
                "against": pilot.baseline or "a new arm",
                "pilot": needed.pilot,
                "sd": number(needed.sd),
                "gain": f"{needed.gain:g}",
                "seeds [95%]": f"{seed_count(needed.seeds)} [{', '.join(map(seed_count, needed.seeds_interval))}]",
            },
        )
    if any(isinstance(pilot.needed, SeedsNeeded) and not pilot.needed.gain_is_stated for pilot in findings.pilots):
        writer.say(f"Each gain is {exact_percent(USUAL_GAIN)} of the rival's score. State your own with --gain.")
    writer.note(
        f"For a two-sided paired t-test at {significance:g}, and never under five seeds. The sd is that of the "
        "difference at one seed, and the interval takes such differences to be normal. A pair with an empty band gives "
        "no difference, so run more to allow for those. A new arm is taken to vary as much as the old one, and to "
        "gain nothing from pairing."
    )
    return writer.finish(findings.declarations, [competence(findings.family)])
