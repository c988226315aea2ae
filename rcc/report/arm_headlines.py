"""The opening findings on arms, and the question that a study is taken to ask if it states none."""

from rcc.analysis.against_reward import Explained
from rcc.analysis.arms import ArmAgainstBaseline, BestScores
from rcc.analysis.design_experiment import DesignExperiment
from rcc.analysis.endpoints import Endpoint, NonInferiority
from rcc.analysis.findings import Findings
from rcc.analysis.results import Estimate, Interval
from rcc.report import exhibits
from rcc.report.arm_text import best_sentence
from rcc.report.headlines import Headline
from rcc.report.writing import TOO_SMALL, counted, has_interval, listed, signed_interval, signed_percent, with_interval
from rcc.table import score_name

_NAMED = 3


def usual_question(findings: Findings) -> str:
    if experiments := _on_selection(findings):
        arms, references = {each.arm for each, _ in experiments}, {each.reference for each, _ in experiments}
        subject = f"Does the arm '{listed(arms)}'" if len(arms) == 1 else "Do other rules of selection"
        rival = "selecting on reward alone" if len(references) == 1 else "the reward-only arms"
        return f"{subject} find more competent bodies than {rival}, at no cost in reward?"
    if findings.comparisons:
        return "Which arm's searches end with the better bodies?"
    if any(isinstance(task.explained, Explained) for task in findings.tasks):
        return "How much of a body's competence does its task reward reveal?"
    return "Which bodies do their task best with no trained controller?"


def experiment_headline(findings: Findings) -> Headline | None:
    """Tells of the design experiment with the most pairs, and counts the others."""
    if not (experiments := _on_selection(findings)):
        return None
    experiment, found = max(experiments, key=lambda each: each[0].pairs)
    arm, reference, gain = experiment.arm, experiment.reference, found.median_gain
    subject = f"the arm '{arm}' finds more competent bodies than '{reference}' on {experiment.task}"
    if not (isinstance(gain, Estimate) and isinstance(gain.interval, Interval)):
        claim = f"The study is {TOO_SMALL} whether {subject}."
    elif gain.interval.low > 0 and found.passed is True:
        claim = f"Across searches, {subject}."
    else:
        claim = f"The study does not show that {subject}."
    evidence = f"'{arm}' has the band's most competent design in {found.wins} of {counted(experiment.pairs, 'pair')}"
    if isinstance(found.passed, bool):
        evidence += f", and so {'meets' if found.passed else 'misses'} the bar of {found.wins_needed} wins"
        evidence += " and a median gain above zero"
    evidence += "."
    if isinstance(gain, Estimate):
        evidence += f" Its median gain is {signed_interval(gain)}"
        if found.empty_bands:
            evidence += f", leaving out {counted(found.empty_bands, 'pair')} where it never reached the band"
        evidence += "."
    kept = experiment.non_inferiority
    if isinstance(kept, NonInferiority) and isinstance(change := kept.typical_change, Estimate):
        typical = with_interval(change, lambda share: signed_percent(share, 0))
        evidence += f" Its best reward typically differs by {typical}."
    if others := [endpoint for each, endpoint in experiments if each is not experiment]:
        judged = [each for each in others if has_interval(each.median_gain)]
        evidence += (
            f" Of {counted(len(others), 'other comparison')}, {sum(each.passed is True for each in judged)} met the "
            f"bar with an interval behind it; {TOO_SMALL}: {len(others) - len(judged)}."
        )
    return Headline(claim, evidence, exhibits.IN_BAND, exhibits.label(experiment.task, arm, reference))


def baseline_headline(findings: Findings) -> Headline | None:
    """For the arms that no design experiment speaks for: those with another algorithm, or without rewards."""
    covered = {(each.task, each.arm) for each, _ in _on_selection(findings)}
    scored = [
        (each, column, best)
        for each in findings.comparisons
        for column, best in each.best.items()
        if (each.task, each.arm) not in covered and isinstance(best, BestScores)
    ]
    if not scored:
        return None
    scored.sort(key=lambda each: (not each[2].established, -each[2].difference.count))
    comparison, column, best = scored[0]
    sentences = [
        ("" if each.task == comparison.task else f"{each.task}: ") + best_sentence(each, found, score_name(name))
        for each, name, found in scored[:_NAMED]
    ]
    if len(scored) > _NAMED:
        sentences.append(f"The report holds {counted(len(scored) - _NAMED, 'more comparison')}.")
    panel = exhibits.label(comparison.task, comparison.arm, column)
    claim = _claim(comparison, best, score_name(column))
    return Headline(claim, " ".join(sentences), exhibits.IN_SEARCH, panel)


def _claim(comparison: ArmAgainstBaseline, best: BestScores, score: str) -> str:
    arms = f"the arms '{comparison.arm}' and '{comparison.baseline}'"
    if not best.allows_verdict:
        return f"The study is {TOO_SMALL} whether {arms} differ on {comparison.task}."
    if not best.established:
        return f"The study shows no difference between {arms} on {comparison.task}."
    side = "higher" if best.difference.value > 0 else "lower"
    return f"On {comparison.task}, the arm '{comparison.arm}' ends with a {side} {score} than '{comparison.baseline}'."


def _on_selection(findings: Findings) -> list[tuple[DesignExperiment, Endpoint]]:
    """The design experiments that have an endpoint, and whose arms differ in what they rank on."""
    alike = {(each.task, each.arm) for each in findings.comparisons if each.same_selection}
    return [
        (each, each.endpoint)
        for each in findings.experiments
        if isinstance(each.endpoint, Endpoint) and (each.task, each.arm) not in alike
    ]
