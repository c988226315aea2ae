"""How much of competence task reward explains."""

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rcc.analysis.against_reward import Explained, MiddleDecile
from rcc.analysis.findings import Findings, TaskFindings
from rcc.analysis.results import Interval, NotComputable, computed, value_or_stop
from rcc.analysis.table import is_trained_afterwards
from rcc.report.document import EXPLORER, Exhibits, Headline, Section, Term
from rcc.report.pictures.canvas import GREY, competence_label, legend_below, plate, short
from rcc.report.pictures.charts import dots
from rcc.report.sections import TOO_SMALL, SectionWriter, cell, has_interval
from rcc.report.topic import Material, Topic
from rcc.report.writing import counted, listed, number, percent, span, whole_percent, with_interval
from rcc.table import REWARD, competence

TITLE = "Reward against competence"
_SEEDS_NAMED = 3
_SHARED = "in several arms"


def _sections(findings: Findings) -> list[Section]:
    writer = SectionWriter(
        TITLE,
        "If reward said all there is to say about a body, it would explain nearly all the variance of competence, "
        "and bodies with like rewards would have like competence.",
    )
    for task in findings.tasks:
        explained, middle, retention = task.explained, task.middle_decile, task.retention
        if writer.has(explained, "the variance that reward explains", on=task.task):
            spans = "" if isinstance(middle, NotComputable) else f" In the middle decile of reward, {spans_of(middle)}."
            writer.say(
                f"{task.task}: task reward explains {percent(explained.variance)} of the variance of "
                f"{findings.family} competence over {counted(explained.pearson.count, 'body')}."
                f"{_seed_by_seed(explained)}{spans}"
            )
        row = writer.row("Variance explained by reward", task=task.task)
        row["bodies"] = cell(explained, lambda each: each.pearson.count)
        row["Pearson r [95%]"] = cell(explained, lambda each: with_interval(each.pearson))
        row["explained"] = cell(explained, lambda each: percent(each.variance))
        row["by seed"] = cell(explained, lambda each: _shares(each) if each.by_seed else "-")
        row["middle decile"] = cell(middle, lambda each: len(each.scores))
        row["reward span"] = cell(middle, lambda each: number(each.reward_span))
        row[f"{findings.family} span"] = cell(middle, lambda each: number(each.competence_span))
        row = writer.row("Retention ratio", task=task.task)
        row["median"] = cell(retention, lambda each: number(each.median))
        row["quartiles"] = cell(retention, lambda each: " to ".join(map(number, each.quartiles)))
        row["defined for"] = cell(retention, lambda each: each.defined)
        row["undefined for"] = cell(retention, lambda each: each.undefined)
    writer.note(
        "The retention ratio is competence over task reward. Better training lowers it, so nothing is "
        f"compared on it; it is undefined where |reward| < {findings.thresholds.retention_floor:g}."
    )
    return [writer.finish(findings.declarations, [REWARD, competence(findings.family)])]


def _shares(explained: Explained) -> str:
    shares = list(explained.by_seed.values())
    return listed(map(whole_percent, shares)) if len(shares) <= _SEEDS_NAMED else span(shares, whole_percent)


def _seed_by_seed(explained: Explained, where: str = "") -> str:
    return f" Seed by seed{where}, it explains {_shares(explained)}." if len(explained.by_seed) > 1 else ""


def spans_of(middle: MiddleDecile) -> str:
    return f"reward spans {number(middle.reward_span)} and competence {number(middle.competence_span)}"


def _headline(findings: Findings) -> Headline | None:
    explained = computed({task.task: task.explained for task in findings.tasks if not task.is_on_reward})
    if not explained:
        return None
    shares = span((each.variance for each in explained.values()), whole_percent)
    where = f"on {next(iter(explained))}" if len(explained) == 1 else f"on each of {len(explained)} tasks"
    claim = f"Task reward explains {shares} of the variance of competence {where}."
    task = max((task for task in findings.tasks if task.task in explained), key=lambda task: task.designs)
    pearson = explained[task.task].pearson
    there = f" on {task.task}" if len(explained) > 1 else ""
    evidence = _seed_by_seed(explained[task.task], there)
    if isinstance(bounds := pearson.interval, Interval) and has_interval(pearson):
        ends = [bounds.low**2, bounds.high**2, *([0.0] if bounds.low < 0 < bounds.high else [])]
        evidence += f" The share{there} has an interval over searches of {span(ends, whole_percent)}."
    else:
        evidence += f" The study is {TOO_SMALL} whether other searches would give the same share."
    if isinstance(middle := task.middle_decile, MiddleDecile):
        evidence += (
            f" The {counted(len(middle.scores), 'body')}{there} with middling rewards, of {span(middle.rewards)}, "
            f"range from {span(middle.scores)} in competence."
        )
    return Headline(claim, evidence.strip(), EXPLORER, task.task)


def _exhibits(findings: Findings, material: Material) -> Exhibits:
    return {TITLE: {task.task: plate(_scatter, task, findings.family, material) for task in findings.tasks}}


def _scatter(figure: Figure, task: TaskFindings, family: str, material: Material) -> str:
    explained, column, rows = value_or_stop(task.explained), competence(family), material.rows_of(task.task)
    scored = rows[~is_trained_afterwards(rows)].dropna(subset=[REWARD, column])
    labels = scored["arm"].mask(scored.groupby("design")["arm"].transform("nunique") > 1, _SHARED)
    styles = {arm: (tone, material.marker(arm)) for arm, tone in material.colours.items()}
    styles = {label: style for label, style in (styles | {_SHARED: (GREY, ".")}).items() if (labels == label).any()}
    bodies, axes = scored.assign(label=labels).drop_duplicates("design"), figure.add_subplot()
    for label, (tone, marker) in styles.items():
        points = bodies[bodies["label"] == label]
        axes.scatter(points[REWARD], points[column], c=tone, marker=marker, **dots(len(bodies)))
    if isinstance(task.middle_decile, MiddleDecile):
        axes.axvspan(min(task.middle_decile.rewards), max(task.middle_decile.rewards), color="0.88", zorder=0)
    count = counted(explained.pearson.count, "body")
    axes.set_title(f"{short(task.task)}\nreward explains {whole_percent(explained.variance)} of variance, {count}")
    axes.set(xlabel="task reward", ylabel=competence_label(family))
    figure.set_figheight(2.9)
    entries = [(Line2D([], [], color=tone, marker=marker, ls=""), label) for label, (tone, marker) in styles.items()]
    legend_below(figure, entries)
    return "Each point is a distinct body. The grey strip is the middle decile of task reward."


TOPIC = Topic(
    about=Findings,
    applies=lambda findings: findings.has_competence,
    chapter=TITLE,
    place=20,
    sections=_sections,
    exhibits=_exhibits,
    headlines={30: _headline},
    terms=[
        Term(
            "variance explained",
            r"variance",
            "The share of the differences in competence that a prediction accounts for.",
        ),
        Term("middle decile", r"middle decile", "The tenth of the bodies whose rewards are nearest to the middle."),
    ],
)
