"""Each arm against a baseline, by the best design of each search."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from rcc.analysis.across_tasks import AcrossTasks
from rcc.analysis.arms import ArmAgainstBaseline, BestScores
from rcc.analysis.findings import Findings
from rcc.analysis.results import Estimate, Interval, Maybe, value_or_stop
from rcc.report.document import Exhibits, Headline, Section, label
from rcc.report.pictures.canvas import competence_label, plate, short
from rcc.report.pictures.charts import dumbbells
from rcc.report.sections import TOO_SMALL, SectionWriter, cell
from rcc.report.topic import Colours, Material, Topic
from rcc.report.topics.design_experiment import ARMS, on_selection
from rcc.report.topics.progress import SO_FAR, panel_of
from rcc.report.writing import (
    arm_difference,
    counted,
    listed,
    more_comparisons,
    number,
    p_clause,
    p_value,
    with_interval,
)
from rcc.table import REWARD, competence, score_name

IN_SEARCH = "Best of each search"


def _scores(comparison: ArmAgainstBaseline, findings: Findings) -> Iterator[tuple[str, str, Maybe[BestScores]]]:
    """All that two arms are compared on: its column, its name in a sentence, and the result."""
    for column, best in comparison.best.items():
        if column == REWARD or findings.has_competence:
            is_fresh = isinstance(best, BestScores) and best.remeasured
            yield column, score_name(column) + (" at fresh restarts" if is_fresh else ""), best
        for limit, early in comparison.within.items() if column == REWARD else ():
            yield column, f"{score_name(column)} within {limit:,.0f} {comparison.unit}", early


def _sections(findings: Findings) -> list[Section]:
    writer = SectionWriter(
        "The best design of each search", "Whatever sets two arms apart, does one end with better designs?"
    )
    for sentence in _results(findings):
        writer.say(sentence)
    if findings.unfinished:
        writer.say(f"The comparisons leave out {counted(len(findings.unfinished), 'unfinished search')}.")
    for each in findings.comparisons:
        for _, score, best in _scores(each, findings):
            if writer.has(best, f"the best {score} of '{each.arm}' against '{each.baseline}'", on=each.task):
                title = f"Best scores on {each.task}, each arm minus '{each.baseline}'"
                row = writer.row(title, arm=each.arm, score=score, seeds=best.difference.count)
                row["difference [95%]"] = arm_difference(best.difference)
                row["p"] = cell(best.p, p_value)
                row["chance to win [95%]"] = with_interval(best.improvement)
    writer.note(
        "p is from a t-test of whether the difference is zero, Holm-corrected over the table. The chance to win, or "
        "probability of improvement, is that of one search of the arm against one of its rival, at any two seeds."
    )
    if findings.has_competence:
        writer.note("A competence that is not at fresh restarts favours an arm that selected on it, and on its luck.")
    return [writer.finish(findings.declarations, [REWARD, competence(findings.family)])]


def _results(findings: Findings) -> list[str]:
    sentences = []
    for each in findings.comparisons:
        for _, score, best in _scores(each, findings):
            if isinstance(best, BestScores):
                test = "paired t-test" if best.paired else "Welch's t-test"
                tested = f" (95% interval; Holm-corrected {test}, {p_clause(best.p)})"
                has_test = isinstance(best.difference.interval, Interval)
                text = f"{_claim(each, best, score)} {_evidence(each, best, tested if has_test else '')}"
                is_trained_apart = best is each.best[REWARD] and not each.same_training
                sentences.append(
                    text + (" The two arms train their controllers differently." if is_trained_apart else "")
                )
    return sentences


def claim_of(found: BestScores | AcrossTasks, arm: str, baseline: str, where: str, score: str, is_ahead: bool) -> str:
    question = f"whether the arms '{arm}' and '{baseline}' differ in their best {score} {where}"
    if not found.allows_verdict:
        return f"The study is {TOO_SMALL} {question}."
    if not found.established:
        return f"The study leaves undecided {question}."
    side = "higher" if is_ahead else "lower"
    return f"{where[0].upper()}{where[1:]}, the arm '{arm}' ends with a {side} {score} than '{baseline}'."


def chance_sentence(arm: str, baseline: str, chance: Estimate) -> str:
    return f"A search with '{arm}' beats one with '{baseline}' with probability {with_interval(chance)}"


def _claim(comparison: ArmAgainstBaseline, best: BestScores, score: str) -> str:
    return claim_of(
        best, comparison.arm, comparison.baseline, f"on {comparison.task}", score, best.difference.value > 0
    )


def _evidence(comparison: ArmAgainstBaseline, best: BestScores, test: str = "") -> str:
    ours, theirs = (
        number(float(np.mean(side))) + (f" (sd {number(float(np.std(side, ddof=1)))})" if side[1:] else "")
        for side in best.sides
    )
    over = (
        counted(best.difference.count, "paired seed")
        if best.paired
        else f"{listed(map(len, best.sides))} unpaired seeds"
    )
    text = f"Over {over}, the mean best is {ours} for '{comparison.arm}' and {theirs} for '{comparison.baseline}'"
    text += f", a difference of {arm_difference(best.difference)}{test}."
    if best.difference.count > 1:
        text += f" {chance_sentence(comparison.arm, comparison.baseline, best.improvement)}."
    if comparison.costs and comparison.within and not any(best is early for early in comparison.within.values()):
        text += f" A search costs {comparison.costs[0]:,.0f} {comparison.unit} against {comparison.costs[1]:,.0f}."
    return text


def baseline_headline(findings: Findings, at_equal_cost: bool = False) -> Headline | None:
    """For the arms that no design experiment speaks for: such as those that differ in algorithm or training."""
    covered = {(each.task, each.arm) for each, _ in on_selection(findings)}
    scored = [
        (each, column, score, best)
        for each in findings.comparisons
        for column, score, best in _scores(each, findings)
        if (each.task, each.arm) not in covered and isinstance(best, BestScores)
        if at_equal_cost == (best is not each.best[column])
    ]
    if not scored:
        return None
    comparison, column, score, best = max(scored, key=lambda each: (each[3].established, each[3].difference.count))
    evidence = _evidence(comparison, best) + more_comparisons(scored[1:])
    figure = IN_SEARCH, label(comparison.task, comparison.arm, column)
    if (
        column == REWARD
        and (curves := panel_of(findings, comparison.task))
        and (at_equal_cost or not comparison.within)
    ):
        figure = SO_FAR, curves
    return Headline(_claim(comparison, best, score), evidence, *figure)


def _exhibits(findings: Findings, material: Material) -> Exhibits:
    return {
        IN_SEARCH: {
            label(each.task, each.arm, column): plate(_figure, each, column, findings.family, material.colours)
            for each in findings.comparisons
            for column, best in each.best.items()
            if isinstance(best, BestScores)
        }
    }


def _figure(figure: Figure, comparison: ArmAgainstBaseline, column: str, family: str, colours: Colours) -> str:
    best = value_or_stop(comparison.best[column])
    pairs = {f"seed {seed}": pair for seed, pair in best.by_seed.items()}
    arms = [(arm, colours[arm]) for arm in (comparison.arm, comparison.baseline)]
    axis = "task reward" if column == REWARD else competence_label(family)
    dumbbells(figure, pairs, arms, f"{short(comparison.task, 20)}: best in the search", axis)
    shown = (
        "The best design of each search, at fresh restarts" if best.remeasured else "The highest score in each search"
    )
    return f"{shown}. A line joins the two searches of one seed."


TOPIC = Topic(
    about=Findings,
    chapter=ARMS,
    place=30,
    sections=_sections,
    exhibits=_exhibits,
    results=_results,
    headlines={20: baseline_headline, 21: lambda findings: baseline_headline(findings, at_equal_cost=True)},
)
