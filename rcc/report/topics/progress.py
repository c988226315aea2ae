"""Each arm by itself: the best that its searches end with, and how their best reward rises with what they spend."""

from itertools import cycle

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from rcc.analysis.arms import ArmSummary, Spread
from rcc.analysis.findings import Findings
from rcc.analysis.results import Interval, computed, value_or_stop
from rcc.report.document import Exhibits, Headline, Section, Term, label
from rcc.report.pictures.canvas import legend_below, plate, short
from rcc.report.sections import SectionWriter, cell
from rcc.report.topic import Colours, Material, Topic
from rcc.report.writing import counted, grouped, listed, number, span, with_interval
from rcc.table import REWARD, competence, score_name

SO_FAR = "Best reward so far"
_ARMS_TOLD = 3


def _sections(findings: Findings) -> list[Section]:
    writer = SectionWriter(
        "Each arm over its seeds", "What does a search of each arm end with, and how much does that vary with the seed?"
    )
    for sentence in _results(findings):
        writer.say(sentence)
    for each in findings.arms:
        for column, best in computed(each.best).items():
            score = score_name(column) + (" at fresh restarts" if best.remeasured else "")
            row = writer.row(f"The best {score} of a search", task=each.task, arm=each.arm, seeds=best.mean.count)
            row["mean [95%]"] = with_interval(best.mean)
            row["sd"] = cell(best.sd, number)
            row["range"] = span(best.by_seed.values())
            row |= {unit: f"{cost:,.0f}" for unit, cost in each.costs.items()}
    if partial := sorted({each.task for each in findings.arms if not each.costs}):
        writer.say(f"On {listed(partial)}, some searches lack their first generations here, so no cost is given.")
    writer.note("Brackets hold Student's interval over seeds. Evaluations and steps are those of the mean search.")
    return [writer.finish(findings.declarations, [REWARD, competence(findings.family)])]


def _uncompared(findings: Findings) -> list[tuple[ArmSummary, Spread]]:
    """The arms with rewards that are alone on their task. Those that have a rival are told of beside it."""
    compared = {each.task for each in findings.comparisons}
    return [
        (each, best)
        for each in findings.arms
        if each.task not in compared and isinstance(best := each.best[REWARD], Spread)
    ]


def _results(findings: Findings) -> list[str]:
    return [f"{_claim(*each)} {_evidence(*each)}" for each in _uncompared(findings)]


def _claim(arm: ArmSummary, best: Spread) -> str:
    subject = f"On {arm.task}, the arm '{arm.arm}' ends with a best task reward of {number(best.mean.value)}"
    return subject + ("." if best.sd is None else f", on average over {counted(best.mean.count, 'seed')}.")


def _evidence(arm: ArmSummary, best: Spread) -> str:
    costs = [f"{cost:,.0f} {unit}" for unit, cost in arm.costs.items()]
    text = f"A search takes {listed(costs)}." if costs else "The table holds only a part of a search's designs."
    if best.sd is None:
        return f"{text} One seed cannot tell what another would find."
    text += f" The seeds reach {span(best.by_seed.values())}, with a standard deviation of {number(best.sd)}"
    if isinstance(bounds := best.mean.interval, Interval):
        text += f"; the mean's 95% interval is {span([bounds.low, bounds.high])}"
    return text + "."


def panel_of(findings: Findings, task: str) -> str | None:
    """The task's figure against the most exact of its costs, if any can be drawn."""
    units = [unit for each in findings.arms if each.task == task for unit in computed(each.progress)]
    return label(task, units[-1]) if units else None


def _headline(findings: Findings) -> Headline | None:
    if findings.has_competence or not (alone := _uncompared(findings)):
        return None
    (arm, best), *others = alone
    more = [_claim(*each) for each in others[: _ARMS_TOLD - 1]]
    evidence = " ".join([_evidence(arm, best), *more])
    return Headline(_claim(arm, best), evidence, SO_FAR, panel_of(findings, arm.task) or "")


def _exhibits(findings: Findings, material: Material) -> Exhibits:
    trained = [each for each in findings.arms if isinstance(each.best[REWARD], Spread)]
    panels = grouped(((each.task, unit), each) for each in trained for unit in each.progress)
    plates = {label(task, unit): plate(_figure, arms, unit, material.colours) for (task, unit), arms in panels.items()}
    return {SO_FAR: plates} if plates else {}


def _figure(figure: Figure, arms: list[ArmSummary], unit: str, colours: Colours) -> str:
    drawn = computed({each.arm: each.progress[unit] for each in arms})
    if not drawn:
        value_or_stop(arms[0].progress[unit])
    axes, entries = figure.add_subplot(), []
    searches = {each.arm: best.mean.count for each in arms if isinstance(best := each.best[REWARD], Spread)}
    for (arm, curve), dashes in zip(drawn.items(), cycle(["-", "--", "-.", ":"])):
        (line,) = axes.step(curve.costs, curve.means, dashes, where="post", color=colours[arm])
        entries.append((line, f"{short(arm)} ({counted(searches[arm], 'seed')})"))
        axes.plot(curve.costs[-1], curve.means[-1], ".", color=colours[arm])
        axes.fill_between(curve.costs, curve.lows, curve.highs, step="post", color=colours[arm], alpha=0.15, lw=0)
    axes.set(title=short(arms[0].task), xlabel=unit, ylabel="best task reward so far", xlim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    legend_below(figure, entries)
    shades = {
        "the 95% interval at each point" if curve.is_interval else "their range, for fewer than five seeds"
        for curve in drawn.values()
    }
    return (
        f"The best task reward that a search has found, against the {unit} that it has spent, after each generation. "
        f"A line is the mean over seeds, and its shade is {', or '.join(sorted(shades))}."
    )


TOPIC = Topic(
    about=Findings,
    chapter="How far does each arm get?",
    place=38,
    sections=_sections,
    exhibits=_exhibits,
    results=_results,
    headlines={25: _headline},
    terms=[Term("evaluation", r"evaluations?", "One design that a search has scored.")],
)
