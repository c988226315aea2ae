"""The whole report: the scores that it still needs, the findings, and the latest validity and stress results."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from rcc.analysis import findings
from rcc.analysis.declarations import Declarations
from rcc.analysis.design_experiment import band_rows, front_rows
from rcc.analysis.matched_pairs import MatchedPair, reported_pair, rows_of_pair
from rcc.analysis.stress import StressSummary
from rcc.analysis.table import REWARD_ONLY, tidy_rows, with_selection
from rcc.analysis.thresholds import Thresholds
from rcc.analysis.validity import Validity
from rcc.basics import shell
from rcc.basics.errors import InputError
from rcc.lab import leaders
from rcc.lab.designs import Designs
from rcc.lab.dispatcher import Dispatcher, Job
from rcc.lab.heading import choosing_options, heading_of
from rcc.lab.kept_evidence import STRESS, VALIDATION, KeptEvidence, stress_from, validity_from
from rcc.lab.publish import Published, publish, thresholds_for
from rcc.lab.resuming import search_command
from rcc.lab.screener import Screener
from rcc.lab.written import write_files
from rcc.options.commands import Analyze
from rcc.options.groups import HELD_OUT_FAMILIES
from rcc.report.formats.latex import paper_files
from rcc.report.reports import Summary, build_report
from rcc.report.writing import unfinished_caveat
from rcc.table import REWARD, SEARCH, competence, fresh
from rcc.tasks.rollout import Rollout
from rcc.tracking.searches import stored_searches
from rcc.tracking.ui.descriptions import stored_colours
from rcc.user_code.consent import NotNamedError
from rcc.values.colours import arm_colours


@dataclass(frozen=True)
class Analysis:
    findings: findings.Findings
    validity: Validity | None
    stress: StressSummary | None
    summary: Summary
    """The report's name, question and opening findings."""

    shown_in_detail: ClassVar[None] = None
    """The terminal gets the summary alone."""


def analyze(dispatcher: Dispatcher, options: Analyze) -> Published[Analysis]:
    measure, retrain, paper = options["measure"], options["retrain"], options["paper"]
    if paper and (blocker := next((each for each in (paper, *paper.parents) if each.is_file()), None)):
        raise InputError(f"{blocker} is a file, and --paper writes a folder; choose another place")
    designs = Designs.chosen(dispatcher, options)
    family, (thresholds, notes) = designs.procedures.only_family("analyze"), thresholds_for(designs)
    kept = KeptEvidence(designs)
    validated, stressed = kept.latest(VALIDATION, family), kept.latest(STRESS, family)
    # Without a declaration there is no telling which restarts are fresh, or at what budget to run them.
    is_declared = designs.usual_declaration(designs.rows.index, [competence(family)]) is not None
    if is_declared and (measure or retrain):
        try:
            _complete_paired_arms(designs, family, thresholds, retrain)
            reward_only = with_selection(designs.rows)["selection"] == REWARD_ONLY
            Screener(designs, thresholds).measure_picks(designs.rows.index[reward_only])
        except NotNamedError as error:
            if retrain:
                raise
            notes.append(f"No new scores were computed: {error}.")
    elif retrain:
        raise InputError(
            f"{designs.title} declares no {family} scores, so its front cannot be retrained; export it with them"
        )
    leaders.measure(designs, _after_the_choices(designs, family, thresholds), may_compute=measure)
    found = findings.analyze(designs, family=family, thresholds=thresholds, gain=options["gain"])
    validity = validity_from(validated, thresholds) if validated else None
    stress_summary = stress_from(stressed, thresholds) if stressed else None
    if found.has_competence and family not in designs.families:
        notes.append(f"No design is measured under {family} yet: `rcc measure --family {family}` does that.")
    notes += designs.notes + _how_to_extend(designs, found)
    heading, caveat = heading_of(designs), unfinished_caveat(found.unfinished) if found.unfinished else ""
    stored = {} if designs.file else stored_colours(dispatcher.store)
    report = build_report(
        designs,
        found,
        title=heading.name,
        question=heading.question,
        caveat=caveat,
        validity=validity,
        stress=stress_summary,
        replay=partial(_replay, designs, measure),
        notes=notes,
        colours=arm_colours(designs.whole.rows["arm"], stored),
        options=choosing_options(designs),
        setup=heading.setup,
    )
    notes = [caveat, *notes] if caveat else notes
    if not found.has_competence:
        notes = [*notes, "This report is on reward alone. `rcc measure` scores the bodies under simple gaits too."]
    if paper:
        write_files(paper, paper_files(report.document))
        notes = [*notes, f"The figures, tables and methods for a paper are in {paper}; preview.tex shows them all."]
    result = Analysis(found, validity, stress_summary, report.summary)
    return publish(designs, "analysis", result, notes, report)


def _complete_paired_arms(designs: Designs, family: str, thresholds: Thresholds, retrain: bool) -> None:
    """Measure what the design experiment needs, and nothing else."""
    in_band = band_rows(designs.rows, thresholds).index
    designs.measure(in_band, family, at_fresh_restarts=True)
    for held_out in HELD_OUT_FAMILIES:
        designs.measure(in_band, held_out)
    front = front_rows(designs.rows, family, thresholds).index
    designs.measure(front, family, at_fresh_restarts=True)
    if retrain:
        designs.retrain(front)


def _after_the_choices(designs: Designs, family: str, thresholds: Thresholds) -> Iterator[leaders.Wanted]:
    """For the designs that the report singles out: each search's best, and each task's matched pair."""
    yield from leaders.stages_of(designs, SEARCH)
    for _, rows in tidy_rows(designs.rows).groupby("task"):
        if isinstance(pair := reported_pair(rows, family, Declarations(designs.declarations), thresholds), MatchedPair):
            yield leaders.fresh_scores(designs, designs.rows.index[rows_of_pair(rows, pair)], family)


def _replay(designs: Designs, may_measure: bool, index: int, controller: str) -> Rollout | None:
    """For the report's pictures, which do without whatever is not at hand."""
    dispatcher, family = designs.dispatcher, designs.family
    declaration = designs.declaration(index, REWARD if controller == "policy" else competence(family))
    if declaration is None:
        return None
    if controller == "gait":  # the gait that a design was chosen on is partly luck
        declaration = designs.declaration(index, fresh(family)) or declaration
    try:
        job = Job(designs.body(index), designs.procedures.as_declared(declaration))
    except InputError:  # an imported reward, or a user's family or task that was not given
        return None
    result = dispatcher.result("Replaying", job) if may_measure and controller != "policy" else dispatcher.stored(job)
    return result.rollout() if result else None


def _how_to_extend(designs: Designs, found: findings.Findings) -> list[str]:
    if not found.censored:
        return []
    generations = 2 * max(1, *(search.generations for search in found.censored))
    store, rows = designs.dispatcher.store_if_any(), designs.rows
    command_of = {}
    for search, stored in stored_searches(store).items() if store else ():
        if store and (words := search_command(stored.command or "")):  # an imported search has none
            command_of[search] = shell.join([*words, "--experiment", store.experiment])
    commands: dict[str, None] = {}
    for censored in found.censored:
        is_pair = (rows["task"] == censored.task) & (rows["seed"] == censored.seed)
        is_pair &= rows["arm"].isin([censored.arm, censored.reference])
        for search in sorted(set(rows.loc[is_pair].get("search", ())) & set(command_of)):
            commands[f"{command_of[search]} --generations {generations}"] = None
    how = shell.in_turn(commands) or f"run their study again with --generations {generations}"
    return [f"To extend the searches that ended outside the band: {how}"]
