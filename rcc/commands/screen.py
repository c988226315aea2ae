"""Which body to build: the most competent of each search's top reward band, checked and registered."""

from dataclasses import dataclass

import pandas as pd

from rcc.analysis import screening
from rcc.analysis.screening import Choice, Screening, band_of, ranked_band
from rcc.analysis.thresholds import Thresholds
from rcc.lab.completion import ScoreFiller
from rcc.lab.designs import ChosenDesigns
from rcc.lab.dispatcher import Dispatcher
from rcc.lab.fouls import foul_notes
from rcc.lab.heading import heading_of
from rcc.lab.procedures import Procedures
from rcc.lab.publish import Published, Reporting, publish, thresholds_for
from rcc.lab.register import Registration, register_pick
from rcc.options import defaults
from rcc.report.reports import screening_report
from rcc.table import RETRAINED, REWARD, SEARCH, competence, declaration_column
from rcc.tracking import registry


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

    def __str__(self) -> str:
        verdict = "stays in the band" if self.confirmed else "LEAVES the band, so it is not picked"
        return (
            f"{self.task} {self.arm} seed {self.seed}: retrained ({self.declaration or 'undeclared'}), {self.design} "
            f"goes from {self.reward:.3f} to {self.retrained_reward:.3f} and {verdict} (edge {self.band_edge:.3f})."
        )


@dataclass(frozen=True)
class Screened:
    screening: Screening
    retrained: tuple[Retrained, ...]
    registered: Registration | None

    @property
    def shown_parts(self) -> list[object]:
        return [self.screening]


def screen(
    dispatcher: Dispatcher,
    designs: ChosenDesigns,
    procedures: Procedures,
    reporting: Reporting,
    *,
    retrain: bool,
    register: str | None,
) -> Published[Screened]:
    thresholds, notes = thresholds_for(dispatcher, designs, reporting.thresholds)
    if register is not None:
        registry.check_model_name(register)
        designs.require_one_task("a registered model")
    filler, everyone = ScoreFiller(dispatcher, designs, procedures), designs.rows.index
    screener = Screener(designs, procedures, filler, thresholds)
    if retrain:
        screener.confirm_picks()
    picks = screener.measure_picks(everyone)
    found, retrained, picked = screener.screening(everyone), screener.retrained(), designs.rows.loc[picks]
    notes += filler.notes + foul_notes(designs) + [str(each) for each in retrained]
    if untrained := int((designs.rows.groupby(SEARCH)[REWARD].count() == 0).sum()):
        notes.append(
            f"No design has a task reward in {untrained} of the searches. Once they are measured (`rcc measure`), "
            "`rcc train-best` on this experiment trains the most competent few of each, and those can be screened."
        )
    if picks and not retrain and not retrained:
        notes.append("One training's reward can be luck: check a pick with --retrain before building it.")
    is_judged = picked["task"].map(lambda task: thresholds.bar_fits("retention_floor", task)).astype(bool)
    if still := int((is_judged & (picked[REWARD].abs() < thresholds.retention_floor)).sum()):
        notes.append(f"{still} of the picks have a reward near zero, so their band means little; train for longer.")
    registered = None
    if register is not None:
        columns = [REWARD, *map(competence, procedures.families)]
        designs.require_comparable(picks, *columns)
        failed = {each.design for each in retrained if not each.confirmed}
        registry.mark_unconfirmed(dispatcher.store, register, designs.rows["task"].iloc[0], failed)
        ranked = ranked_band(picked.assign(arm="", seed=0), procedures.families, thresholds)
        registered = Registration(register, None, None, False, "no search has a pick")
        if len(ranked):
            index = ranked.index[0]
            is_confirmed = screener.retrained_reward(index) is not None
            registered = register_pick(dispatcher, designs, procedures, register, index, is_confirmed)
        notes.append(str(registered))
    result = Screened(found, retrained, registered)
    report = screening_report(found, f"Screening of {heading_of(dispatcher, designs).name}", notes)
    return publish(dispatcher, designs, procedures, "screening", result, notes, report, reporting.out)


@dataclass(frozen=True)
class Screener:
    """Finds each search's pick, measuring and retraining only what that takes."""

    designs: ChosenDesigns
    procedures: Procedures
    filler: ScoreFiller
    thresholds: Thresholds

    def screening(self, indices: pd.Index) -> Screening:
        rejected = {(each.task, each.arm, each.seed, each.design) for each in self.retrained() if not each.confirmed}
        return screening.screen(
            self.designs.part(indices), families=self.procedures.families, thresholds=self.thresholds, rejected=rejected
        )

    def measure_picks(self, indices: pd.Index) -> list[int]:
        """Measure what the paper's Table II needs of these rows' searches, and return their picks."""
        self._measure_bands(indices)
        picks, highest = self._picks_and_highest_rewards(indices)
        family = self.procedures.families[0]
        if self.procedures.can_measure(family):
            self.filler.measure(picks + highest, family, at_fresh_restarts=True)
        for held_out in defaults.HELD_OUT_FAMILIES:
            self.filler.measure(picks + highest, held_out)
        return picks

    def confirm_picks(self) -> None:
        """Retrain each pick. One that leaves its band gives way to the next, which is retrained in turn."""
        everyone, tried = self.designs.rows.index, None
        self._measure_bands(everyone)
        while (picks := self._picks_and_highest_rewards(everyone)[0]) != tried:
            self.filler.retrain(picks)
            tried = picks

    def retrained(self) -> tuple[Retrained, ...]:
        """Every band design that has been retrained, now or earlier."""
        if RETRAINED not in self.designs.rows:
            return ()
        found = []
        for (task, arm, seed), rows in self.designs.rows.groupby(SEARCH):
            edge = float(self.thresholds.band_edge(rows[REWARD].max()))
            for index, row in band_of(rows, self.thresholds).iterrows():
                if (again := self.retrained_reward(index)) is not None:
                    design, reward, declaration = row["design"], row[REWARD], row.get(declaration_column(RETRAINED), "")
                    found.append(
                        Retrained(task, arm, int(seed), design, reward, again, declaration, edge, again >= edge)
                    )
        return tuple(found)

    def retrained_reward(self, index: int) -> float | None:
        """None unless the row has one under the retraining that this command would do, or an undeclared one."""
        row = self.designs.rows.loc[index]
        if pd.isna(row.get(RETRAINED)):
            return None
        declared_as = row.get(declaration_column(RETRAINED), "")
        is_ours = not declared_as or declared_as == self.procedures.retraining(index).declaration.id
        return float(row[RETRAINED]) if is_ours else None

    def _measure_bands(self, indices: pd.Index) -> None:
        searches = self.designs.rows.loc[indices].groupby(SEARCH)
        in_band = [index for _, rows in searches for index in band_of(rows, self.thresholds).index]
        for family in self.procedures.families:
            self.filler.measure(in_band, family)

    def _picks_and_highest_rewards(self, indices: pd.Index) -> tuple[list[int], list[int]]:
        rows = self.designs.rows.loc[indices]
        row_of = {(row.task, row.arm, row.seed, row.design): row.Index for row in rows.itertuples()}
        picks, highest = [], []
        for search in self.screening(indices).searches:
            if isinstance(search.choice, Choice):
                picks.append(row_of[search.task, search.arm, search.seed, search.choice.pick.design])
                highest.append(row_of[search.task, search.arm, search.seed, search.choice.highest_reward.design])
        return picks, highest
