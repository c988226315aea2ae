"""Choosing, among the designs that reward cannot separate, the one that needs its controller least."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rcc.analysis.declarations import Declarations, Declared
from rcc.analysis.results import (
    Estimate,
    Maybe,
    NotComputable,
    Unsupported,
    mapped,
    or_not_computable,
    require_count,
    value_or_stop,
)
from rcc.analysis.statistics import SignTest, critical_difference, median_over, sign_test, skewed_mean
from rcc.analysis.table import REWARD_ONLY, column_or_nan, tidy_rows, with_lineage
from rcc.analysis.thresholds import Thresholds
from rcc.basics.errors import InputError
from rcc.options.groups import HELD_OUT_FAMILIES
from rcc.table import (
    RESTART_SD,
    REWARD,
    SEARCH,
    UNSTABLE_BEST,
    DesignTable,
    competence,
    detail_column,
    families_in,
    fresh,
    is_score,
)

Rejected = Set[tuple[str, str, int, str]]


@dataclass(frozen=True)
class Candidate:
    design: str
    body: str
    reward: float
    profile: dict[str, float]
    """Competence by family."""
    unstable: tuple[str, ...]
    """The score columns whose number comes from a rollout that blew up."""


@dataclass(frozen=True)
class Noise:
    margin: float
    """The largest gain that restarts alone would plausibly give: a two-sided Welch test's critical difference."""
    within: bool


@dataclass(frozen=True)
class Choice:
    """A row of Table II. Gains are the pick's score minus the highest-reward design's."""

    highest_reward: Candidate
    pick: Candidate
    reward_given_up: float
    gains: dict[str, Maybe[float]]
    """By family: the choosing ones, then the held-out ones."""
    fresh_gain: Maybe[float]
    """Under the first choosing family, at restarts that played no part in the choice."""
    noise: Maybe[Noise]
    """Of the fresh gain, or without one, of the gain under the first choosing family."""

    @property
    def changed(self) -> bool:
        return self.pick.design != self.highest_reward.design


@dataclass(frozen=True)
class ScreenedSearch:
    task: str
    arm: str
    seed: int
    search: str
    band_size: int
    unmeasured: int
    """Designs in the band that lack a choosing score, and so could not be picked."""
    rejected: tuple[str, ...]
    choice: Maybe[Choice]
    without_reward: int
    """Designs that were never trained, or whose training failed, and so are in no band."""
    is_reward_only: bool
    """Whether the search selected on reward alone, as those that the paper screens did."""


@dataclass(frozen=True)
class GainSummary:
    median: Estimate
    signs: SignTest | None
    """None under a choosing family, where the gain is there by construction."""
    mean: Estimate
    """What screening a search is worth on average. The verdict rests on this."""


@dataclass(frozen=True)
class Screening:
    families: tuple[str, ...]
    held_out: tuple[str, ...]
    thresholds: Thresholds
    searches: tuple[ScreenedSearch, ...]
    offering_choice: int
    """The searches with a pick from a band of several designs; the summaries below are over their lineages."""
    changed: int
    gains: dict[str, Maybe[GainSummary]]
    fresh_gain: Maybe[GainSummary]
    median_reward_given_up: Maybe[Estimate]
    declarations: Declared

    @property
    def choices(self) -> list[Choice]:
        """Of the searches that have a pick."""
        return [search.choice for search in self.searches if isinstance(search.choice, Choice)]


def band_of(search_rows: pd.DataFrame, thresholds: Thresholds) -> pd.DataFrame:
    """One search's rows within the band of its best reward, the highest reward first."""
    return search_rows.iloc[_band(tidy_rows(search_rows), thresholds).index]


def ranked_band(search_rows: pd.DataFrame, families: Sequence[str], thresholds: Thresholds) -> pd.DataFrame:
    """The band's rows that have every family's score, the best pick first.

    The order is by worst rank over the families, then mean rank, then reward, generation and id.
    """
    return search_rows.iloc[_ranked(_band(tidy_rows(search_rows), thresholds), families).index]


def screen(
    table: DesignTable, *, families: Sequence[str], thresholds: Thresholds, rejected: Rejected = frozenset()
) -> Screening:
    """`rejected` holds the (task, arm, seed, design) that must not be picked."""
    _check(families)
    rows, declarations = tidy_rows(table.rows), Declarations(table.declarations)
    held_out = tuple(family for family in HELD_OUT_FAMILIES if family not in families)
    searches, compared, compared_bands = [], [], []
    lineages: dict[int, list[Choice]] = {}
    for (task, arm, seed), search in with_lineage(rows).groupby(SEARCH):
        band = _band(search, thresholds)
        ranked = _ranked(band, families)
        refused = tuple(design for design in band["design"] if (task, arm, seed, design) in rejected)
        choice = _choice(search, band, ranked, refused, families, held_out, declarations, thresholds)
        unmeasured, name = len(band) - len(ranked), search["search"].iloc[0]
        untrained, is_plain = int(search[REWARD].isna().sum()), bool((search["selection"] == REWARD_ONLY).all())
        searches.append(
            ScreenedSearch(task, arm, int(seed), name, len(band), unmeasured, refused, choice, untrained, is_plain)
        )
        if isinstance(choice, Choice) and len(band) > 1:
            compared.append(choice)
            compared_bands.append(band)
            lineages.setdefault(search["lineage"].iloc[0], []).append(choice)
    in_bands = pd.concat(compared_bands) if compared else rows.iloc[:0]

    @or_not_computable
    def pooled(column: str, value_of: Callable[[Choice], Maybe[float]]) -> list[float]:
        """A value for each lineage, since searches that share bodies are one piece of evidence."""
        require_count(len(lineages), 1, "search with a pick from a band of several designs")
        for _, task_rows in in_bands[column_or_nan(in_bands, column).notna()].groupby("task"):
            declarations.require_uniform(task_rows, REWARD, column)
        means = []
        for choices in lineages.values():
            if values := [each for each in map(value_of, choices) if isinstance(each, float)]:
                means.append(float(np.mean(values)))
        if not means:
            value_or_stop(value_of(compared[0]))  # passes on the reason why the first has no value
        return means

    @or_not_computable
    def summary(column: str, gain_of: Callable[[Choice], Maybe[float]], tested: bool) -> GainSummary:
        gains = value_or_stop(pooled(column, gain_of))
        median, mean = value_or_stop(median_over(gains, "search")), value_or_stop(skewed_mean(gains))
        return GainSummary(median, sign_test(gains) if tested else None, mean)

    def gain_under(family: str) -> Maybe[GainSummary]:
        return summary(competence(family), lambda choice: choice.gains[family], tested=family in held_out)

    return Screening(
        tuple(families),
        held_out,
        thresholds,
        tuple(searches),
        len(compared),
        sum(choice.changed for choice in compared),
        {family: gain_under(family) for family in (*families, *held_out)},
        summary(fresh(families[0]), lambda choice: choice.fresh_gain, tested=True),
        mapped(pooled(REWARD, lambda choice: choice.reward_given_up), lambda costs: median_over(costs, "search")),
        declarations.summaries_by_column(rows),
    )


def _check(families: Sequence[str]) -> None:
    if isinstance(families, str) or not families:
        raise InputError(f"families is {families!r}; give a list of at least one family, like ['C2']")


def _band(search: pd.DataFrame, thresholds: Thresholds) -> pd.DataFrame:
    band = search[search[REWARD] >= thresholds.band_edge(search[REWARD].max())]
    return band.sort_values(REWARD, ascending=False, kind="stable")


def _ranked(band: pd.DataFrame, families: Sequence[str]) -> pd.DataFrame:
    _check(families)
    measured = band.reindex(columns=[competence(family) for family in families]).dropna()
    ranks = measured.rank(ascending=False, method="min").to_numpy()
    return band.loc[measured.index[np.lexsort((ranks.sum(axis=1), ranks.max(axis=1)))]]


@or_not_computable
def _choice(
    search: pd.DataFrame,
    band: pd.DataFrame,
    ranked: pd.DataFrame,
    refused: tuple[str, ...],
    families: Sequence[str],
    held_out: Sequence[str],
    declarations: Declarations,
    thresholds: Thresholds,
) -> Choice:
    if search[REWARD].isna().all():
        raise Unsupported("no design has a task reward, so there is no band to choose from")
    declarations.require_uniform(search, REWARD)
    if ranked.empty:
        raise Unsupported(f"no design in the band is measured under {' and '.join(families)}")
    declarations.require_uniform(ranked, *map(competence, families))
    allowed = ranked[~ranked["design"].isin(refused)]
    if allowed.empty:
        raise Unsupported("every measured design in the band failed retraining")
    pair = band.loc[[allowed.index[0], band.index[0]]]
    pick, highest = pair.iloc[0], pair.iloc[1]
    gains = {family: _gain(pair, competence(family), declarations) for family in (*families, *held_out)}
    fresh_gain = _gain(pair, fresh(families[0]), declarations)
    judged = competence(families[0]) if isinstance(fresh_gain, NotComputable) else fresh(families[0])
    noise = _noise(pair, families[0], judged, declarations, thresholds)
    given_up = float(highest[REWARD] - pick[REWARD])
    return Choice(_candidate(highest), _candidate(pick), given_up, gains, fresh_gain, noise)


def _candidate(row: pd.Series) -> Candidate:
    profile = {family: float(row[competence(family)]) for family in families_in(row.dropna().index)}
    scores = filter(is_score, row.index)
    unstable = tuple(column for column in scores if row.get(detail_column(UNSTABLE_BEST, column), 0) > 0)
    return Candidate(row["design"], row["body"], float(row[REWARD]), profile, unstable)


@or_not_computable
def _gain(pair: pd.DataFrame, column: str, declarations: Declarations) -> float:
    # An unchanged pick needs its score too, or a summary would count every zero but only some gains.
    pick, highest = column_or_nan(pair, column)
    if np.isnan(pick - highest):
        raise Unsupported(f"the pick or the highest-reward design has no {column}")
    declarations.require_uniform(pair, column)
    return float(pick - highest)


@or_not_computable
def _noise(pair: pd.DataFrame, family: str, column: str, declarations: Declarations, thresholds: Thresholds) -> Noise:
    if pair.index[0] == pair.index[1]:
        raise Unsupported("the pick is the highest-reward design")
    sd_column = detail_column(RESTART_SD, competence(family))
    difference, deviations = value_or_stop(_gain(pair, column, declarations)), column_or_nan(pair, sd_column)
    if deviations.isna().any():
        raise Unsupported(f"the pick or the highest-reward design has no {sd_column}")
    sampled = declarations.restart_count(pair.iloc[0], competence(family))
    require_count(sampled, 2, "restarts")
    averaged = declarations.restart_count(pair.iloc[0], column)
    margin = critical_difference(deviations.to_numpy(), sampled, averaged, thresholds.significance)
    return Noise(margin, abs(difference) <= margin)
