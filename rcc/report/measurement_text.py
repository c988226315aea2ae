"""What the measurement reveals, in sentences and tables."""

from rcc.analysis.against_reward import Ceiling
from rcc.analysis.findings import FamilyPair, Findings, TaskFindings
from rcc.analysis.matched_pairs import Reversals
from rcc.analysis.matched_reward import ArmAtMatchedReward, Effect
from rcc.analysis.results import Estimate, Interval, NotComputable
from rcc.report.writing import (
    DESIGN_LEVEL,
    MEAN_OF_RESTARTS,
    TOO_SMALL,
    Section,
    SectionWriter,
    cell,
    counted,
    designs_and_bodies,
    exact_percent,
    number,
    p_clause,
    p_value,
    percent,
    signed,
    signed_interval,
    with_interval,
)
from rcc.table import REWARD, competence, families_in


def designs_section(findings: Findings) -> Section:
    writer, thresholds = SectionWriter("The designs"), findings.thresholds
    for task in findings.tasks:
        ceiling = task.ceiling
        crowding = "" if isinstance(ceiling, NotComputable) else _near_best(ceiling, thresholds.reward_ceiling)
        found = f"{designs_and_bodies(task.designs_with_repeats, task.designs)} from {counted(task.searches, 'search')}"
        writer.say(f"{task.task}: {found}{crowding}.")
        writer.row(
            "Designs by task",
            {
                "task": task.task,
                "searches": task.searches,
                "designs": task.designs_with_repeats,
                "bodies": task.designs,
                "no reward": task.without_reward,
                "best reward": cell(ceiling, lambda each: number(each.best_reward)),
                "near the best": cell(ceiling, lambda each: percent(each.designs.share)),
                f"{findings.family} under {thresholds.competence_floor:g}": cell(
                    task.at_floor, lambda floor: f"{floor.count} of {floor.total}"
                ),
            },
        )
    if afterwards := sum(task.trained_afterwards for task in findings.tasks):
        writer.say(
            f"The statistics on reward leave out {counted(afterwards, 'design')} chosen for training after a search, "
            "since such a choice is no fair sample."
        )
    writer.say(MEAN_OF_RESTARTS)
    writer.note("A body that several searches hold is a design in each, and counts once a task in the statistics.")
    return writer.finish(findings.declarations, [REWARD, competence(findings.family)])


def _near_best(ceiling: Ceiling, within: float) -> str:
    text = f"; {percent(ceiling.designs.share)} of the trained bodies are within {exact_percent(within)} of "
    if ceiling.is_task_limit:
        return f"{text}the task's ceiling ({number(ceiling.best_reward)}), which its finish line sets"
    return f"{text}the best reward seen ({number(ceiling.best_reward)}). The task may allow more"


def reward_section(findings: Findings) -> Section:
    writer = SectionWriter("Reward against competence")
    writer.explain(
        "If reward said all there is to say about a body, it would explain nearly all the variance of competence, "
        "and bodies with like rewards would have like competence."
    )
    for task in findings.tasks:
        explained, middle, retention = task.explained, task.middle_decile, task.retention
        if isinstance(explained, NotComputable):
            writer.say_not_computable("the variance that reward explains", explained, on=task.task)
        else:
            writer.say(
                f"{task.task}: task reward explains {percent(explained.variance)} of the variance of "
                f"{findings.family} competence over {counted(explained.pearson.count, 'body')}." + _spans(task)
            )
        writer.row(
            "Variance explained by reward",
            {
                "task": task.task,
                "bodies": cell(explained, lambda each: each.pearson.count),
                "Pearson r [95%]": cell(explained, lambda each: with_interval(each.pearson)),
                "explained": cell(explained, lambda each: percent(each.variance)),
                "middle decile": cell(middle, lambda each: len(each.scores)),
                "reward span": cell(middle, lambda each: number(each.reward_span)),
                f"{findings.family} span": cell(middle, lambda each: number(each.competence_span)),
            },
        )
        writer.row(
            "Retention ratio",
            {
                "task": task.task,
                "median": cell(retention, lambda each: number(each.median)),
                "quartiles": cell(retention, lambda each: " to ".join(map(number, each.quartiles))),
                "defined for": cell(retention, lambda each: each.defined),
                "undefined for": cell(retention, lambda each: each.undefined),
            },
        )
    writer.note(
        "The retention ratio is competence over task reward. Better training lowers it, so nothing is "
        f"compared on it; it is undefined where |reward| < {findings.thresholds.retention_floor:g}."
    )
    return writer.finish(findings.declarations, [REWARD, competence(findings.family)])


def _spans(task: TaskFindings) -> str:
    middle = task.middle_decile
    if isinstance(middle, NotComputable):
        return ""
    return (
        f" In the middle decile of reward, reward spans {number(middle.reward_span)} "
        f"and competence {number(middle.competence_span)}."
    )


def families_section(findings: Findings) -> Section:
    writer = SectionWriter("Family against family")
    writer.explain("Competence depends on the family that drives the body. Do other families rank the bodies alike?")
    for task in findings.tasks:
        if not task.family_pairs:
            writer.say_not_computable(
                "agreement between families", NotComputable("fewer than two were measured"), on=task.task
            )
        for pair in task.family_pairs:
            if findings.family in (pair.first, pair.second):
                _say_pair(writer, task.task, pair)
            writer.row(
                "Rank agreement and reversals",
                {
                    "task": task.task,
                    "families": f"{pair.first} and {pair.second}",
                    "bodies": cell(pair.rho, lambda rho: rho.count),
                    "rho [95%]": cell(pair.rho, with_interval),
                    "reward-matched pairs": cell(pair.reversals, lambda each: f"{each.matched:,}"),
                    "reversed": cell(pair.reversals, lambda each: f"{each.reversed:,}"),
                },
            )
    writer.note(
        "Two designs are reward-matched when their rewards differ by "
        f"{exact_percent(findings.thresholds.matched_reward)} "
        "or less. A family measured on part of the designs, such as a band, speaks for that part alone."
    )
    families = map(competence, families_in(findings.declarations))
    return writer.finish(findings.declarations, [*families, REWARD])


def _say_pair(writer: SectionWriter, task: str, pair: FamilyPair) -> None:
    names = f"{pair.first} and {pair.second}"
    if not isinstance(pair.rho, Estimate):
        writer.say_not_computable(f"the agreement of {names}", pair.rho, on=task)
        return
    flips = ""
    if isinstance(pair.reversals, Reversals) and pair.reversals.matched:
        matched = counted(pair.reversals.matched, "reward-matched pair")
        flips = f", and reverse {pair.reversals.reversed:,} of {matched}"
    writer.say(f"{task}: {names} rank {pair.rho.count:,} bodies at rho = {number(pair.rho.value)}{flips}.")


def geometry_section(findings: Findings) -> Section:
    writer = SectionWriter("Geometry")
    writer.explain(
        "Could competence be read off a body's shape, with no simulation? Two models, ridge regression and a random "
        "forest, try to predict it from features such as size and symmetry. R² is the share of variance that they "
        "predict."
    )
    for task in findings.tasks:
        found = task.geometry
        if isinstance(found, NotComputable):
            writer.say_not_computable("prediction from geometry", found, on=task.task)
            continue
        best = max(found.ridge, found.forest)
        subject = f"{findings.family} no better than the mean does"
        if best > 0:
            subject = f"at best {percent(best)} of the variance of {findings.family}"
        writer.say(
            f"{task.task}: in searches that the model has not seen, "
            f"nine geometric features predict {subject} "
            f"(R² = {signed(found.ridge)} by ridge, {signed(found.forest)} by random forest)."
        )
        writer.row(
            "Cross-validated R²",
            {
                "task": task.task,
                "bodies": found.designs,
                "folds": found.folds,
                "ridge": signed(found.ridge),
                "forest": signed(found.forest),
                "ridge with reward": signed(found.ridge_with_reward),
                "forest with reward": signed(found.forest_with_reward),
            },
        )
    writer.note("Folds hold whole searches, and paired searches stay together. Below zero is worse than the mean.")
    return writer.finish(findings.declarations, [REWARD, competence(findings.family)])


def matched_reward_section(findings: Findings) -> Section:
    writer = SectionWriter("Arms at matched reward")
    writer.explain("Among bodies that earn the same reward, are those of one arm more competent than another's?")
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
    return writer.finish(findings.declarations, [*families, REWARD])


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
    if isinstance(effect, NotComputable):
        writer.say_not_computable(f"{family} of {arm.arm} against {arm.reference} at matched reward", effect, on=task)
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
