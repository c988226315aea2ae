"""The validity checks in sentences and tables."""

from rcc.analysis.results import Estimate, NotComputable
from rcc.analysis.validity import POLICY, PREREGISTERED_PAIR, Validity
from rcc.report.repeats_text import repeat_sections
from rcc.report.writing import (
    DESIGN_LEVEL,
    Section,
    SectionWriter,
    cell,
    counted,
    exact_percent,
    number,
    p_value,
    percent,
    signed,
    three_places,
    with_interval,
)


def validity_sections(validity: Validity) -> list[Section]:
    parts = (_invariance, _reliability, _convergence, _discrimination, _agreement, _ladder)
    sections = [part(validity) for part in parts] if validity.tasks or validity.invariance else []
    return sections + repeat_sections(validity)


def _invariance(validity: Validity) -> Section:
    writer = SectionWriter("Invariance")
    if all(found.family != validity.family for found in validity.invariance):
        writer.say_not_computable(f"The invariance of {validity.family}", NotComputable("no body was relabelled"))
    for found in validity.invariance:
        effect = f"changes the commanded action of {found.family} by up to {found.largest_change:.2g}"
        if found.invariant:
            effect = f"leaves the commanded action of {found.family} exactly unchanged"
        # A family phased by index is expected to change, and fails only if it is the one under test.
        on_trial = found.family == validity.family or (found.positional and not found.invariant)
        if on_trial or not found.invariant:
            text = f"Relabelling the actuators ({counted(found.relabellings, 'time')} a body) {effect}."
            writer.say(text, found.invariant if on_trial else None)
        writer.row(
            "Change of action under relabelling",
            {
                "family": found.family,
                "phased by position": "yes" if found.positional else "no",
                "bodies": found.designs,
                "relabellings": found.relabellings,
                "largest change": f"{found.largest_change:.3g}",
            },
        )
    return writer.finish(validity.declarations, [found.family for found in validity.invariance])


def _reliability(validity: Validity) -> Section:
    writer = SectionWriter("Reliability")
    for task in validity.tasks:
        found = task.reliability
        if isinstance(found, NotComputable):
            writer.say_not_computable("reliability", found, on=task.task)
            continue
        writer.say(
            f"{task.task}: the mean of {found.restarts} restarts of {validity.family} has an ICC(2,k) of "
            f"{three_places(found.mean.value)}, against a floor of {number(validity.thresholds.icc_floor)}; "
            f"a single restart has {three_places(found.single.value)}.",
            found.passed,
        )
        writer.row(
            "Agreement between restarts",
            {
                "task": task.task,
                "designs": found.mean.count,
                "restarts": found.restarts,
                "ICC(2,1) [95%]": with_interval(found.single, three_places),
                "ICC(2,k) [95%]": with_interval(found.mean, three_places),
            },
        )
    return writer.finish(validity.declarations, [validity.family])


def _convergence(validity: Validity) -> Section:
    writer, thresholds, budget = SectionWriter("Convergence"), validity.thresholds, validity.budget
    for task in validity.tasks:
        found = task.convergence
        if isinstance(found, NotComputable):
            writer.say_not_computable("convergence", found, on=task.task)
        else:
            step, smallest, least = found.at_budget, found.smallest_budget, ""
            if isinstance(smallest, int):
                least = (
                    f" The smallest budget that passes is {smallest}, where the median design is "
                    f"{percent(found.gaps[smallest - 1])} of the range short of its score at {2 * budget}."
                )
            writer.say(
                f"{task.task}: doubling the budget from {budget} raises the median design by "
                f"{percent(step.gain)} of the score range (bar: under {exact_percent(thresholds.convergence_gain)}) "
                f"and keeps the ranking at rho = {three_places(step.rho.value)} "
                f"(bar: {number(thresholds.convergence_rho)}).{least}",
                step.passed,
            )
            writer.row(
                "Doubling the budget",
                {
                    "task": task.task,
                    "designs": step.rho.count,
                    f"median at {budget}": number(found.median_scores[budget - 1]),
                    f"median at {2 * budget}": number(found.median_scores[-1]),
                    "gain / range": percent(step.gain),
                    "rho [95%]": with_interval(step.rho, three_places),
                    "smallest Q": smallest if step.passed else "none",
                },
            )
        for sampler, other in task.samplers.items():
            writer.row(
                "Other samplers at equal budget",
                {
                    "task": task.task,
                    "sampler": sampler,
                    "median": cell(other, lambda each: number(each.median_scores[-1])),
                    f"gain over {validity.sampler}": cell(other, lambda each: signed(each.median_gain)),
                    "higher on": cell(other, lambda each: f"{percent(each.share_higher)} of {each.designs}"),
                    "rho [95%]": cell(other, lambda each: cell(each.rho, with_interval)),
                    f"p{DESIGN_LEVEL}": cell(other, lambda each: cell(each.design_level_p, p_value)),
                },
            )
    others = [f"{validity.family} by {sampler}" for task in validity.tasks for sampler in task.samplers]
    return writer.finish(validity.declarations, [validity.family, *others])


def _discrimination(validity: Validity) -> Section:
    writer, thresholds = SectionWriter("Discrimination"), validity.thresholds
    for task in validity.tasks:
        found = task.discrimination
        if isinstance(found, NotComputable):
            writer.say_not_computable("discrimination", found, on=task.task)
            continue
        floor, middle = found.at_floor, found.middle_decile
        spans = ""
        if not isinstance(middle, NotComputable):
            spans = (
                f" In the middle decile of reward ({counted(len(middle.scores), 'design')}), reward spans "
                f"{number(middle.reward_span)} and competence {number(middle.competence_span)}."
            )
        if isinstance(floor, NotComputable):
            writer.say(f"{task.task}: there is no verdict, as {floor.reason}.{spans}")
        else:
            writer.say(
                f"{task.task}: {percent(floor.share)} of designs are at the floor, under "
                f"{thresholds.competence_floor:g} (bar: under {exact_percent(thresholds.floor_share)}).{spans}",
                found.unsaturated is True,
            )
        writer.row(
            "Spread of the score",
            {
                "task": task.task,
                "at the floor": cell(floor, lambda each: f"{each.count} of {each.total}"),
                "in the middle decile": cell(middle, lambda each: len(each.scores)),
                "their reward span": cell(middle, lambda each: number(each.reward_span)),
                "their competence span": cell(middle, lambda each: number(each.competence_span)),
            },
        )
    return writer.finish(validity.declarations, [validity.family])


def _agreement(validity: Validity) -> Section:
    writer = SectionWriter("Agreement between families")
    for task in validity.tasks:
        for pair in task.agreements:
            names = f"{pair.first} and {pair.second}"
            if (pair.first, pair.second) == PREREGISTERED_PAIR:
                if isinstance(pair.rho, Estimate):
                    writer.say(
                        f"{task.task}: {names} rank the designs at rho = {number(pair.rho.value)}, "
                        f"against a bar of {number(validity.thresholds.family_agreement)}.",
                        pair.passed,
                    )
                else:
                    writer.say_not_computable(f"the agreement of {names}", pair.rho, on=task.task)
            writer.row(
                "Rank agreement in the validity sample",
                {
                    "task": task.task,
                    "families": names,
                    "designs": cell(pair.rho, lambda rho: rho.count),
                    "rho [95%]": cell(pair.rho, with_interval),
                },
            )
    pairs = [pair for task in validity.tasks for pair in task.agreements]
    return writer.finish(validity.declarations, [name for pair in pairs for name in (pair.first, pair.second)])


def _ladder(validity: Validity) -> Section:
    writer = SectionWriter("The ladder of controllers")
    for task in validity.tasks:
        medians = [
            f"{number(rung.median)} under {'the ' if name == POLICY else ''}{name}"
            for name, rung in task.ladder.items()
            if not isinstance(rung, NotComputable)
        ]
        unstable, total = sum(r.unstable for r in task.rollouts), sum(r.count for r in task.rollouts)
        writer.say(
            f"{task.task}: "
            + (f"the median design earns {', '.join(medians)}. " if medians else "")
            + f"{unstable:,} of {counted(total, 'rollout')} went unstable; each is scored up to its end."
        )
        for name, rung in task.ladder.items():
            writer.row(
                "Median return on each rung",
                {
                    "task": task.task,
                    "controller": name,
                    "designs": cell(rung, lambda each: each.designs),
                    "median": cell(rung, lambda each: number(each.median)),
                    "gain over the rung below": cell(rung, lambda each: cell(each.median_step, signed)),
                    f"rho with {validity.family} [95%]": cell(
                        rung, lambda each: cell(each.rho_with_declared, with_interval)
                    ),
                },
            )
        for each in task.rollouts:
            cells = {"family": each.family, "sampler": each.sampler, "rollouts": f"{each.count:,}"}
            writer.row("Unstable rollouts", {"task": task.task, **cells, "unstable": each.unstable})
    return writer.finish(validity.declarations)
