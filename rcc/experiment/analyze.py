"""The whole report: the scores that it still needs, the findings, and the latest validity and stress results."""

import shlex
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from rcc import defaults
from rcc.analysis import findings
from rcc.analysis.design_experiment import archive_rows, band_rows
from rcc.analysis.stress import StressSummary
from rcc.analysis.table import with_selection
from rcc.analysis.thresholds import Thresholds
from rcc.analysis.validity import Validity
from rcc.errors import InputError
from rcc.experiment import stress, validate
from rcc.experiment.animation import gait_rollout
from rcc.experiment.archive import Archive
from rcc.experiment.lab import Job
from rcc.experiment.publish import Published, latest_inputs, publish, thresholds_for
from rcc.experiment.screen import measure_picks
from rcc.report.page import build_report
from rcc.table import competence
from rcc.tasks.rollout import Rollout
from rcc.tracking.schema import COMMAND
from rcc.tracking.searches import search_tags


@dataclass(frozen=True)
class Analysis:
    findings: findings.Findings
    validity: Validity | None
    stress: StressSummary | None


def analyze(archive: Archive, *, measure: bool, retrain: bool, changes: str, out: Path | None) -> Published:
    family = archive.only_family("analyze")
    thresholds, notes = thresholds_for(archive, changes)
    # Without a declaration there is no telling which restarts are fresh, or at what budget to run them.
    is_declared = any(name in archive.declarations for name in archive.rows.get(f"declaration.{family}", ()))
    if is_declared and (measure or retrain):
        _complete(archive, family, thresholds, retrain)
    elif retrain:
        raise InputError(
            f"{archive.title} declares no {family} scores, so its archive cannot be retrained; export it with them"
        )
    if competence(family) not in archive.rows:
        notes.append(f"No design is measured under {family} yet: `rcc measure --family {family}` does that.")
    table = archive.table
    checked, stressed = latest_inputs(archive, validate.KIND), latest_inputs(archive, stress.KIND)
    result = Analysis(
        findings.analyze(table, family=family, thresholds=thresholds),
        validate.validity_from(checked, thresholds) if checked else None,
        stress.stress_from(stressed, thresholds) if stressed else None,
    )
    notes += archive.notes + _how_to_extend(archive, result.findings)

    def replay(row: pd.Series, controller: str) -> Rollout | None:
        return _replay(archive, int(row.name), controller, measure)

    report = build_report(
        table,
        result.findings,
        title=archive.title,
        validity=result.validity,
        stress=result.stress,
        replay=replay,
        notes=notes,
    )
    return publish(archive, "analysis", result, notes, report, out)


def _complete(archive: Archive, family: str, thresholds: Thresholds, retrain: bool) -> None:
    """Measure what the design experiment and screening need, and nothing else."""
    in_band = band_rows(archive.table, thresholds).index
    archive.measure(in_band, family, fresh=True)
    for held_out in defaults.HELD_OUT_FAMILIES:
        archive.measure(in_band, held_out)
    front = archive_rows(archive.table, family, thresholds).index
    archive.measure(front, family, fresh=True)
    if retrain:
        archive.retrain(front)
    reward_only = with_selection(archive.rows)["selection"] == "reward"
    measure_picks(archive, archive.rows.index[reward_only], [family], thresholds)


def _replay(archive: Archive, index: int, controller: str, may_measure: bool) -> Rollout | None:
    family, lab = archive.families[0], archive.lab
    if controller == "policy":
        training = archive.was_trained(index) and lab.stored(Job(archive.body(index), archive.training(index)))
        return training.rollout() if training else None
    if not (archive.is_declared(index, competence(family)) and archive.can_measure(family)):
        return None
    job = Job(archive.body(index), archive.measurement(index, family))
    measurement = lab.gather("Replaying", [job])[job] if may_measure else lab.stored(job)
    return gait_rollout(measurement) if measurement else None


def _how_to_extend(archive: Archive, found: findings.Findings) -> list[str]:
    if not found.censored:
        return []
    generations = 2 * max(1, *(search.generations for search in found.censored))
    # An imported search has no command.
    tags = {search: each for search, each in search_tags(archive.lab.store).items() if COMMAND in each}
    rows = archive.rows
    commands: dict[str, None] = {}
    for censored in found.censored:
        is_pair = (rows["task"] == censored.task) & (rows["seed"] == censored.seed)
        is_pair &= rows["arm"].isin([censored.arm, censored.reference])
        for search in sorted(set(rows.loc[is_pair].get("search", ())) & set(tags)):
            experiment = shlex.quote(archive.lab.store.experiment)
            commands[f"{tags[search][COMMAND]} --experiment {experiment} --generations {generations}"] = None
    how = " && ".join(commands) or f"run their study again with --generations {generations}"
    return [f"To extend the searches that ended outside the band: {how}"]
