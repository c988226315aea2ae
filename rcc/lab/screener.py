"""Finds each search's pick: the most competent design of its top reward band."""

from dataclasses import dataclass

import pandas as pd

from rcc.analysis import screening
from rcc.analysis.screening import Choice, Screening, band_of
from rcc.analysis.thresholds import Thresholds
from rcc.lab.designs import Designs
from rcc.options.groups import HELD_OUT_FAMILIES
from rcc.table import RETRAINED, REWARD, SEARCH, declaration_column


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
class Screener:
    """It measures and retrains only what finding the picks takes."""

    designs: Designs
    thresholds: Thresholds

    def screening(self, indices: pd.Index) -> Screening:
        rejected = {(each.task, each.arm, each.seed, each.design) for each in self.retrained() if not each.confirmed}
        return screening.screen(
            self.designs.part(indices),
            families=self.designs.procedures.families,
            thresholds=self.thresholds,
            rejected=rejected,
        )

    def measure_picks(self, indices: pd.Index) -> list[int]:
        """Measure what the paper's Table II needs of these rows' searches, and return their picks."""
        self._measure_bands(indices)
        picks, highest = self._picks_and_highest_rewards(indices)
        family = self.designs.family
        if self.designs.procedures.can_measure(family):
            self.designs.measure(picks + highest, family, at_fresh_restarts=True)
        for held_out in HELD_OUT_FAMILIES:
            self.designs.measure(picks + highest, held_out)
        return picks

    def confirm_picks(self) -> None:
        """Retrain each pick. One that leaves its band gives way to the next, which is retrained in turn."""
        everyone, tried = self.designs.rows.index, None
        self._measure_bands(everyone)
        while (picks := self._picks_and_highest_rewards(everyone)[0]) != tried:
            self.designs.retrain(picks)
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
        is_ours = not declared_as or declared_as == self.designs.procedures.retraining(index).declaration.id
        return float(row[RETRAINED]) if is_ours else None

    def _measure_bands(self, indices: pd.Index) -> None:
        searches = self.designs.rows.loc[indices].groupby(SEARCH)
        in_band = [index for _, rows in searches for index in band_of(rows, self.thresholds).index]
        for family in self.designs.procedures.families:
            self.designs.measure(in_band, family)

    def _picks_and_highest_rewards(self, indices: pd.Index) -> tuple[list[int], list[int]]:
        rows = self.designs.rows.loc[indices]
        row_of = {(row.task, row.arm, row.seed, row.design): row.Index for row in rows.itertuples()}
        picks, highest = [], []
        for search in self.screening(indices).searches:
            if isinstance(search.choice, Choice):
                picks.append(row_of[search.task, search.arm, search.seed, search.choice.pick.design])
                highest.append(row_of[search.task, search.arm, search.seed, search.choice.highest_reward.design])
        return picks, highest
