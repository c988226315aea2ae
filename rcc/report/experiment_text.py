"""The design experiment in sentences and tables."""

from collections import Counter

from rcc.analysis.design_experiment import DesignExperiment, HeldOut, Retraining
from rcc.analysis.endpoints import Endpoint
from rcc.analysis.findings import Findings
from rcc.analysis.hitting import Hit, Hitting
from rcc.analysis.results import Estimate, NotComputable
from rcc.analysis.statistics import TTest
from rcc.report.writing import (
    TOO_SMALL,
    Cell,
    Section,
    SectionWriter,
    cell,
    counted,
    exact_percent,
    has_interval,
    listed,
    number,
    p_clause,
    percent,
    signed,
    signed_interval,
    signed_percent,
    with_interval,
)
from rcc.table import RETRAINED, REWARD, competence, fresh


def experiment_sections(findings: Findings) -> list[Section]:
    return [_section(experiment, findings) for experiment in findings.experiments]


def _section(experiment: DesignExperiment, findings: Findings) -> Section:
    writer = SectionWriter(f"Design experiment on {experiment.task}: {experiment.arm} against {experiment.reference}")
    writer.explain(
        f"Does {experiment.arm} find a more competent body than {experiment.reference} among those that earn nearly "
        "the best reward, and does it give up no reward for that? Each seed gives one pair of searches."
    )
    for part in (_primary, _non_inferiority, _hitting, _union, _retraining, _held_out):
        part(writer, experiment, findings)
    families = [findings.family, *experiment.held_out]
    columns = [REWARD, fresh(findings.family), *map(competence, families), RETRAINED]
    return writer.finish(experiment.declarations, columns)


def _primary(writer: SectionWriter, experiment: DesignExperiment, findings: Findings) -> None:
    found = experiment.endpoint
    if isinstance(found, NotComputable):
        writer.say_not_computable("The primary endpoint", found)
        return
    text = (
        f"{experiment.arm} has the more competent design in the band in {found.wins} of "
        f"{counted(experiment.pairs, 'pair')} of searches"
    )
    if isinstance(found.passed, NotComputable):
        text += f". There is no verdict against the bar: {found.passed.reason}."
    else:
        text += f", against a bar of {found.wins_needed} with a positive median."
    if found.empty_bands:
        text += f" It left {counted(found.empty_bands, 'band')} empty, and an empty band is a loss."
    if isinstance(found.median_gain, Estimate):
        text += f" The paired median is {signed_interval(found.median_gain)} where both bands hold a design."
    if not has_interval(found.median_gain):
        text += f" With no interval over searches, the study is {TOO_SMALL} whether the arms differ."
    writer.say(text, found.passed if isinstance(found.passed, bool) else None)
    if not experiment.remeasured:
        writer.say(
            "The bands were not re-measured in full at fresh restarts. "
            f"These are the {findings.family} scores "
            "of the search itself, which favour an arm that selected on them."
        )
    if found.wins:
        writer.say(
            f"With both bands cut to the same size, {found.clean_wins} of {counted(found.wins, 'win')} "
            f"held in at least {exact_percent(1 - findings.thresholds.significance)} of the subsamples."
        )
    for seed, contest in found.contests.items():
        writer.row(
            f"Best {findings.family} in the band (Table I)",
            {
                "seed": seed,
                "threshold": cell(contest, lambda each: number(each.threshold)),
                "arm": cell(contest, lambda each: cell(each.arm_best, number)),
                "arm's band": cell(contest, lambda each: each.arm_band),
                "reward-only": cell(contest, lambda each: number(each.reference_best)),
                "its band": cell(contest, lambda each: each.reference_band),
                "gain": _gain(found, seed),
                "wins at equal band size": cell(contest, lambda each: cell(each.matched_win_share, percent)),
            },
        )
    writer.note(
        f"The band holds the designs within {exact_percent(findings.thresholds.band)} of the reward-only search's best "
        "reward. Brackets are 95% intervals unless they say otherwise, and are given from five pairs on. A jump is "
        "the rise in a search's best reward in the generation that reached the band."
    )


def _gain(found: Endpoint, seed: int) -> Cell:
    return cell(found.contests[seed], lambda contest: "empty" if contest.gain is None else signed(contest.gain))


def _non_inferiority(writer: SectionWriter, experiment: DesignExperiment, findings: Findings) -> None:
    found = experiment.non_inferiority
    subject = f"Non-inferiority of task reward at a {exact_percent(findings.thresholds.noninferiority_margin)} margin"
    if isinstance(found, NotComputable):
        writer.say_not_computable(subject, found)
        return
    if isinstance(found.passed, NotComputable):
        writer.say_not_computable(subject, found.passed)
    elif isinstance(found.typical_change, Estimate) and isinstance(found.log_ratio_test, TTest):
        writer.say(
            f"{subject} is {'' if found.passed else 'not '}shown: the best reward typically changes by "
            f"{with_interval(found.typical_change, signed_percent)} "
            f"(on log ratios, {_one_sided(found.log_ratio_test)}).",
            found.passed,
        )
    if found.passed is True:
        writer.say("This speaks for the usual pair: a large loss in one search of several can escape a small study.")
    if isinstance(found.mean_change, Estimate) and isinstance(found.test, TTest):
        writer.say(
            f"The paper tests the mean change, here {signed_percent(found.mean_change.value)} "
            f"({_one_sided(found.test)}). Noise raises a mean of ratios, so no verdict rests on it."
        )
    hits = experiment.hitting.hits if isinstance(experiment.hitting, Hitting) else {}
    for seed, best in found.ceilings.items():
        ours, theirs = hits.get(seed, (None, None))
        writer.row(
            "Best reward, and the generation that reached the band",
            {
                "seed": seed,
                "arm": cell(best, lambda each: number(each.arm)),
                "reward-only": cell(best, lambda each: number(each.reference)),
                "change": cell(best, lambda each: cell(each.change, signed_percent)),
                "arm reached (jump)": cell(ours, _when),
                "reward-only reached (jump)": cell(theirs, _when),
            },
        )


def _one_sided(test: TTest) -> str:
    return f"t({test.degrees:g}) = {number(test.t)}, one-sided {p_clause(test.p)}"


def _when(hit: Hit) -> str:
    if not hit.reached:
        return f"not by {hit.generation}"
    return str(hit.generation) + ("" if hit.jump is None else f" ({signed(hit.jump)})")


def _hitting(writer: SectionWriter, experiment: DesignExperiment, findings: Findings) -> None:
    found = experiment.hitting
    race = found if isinstance(found, NotComputable) else found.race
    if isinstance(race, NotComputable):
        writer.say_not_computable("The comparison of hitting times", race)
    else:
        ours, theirs = race.reached
        writer.say(
            f"Of {counted(race.pairs, 'pair')} that started outside the band, {experiment.arm} reached it in "
            f"{ours} and {experiment.reference}, which sets the threshold, "
            f"in {theirs} (descriptive one-sided "
            f"Fisher test: {p_clause(race.fisher_p)}). One generation earlier the counts were "
            f"{listed(race.reached_a_generation_earlier)}."
        )
    if experiment.censored:
        seeds = [search.seed for search in experiment.censored]
        writer.say(
            f"At {'seeds' if len(seeds) > 1 else 'seed'} {listed(seeds)}, {experiment.arm} had not reached the band "
            "when it ended (it is censored); more generations might reach it."
        )


def _union(writer: SectionWriter, experiment: DesignExperiment, findings: Findings) -> None:
    found = experiment.union
    if isinstance(found, NotComputable):
        writer.say_not_computable("The non-dominated union", found)
        return
    origins = Counter(point.origin for point in found.points)
    scored = "fresh restarts" if found.column == fresh(findings.family) else "the search's own scores"
    writer.say(
        f"The two arms together have {counted(len(found.points), 'non-dominated design')}, by {scored}: "
        f"{origins['arm']} from {experiment.arm}, {origins['reference']} from {experiment.reference} "
        f"and {origins['both']} from both."
    )
    names = {"arm": experiment.arm, "reference": experiment.reference, "both": "both"}
    for point in found.points:
        scores = {"task reward": number(point.reward), found.column: number(point.score)}
        writer.row("The non-dominated union", {"design": point.design, **scores, "from": names[point.origin]})


def _retraining(writer: SectionWriter, experiment: DesignExperiment, findings: Findings) -> None:
    found = experiment.retraining
    if isinstance(found, NotComputable):
        writer.say_not_computable("The check at twice the training budget", found)
        return
    writer.say(
        f"With the archive ({counted(found.designs, 'design')}) retrained at twice the budget, "
        f"{experiment.arm} wins {_tally(found)}, and no search's best reward moves by more than "
        f"{number(found.largest_ceiling_shift)}."
    )
    for seed, best in found.ceilings.items():
        writer.row(
            "The archive at twice the training budget",
            {
                "seed": seed,
                "arm's best reward": cell(best, lambda each: number(each.arm)),
                "reward-only": cell(best, lambda each: number(each.reference)),
                "change": cell(best, lambda each: cell(each.change, signed_percent)),
                f"gain in {found.endpoint.column}": _gain(found.endpoint, seed),
            },
        )


def _tally(check: Retraining | HeldOut) -> str:
    contests = check.endpoint.contests.values()
    undecided = sum(isinstance(contest, NotComputable) for contest in contests)
    return f"{check.endpoint.wins} of {len(contests)}" + (f" ({undecided} undecided)" if undecided else "")


def _held_out(writer: SectionWriter, experiment: DesignExperiment, findings: Findings) -> None:
    endpoints = {}
    for family, found in experiment.held_out.items():
        if isinstance(found, NotComputable):
            writer.say_not_computable(f"The check under held-out {family}", found)
            continue
        endpoints[family] = found.endpoint
        text = f"Under held-out {family}, {experiment.arm} wins {_tally(found)}"
        if found.compared:
            text += f"; the gain keeps its sign in {found.same_sign} of {counted(found.compared, 'pair')}"
        if isinstance(found.rho, Estimate):
            text += f"; {family} and {findings.family} rank the bands at rho = {number(found.rho.value)}"
        writer.say(text + ".")
    if endpoints and isinstance(experiment.endpoint, Endpoint):
        endpoints = {findings.family: experiment.endpoint, **endpoints}
        for seed in experiment.endpoint.contests:
            gains = {f"gain in {family}": _gain(found, seed) for family, found in endpoints.items()}
            writer.row("The endpoint under held-out families", {"seed": seed, **gains})
