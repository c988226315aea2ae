"""What gaits and policies keep of their return when they are disturbed."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from rcc.analysis.results import Estimate, NotComputable, Unsupported, computed
from rcc.analysis.stress import (
    BUDGET,
    CONTROL,
    EFFORT,
    GAIT,
    GAIT_GROUPS,
    POLICY,
    ArmComparison,
    BudgetEffect,
    Condition,
    Disturbed,
    StressSummary,
)
from rcc.report.document import Exhibits, Headline, Section, Term
from rcc.report.pictures.canvas import GREY, plate, short
from rcc.report.pictures.charts import draw_estimate, named_rows
from rcc.report.sections import SectionWriter, cell
from rcc.report.topic import Material, Topic
from rcc.report.writing import (
    DESIGN_LEVEL,
    Notation,
    counted,
    grouped,
    listed,
    number,
    p_value,
    percent,
    span,
    three_places,
    times,
    whole_percent,
    with_interval,
)
from rcc.values.faults import CONTROL_NOISE

RETAINED = "Return retained"
_SETTINGS = {
    "driver": ("through a crude driver", GAIT),
    "start": ("from a perturbed start", GAIT),
    "physics": ("under other physics", GAIT),
    "policy": ("when disturbed", POLICY),
    "capacity": ("retrained at another size", POLICY),
}
_LUCKY_DRAWS = {GAIT: "best trial", POLICY: "best checkpoint"}


def _sections(summary: StressSummary) -> list[Section]:
    gaits = [found for found in summary.conditions if _is_of_gait(found)]
    policies = [found for found in summary.conditions if not _is_of_gait(found)]
    has_policy = any((found.group, found.condition) != (EFFORT, GAIT) for found in policies)
    return [
        _conditions("Gaits under stress", gaits, summary),
        _conditions("Policies under stress" if has_policy else "Effort", policies, summary),
        _budgets(summary),
        _arms(summary),
    ]


def _is_of_gait(found: Condition) -> bool:
    return found.group in GAIT_GROUPS or (found.group, found.condition) == (CONTROL, GAIT)


def _name(found: Condition) -> str:
    return f"{found.group}: {times(found.condition)}"


def _conditions(title: str, conditions: list[Condition], summary: StressSummary) -> Section:
    writer = SectionWriter(title)
    has_many = any(isinstance(found.outcome, Disturbed) and found.outcome.designs > 1 for found in conditions)
    heading, write_share = ("retained [95%]", _with_count) if has_many else ("retained", _plain_share)
    has_control = any(found.group == CONTROL for found in conditions)
    controls_first = sorted(conditions, key=lambda found: (found.task, found.group != CONTROL))
    groups = grouped(((found.task, found.group), found) for found in controls_first)
    for (task, group), members in groups.items():
        outcomes = {
            found.condition: found.outcome
            for found in members
            if writer.has(found.outcome, f"{group} ({found.condition})", on=task)
        }
        _say_group(writer, task, group, outcomes)
        _say_unstable(writer, task, group, outcomes)
        for found in members:
            outcome = found.outcome
            where = {"task": task, "condition": _name(found)}
            designs = cell(outcome, lambda o: o.designs)
            median = cell(outcome, lambda o: number(o.median_value))
            if group == EFFORT:
                row = writer.row("Commanded effort", **where, designs=designs)
                row["median |action - 1|"] = median
                continue
            row = writer.row(f"{title}: share of return retained", **where)
            row |= {"designs": designs, "median": median} if has_many else {"return": median}
            row[heading] = cell(outcome, lambda o: cell(o.share, write_share))
            if has_control:
                row["of the best"] = cell(outcome, lambda o: cell(o.retained, _plain_share))
            if has_many:
                row["rho [95%]"] = cell(outcome, lambda o: cell(o.rho, with_interval))
    tasks = dict.fromkeys(task for task, _ in groups)
    if unfit := [task for task in tasks if not summary.thresholds.bar_fits("retention_floor", task)]:
        writer.say(
            f"On {listed(unfit)}, read the shares with care. They leave out the designs that earn under "
            f"{summary.thresholds.retention_floor:g}, which suits a walker's returns; "
            "set your own with --thresholds retention_floor=X."
        )
    if has_many:
        writer.note(
            f"The share retained is a median over the n designs that earn {summary.thresholds.retention_floor:g} "
            "or more undisturbed. Rho compares the rankings with and without the disturbance."
        )
    if has_control:
        writer.note(
            f"The control adds noise of {CONTROL_NOISE:g} to the actions. No driver could resolve that, but the "
            "simulation is chaotic, so it takes away the luck of the best trial or checkpoint. A disturbance's share "
            'retained is of the return under the control; "of the best" divides by the lucky return instead.'
        )
    return writer.finish(summary.declarations, [group for _, group in groups])


def _say_unstable(
    writer: SectionWriter, task: str, group: str, results: Mapping[str, Disturbed | BudgetEffect]
) -> None:
    counts = [
        f"{each.unstable} of {counted(each.designs, 'design')} ({group}: {times(name)})"
        for name, each in results.items()
        if each.unstable
    ]
    if counts:
        writer.say(f"{task}: the simulation went unstable for {listed(counts)}.")


def _plain_share(retained: Estimate) -> str:
    return whole_percent(retained.value)


def _with_count(ratio: Estimate, write: Notation = whole_percent) -> str:
    """A ratio leaves out the designs under `retention_floor`, so its count may be less than its row's."""
    return f"{with_interval(ratio, write)} n={ratio.count}"


def _say_group(writer: SectionWriter, task: str, group: str, outcomes: Mapping[str, Disturbed]) -> None:
    kept = {name: o.share.value for name, o in outcomes.items() if isinstance(o.share, Estimate)}
    rhos = [o.rho.value for o in outcomes.values() if isinstance(o.rho, Estimate)]
    median = "the" if all(o.designs == 1 for o in outcomes.values()) else "the median"
    if group == CONTROL and kept:
        for name, share in kept.items():
            writer.say(
                f"{task}: under the control, noise of {CONTROL_NOISE:g}, {median} {name} keeps {percent(share)} of the "
                f"return of its {_LUCKY_DRAWS[name]}. Any difference here is chaos, and not fragility."
            )
    elif group == EFFORT and outcomes:
        efforts = [f"{number(o.median_value)} for the {name}" for name, o in outcomes.items()]
        writer.say(f"{task}: {median} commanded effort, an action's mean distance from rest, is {listed(efforts)}.")
    elif kept:
        ends = dict.fromkeys([min(kept, key=kept.__getitem__), max(kept, key=kept.__getitem__)])
        shares = " to ".join(f"{percent(kept[name])} ({times(name)})" for name in ends)
        order = f"; the lowest rank agreement is {number(min(rhos))}" if rhos else ""
        setting, subject = _SETTINGS.get(group, (f"under {group}", "design"))
        basis = " under the control" if any(o.of_control is not None for o in outcomes.values()) else ""
        writer.say(f"{task}: {setting}, {median} {subject} keeps {shares} of its return{basis}{order}.")
    elif outcomes:
        writer.say_not_computable(f"the share retained ({group})", "no return reaches retention_floor", on=task)


def _budgets(summary: StressSummary) -> Section:
    writer = SectionWriter("The training budget")
    for task, study in summary.budgets.items():
        if not writer.has(study, "the effect of the training budget", on=task):
            continue
        rewards = [
            f"{number(effect.median_reward)} at {budget.removeprefix('x')} times" for budget, effect in study.items()
        ]
        ratios = [three_places(e.retention.value) for e in study.values() if isinstance(e.retention, Estimate)]
        writer.say(
            f"{task}: the median task reward is {listed(rewards)} the training budget"
            + (f"; competence does not change, and the median retention ratio is {listed(ratios)}." if ratios else ".")
        )
        _say_unstable(writer, task, BUDGET, study)
        for budget, effect in study.items():
            row = writer.row("Reward and retention by training budget", task=task, budget=times(budget))
            row["designs"] = effect.designs
            row["median reward"] = number(effect.median_reward)
            row["median retention [95%]"] = cell(effect.retention, lambda ratio: _with_count(ratio, three_places))
            row[f"its rho with {times('x1')} [95%]"] = cell(effect.rho, with_interval)
    return writer.finish(summary.declarations, [BUDGET])


def _arms(summary: StressSummary) -> Section:
    writer = SectionWriter(
        "Arms under stress",
        "Do one arm's designs keep more of their return than the reward-only arm's? For each condition, a two-sided "
        "t-test over the pairs of searches asks whether the difference is zero.",
    )
    for comparison in summary.comparisons:
        _say_comparison(writer, comparison, summary.thresholds.significance)
        title = f"Stress on {comparison.task}: {comparison.arm} against {comparison.reference}"
        for name, found in comparison.differences.items():
            row = writer.row(title, condition=times(name))
            row["arm"] = cell(found, lambda each: number(each.arm_median))
            row["reward-only"] = cell(found, lambda each: number(each.reference_median))
            row["pairs"] = cell(found, lambda each: each.per_search.count)
            row["difference [95%]"] = cell(found, lambda each: with_interval(each.per_search, Notation(3, "+")))
            row["Holm p"] = cell(found, lambda each: cell(each.p, p_value))
            row[f"Holm p{DESIGN_LEVEL}"] = cell(found, lambda each: cell(each.design_level_p, p_value))
    writer.note(
        "Arms are compared on the share that they retain of the best trial's or checkpoint's return, or on effort, "
        f"without the designs that both hold. Holm p{DESIGN_LEVEL} is from a Mann-Whitney test over designs."
    )
    return writer.finish(
        summary.declarations, [group for group in summary.declarations if group not in (BUDGET, CONTROL)]
    )


def _say_comparison(writer: SectionWriter, comparison: ArmComparison, significance: float) -> None:
    tested = {
        name: (found.per_search.value, found.p)
        for name, found in computed(comparison.differences).items()
        if not isinstance(found.p, NotComputable)
    }
    arms = f"the arms '{comparison.arm}' and '{comparison.reference}'"
    if not tested:
        reason = "no condition has two pairs of searches whose differences vary"
        writer.say_not_computable(f"a search-level test between {arms}", reason, on=comparison.task)
        return
    differing = [
        f"{times(name)} ('{comparison.arm}' is {'higher' if difference > 0 else 'lower'})"
        for name, (difference, p) in tested.items()
        if p < significance
    ]
    writer.say(
        f"{comparison.task}: after Holm's correction, {arms} differ detectably in {len(differing)} of "
        f"{counted(len(tested), 'comparison')}" + (f": {listed(differing)}." if differing else ".")
    )


def _shares(stress: StressSummary) -> list[tuple[Condition, Disturbed, Estimate]]:
    """The conditions under which the share retained is known."""
    outcomes = [(found, found.outcome) for found in stress.conditions if isinstance(found.outcome, Disturbed)]
    return [(found, outcome, outcome.share) for found, outcome in outcomes if isinstance(outcome.share, Estimate)]


def _headline(stress: StressSummary) -> Headline | None:
    shares = [(share.value, found, outcome) for found, outcome, share in _shares(stress) if found.group != CONTROL]
    gaits = [each for each in shares if each[1].group in GAIT_GROUPS]
    if not (shares := gaits or shares):
        return None
    _, worst, outcome = min(shares, key=lambda each: each[0])
    subject, kept = "best gait" if gaits else "policy", span((share for share, *_ in shares), whole_percent)
    evidence = (
        f"The share depends on the task and the disturbance. It is lowest on {worst.task}, under "
        f"{times(worst.condition)} (the median of {counted(outcome.designs, 'design')})."
    )
    claim = f"When disturbed, a typical {subject} keeps {kept} of what it earned."
    return Headline(claim, evidence, RETAINED, worst.task)


def _exhibits(stress: StressSummary, _: Material) -> Exhibits:
    tasks = dict.fromkeys(found.task for found in stress.conditions)
    return {RETAINED: {task: plate(_figure, stress, task) for task in tasks}}


def _figure(figure: Figure, summary: StressSummary, task: str) -> str:
    shares = {_name(found): share for found, _, share in _shares(summary) if found.task == task}
    if not shares:
        raise Unsupported("no share retained is computable")
    axes = named_rows(figure, list(shares), pitch=0.16, most=26)
    for place, share in enumerate(shares.values()):
        draw_estimate(axes, share, place, scale=100)
    axes.axvline(100, color=GREY, lw=0.8)
    axes.update_datalim([(0, 0)])
    axes.set(xlabel="return retained (%)", title=short(task, 22))
    return (
        "The median share of its return that a design's best gait, or its policy, keeps under each disturbance, with "
        "design-level 95% intervals. Where a control was run, the other shares are of the control's return."
    )


TOPIC = Topic(
    about=StressSummary,
    chapter="What survives a disturbance?",
    place=100,
    sections=_sections,
    exhibits=_exhibits,
    headlines={80: _headline},
    terms=[
        Term(
            "control",
            r"(?<!-)control",
            "A run with noise too small to matter, which only takes away one episode's luck.",
        ),
        Term("driver", r"drivers?", "The electronics that play a gait. A crude one errs in strength, delay or speed."),
    ],
)
