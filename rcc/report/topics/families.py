"""Whether other families of gaits rank the bodies alike."""

import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from rcc.analysis.findings import FamilyPair, Findings, TaskFindings
from rcc.analysis.matched_pairs import Reversals
from rcc.analysis.results import Estimate, Unsupported
from rcc.report.document import Exhibits, Headline, Section
from rcc.report.pictures.canvas import GREY, INK, plate, short
from rcc.report.pictures.charts import dots
from rcc.report.sections import TOO_SMALL, SectionWriter, cell, has_interval
from rcc.report.topic import Material, Topic
from rcc.report.writing import counted, exact_percent, number, with_interval
from rcc.table import REWARD, competence, families_in

RANKS = "Rank against rank"


def _sections(findings: Findings) -> list[Section]:
    writer = SectionWriter(
        "Family against family",
        "Competence depends on the family that drives the body. Do other families rank the bodies alike?",
    )
    for task in findings.tasks:
        if not task.family_pairs:
            writer.say_not_computable("agreement between families", "fewer than two were measured", on=task.task)
        for pair in task.family_pairs:
            if findings.family in (pair.first, pair.second):
                _say_pair(writer, task.task, pair)
            row = writer.row("Rank agreement and reversals", task=task.task, families=f"{pair.first} and {pair.second}")
            row["bodies"] = cell(pair.rho, lambda rho: rho.count)
            row["rho [95%]"] = cell(pair.rho, with_interval)
            row["reward-matched pairs"] = cell(pair.reversals, lambda each: f"{each.matched:,}")
            row["reversed"] = cell(pair.reversals, lambda each: f"{each.reversed:,}")
    writer.note(
        "Two designs are reward-matched when their rewards differ by "
        f"{exact_percent(findings.thresholds.matched_reward)} "
        "or less. A family measured on part of the designs, such as a band, speaks for that part alone."
    )
    families = map(competence, families_in(findings.declarations))
    return [writer.finish(findings.declarations, [*families, REWARD])]


def _say_pair(writer: SectionWriter, task: str, pair: FamilyPair) -> None:
    names = f"{pair.first} and {pair.second}"
    if not writer.has(pair.rho, f"the agreement of {names}", on=task):
        return
    flips = ""
    if isinstance(pair.reversals, Reversals) and pair.reversals.matched:
        matched = counted(pair.reversals.matched, "reward-matched pair")
        flips = f", and put {pair.reversals.reversed:,} of {matched} in opposite orders"
    writer.say(f"{task}: {names} rank {pair.rho.count:,} bodies at rho = {number(pair.rho.value)}{flips}.")


def _contrast(task: TaskFindings, family: str) -> tuple[str, FamilyPair, Estimate] | None:
    """ID, as in the paper; without it, the family that is measured on the most designs."""
    options = [
        (pair.second if pair.first == family else pair.first, pair, pair.rho)
        for pair in task.family_pairs
        if family in (pair.first, pair.second) and isinstance(pair.rho, Estimate)
    ]
    return max(options, key=lambda option: (option[0] == "ID", option[2].count), default=None)


def _headline(findings: Findings) -> Headline | None:
    found = [(task.task, each) for task in findings.tasks if (each := _contrast(task, findings.family))]
    if not found:
        return None
    task, (other, _, rho) = max(found, key=lambda each: each[1][2].count)
    agreement = "much alike" if rho.value >= findings.thresholds.family_agreement else "rather differently"
    claim = f"On {task}, two families of gaits rank these bodies {agreement}."
    evidence = f"{findings.family} and {other} agree at rho = {number(rho.value)}, over {counted(rho.count, 'body')}."
    if not has_interval(rho):
        evidence += f" The study is {TOO_SMALL} whether other searches would give the same."
    return Headline(claim, evidence, RANKS, task)


def _exhibits(findings: Findings, material: Material) -> Exhibits:
    return {
        RANKS: {task.task: plate(_figure, material.designs_of(task.task), task, findings) for task in findings.tasks}
    }


def _figure(figure: Figure, designs: pd.DataFrame, task: TaskFindings, findings: Findings) -> str:
    if (found := _contrast(task, findings.family)) is None:
        raise Unsupported(f"there is no rank agreement between {findings.family} and another family")
    other, pair, rho = found
    ranks = 100 * designs.set_index("design")[[competence(findings.family), competence(other)]].dropna().rank(pct=True)
    figure.set_figheight(3.0)
    axes = figure.add_subplot()
    axes.scatter(*ranks.to_numpy().T, c=INK, **dots(len(ranks)))
    if isinstance(pair.reversals, Reversals):
        segments = [ranks.loc[list(ends)].to_numpy() for ends in pair.reversals.widest]
        axes.add_collection(LineCollection(segments, colors=GREY, linewidths=0.6, alpha=0.7))
    axes.set_title(f"{short(task.task)}\nrho = {number(rho.value)}, {counted(rho.count, 'body')}")
    axes.set(xlim=(0, 103), ylim=(0, 103))
    axes.set(xlabel=f"percentile under {short(findings.family)}", ylabel=f"percentile under {short(other)}")
    return (
        "Each point is a body, ranked by its competence under two families. Grey lines join bodies whose rewards are "
        f"within {exact_percent(findings.thresholds.matched_reward)} and whose order the two families reverse; "
        "only the widest such pairs are drawn."
    )


TOPIC = Topic(
    about=Findings,
    applies=lambda findings: findings.has_competence,
    chapter="Do other families agree?",
    place=70,
    sections=_sections,
    exhibits=_exhibits,
    headlines={110: _headline},
)
