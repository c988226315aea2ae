"""The design experiment: does an arm find more competent bodies than selection on reward alone, at no cost?"""

from collections import Counter

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rcc.analysis.design_experiment import DesignExperiment, HeldOut, Retraining
from rcc.analysis.endpoints import Ceilings, Endpoint, NonInferiority
from rcc.analysis.findings import Findings
from rcc.analysis.hitting import Hit, Hitting
from rcc.analysis.results import (
    Estimate,
    Interval,
    Maybe,
    NotComputable,
    computed,
    mapped,
    require_count,
    value_or_stop,
)
from rcc.analysis.statistics import TTest
from rcc.report.document import Exhibits, Headline, Section, Term, label
from rcc.report.pictures.canvas import competence_label, legend_below, plate, short
from rcc.report.pictures.charts import dumbbells
from rcc.report.sections import TOO_SMALL, Cell, Row, SectionWriter, cell, has_interval
from rcc.report.topic import Colours, Material, Topic
from rcc.report.writing import (
    counted,
    exact_percent,
    listed,
    more_comparisons,
    number,
    p_clause,
    percent,
    signed,
    signed_interval,
    signed_percent,
    with_interval,
)
from rcc.table import RETRAINED, REWARD, competence, fresh

ARMS = "Arm against arm"
"""The chapter of every topic that compares arms."""
IN_BAND, HITTING = "Best in the band", "Time to reach the band"


def _section(experiment: DesignExperiment, findings: Findings) -> Section:
    writer = SectionWriter(
        f"Design experiment on {experiment.task}: '{experiment.arm}' against '{experiment.reference}'",
        f"Does '{experiment.arm}' find a more competent body than '{experiment.reference}' among those that earn "
        "nearly the best reward, and does it give up no reward for that? Each seed gives one pair of searches."
        f"{_selected_on(experiment, findings)}",
    )
    for part in (_primary, _non_inferiority, _hitting, _union, _retraining, _held_out):
        part(writer, experiment, findings)
    families = [findings.family, *experiment.held_out]
    columns = [REWARD, fresh(findings.family), *map(competence, families), RETRAINED]
    return writer.finish(experiment.declarations, columns)


def _selected_on(experiment: DesignExperiment, findings: Findings) -> str:
    """A sentence, if the arm selected on another family than the one that judges it."""
    arms = [arm for task in findings.tasks if task.task == experiment.task for arm in task.arms]
    families = next((arm.selected_on for arm in arms if arm.arm == experiment.arm), ())
    if not families or findings.family in families:
        return ""
    return f" It selected on the family {listed(families)}, and is judged under {findings.family}."


def _primary(writer: SectionWriter, experiment: DesignExperiment, findings: Findings) -> None:
    found = experiment.endpoint
    if not writer.has(found, "The comparison of competence in the band"):
        return
    text = (
        f"'{experiment.arm}' has the more competent design in the band in {found.wins} of "
        f"{counted(experiment.pairs, 'pair')} of searches"
    )
    if isinstance(found.passed, NotComputable):
        text += f". There is no verdict against the bar: {found.passed.reason}."
    else:
        text += f", against a bar of {found.wins_needed} wins and a median gain above zero."
    if found.empty_bands:
        text += f" It left {counted(found.empty_bands, 'band')} empty, and an empty band is a loss."
    if isinstance(found.median_gain, Estimate):
        text += f" Where both bands hold a design, its median gain is {signed_interval(found.median_gain)}."
    if not has_interval(found.median_gain):
        text += f" With no interval over searches, the study is {TOO_SMALL} whether the arms differ."
    writer.say(text, found.passed if isinstance(found.passed, bool) else None)
    if not experiment.remeasured:
        writer.say(
            f"The bands were not re-measured in full, so these are the searches' own {findings.family} scores, which "
            "favour an arm that selected on them."
        )
    if found.wins:
        writer.say(
            f"A larger band has more chances to win. With the larger cut at random to the size of the smaller, "
            f"{found.clean_wins} of {counted(found.wins, 'win')} held in at least "
            f"{exact_percent(1 - findings.thresholds.significance)} of the cuts."
        )
    for seed, contest in found.contests.items():
        row = writer.row(f"Best {findings.family} in the band (Table I)", seed=seed)
        row["threshold"] = cell(contest, lambda each: number(each.threshold))
        row["arm"] = cell(contest, lambda each: cell(each.arm_best, number))
        row["arm's band"] = cell(contest, lambda each: each.arm_band)
        row["reward-only"] = cell(contest, lambda each: number(each.reference_best))
        row["its band"] = cell(contest, lambda each: each.reference_band)
        row["gain"] = _gain(found, seed)
        row["wins at equal band size"] = cell(contest, lambda each: cell(each.matched_win_share, percent))
    writer.note(
        f"The band holds the designs within {exact_percent(findings.thresholds.band)} of the reward-only search's best "
        "reward. Brackets are 95% intervals unless they say otherwise, and are given from five pairs on. A jump is "
        "the rise in a search's best reward in the generation that reached the band."
    )


def _gain(found: Endpoint, seed: int) -> Cell:
    return cell(found.contests[seed], lambda contest: "empty" if contest.gain is None else signed(contest.gain))


def _non_inferiority(writer: SectionWriter, experiment: DesignExperiment, findings: Findings) -> None:
    found = experiment.non_inferiority
    margin = exact_percent(findings.thresholds.noninferiority_margin)
    subject = f"Non-inferiority of task reward at a {margin} margin"
    if not writer.has(found, subject):
        return
    typical, test = found.typical_change, found.log_ratio_test
    if writer.has(found.passed, subject) and isinstance(typical, Estimate) and isinstance(test, TTest):
        writer.say(
            f"'{experiment.arm}' is {'' if found.passed else 'not '}shown to lose less than {margin} of the best "
            f"reward (non-inferiority). Its best typically differs by {with_interval(typical, signed_percent)} "
            f"(one-sided t-test against a loss of {margin}, on log ratios, {_result(test)}).",
            found.passed,
        )
    if found.passed is True:
        writer.say("This speaks for the usual pair: a large loss in one search of several can escape a small study.")
    if isinstance(found.mean_change, Estimate) and isinstance(found.test, TTest):
        writer.say(
            f"The paper asks if the mean change in best reward, here {signed_percent(found.mean_change.value)}, "
            f"is better than a loss of {margin} (one-sided t-test, {_result(found.test)}). "
            "Noise raises a mean of ratios, so no verdict rests on it."
        )
    hits = experiment.hitting.hits if isinstance(experiment.hitting, Hitting) else {}
    for seed, best in found.ceilings.items():
        ours, theirs = hits.get(seed, (None, None))
        row = writer.row("Best reward, and the generation that reached the band", seed=seed)
        row |= _best_rewards(best, "arm")
        row |= {"arm reached (jump)": cell(ours, _when), "reward-only reached (jump)": cell(theirs, _when)}


def _best_rewards(best: Maybe[Ceilings], arm_heading: str) -> Row:
    return {
        arm_heading: cell(best, lambda each: number(each.arm)),
        "reward-only": cell(best, lambda each: number(each.reference)),
        "change": cell(best, lambda each: cell(each.change, signed_percent)),
    }


def _result(test: TTest) -> str:
    return f"t({test.degrees:g}) = {number(test.t)}, {p_clause(test.p)}"


def _when(hit: Hit) -> str:
    if not hit.reached:
        return f"not by {hit.generation}"
    return str(hit.generation) + ("" if hit.jump is None else f" ({signed(hit.jump)})")


def _hitting(writer: SectionWriter, experiment: DesignExperiment, findings: Findings) -> None:
    race = mapped(experiment.hitting, lambda found: found.race)
    if writer.has(race, "The comparison of the times to reach the band"):
        ours, theirs = race.reached
        writer.say(
            f"Of {counted(race.pairs, 'pair')} that started outside the band, '{experiment.arm}' reached it in "
            f"{ours} and '{experiment.reference}' in {theirs}; one generation earlier, in "
            f"{listed(race.reached_a_generation_earlier)}. Fisher's one-sided test of whether the first arrives "
            f"less often gives {p_clause(race.fisher_p)}, but decides nothing, since the second sets the band."
        )
    if experiment.censored:
        seeds = [search.seed for search in experiment.censored]
        writer.say(
            f"At {'seeds' if len(seeds) > 1 else 'seed'} {listed(seeds)}, '{experiment.arm}' had not reached the band "
            "when it ended; more generations might reach it."
        )


def _union(writer: SectionWriter, experiment: DesignExperiment, findings: Findings) -> None:
    found = experiment.union
    if not writer.has(found, "The non-dominated union"):
        return
    origins = Counter(point.origin for point in found.points)
    scored = "fresh restarts" if found.column == fresh(findings.family) else "the search's own scores"
    writer.say(
        f"The two arms together have {counted(len(found.points), 'non-dominated design')}, by {scored}: "
        f"{origins['arm']} from '{experiment.arm}', {origins['reference']} from '{experiment.reference}' "
        f"and {origins['both']} from both."
    )
    names = {"arm": experiment.arm, "reference": experiment.reference, "both": "both"}
    for point in found.points:
        row = writer.row("The non-dominated union", design=point.design)
        row |= {"task reward": number(point.reward), found.column: number(point.score), "from": names[point.origin]}


def _retraining(writer: SectionWriter, experiment: DesignExperiment, findings: Findings) -> None:
    found = experiment.retraining
    if not writer.has(found, "The check at twice the training budget"):
        return
    writer.say(
        f"With the front ({counted(found.designs, 'design')}) retrained at twice the budget, "
        f"'{experiment.arm}' wins {_tally(found)}, and no search's best reward moves by more than "
        f"{number(found.largest_ceiling_shift)}."
    )
    for seed, best in found.ceilings.items():
        row = writer.row(
            "The front at twice the training budget", seed=seed, **_best_rewards(best, "arm's best reward")
        )
        row[f"gain in {found.endpoint.column}"] = _gain(found.endpoint, seed)


def _tally(check: Retraining | HeldOut) -> str:
    contests = check.endpoint.contests
    undecided = len(contests) - len(computed(contests))
    return f"{check.endpoint.wins} of {len(contests)}" + (f" ({undecided} undecided)" if undecided else "")


def _held_out(writer: SectionWriter, experiment: DesignExperiment, findings: Findings) -> None:
    endpoints = {}
    for family, found in experiment.held_out.items():
        if not writer.has(found, f"The check under held-out {family}"):
            continue
        endpoints[family] = found.endpoint
        text = f"Under held-out {family}, '{experiment.arm}' wins {_tally(found)}"
        if not computed(found.endpoint.contests):
            text = f"Under held-out {family}, too few designs of the bands are measured to compare the arms"
        if found.compared:
            text += f"; the gain keeps its sign in {found.same_sign} of {counted(found.compared, 'pair')}"
        if isinstance(found.rho, Estimate):
            text += f"; {family} and {findings.family} rank the bands at rho = {number(found.rho.value)}"
        writer.say(text + ".")
    if endpoints and isinstance(experiment.endpoint, Endpoint):
        endpoints = {findings.family: experiment.endpoint, **endpoints}
        for seed in experiment.endpoint.contests:
            gains = {f"gain in {family}": _gain(found, seed) for family, found in endpoints.items()}
            writer.row("The endpoint under held-out families", seed=seed, **gains)


def _results(findings: Findings) -> list[str]:
    """A paragraph on the two endpoints of each design experiment."""
    paragraphs = []
    for experiment, _ in on_selection(findings):
        writer = SectionWriter("", "")
        writer.say(
            f"On {experiment.task}, '{experiment.arm}' is compared with '{experiment.reference}' in the band, which "
            f"holds the designs within {exact_percent(findings.thresholds.band)} of the latter's best reward."
            f"{_selected_on(experiment, findings)}"
        )
        _primary(writer, experiment, findings)
        _non_inferiority(writer, experiment, findings)
        paragraphs.append(" ".join(line.text for line in writer.finish({}).verdicts))
    return paragraphs


def experiment_headline(findings: Findings) -> Headline | None:
    """Tells of the design experiment with the most pairs, and counts the others."""
    if not (experiments := on_selection(findings)):
        return None
    experiment, found = max(experiments, key=lambda each: each[0].pairs)
    arm, reference, gain = experiment.arm, experiment.reference, found.median_gain
    subject = f"the arm '{arm}' has a more competent top-reward body than '{reference}' on {experiment.task}"
    if not (isinstance(gain, Estimate) and isinstance(gain.interval, Interval)):
        claim = f"The study is {TOO_SMALL} whether {subject}."
    elif gain.interval.low > 0 and found.passed is True:
        claim = f"Across searches, {subject}."
    else:
        claim = f"The study does not show that {subject}."
    evidence = (
        f"{_selected_on(experiment, findings)} In the band, within {exact_percent(findings.thresholds.band)} of the "
        f"best reward, it has the more competent design in {found.wins} of {counted(experiment.pairs, 'pair')}"
    ).strip()
    if isinstance(found.passed, bool):
        evidence += f", and so {'meets' if found.passed else 'misses'} the bar of {found.wins_needed} wins"
        evidence += " with a median gain above zero" if found.passed or found.wins >= found.wins_needed else ""
    evidence += "."
    if isinstance(gain, Estimate):
        evidence += f" Its median gain is {signed_interval(gain)}"
        evidence += f", leaving out {counted(found.empty_bands, 'empty band')}." if found.empty_bands else "."
    kept = experiment.non_inferiority
    if isinstance(kept, NonInferiority) and isinstance(change := kept.typical_change, Estimate):
        evidence += f" Its best reward typically differs by {with_interval(change, signed_percent)}."
        margin = exact_percent(findings.thresholds.noninferiority_margin)
        evidence += f" A one-sided test puts the typical loss under {margin}." if kept.passed is True else ""
    others = [endpoint for each, endpoint in experiments if each is not experiment]
    met = sum(each.passed is True for each in others)
    evidence += more_comparisons(others, f"; the bar is met in {met}" if met else "")
    return Headline(claim, evidence, IN_BAND, label(experiment.task, arm, reference))


def on_selection(findings: Findings) -> list[tuple[DesignExperiment, Endpoint]]:
    """The design experiments that have an endpoint, and whose arms differ in what they rank on."""
    alike = {(each.task, each.arm) for each in findings.comparisons if each.same_selection}
    return [
        (each, each.endpoint)
        for each in findings.experiments
        if isinstance(each.endpoint, Endpoint) and (each.task, each.arm) not in alike
    ]


def _exhibits(findings: Findings, material: Material) -> Exhibits:
    panels = {label(each.task, each.arm, each.reference): each for each in findings.experiments}
    colours = material.colours
    return {
        IN_BAND: {name: plate(_best_in_band, each, findings.family, colours) for name, each in panels.items()},
        HITTING: {name: plate(_hitting_times, each, colours) for name, each in panels.items()},
    }


def _best_in_band(figure: Figure, experiment: DesignExperiment, family: str, colours: Colours) -> str:
    found = value_or_stop(experiment.endpoint)
    contests = computed(found.contests)
    require_count(len(contests), 1, "decided pair of searches")
    pairs = {
        f"seed {seed}" + ("\n(band empty)" if each.arm_best is None else ""): (each.arm_best, each.reference_best)
        for seed, each in contests.items()
    }
    arms = [(arm, colours[arm]) for arm in (experiment.arm, experiment.reference)]
    dumbbells(figure, pairs, arms, f"{short(experiment.task, 20)}: best in the band", competence_label(family))
    restarts = "fresh restarts" if found.column == fresh(family) else "the search's own restarts"
    return f"The most competent design in the band of each search, by its mean over {restarts}."


def _hitting_times(figure: Figure, experiment: DesignExperiment, colours: Colours) -> str:
    race = value_or_stop(value_or_stop(experiment.hitting).race)
    axes, entries = figure.add_subplot(), []
    for arm, dashes, curve in zip((experiment.arm, experiment.reference), ("-", "--"), race.curves, strict=True):
        reached = 100 * (1 - np.array([1, *curve.waiting]))
        entries.append((axes.step([0, *curve.generations], reached, dashes, where="post", color=colours[arm])[0], arm))
        levels = reached[np.searchsorted(curve.generations, curve.censored_at, side="right")]
        axes.plot(curve.censored_at, levels, "+", color=colours[arm], ms=9, mew=1.5)
    axes.set(xlabel="generation", ylabel="searches in the band (%)", ylim=(-4, 104))
    axes.set_title(f"{short(experiment.task)}, {counted(race.pairs, 'pair')}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend_below(figure, entries)
    return (
        "How soon the searches that started outside the band reached it (a Kaplan-Meier estimate). A cross marks "
        "searches that ended without reaching it. The reward-only search sets the band, so it always arrives."
    )


TOPIC = Topic(
    about=Findings,
    applies=lambda findings: findings.has_competence,
    chapter=ARMS,
    place=36,
    sections=lambda findings: [_section(experiment, findings) for experiment in findings.experiments],
    exhibits=_exhibits,
    headlines={10: experiment_headline},
    results=_results,
    terms=[
        Term("non-inferiority", r"non-inferiority", "Evidence that an arm loses no more reward than a set margin."),
        Term("non-dominated", r"non-dominated", "Not beaten by any other design on both reward and competence."),
        Term("front", r"the front", "A search's non-dominated designs, its highest reward and the best of its band."),
    ],
)
