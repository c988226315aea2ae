"""Each arm against the reward-only arm, among bodies that earn the same reward."""

from rcc.analysis.findings import Findings
from rcc.analysis.matched_reward import ArmAtMatchedReward, Effect
from rcc.analysis.results import Interval, NotComputable
from rcc.report.document import Section
from rcc.report.topic import Topic
from rcc.report.topics.design_experiment import ARMS
from rcc.report.writing import (
    DESIGN_LEVEL,
    TOO_SMALL,
    SectionWriter,
    cell,
    counted,
    number,
    p_clause,
    p_value,
    signed,
    signed_interval,
)
from rcc.table import REWARD, competence


def _sections(findings: Findings) -> list[Section]:
    writer = SectionWriter(
        "Arms at matched reward",
        "Among bodies that earn the same reward, are those of one arm more competent than another's?",
    )
    for task in findings.tasks:
        for arm in task.arms:
            where = f"on {task.task}: {arm.arm} minus {arm.reference}"
            for family, effect in arm.effects.items():
                if family == findings.family or family in arm.selected_on:
                    _say_effect(writer, task.task, arm, family)
                writer.row(
                    f"Competence at matched reward {where}",
                    {
                        "family": family + (" (selected on)" if family in arm.selected_on else ""),
                        "pairs": cell(effect, lambda each: each.by_regression.count),
                        "by regression [95%]": cell(effect, lambda each: signed_interval(each.by_regression)),
                        "sd": cell(effect, lambda each: cell(each.sd, number)),
                        "by bins [95%]": cell(effect, lambda each: signed_interval(each.by_bins)),
                        "same sign": cell(effect, lambda each: "yes" if each.methods_agree else "no"),
                        "Holm p": cell(effect, lambda each: cell(each.p, p_value)),
                    },
                )
                if isinstance(effect, Effect) and (family == findings.family or family in arm.selected_on):
                    _pair_rows(writer, f"Each pair of searches {where}", family, effect)
    writer.note(
        "Designs that both arms hold are left out, and an interval needs five pairs. The family that an arm "
        "selected on favours that arm, since selection also picks lucky restarts."
    )
    families = [competence(family) for task in findings.tasks for arm in task.arms for family in arm.effects]
    return [writer.finish(findings.declarations, [*families, REWARD])]


def _pair_rows(writer: SectionWriter, table: str, family: str, effect: Effect) -> None:
    for seed, pair in effect.pairs.items():
        writer.row(
            table,
            {
                "family": family,
                "seed": seed,
                "bodies": cell(pair, lambda each: each.designs),
                "by regression": cell(pair, lambda each: signed(each.by_regression)),
                "by bins": cell(pair, lambda each: signed(each.by_bins)),
                f"p{DESIGN_LEVEL}": cell(pair, lambda each: cell(each.design_level_p, p_value)),
            },
        )


def _say_effect(writer: SectionWriter, task: str, arm: ArmAtMatchedReward, family: str) -> None:
    effect = arm.effects[family]
    if not writer.has(effect, f"{family} of {arm.arm} against {arm.reference} at matched reward", on=task):
        return
    spread = "" if isinstance(effect.sd, NotComputable) else f" ± {number(effect.sd)} (sd)"
    if not isinstance(effect.by_regression.interval, Interval):
        reading = f"Without an interval over searches, the study is {TOO_SMALL}"
    elif not effect.methods_agree:
        reading = "Bins, line and curve do not agree in sign, so this is no result"
    else:
        finding = "holds across searches" if effect.established else "cannot be told from zero"
        reading = f"The difference {finding} (Holm {p_clause(effect.p)}; "
        reading += f"allowing for a curve in reward, {p_clause(effect.curve_p)})"
    writer.say(
        f"{task}: at matched reward, {arm.arm} differs from {arm.reference} in {family} by "
        f"{signed(effect.by_regression.value)}{spread} over {counted(effect.by_regression.count, 'pair')} "
        f"of searches. {reading}."
    )


TOPIC = Topic(about=Findings, chapter=ARMS, place=33, sections=_sections)
