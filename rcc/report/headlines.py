"""The few findings that a report opens with, in plain sentences, each naming its figure."""

from dataclasses import dataclass

from rcc.analysis.against_reward import Explained, MiddleDecile
from rcc.analysis.findings import Findings, MostCompetent
from rcc.analysis.matched_pairs import MatchedPair
from rcc.analysis.power import SeedsNeeded
from rcc.analysis.results import Estimate, Interval, Maybe, NotComputable
from rcc.analysis.screening import Choice, GainSummary, Screening
from rcc.analysis.stress import CONTROL, GAIT_GROUPS, Outcome, StressSummary
from rcc.analysis.validity import Validity
from rcc.report import exhibits
from rcc.report.archive_text import axis_words
from rcc.report.arm_text import seed_count, seeds_doubt
from rcc.report.robot_figures import OVERSTATED_GAP, featured_task
from rcc.report.score_figures import contrast
from rcc.report.screening_text import changed_choices, costs_sentence, each_or_span
from rcc.report.validity_text import validity_sections
from rcc.report.writing import TOO_SMALL, counted, has_interval, listed, number, signed, span, whole_percent

EXPLORER = "explorer"
"""In place of an exhibit's title: the interactive plot."""
_TASKS_TOLD = 3


@dataclass(frozen=True)
class Headline:
    claim: str
    evidence: str
    exhibit: str
    panel: str = ""

    def __str__(self) -> str:
        return f"{self.claim} {self.evidence}"


def reward_headline(findings: Findings) -> Headline | None:
    explained = {task.task: task.explained for task in findings.tasks if isinstance(task.explained, Explained)}
    if not explained:
        return None
    shares = span((each.variance for each in explained.values()), whole_percent)
    where = f"on {next(iter(explained))}" if len(explained) == 1 else f"on each of {len(explained)} tasks"
    claim = f"Task reward explains {shares} of the variance of competence {where}."
    task = max((task for task in findings.tasks if task.task in explained), key=lambda task: task.designs)
    pearson, evidence = explained[task.task].pearson, ""
    there = f" on {task.task}" if len(explained) > 1 else ""
    if isinstance(middle := task.middle_decile, MiddleDecile):
        evidence = (
            f"{counted(len(middle.scores), 'body')}{there} with middling rewards of {span(middle.rewards)} "
            f"have a competence of {span(middle.scores)}. "
        )
    if isinstance(bounds := pearson.interval, Interval) and has_interval(pearson):
        ends = [bounds.low**2, bounds.high**2, *([0.0] if bounds.low < 0 < bounds.high else [])]
        evidence += f"The share{there} has an interval over searches of {span(ends, whole_percent)}."
    else:
        evidence += f"The study is {TOO_SMALL} whether other searches would give the same share."
    return Headline(claim, evidence, EXPLORER, task.task)


def best_body_headline(findings: Findings) -> Headline | None:
    """For the tasks that have no rewards to set competence against."""
    best = {
        task.task: task.most_competent
        for task in findings.tasks
        if isinstance(task.most_competent, MostCompetent) and not isinstance(task.explained, Explained)
    }
    if not best:
        return None
    claim = f"The most competent body scores {span(each.score for each in best.values())}"
    claim += f" on {next(iter(best))}." if len(best) == 1 else f", depending on which of {len(best)} tasks it does."
    sentences = [
        f"On {task} it is {each.design}, from the arm '{each.arm}', with {number(each.score)} against a median of "
        f"{number(each.median_score)}; "
        + ("it has no task reward." if each.reward is None else f"its task reward is {number(each.reward)}.")
        for task, each in list(best.items())[:_TASKS_TOLD]
    ]
    if len(best) > _TASKS_TOLD:
        sentences.append(f"The gallery shows the other {counted(len(best) - _TASKS_TOLD, 'task')} too.")
    if all(each.remeasured for each in best.values()):
        sentences.append("A best body's score is from fresh restarts, which had no part in choosing it.")
    else:
        sentences.append("A best body that was not measured again scores too high, since it was chosen on that score.")
    has_explorer = reward_headline(findings) is None
    return Headline(claim, " ".join(sentences), EXPLORER if has_explorer else exhibits.GALLERY, next(iter(best)))


def archive_headline(findings: Findings) -> Headline | None:
    if not (archives := findings.archives):
        return None
    fullest, coverage = max(archives, key=lambda each: each.coverage), [each.coverage for each in archives]
    axes = listed(axis_words(axis.name) for axis in fullest.axes)
    return Headline(
        f"MAP-Elites fills {span(coverage, whole_percent)} of its map, in {counted(len(archives), 'search')}.",
        f"The map divides {axes} into cells, and each keeps its best body. This is "
        f"the fullest, from the arm '{fullest.arm}' on {fullest.task}, at seed {fullest.seed}.",
        exhibits.ARCHIVE,
        exhibits.label(fullest.task, fullest.arm, str(fullest.seed)),
    )


def pair_headline(findings: Findings) -> Headline | None:
    task = featured_task(findings)
    if not isinstance(pair := task.matched_pair, MatchedPair):
        return None
    where = " in the upper half of reward" if pair.from_upper_half else ""
    first, second = pair.reported_scores
    if pair.fresh_scores:
        claim = f"Two bodies with matching rewards differ by {number(abs(first - second))} in competence."
        measured = "at fresh restarts their competence is"
        doubt = f"They were chosen on the scores {listed(map(number, pair.scores))}, which are partly luck."
    else:
        claim = f"Two bodies with matching rewards seem to differ by {number(first - second)} in competence."
        measured, doubt = "their competence is", OVERSTATED_GAP
    return Headline(
        claim,
        f"These two earn {listed(map(number, pair.rewards))} on {task.task} when trained, and {measured} "
        f"{number(first)} and {number(second)}. They are the most unequal of {counted(pair.among, 'such pair')}"
        f"{where}, whose mean difference is {number(pair.mean_gap)}. {doubt}",
        exhibits.PAIR,
    )


def screening_headline(screening: Maybe[Screening], noun: str = "search") -> Headline | None:
    if not isinstance(screening, Screening) or not screening.offering_choice:
        return None
    evidence = costs_sentence(screening)
    family, changed = screening.families[0], changed_choices(screening)
    fresh = [choice.fresh_gain for choice in changed if isinstance(choice.fresh_gain, float)]
    seen = [gain for choice in changed if isinstance(gain := choice.gains[family], float)]
    if changed and len(fresh) == len(changed):
        evidence += f" At fresh restarts, the gain in competence is {each_or_span(fresh, signed)}."
    elif seen:
        evidence += f" The gain in competence is {each_or_span(seen, signed)}, by the scores that made the choice."
    if others := len(screening.searches) - screening.offering_choice:
        evidence += f" In {others} of the searches, the band offers no choice."
    summary = screening.fresh_gain
    if changed and isinstance(summary, GainSummary) and summary.signs and has_interval(summary.median):
        holds = isinstance(summary.signs.p, float) and summary.signs.p < screening.thresholds.significance
        evidence += f" Across searches, the gain {'holds' if holds else 'cannot be told from zero'}."
    elif fresh:
        evidence += f" The study is {TOO_SMALL} whether screening pays."
    claim = f"Screening changes which body to build in {len(changed)} of {counted(len(screening.searches), noun)}."
    return Headline(claim, evidence, exhibits.PICKS)


def no_choice_headline(screening: Screening) -> Headline:
    picks = [search.choice.pick.design for search in screening.searches if isinstance(search.choice, Choice)]
    reasons = {each.choice.reason for each in screening.searches if isinstance(each.choice, NotComputable)}
    sentences = (
        [f"The band holds one design in {counted(len(picks), 'search')}, which is then the pick."] if picks else []
    )
    sentences += [f"A search has no pick where {reason}." for reason in sorted(reasons)]
    return Headline("No search offers a choice.", " ".join(sentences), exhibits.PICKS)


def seeds_headline(findings: Findings) -> Headline | None:
    known = [(pilot, pilot.needed) for pilot in findings.pilots if isinstance(pilot.needed, SeedsNeeded)]
    if not known:
        return None
    pilot, needed = max(known, key=lambda each: (each[0].score == "best in the band", each[1].pilot, each[1].seeds))
    claim = (
        f"To show a gain of {needed.gain:g} on {pilot.task} would take about {seed_count(needed.seeds)} paired seeds."
    )
    evidence = (
        f"The gain is in the best competence {pilot.score.removeprefix('best ')}, over that of the arm "
        f"'{pilot.baseline or pilot.arm}'. {seeds_doubt(pilot, needed)}"
    )
    if not needed.gain_is_stated:
        evidence += " State a gain of your own with --gain."
    return Headline(claim, evidence, exhibits.SEEDS, exhibits.label(pilot.task, pilot.arm, pilot.baseline, pilot.score))


def family_headline(findings: Findings) -> Headline | None:
    found = [(task.task, each) for task in findings.tasks if (each := contrast(task, findings.family))]
    if not found:
        return None
    task, (other, _, rho) = max(found, key=lambda each: each[1][2].count)
    agreement = "much alike" if rho.value >= findings.thresholds.family_agreement else "rather differently"
    claim = f"On {task}, two families of gaits rank these bodies {agreement}."
    evidence = f"{findings.family} and {other} agree at rho = {number(rho.value)}, over {counted(rho.count, 'body')}."
    if not has_interval(rho):
        evidence += f" The study is {TOO_SMALL} whether other searches would give the same."
    return Headline(claim, evidence, exhibits.RANKS, task)


def validity_headline(validity: Validity | None) -> Headline | None:
    sections = validity_sections(validity) if validity else []
    marks = [(section.title.lower(), each.mark) for section in sections for each in section.verdicts]
    checks = [(title, mark) for title, mark in marks if mark != "none"]
    if not checks:
        return None
    failed = [title for title, mark in checks if mark == "failed"]
    evidence = f"They cover {listed(dict.fromkeys(title for title, _ in checks))}, on a sample of the bodies."
    if failed:
        evidence += f" It fails {listed(f'{failed.count(title)} on {title}' for title in dict.fromkeys(failed))}."
    claim = f"The competence score passes {len(checks) - len(failed)} of {counted(len(checks), 'check')}."
    return Headline(claim, evidence, exhibits.RELIABILITY)


def stress_headline(stress: StressSummary | None) -> Headline | None:
    shares = [
        (found.outcome.share.value, found, found.outcome)
        for found in (stress.conditions if stress else ())
        if found.group != CONTROL and isinstance(found.outcome, Outcome) and isinstance(found.outcome.share, Estimate)
    ]
    gaits = [each for each in shares if each[1].group in GAIT_GROUPS]
    if not (shares := gaits or shares):
        return None
    _, worst, outcome = min(shares, key=lambda each: each[0])
    subject, kept = "best gait" if gaits else "policy", span((share for share, *_ in shares), whole_percent)
    evidence = f"It keeps least on {worst.task}, under {worst.condition}, over {counted(outcome.designs, 'design')}."
    if outcome.of_control is not None:
        evidence += (
            " The shares are of a control with negligible noise, so that a lucky episode is not read as frailty."
        )
    claim = f"When disturbed, the median {subject} keeps {kept} of its return."
    return Headline(claim, evidence, exhibits.RETAINED, worst.task)
