"""Screening: the most competent design of a search's band, against its highest-reward design."""

from collections.abc import Callable, Iterable, Sequence
from statistics import median

from matplotlib.figure import Figure

from rcc.analysis.findings import Findings
from rcc.analysis.results import Maybe, NotComputable, require_count, value_or_stop
from rcc.analysis.screening import Choice, GainSummary, Noise, ScreenedSearch, Screening
from rcc.report.document import Exhibits, Headline, Section, Term
from rcc.report.pictures.canvas import GREY, INK, competence_label, plate, short
from rcc.report.pictures.charts import dumbbells
from rcc.report.sections import MEAN_OF_RESTARTS, TOO_SMALL, Row, SectionWriter, cell, has_interval
from rcc.report.topic import Material, Topic
from rcc.report.writing import (
    counted,
    exact_percent,
    listed,
    number,
    p_value,
    signed,
    signed_interval,
    span,
    three_places,
)
from rcc.table import REWARD, competence, fresh

PICKS = "Picks"
# With more searches than this, the tables speak for each and the sentences for all.
_SEARCHES_TOLD = 4
# What a study's analysis screens. `rcc screen` takes every search, so the two can give different counts.
_SCREENED_IN_A_STUDY = "reward-only search"


def _section(screening: Maybe[Screening], noun: str) -> Section:
    writer = SectionWriter(
        "Screening",
        "A search usually ends by taking its highest-reward design. Screening takes the most competent design in the "
        "band instead. How often is that another body, and what does the change gain and cost?",
    )
    if not writer.has(screening, "Screening"):
        return writer.finish({})
    if len(screening.searches) > 1:
        _summary(writer, screening, noun)
    if len(screening.searches) <= _SEARCHES_TOLD:
        for search in screening.searches:
            writer.say(f"{search.task}, {search.arm}, seed {search.seed}: {_story(search, screening)}")
    for search in screening.searches:
        _rows(writer, search, screening)
        if isinstance(search.choice, Choice):
            _say_unstable(writer, search, search.choice)
    rule = listed(screening.families)
    if len(screening.families) > 1:
        rule = f"worst rank over {rule}"
    writer.note(
        f"The pick is the best design by {rule} within "
        f"{exact_percent(screening.thresholds.band)} of the search's best reward. Gains are over the highest-reward "
        "design; cost is the reward given up."
    )
    if screening.choices:
        writer.note(
            "The pick was chosen on its score, so a gain in that same score proves little. 'fresh' measures the gain "
            "again, at restarts that played no part in the choice. 'noise' is the gain that restarts alone could give."
        )
    if len(screening.searches) > 1 and screening.offering_choice:
        writer.note(
            "Across searches, an unchanged pick gains 0, and the verdict rests on the mean. The sign test is the "
            "paper's, and asks whether the pick is ahead more often than behind."
        )
    writer.note(MEAN_OF_RESTARTS)
    counts = [gain.median.count for gain in screening.gains.values() if isinstance(gain, GainSummary)]
    if len(screening.searches) > 1 and any(count < screening.offering_choice for count in counts):
        writer.note(
            "Means, medians and tests count lineages, and only those with the score. Searches on one task and at one "
            "seed that share a body are one lineage."
        )
    families = (*screening.families, *screening.held_out)
    columns = [REWARD, *map(competence, families), fresh(screening.families[0])]
    return writer.finish(screening.declarations, columns)


def _story(search: ScreenedSearch, screening: Screening) -> str:
    choice = search.choice
    caveats = f" Passed over for failing retraining: {listed(search.rejected)}." if search.rejected else ""
    if isinstance(choice, NotComputable):
        alone = "the band holds one design, and " if search.band_size == 1 else ""
        return f"{alone}there is no pick, as {choice.reason}.{caveats}"
    if search.unmeasured:
        caveats += f" Not measured, and so not considered: {search.unmeasured} of the band."
    if search.without_reward:
        caveats += f" Without a reward, and so in no band: {counted(search.without_reward, 'design')}."
    if search.band_size == 1:
        return f"the band holds one design, {choice.pick.design}, so there is nothing to choose.{caveats}"
    text = f"of {search.band_size} designs in the band, the pick is {choice.pick.design}"
    if not choice.changed:
        return f"{text}, which also has the highest reward.{caveats}"
    gains = [f"{signed(gain)} in {family}" for family, gain in choice.gains.items() if isinstance(gain, float)]
    if isinstance(choice.fresh_gain, float):
        gains.append(f"{signed(choice.fresh_gain)} in {screening.families[0]} at fresh restarts")
    text += f". It gives up {three_places(choice.reward_given_up)} of reward"
    text += f" for {listed(gains)}." if gains else "."
    if isinstance(choice.noise, Noise):
        which = "fresh difference" if isinstance(choice.fresh_gain, float) else f"{screening.families[0]} gain"
        side = "within" if choice.noise.within else "beyond"
        text += f" The {which} is {side} restart noise (±{number(choice.noise.margin)})."
    return text + caveats


def _say_unstable(writer: SectionWriter, search: ScreenedSearch, choice: Choice) -> None:
    roles = {"the pick": choice.pick}
    if choice.changed:
        roles["the highest-reward design"] = choice.highest_reward
    for role, candidate in roles.items():
        if candidate.unstable:
            writer.say(
                f"{search.task}, {search.arm}, seed {search.seed}: {role}, {candidate.design}, is unstable. "
                f"The simulation blew up in the rollouts behind its {listed(candidate.unstable)}."
            )


def _summary(writer: SectionWriter, screening: Screening, noun: str) -> None:
    searches, family = screening.searches, screening.families[0]
    if screening.offering_choice:
        writer.say(f"{_changes_sentence(screening, noun)} {_costs_sentence(screening)}")
        changed = _changed_choices(screening)
        anew = [each.fresh_gain for each in changed]
        _say_gain(writer, f"under {family} at fresh restarts", screening.fresh_gain, screening, anew)
        for name in (*screening.held_out, *screening.families):
            setting = f"under held-out {name}" if name in screening.held_out else f"under {name}"
            _say_gain(writer, setting, screening.gains[name], screening, [each.gains[name] for each in changed])
    if judged := [each.noise.within for each in screening.choices if isinstance(each.noise, Noise)]:
        writer.say(
            "Taken one by one, the difference is more than the luck of restarts could give for "
            f"{judged.count(False)} of {counted(len(judged), 'changed pick')}."
        )
    text = f"The band offers a choice in {screening.offering_choice} of {counted(len(searches), noun)}"
    if alone := sum(search.band_size == 1 for search in searches):
        text += f"; in {alone} it holds one design, so there is nothing to choose"
    if without := len(searches) - len(screening.choices):
        text += f"; in {without} there is no pick"
    writer.say(text + ".")


def _changes_sentence(screening: Screening, noun: str) -> str:
    """The paper screens reward-only searches, so their count stands apart from that of any others."""
    text = f"Screening changes which body to build in {screening.changed} of {counted(screening.offering_choice, noun)}"
    text += " with a choice" if screening.offering_choice < len(screening.searches) else ""
    plain = [
        each.choice.changed
        for each in screening.searches
        if each.is_reward_only and each.band_size > 1 and isinstance(each.choice, Choice)
    ]
    if 0 < len(plain) < screening.offering_choice:
        text += f", and in {sum(plain)} of the {len(plain)} that selected on reward alone"
    return text + "."


def _changed_choices(screening: Screening) -> list[Choice]:
    return [choice for choice in screening.choices if choice.changed]


def _costs_sentence(screening: Screening) -> str:
    """Of the changed picks alone: a median over all the picks is zero as soon as most stay as they were."""
    costs = [choice.reward_given_up for choice in _changed_choices(screening)]
    if not costs:
        return "Wherever there is a choice, the highest-reward design is also the pick."
    subject = "That change costs" if len(costs) == 1 else "Those changes cost"
    return f"{subject} {_each_or_span(costs, three_places)} in reward."


def _each_or_span(values: Sequence[float], write: Callable[[float], str]) -> str:
    if len(values) <= _SEARCHES_TOLD:
        return listed(map(write, values))
    return f"{span(values, write)} (median {write(median(values))})"


def _say_gain(
    writer: SectionWriter, setting: str, gain: Maybe[GainSummary], screening: Screening, changes: list[Maybe[float]]
) -> None:
    if not writer.has(gain, f"The gain {setting}"):
        return
    units = counted(gain.mean.count, "search" if gain.mean.count == screening.offering_choice else "lineage")
    text = f"The mean gain {setting} is {signed_interval(gain.mean)} over {units}"
    if gain.signs is None:
        writer.say(f"{text}; this family made the choice, so that is no test.")
    else:
        writer.say(f"{text}{_verdict(gain)}. {_ahead(changes)}".strip())
    row = writer.row("The gain across searches", gain=setting)
    row["mean [95%]"] = signed_interval(gain.mean)
    row["median [95%]"] = signed_interval(gain.median)
    row["ahead"] = cell(gain.signs, lambda signs: signs.higher)
    row["behind"] = cell(gain.signs, lambda signs: signs.lower)
    row["sign test p"] = cell(gain.signs, lambda signs: cell(signs.p, p_value))


def _verdict(gain: GainSummary) -> str:
    if not has_interval(gain.mean):
        return f"; the study is {TOO_SMALL} whether that holds"
    return ", which cannot be told from zero" if gain.mean.is_above(0) is None else ", which holds across searches"


def _ahead(changes: Iterable[Maybe[float]]) -> str:
    """Given the gain of each pick that changed."""
    gains = [gain for gain in changes if isinstance(gain, float)]
    ahead = sum(gain > 0 for gain in gains)
    return f"The new pick is ahead in {ahead} of {counted(len(gains), 'change')}." if gains[1:] else ""


def _rows(writer: SectionWriter, search: ScreenedSearch, screening: Screening) -> None:
    where: Row = {"task": search.task, "arm": search.arm, "seed": search.seed, "band": search.band_size}
    choice = search.choice
    counts = {"unmeasured": search.unmeasured, "untrained": search.without_reward, "rejected": len(search.rejected)}
    remarks = ["one design"] if search.band_size == 1 else []
    remarks += [f"{count} {state}" for state, count in counts.items() if count]
    if isinstance(choice, Choice) and choice.pick.unstable:
        remarks.append("unstable")
    row = writer.row("The picks", **where)
    row["highest reward"] = cell(choice, lambda each: each.highest_reward.design)
    row["pick"] = cell(choice, lambda each: each.pick.design)
    row["its reward"] = cell(choice, lambda each: number(each.pick.reward))
    row["remark"] = ", ".join(remarks)
    if isinstance(choice, Choice) and search.band_size > 1:
        row = writer.row("Gain of the pick (Table II)", **where)
        row |= {f"Δ{family}": cell(gain, signed) for family, gain in choice.gains.items()}
        row["cost"] = three_places(choice.reward_given_up)
        row[f"fresh Δ{screening.families[0]}"] = cell(choice.fresh_gain, signed)
        row["noise"] = cell(choice.noise if choice.changed else None, _noise)


def _noise(noise: Noise) -> str:
    return f"{'within' if noise.within else 'beyond'} ±{number(noise.margin)}"


def _headline(screening: Maybe[Screening], noun: str) -> Headline | None:
    if not isinstance(screening, Screening) or not screening.offering_choice:
        return None
    family, changed, summary = screening.families[0], _changed_choices(screening), screening.fresh_gain
    evidence = (
        f"It picks the most competent design within {exact_percent(screening.thresholds.band)} of the best reward. "
        f"{_costs_sentence(screening)}"
    )
    seen = [gain for choice in changed if isinstance(gain := choice.gains[family], float)]
    if changed and isinstance(summary, GainSummary) and all(isinstance(each.fresh_gain, float) for each in changed):
        subject = "the mean gain in competence" if screening.offering_choice > 1 else "the gain in competence"
        evidence += f" Measured anew, {subject} is {signed_interval(summary.mean)}{_verdict(summary)}."
        evidence = f"{evidence} {_ahead(choice.fresh_gain for choice in changed)}".strip()
    elif seen:
        evidence += f" The gain in competence is {_each_or_span(seen, signed)}, by the scores that made the choice."
    return Headline(_changes_sentence(screening, noun), evidence, PICKS)


def _no_choice_headline(screening: Screening) -> Headline:
    reasons = {each.choice.reason for each in screening.searches if isinstance(each.choice, NotComputable)}
    alone = f"The band holds one design in {counted(len(screening.choices), 'search')}, which is then the pick."
    sentences = [alone] if screening.choices else []
    sentences += [f"A search has no pick where {reason}." for reason in sorted(reasons)]
    return Headline("No search offers a choice.", " ".join(sentences), PICKS)


def _exhibits(screening: Maybe[Screening], _: Material) -> Exhibits:
    return {PICKS: {"": plate(_picks, screening)}}


def _picks(figure: Figure, screening: Maybe[Screening]) -> str:
    found, pairs = value_or_stop(screening), {}
    family, has_several_arms = found.families[0], len({search.arm for search in found.searches}) > 1
    for search in found.searches:
        if isinstance(choice := search.choice, Choice) and family in choice.highest_reward.profile:
            arm = f" {short(search.arm, 10)}," if has_several_arms else ""
            name = f"{short(search.task.removesuffix('-v0'), 14)},{arm} seed {search.seed}"
            while name in pairs:  # long names can shorten to the same
                name += " "
            pairs[name] = (choice.pick.profile[family], choice.highest_reward.profile[family])
    require_count(len(pairs), 1, "search with a pick")
    dumbbells(figure, pairs, [("the pick", INK), ("highest reward", GREY)], "", competence_label(family))
    return "Each search's pick and its highest-reward design. Where the marks coincide, they are the same body."


TOPIC = Topic(
    about=Findings,
    applies=lambda findings: findings.has_competence,
    chapter="Which body to build?",
    place=50,
    sections=lambda findings: [_section(findings.screening, _SCREENED_IN_A_STUDY)],
    exhibits=lambda findings, material: _exhibits(findings.screening, material),
    headlines={60: lambda findings: _headline(findings.screening, _SCREENED_IN_A_STUDY)},
    terms=[Term("lineage", r"lineages?", "Searches on one task and at one seed that share a body. They count as one.")],
)
ON_ITS_OWN = Topic(
    about=Screening,
    chapter="Which body of each search is worth building?",
    place=TOPIC.place,
    sections=lambda screening: [_section(screening, "search")] if screening.searches else [],
    exhibits=_exhibits,
    headlines={60: lambda screening: _headline(screening, "search") or _no_choice_headline(screening)},
)
"""The report of `rcc screen`, which takes every search."""
