"""Each arm against a baseline, by the best design of each search."""

from matplotlib.figure import Figure

from rcc.analysis.arms import ArmAgainstBaseline, BestScores
from rcc.analysis.findings import Findings
from rcc.analysis.results import value_or_stop
from rcc.report.document import Exhibits, Headline, Section, label
from rcc.report.pictures.canvas import competence_label, plate, short
from rcc.report.pictures.charts import dumbbells
from rcc.report.topic import Colours, Material, Topic
from rcc.report.topics.design_experiment import ARMS, on_selection
from rcc.report.writing import TOO_SMALL, SectionWriter, arm_difference, cell, counted, listed, p_value
from rcc.table import REWARD, competence, score_name

IN_SEARCH = "Best of each search"
_NAMED = 3


def _sections(findings: Findings) -> list[Section]:
    writer = SectionWriter(
        "The best design of each search",
        "Whatever sets two arms apart, does one end with a higher reward, or with a more competent body?",
    )
    if findings.unfinished:
        writer.say(f"The comparisons leave out {counted(len(findings.unfinished), 'unfinished search')}.")
    for each in findings.comparisons:
        for column, best in each.best.items():
            score = score_name(column)
            if not writer.has(best, f"the best {score} of {each.arm} against {each.baseline}", on=each.task):
                continue
            writer.say(f"{each.task}: {_sentence(each, best, score)}")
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
    return [writer.finish(findings.declarations, [REWARD, competence(findings.family)])]


def _sentence(comparison: ArmAgainstBaseline, best: BestScores, score: str) -> str:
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


def baseline_headline(findings: Findings) -> Headline | None:
    """For the arms that no design experiment speaks for: those with another algorithm, or without rewards."""
    covered = {(each.task, each.arm) for each, _ in on_selection(findings)}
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
        ("" if each.task == comparison.task else f"{each.task}: ") + _sentence(each, found, score_name(name))
        for each, name, found in scored[:_NAMED]
    ]
    if len(scored) > _NAMED:
        sentences.append(f"The report holds {counted(len(scored) - _NAMED, 'more comparison')}.")
    panel = label(comparison.task, comparison.arm, column)
    claim = _claim(comparison, best, score_name(column))
    return Headline(claim, " ".join(sentences), IN_SEARCH, panel)


def _claim(comparison: ArmAgainstBaseline, best: BestScores, score: str) -> str:
    arms = f"the arms '{comparison.arm}' and '{comparison.baseline}'"
    if not best.allows_verdict:
        return f"The study is {TOO_SMALL} whether {arms} differ on {comparison.task}."
    if not best.established:
        return f"The study shows no difference between {arms} on {comparison.task}."
    side = "higher" if best.difference.value > 0 else "lower"
    return f"On {comparison.task}, the arm '{comparison.arm}' ends with a {side} {score} than '{comparison.baseline}'."


def _exhibits(findings: Findings, material: Material) -> Exhibits:
    return {
        IN_SEARCH: {
            label(each.task, each.arm, column): plate(_figure, each, column, findings.family, material.colours)
            for each in findings.comparisons
            for column in each.best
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
    about=Findings, chapter=ARMS, place=30, sections=_sections, exhibits=_exhibits, headlines={20: baseline_headline}
)
