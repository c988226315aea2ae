"""Which body to build: the most competent of each search's top reward band, checked and registered."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from rcc import defaults
from rcc.analysis import screening
from rcc.analysis.screening import Choice, Rejected, Screening, band_of, ranked_band
from rcc.analysis.thresholds import Thresholds
from rcc.experiment.archive import Archive
from rcc.experiment.publish import Published, publish, thresholds_for
from rcc.experiment.register import Registration, register_pick
from rcc.report.page import screening_report
from rcc.table import RETRAINED, REWARD, SEARCH, competence
from rcc.tracking.registry import check_model_name


@dataclass(frozen=True)
class Retrained:
    task: str
    arm: str
    seed: int
    design: str
    reward: float
    retrained_reward: float
    declaration: str
    band_edge: float
    confirmed: bool


@dataclass(frozen=True)
class Screened:
    screening: Screening
    retrained: tuple[Retrained, ...]
    registered: Registration | None


def screen(archive: Archive, *, retrain: bool, register: str | None, changes: str, out: Path | None) -> Published:
    thresholds, notes = thresholds_for(archive, changes)
    if register is not None:
        check_model_name(register)
        archive.require_one_task("a registered model")
    families, everyone = archive.families, archive.rows.index
    _measure_bands(archive, everyone, families, thresholds)
    while retrain:
        picks = _picks(archive, everyone, families, thresholds)[0]
        archive.retrain(picks)
        if _picks(archive, everyone, families, thresholds)[0] == picks:
            break
    picks = measure_picks(archive, everyone, families, thresholds)
    retrained = _retrained(archive, thresholds)
    found = screening.screen(archive.table, families=families, thresholds=thresholds, rejected=_rejected(retrained))
    notes += archive.notes + [_sentence(each) for each in retrained]
    if not retrain and not retrained:
        notes.append("One training's reward can be luck: check a pick with --retrain before building it.")
    if still := [index for index in picks if abs(archive.rows.at[index, REWARD]) < thresholds.retention_floor]:
        notes.append(
            f"{len(still)} of the picks have a reward near zero, so their band means little; train for longer."
        )
    registered = None
    if register is not None:
        archive.require_comparable(picks, REWARD, *(competence(family) for family in families))
        best = ranked_band(archive.rows.loc[picks].assign(arm="", seed=0), families, thresholds)
        failed = {each.design for each in retrained if not each.confirmed}
        registered = register_pick(archive, register, best.index[0] if len(best) else None, failed)
        notes.append(str(registered))
    report = screening_report(found, f"Screening of {archive.title}", notes)
    return publish(archive, "screening", Screened(found, retrained, registered), notes, report, out)


def measure_picks(archive: Archive, indices: pd.Index, families: Sequence[str], thresholds: Thresholds) -> list[int]:
    """Measure what Table II needs of these rows' searches, and return their picks."""
    _measure_bands(archive, indices, families, thresholds)
    picks, highest = _picks(archive, indices, families, thresholds)
    if archive.can_measure(families[0]):
        archive.measure(picks + highest, families[0], fresh=True)
    for family in defaults.HELD_OUT_FAMILIES:
        archive.measure(picks + highest, family)
    return picks


def _measure_bands(archive: Archive, indices: pd.Index, families: Sequence[str], thresholds: Thresholds) -> None:
    searches = archive.rows.loc[indices].groupby(SEARCH)
    in_band = [index for _, rows in searches for index in band_of(rows, thresholds).index]
    for family in families:
        archive.measure(in_band, family)


def _picks(
    archive: Archive, indices: pd.Index, families: Sequence[str], thresholds: Thresholds
) -> tuple[list[int], list[int]]:
    """The rows of each search's pick, and of its highest-reward design."""
    rejected, rows = _rejected(_retrained(archive, thresholds)), archive.rows.loc[indices]
    found = screening.screen(rows, families=families, thresholds=thresholds, rejected=rejected)
    row_of = {((row.task, row.arm, row.seed), row.design): row.Index for row in rows.itertuples()}
    choices = [
        ((each.task, each.arm, each.seed), each.choice) for each in found.searches if isinstance(each.choice, Choice)
    ]
    return (
        [row_of[search, choice.pick.design] for search, choice in choices],
        [row_of[search, choice.highest_reward.design] for search, choice in choices],
    )


def _retrained(archive: Archive, thresholds: Thresholds) -> tuple[Retrained, ...]:
    """Every band design that has been retrained, now or earlier."""
    if RETRAINED not in archive.rows:
        return ()
    found = []
    for (task, arm, seed), rows in archive.rows.groupby(SEARCH):
        edge = float(thresholds.band_edge(rows[REWARD].max()))
        for index, row in band_of(rows, thresholds).dropna(subset=RETRAINED).iterrows():
            if (again := archive.retrained_reward(index)) is not None:
                outcome = (float(row[REWARD]), again, row.get(f"declaration.{RETRAINED}", ""), edge, again >= edge)
                found.append(Retrained(task, arm, int(seed), row["design"], *outcome))
    return tuple(found)


def _rejected(retrained: Sequence[Retrained]) -> Rejected:
    return {(each.task, each.arm, each.seed, each.design) for each in retrained if not each.confirmed}


def _sentence(each: Retrained) -> str:
    verdict = "stays in the band" if each.confirmed else "LEAVES the band, so it is not picked"
    return (
        f"{each.task} {each.arm} seed {each.seed}: retrained ({each.declaration or 'undeclared'}), {each.design} "
        f"goes from {each.reward:.3f} to {each.retrained_reward:.3f} and {verdict} (edge {each.band_edge:.3f})."
    )
