"""An arm against its baseline, over all the tasks that both ran."""

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rcc.analysis.across_tasks import AcrossTasks, Aggregates
from rcc.analysis.findings import Findings
from rcc.analysis.results import Estimate
from rcc.report.document import Exhibits, Headline, Section, Term, label
from rcc.report.pictures.canvas import INK, legend_below, plate, short
from rcc.report.pictures.charts import draw_estimate, named_rows
from rcc.report.sections import SectionWriter
from rcc.report.topic import Colours, Material, Topic
from rcc.report.topics.best_of_search import chance_sentence, claim_of
from rcc.report.topics.design_experiment import ARMS, on_selection
from rcc.report.writing import p_clause, with_interval
from rcc.table import REWARD, competence, score_name

ACROSS = "Over all the tasks"


def _named(found: Aggregates) -> dict[str, Estimate]:
    return {"IQM": found.iqm, "median": found.median, "mean": found.mean, "optimality gap": found.optimality_gap}


def _sections(findings: Findings) -> list[Section]:
    writer = SectionWriter(ACROSS, "Taking the tasks together, does one arm end with better designs than another?")
    for each, sentence in zip(findings.across_tasks, _results(findings), strict=True):
        writer.say(sentence)
        for arm, found in zip((each.arm, each.baseline), each.aggregates, strict=True):
            cells = {f"{name} [95%]": with_interval(estimate) for name, estimate in _named(found).items()}
            title = f"Best {score_name(each.column)} as a share, '{each.arm}' and '{each.baseline}'"
            writer.row(title, arm=arm, **cells)
    writer.note(
        "A search's best counts as a share of the highest on its task, measured from zero, or from the task's lowest "
        "if that is negative. The median and the mean are of the tasks' means. The intervals allow for other seeds, "
        "and not for other tasks."
    )
    return [writer.finish(findings.declarations, [REWARD, competence(findings.family)])]


def _claim(found: AcrossTasks) -> str:
    return claim_of(
        found,
        found.arm,
        found.baseline,
        f"across {len(found.tasks)} tasks",
        score_name(found.column),
        found.improvement.value > 0.5,
    )


def _evidence(found: AcrossTasks, test: str = "") -> str:
    ours, theirs = (with_interval(each.iqm) for each in found.aggregates)
    return (
        f"{chance_sentence(found.arm, found.baseline, found.improvement)}{test}. As a share of each task's highest, "
        f"the middle half of the searches average {ours} for the first and {theirs} for the second (IQM)."
    )


def _results(findings: Findings) -> list[str]:
    return [
        f"{_claim(each)} "
        + _evidence(each, f" (95% interval; Holm-corrected score test against 0.5, {p_clause(each.p)})")
        for each in findings.across_tasks
    ]


def _panel(found: AcrossTasks) -> str:
    return label(found.arm, found.baseline, found.column)


def _headline(findings: Findings) -> Headline | None:
    """For the arms that no design experiment speaks for."""
    covered = {each.arm for each, _ in on_selection(findings)}
    if not (others := [each for each in findings.across_tasks if each.arm not in covered]):
        return None
    found = max(others, key=_prominence)
    return Headline(_claim(found), _evidence(found), ACROSS, _panel(found))


def _prominence(found: AcrossTasks) -> tuple[bool, int, bool, float]:
    """Of arms with as much evidence, the one that did best. Several may beat the baseline in every pair."""
    return found.established, found.improvement.count, found.column == REWARD, found.aggregates[0].iqm.value


def _exhibits(findings: Findings, material: Material) -> Exhibits:
    return {ACROSS: {_panel(each): plate(_figure, each, material.colours) for each in findings.across_tasks}}


def _figure(figure: Figure, found: AcrossTasks, colours: Colours) -> str:
    axes, entries = named_rows(figure, list(_named(found.aggregates[0])), pitch=0.35), []
    for arm, aggregates, shift in zip((found.arm, found.baseline), found.aggregates, (-0.16, 0.16), strict=True):
        for place, estimate in enumerate(_named(aggregates).values()):
            draw_estimate(axes, estimate, place + shift, fill=colours[arm])
        entries.append((Line2D([], [], ls="", marker="o", mec=INK, mfc=colours[arm]), arm))
    axes.set_title(f"{short(score_name(found.column), 20)}, {len(found.tasks)} tasks")
    axes.set_xlabel("share of each task's highest")
    legend_below(figure, entries)
    return (
        f"Four summaries of the searches' best {score_name(found.column)}, with 95% intervals over seeds. The upper "
        f"mark of each pair is '{found.arm}'. Higher is better, except in the optimality gap."
    )


TOPIC = Topic(
    about=Findings,
    applies=lambda findings: bool(findings.across_tasks),
    chapter=ARMS,
    place=29,
    sections=_sections,
    exhibits=_exhibits,
    results=_results,
    headlines={15: _headline},
    terms=[
        Term("IQM", r"IQM", "The interquartile mean: the mean without the highest and the lowest quarter."),
        Term(
            "optimality gap", r"optimality gap", "How far the mean falls short of the highest that any search reached."
        ),
    ],
)
