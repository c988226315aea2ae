"""Each arm against the reward-only arm, among bodies that earn the same reward."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure

from rcc.analysis.findings import Findings
from rcc.analysis.matched_reward import Effect, PooledArms
from rcc.analysis.results import Maybe, computed
from rcc.report.document import Exhibits, Headline, Section, label
from rcc.report.pictures.canvas import GREY, plate, short
from rcc.report.pictures.charts import draw_estimate, named_rows
from rcc.report.sections import TOO_SMALL, Row, SectionWriter, cell, has_interval
from rcc.report.topic import Material, Topic
from rcc.report.topics.design_experiment import ARMS
from rcc.report.writing import counted, listed, more_comparisons, number, p_clause, p_value, signed, signed_interval
from rcc.table import REWARD, competence

GAIN = "Gain at matched reward"


def _sections(findings: Findings) -> list[Section]:
    writer = SectionWriter(
        "Arms at matched reward",
        "Among bodies that earn the same reward, are those of one arm more competent than another's?",
    )
    for pool in findings.pooled:
        subject = f"Pooled over {_extent(pool)}, which was not pre-registered"
        for family, effect in pool.effects.items():
            if isinstance(effect, Effect):
                writer.say(f"{subject}: {_finding(effect, family, _arms(pool.arms), 'reward alone')}")
            title = f"Competence at matched reward, pooled: the rule '{pool.selection}' minus reward alone"
            writer.row(title, **_cells(family, effect, family == pool.selected_on))
    for task in findings.tasks:
        for arm in task.arms:
            ours, theirs = f"'{arm.arm}'", f"'{arm.reference}'"
            where = f"on {task.task}: {ours} minus {theirs}"
            for family, effect in arm.effects.items():
                writer.row(f"Competence at matched reward {where}", **_cells(family, effect, family in arm.selected_on))
                is_told = family == findings.family or family in arm.selected_on
                if is_told and writer.has(
                    effect, f"{family} of {ours} against {theirs} at matched reward", on=task.task
                ):
                    writer.say(f"{task.task}: {_finding(effect, family, ours, theirs)}")
                    _pair_rows(writer, f"Each pair of searches {where}", family, effect)
    writer.note(
        "p is from a t-test over pairs of whether the difference by regression is zero, Holm-corrected over the "
        "families. Designs that both arms hold are left out, and an interval needs five pairs. The family that an arm "
        "selected on favours that arm, since selection also picks lucky restarts."
    )
    families = [competence(family) for task in findings.tasks for arm in task.arms for family in arm.effects]
    return [writer.finish(findings.declarations, [*families, REWARD])]


def _cells(family: str, effect: Maybe[Effect], is_selected_on: bool) -> Row:
    return {
        "family": family + (" (selected on)" if is_selected_on else ""),
        "pairs": cell(effect, lambda each: each.by_regression.count),
        "by regression [95%]": cell(effect, lambda each: signed_interval(each.by_regression)),
        "sd": cell(effect, lambda each: cell(each.sd, number)),
        "by bins [95%]": cell(effect, lambda each: signed_interval(each.by_bins)),
        "same sign": cell(effect, lambda each: "yes" if each.methods_agree else "no"),
        "p": cell(effect, lambda each: cell(each.p, p_value)),
    }


def _pair_rows(writer: SectionWriter, table: str, family: str, effect: Effect) -> None:
    for seed, pair in effect.pairs.items():
        row = writer.row(table, family=family, seed=seed)
        row["bodies"] = cell(pair, lambda each: each.designs)
        row["by regression"] = cell(pair, lambda each: signed(each.by_regression))
        row["by bins"] = cell(pair, lambda each: signed(each.by_bins))


def _can_tell(effect: Effect) -> bool:
    return has_interval(effect.by_regression)


def _finding(effect: Effect, family: str, ours: str, theirs: str) -> str:
    text = (
        f"at matched reward, the gain in {family} competence of {ours} over {theirs} is "
        f"{signed_interval(effect.by_regression)}, in {counted(effect.by_regression.count, 'pair')} of searches."
    )
    if not _can_tell(effect):
        return f"{text} The study is {TOO_SMALL} whether that holds."
    if not effect.methods_agree:
        return f"{text} The ways of matching rewards disagree on its sign, so this is no result."
    return (
        f"{text} That {'holds across searches' if effect.established else 'cannot be told from zero'} (Holm-corrected "
        f"t-test against zero, {p_clause(effect.p)}; if competence may curve with reward, {p_clause(effect.curve_p)})."
    )


def _arms(names: Sequence[str]) -> str:
    return f"the arm{'s' if names[1:] else ''} " + listed(f"'{arm}'" for arm in names)


def _extent(pool: PooledArms) -> str:
    return counted(len({task for task, _ in pool.searches}), "task")


@dataclass(frozen=True)
class _Contrast:
    """Selection on one family against reward alone: arms pooled over tasks, or one arm on its task."""

    panel: str
    where: str
    arms: tuple[str, ...]
    rival: str
    selected_on: str
    effects: dict[str, Effect]
    caution: str

    @property
    def pairs(self) -> int:
        return max(effect.by_regression.count for effect in self.effects.values())


def _contrasts(findings: Findings) -> Iterator[_Contrast]:
    """Those with pairs enough for a verdict."""
    pooled = [
        _Contrast(
            label(pool.selection, pool.selected_on),
            f"Pooled over {_extent(pool)}",
            pool.arms,
            "reward alone",
            pool.selected_on,
            computed(pool.effects),
            "This pooling was not pre-registered.",
        )
        for pool in findings.pooled
    ]
    alone = [
        _Contrast(
            label(task.task, arm.arm, arm.reference),
            f"On {task.task}",
            (arm.arm,),
            f"'{arm.reference}'",
            family,
            computed({each: arm.effects[each] for each in (family, findings.family) if each in arm.effects}),
            f"The {family} scores are those that the arm selected on, which favours it.",
        )
        for task in findings.tasks
        for arm in task.arms
        if len(arm.selected_on) == 1
        for family in arm.selected_on
    ]
    return (each for each in pooled + alone if any(map(_can_tell, each.effects.values())))


def _headline(findings: Findings) -> Headline | None:
    if not (contrasts := sorted(_contrasts(findings), key=lambda each: -each.pairs)):
        return None
    contrast, *others = contrasts
    effects = {family: effect for family, effect in contrast.effects.items() if _can_tell(effect)}
    verbs = {
        family: ("raises" if effect.by_regression.value > 0 else "lowers")
        if effect.established
        else "is not shown to raise"
        for family, effect in effects.items()
    }
    outcomes = ", and ".join(f"{verb} mean {family} competence" for family, verb in verbs.items())
    gains = listed(f"{signed_interval(each.by_regression)} in {family}" for family, each in effects.items())
    return Headline(
        f"{contrast.where}, selecting on the family {contrast.selected_on} {outcomes}.",
        f"At equal reward, the bodies of {_arms(contrast.arms)} gain {gains} over those from {contrast.rival}, in "
        f"{counted(contrast.pairs, 'pair')} of searches. {contrast.caution}{more_comparisons(others)}",
        GAIN,
        contrast.panel,
    )


def _exhibits(findings: Findings, _: Material) -> Exhibits:
    plates = {contrast.panel: plate(_figure, contrast) for contrast in _contrasts(findings)}
    return {GAIN: plates} if plates else {}


def _figure(figure: Figure, contrast: _Contrast) -> str:
    axes = named_rows(figure, list(contrast.effects), pitch=0.45)
    for place, effect in enumerate(contrast.effects.values()):
        pairs = [pair.by_regression for pair in computed(effect.pairs).values()]
        axes.plot(pairs, [place - 0.2] * len(pairs), "|", color=GREY)
        draw_estimate(axes, effect.by_regression, place + 0.1)
    axes.axvline(0, color=GREY, ls="--", lw=1)
    axes.set(title=f"selecting on {short(contrast.selected_on)}", xlabel="gain in competence at matched reward")
    return (
        f"{contrast.where}, the gain of {_arms(contrast.arms)} over {contrast.rival}. A stroke is one pair of "
        f"searches, and the dot is their mean, with its 95% interval. {contrast.caution}"
    )


TOPIC = Topic(
    about=Findings,
    applies=lambda findings: findings.has_competence,
    chapter=ARMS,
    place=33,
    sections=_sections,
    exhibits=_exhibits,
    headlines={12: _headline},
)
