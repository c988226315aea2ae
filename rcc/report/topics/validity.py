"""The checks of the competence score."""

from collections import Counter

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rcc.analysis.convergence import Convergence
from rcc.analysis.results import NotComputable, computed, require_count, value_or_stop
from rcc.analysis.validity import POLICY, PREREGISTERED_PAIR, TaskValidity, Validity
from rcc.report.document import Exhibits, Headline, Section, Term
from rcc.report.pictures.canvas import GREY, INK, colour, competence_label, legend_below, plate, short
from rcc.report.pictures.charts import draw_estimate, named_rows
from rcc.report.sections import SectionWriter, cell
from rcc.report.topic import Material, Topic
from rcc.report.topics.reward import spans_of
from rcc.report.writing import (
    DESIGN_LEVEL,
    counted,
    exact_percent,
    listed,
    number,
    p_value,
    percent,
    signed,
    three_places,
    with_interval,
)

QUESTION = "Can the score be trusted?"
RELIABILITY = "Reliability"
_THRESHOLD = {"color": GREY, "ls": "--", "lw": 1}
_UNDECIDED = "undecided"
"""Said of a check whose interval does not lie on one side of its bar."""
_ANSWERS = {True: "yes", False: "no", None: _UNDECIDED}
_CONVERGED = {True: "they are enough", False: "they are too few", None: _UNDECIDED}
_BUDGET_LABEL = "budget (trials in a restart)"


def _sections(validity: Validity) -> list[Section]:
    parts = (_reliability, _convergence, _discrimination, _agreement, _invariance, _ladder)
    return [part(validity) for part in parts] if validity.tasks or validity.invariance else []


def _invariance(validity: Validity) -> Section:
    writer = SectionWriter("Invariance", "Does a gait stay the same when the actuators are numbered in another order?")
    if all(found.family != validity.family for found in validity.invariance):
        writer.say_not_computable(f"The invariance of {validity.family}", "no body was relabelled")
    for found in validity.invariance:
        effect = f"changes the commanded action of {found.family} by up to {found.largest_change:.2g}"
        if found.invariant:
            effect = f"leaves the commanded action of {found.family} exactly unchanged"
        # A family phased by index is expected to change, and fails only if it is the one under test.
        on_trial = found.family == validity.family or (found.positional and not found.invariant)
        if on_trial or not found.invariant:
            text = f"Relabelling the actuators ({counted(found.relabellings, 'time')} a body) {effect}."
            writer.say(text, found.invariant if on_trial else None)
        row = writer.row("Change of action under relabelling", family=found.family)
        row["phased by position"] = _ANSWERS[found.positional]
        row["bodies"] = found.designs
        row["relabellings"] = found.relabellings
        row["largest change"] = f"{found.largest_change:.3g}"
    return writer.finish(validity.declarations, [found.family for found in validity.invariance])


def _reliability(validity: Validity) -> Section:
    writer = SectionWriter("Reliability", "Does a body get the same score when its gait is sought again?")
    for task in validity.tasks:
        found = task.reliability
        if not writer.has(found, "reliability", on=task.task):
            continue
        verdict = found.mean.is_above(validity.thresholds.icc_floor)
        writer.say(
            f"{task.task}: {_ANSWERS[verdict]}. The mean of {found.restarts} restarts of {validity.family} has an "
            f"ICC(2,k) of {with_interval(found.mean, three_places)}, against a bar of "
            f"{number(validity.thresholds.icc_floor)}; a single restart has {three_places(found.single.value)}.",
            verdict,
        )
        row = writer.row(
            "Agreement between restarts", task=task.task, designs=found.mean.count, restarts=found.restarts
        )
        row["ICC(2,1) [95%]"] = with_interval(found.single, three_places)
        row["ICC(2,k) [95%]"] = with_interval(found.mean, three_places)
    return writer.finish(validity.declarations, [validity.family])


def _convergence(validity: Validity) -> Section:
    writer = SectionWriter("Convergence", "Are the trials enough, or would twice as many find a much better gait?")
    thresholds, budget = validity.thresholds, validity.budget
    for task in validity.tasks:
        found = task.convergence
        if writer.has(found, "convergence", on=task.task):
            step, smallest, least = found.at_budget, found.smallest_budget, ""
            verdict = step.verdict(thresholds)
            if verdict and isinstance(smallest, int):
                least = (
                    f" The smallest budget that meets both bars is {smallest}, where the median design is "
                    f"{percent(found.gaps[smallest - 1])} of the range short of its score at {2 * budget}."
                )
            writer.say(
                f"{task.task}: {_CONVERGED[verdict]}. Doubling the budget from {budget} raises the median design by "
                f"{with_interval(step.rise, percent)} of the score range (bar: under "
                f"{exact_percent(thresholds.convergence_gain)}) and keeps the ranking at rho = "
                f"{with_interval(step.rho, three_places)} (bar: {number(thresholds.convergence_rho)}).{least}",
                verdict,
            )
            row = writer.row("Doubling the budget", task=task.task, designs=step.rho.count)
            row[f"median at {budget}"] = number(found.median_scores[budget - 1])
            row[f"median at {2 * budget}"] = number(found.median_scores[-1])
            row["gain / range"] = percent(step.gain)
            row["rho [95%]"] = with_interval(step.rho, three_places)
            row["smallest Q"] = smallest if step.passed else "none"
        for sampler, other in task.samplers.items():
            row = writer.row("Other samplers at equal budget", task=task.task, sampler=sampler)
            row["median"] = cell(other, lambda each: number(each.median_scores[-1]))
            row[f"gain over {validity.sampler}"] = cell(other, lambda each: signed(each.median_gain))
            row["higher on"] = cell(other, lambda each: f"{percent(each.share_higher)} of {each.designs}")
            row["rho [95%]"] = cell(other, lambda each: cell(each.rho, with_interval))
            row[f"p{DESIGN_LEVEL}"] = cell(other, lambda each: cell(each.design_level_p, p_value))
    if any(task.samplers for task in validity.tasks):
        writer.note(f"p is from Wilcoxon's test of whether a sampler scores the same as {validity.sampler}.")
    others = [f"{validity.family} by {sampler}" for task in validity.tasks for sampler in task.samplers]
    return writer.finish(validity.declarations, [validity.family, *others])


def _discrimination(validity: Validity) -> Section:
    writer = SectionWriter("Discrimination", "Does the score tell bodies apart, or do most of them hardly move?")
    thresholds = validity.thresholds
    for task in validity.tasks:
        found = task.discrimination
        if not writer.has(found, "discrimination", on=task.task):
            continue
        low, middle = found.at_floor, found.middle_decile
        spans = ""
        if not isinstance(middle, NotComputable):
            spans = f" In the middle decile of reward ({counted(len(middle.scores), 'design')}), {spans_of(middle)}."
        if isinstance(low, NotComputable):
            writer.say(f"{task.task}: there is no verdict, as {low.reason}.{spans}")
        else:
            writer.say(
                f"{task.task}: {percent(low.share)} of designs score under "
                f"{thresholds.competence_floor:g} (bar: under {exact_percent(thresholds.floor_share)}).{spans}",
                found.unsaturated is True,
            )
        row = writer.row("Spread of the score", task=task.task)
        row[f"under {thresholds.competence_floor:g}"] = cell(low, lambda each: f"{each.count} of {each.total}")
        row["in the middle decile"] = cell(middle, lambda each: len(each.scores))
        row["their reward span"] = cell(middle, lambda each: number(each.reward_span))
        row["their competence span"] = cell(middle, lambda each: number(each.competence_span))
    return writer.finish(validity.declarations, [validity.family])


def _agreement(validity: Validity) -> Section:
    writer = SectionWriter("Agreement between families", "Do other families of gaits rank the bodies alike?")
    for task in validity.tasks:
        for pair in task.agreements:
            names = f"{pair.first} and {pair.second}"
            has_bar = (pair.first, pair.second) == PREREGISTERED_PAIR
            if has_bar and writer.has(pair.rho, f"the agreement of {names}", on=task.task):
                verdict = pair.rho.is_above(validity.thresholds.family_agreement)
                writer.say(
                    f"{task.task}: {_ANSWERS[verdict]}. {names} rank the designs at rho = {with_interval(pair.rho)}, "
                    f"against a bar of {number(validity.thresholds.family_agreement)}.",
                    verdict,
                )
            row = writer.row("Rank agreement in the validity sample", task=task.task, families=names)
            row["designs"] = cell(pair.rho, lambda rho: rho.count)
            row["rho [95%]"] = cell(pair.rho, with_interval)
    pairs = [pair for task in validity.tasks for pair in task.agreements]
    return writer.finish(validity.declarations, [name for pair in pairs for name in (pair.first, pair.second)])


def _ladder(validity: Validity) -> Section:
    writer = SectionWriter("The ladder of controllers", "How much does each richer kind of controller add?")
    for task in validity.tasks:
        medians = [
            f"{number(rung.median)} under {'the ' if name == POLICY else ''}{name}"
            for name, rung in computed(task.ladder).items()
        ]
        unstable, total = sum(r.unstable for r in task.rollouts), sum(r.count for r in task.rollouts)
        writer.say(
            f"{task.task}: "
            + (f"the median design earns {', '.join(medians)}. " if medians else "")
            + f"{unstable:,} of {counted(total, 'rollout')} went unstable; each is scored up to its end."
        )
        for name, rung in task.ladder.items():
            row = writer.row("Median return on each rung", task=task.task, controller=name)
            row["designs"] = cell(rung, lambda each: each.designs)
            row["median"] = cell(rung, lambda each: number(each.median))
            row["gain over the rung below"] = cell(rung, lambda each: cell(each.median_step, signed))
            row[f"rho with {validity.family} [95%]"] = cell(
                rung, lambda each: cell(each.rho_with_declared, with_interval)
            )
        for each in task.rollouts:
            cells = {"family": each.family, "sampler": each.sampler, "rollouts": f"{each.count:,}"}
            writer.row("Unstable rollouts", task=task.task, **cells, unstable=each.unstable)
    return writer.finish(validity.declarations)


def _headline(validity: Validity) -> Headline | None:
    checks = [
        (section.title.lower(), said.mark)
        for section in _sections(validity)
        for said in section.verdicts
        if said.mark != "none" or f": {_UNDECIDED}. " in said.text
    ]
    if not checks:
        return None
    passed, failed, undecided = (
        [name for name, mark in checks if mark == each] for each in ("passed", "failed", "none")
    )

    def named(names: list[str]) -> str:
        counts = Counter(names).items()
        return listed(
            name + (f" ({counted(n, 'task')})" if validity.tasks[1:] and name != "invariance" else "")
            for name, n in counts
        )

    claim = f"The competence score passes {len(passed)} of {counted(len(checks), 'check')}"
    claim += f" and fails {len(failed) or 'none'}" if failed or undecided else ""
    claim += f", with {len(undecided)} undecided." if undecided else "."
    groups = {"It fails": failed, "The sample of bodies cannot decide": undecided, "It passes": passed}
    return Headline(claim, " ".join(f"{lead} {named(names)}." for lead, names in groups.items() if names), RELIABILITY)


def _exhibits(validity: Validity, _: Material) -> Exhibits:
    return {
        "Invariance": {"": plate(_draw_invariance, validity)},
        RELIABILITY: {"": plate(_draw_reliability, validity)},
        "Convergence": {"": plate(_draw_convergence, validity)},
        "Discrimination": {"": plate(_draw_discrimination, validity)},
        "Budget curve": {task.task: plate(_draw_budget_curve, task, validity) for task in validity.tasks},
    }


def _draw_invariance(figure: Figure, validity: Validity) -> str:
    changes = [found.largest_change for found in validity.invariance]
    require_count(len(changes), 1, "relabelled body")
    axes = named_rows(figure, [found.family for found in validity.invariance])
    bars = axes.barh(range(len(changes)), changes, 0.6, color=GREY)
    axes.bar_label(bars, [f"{change:.2g}" for change in changes], padding=2)
    axes.set(xlabel="largest change of an action", xlim=(0, 1.15 * max([*changes, 1])))
    return "How far a commanded action changes when a body's actuators are numbered in another order."


def _draw_reliability(figure: Figure, validity: Validity) -> str:
    shown = computed({task.task: task.reliability for task in validity.tasks})
    require_count(len(shown), 1, "task with a reliability")
    axes = named_rows(figure, list(shown), pitch=0.4)
    for place, found in enumerate(shown.values()):
        draw_estimate(axes, found.single, place - 0.15, fill="white")
        draw_estimate(axes, found.mean, place + 0.15)
    axes.axvline(validity.thresholds.icc_floor, **_THRESHOLD)
    axes.set(xlabel="agreement between restarts (ICC)", xlim=(None, 1.005))
    keys = (("white", "one restart"), (INK, "mean of restarts"))
    legend_below(figure, [(Line2D([], [], ls="", marker="o", mec=INK, mfc=fill), name) for fill, name in keys])
    return (
        f"How well {validity.family} competence repeats from one restart to another, with design-level 95% intervals. "
        "The mean of restarts must be to the right of the dashed line."
    )


def _draw_convergence(figure: Figure, validity: Validity) -> str:
    axes, entries = figure.add_subplot(), []
    for place, task in enumerate(validity.tasks):
        if isinstance(found := task.convergence, Convergence):
            gaps = 100 * np.array(found.gaps)
            (line,) = axes.plot(range(1, len(gaps) + 1), gaps, color=colour(place))
            axes.plot(validity.budget, gaps[validity.budget - 1], "o", color=colour(place))
            entries.append((line, f"{short(task.task)}: {gaps[validity.budget - 1]:.1f}% at {validity.budget}"))
    require_count(len(entries), 1, "task with a convergence check")
    axes.axhline(100 * validity.thresholds.convergence_gain, **_THRESHOLD)
    axes.set(xlabel=_BUDGET_LABEL, ylabel="shortfall (% of score range)")
    legend_below(figure, entries)
    return (
        f"How far the median body's competence is under its value at {2 * validity.budget} trials. At the declared "
        "budget, marked by a dot, it must be under the dashed line."
    )


def _draw_discrimination(figure: Figure, validity: Validity) -> str:
    checked = computed({task.task: task.discrimination for task in validity.tasks})
    middles = computed({task: found.middle_decile for task, found in checked.items()})
    require_count(len(middles), 1, "task with a middle decile of reward")
    axes = named_rows(figure, list(middles), pitch=0.45)
    for place, middle in enumerate(middles.values()):
        spans = (middle.reward_span, middle.competence_span)
        bars = axes.barh([place - 0.19, place + 0.19], spans, 0.36, color=["0.75", colour(2)])
        axes.bar_label(bars, list(map(number, spans)), padding=2)
    axes.margins(x=0.18)
    axes.set_xlabel("highest minus lowest")
    legend_below(figure, [(bars[0], "task reward"), (bars[1], competence_label(validity.family))])
    return "How widely reward and competence range, in the same units, in the middle decile of reward."


def _draw_budget_curve(figure: Figure, task: TaskValidity, validity: Validity) -> str:
    found = value_or_stop(task.convergence)
    curves = {validity.sampler: found.median_scores}
    curves |= {name: other.median_scores for name, other in computed(task.samplers).items()}
    axes, entries = figure.add_subplot(), []
    for place, (name, curve) in enumerate(curves.items()):
        entries.append((axes.plot(range(1, len(curve) + 1), curve, color=colour(place))[0], name))
    axes.axvline(validity.budget, **_THRESHOLD)
    if isinstance(smallest := found.smallest_budget, int):
        axes.plot(smallest, found.median_scores[smallest - 1], "o", color=colour(0))
    axes.set_title(f"{short(task.task)}, median of {found.at_budget.rho.count} bodies")
    axes.set(xlabel=_BUDGET_LABEL, ylabel=competence_label(validity.family))
    legend_below(figure, entries)
    return (
        "How competence rises with the number of trials, for each sampler. The dashed line is the declared budget; "
        "a dot marks the smallest budget that passes the convergence check, where one does."
    )


TOPIC = Topic(
    about=Validity,
    chapter=QUESTION,
    place=90,
    sections=_sections,
    exhibits=_exhibits,
    headlines={70: _headline},
    terms=[
        Term("ICC", r"ICC", "How well a score repeats: 1 if exactly, 0 if not at all. ICC(2,k) is for a mean of k.")
    ],
)
