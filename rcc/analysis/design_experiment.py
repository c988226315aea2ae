"""Whether selecting on competence finds bodies that a reward-only search of the same seed misses."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from rcc.analysis.declarations import Declarations, Declared
from rcc.analysis.endpoints import (
    Ceilings,
    Contest,
    Endpoint,
    NonInferiority,
    Searches,
    bands,
    best_rewards,
    ceilings,
    endpoint,
    non_inferiority,
)
from rcc.analysis.hitting import Hitting, hitting
from rcc.analysis.results import Estimate, Maybe, NotComputable, Unsupported, or_not_computable, value_or_stop
from rcc.analysis.statistics import correlation
from rcc.analysis.table import Pairing, column_or_nan, tidy_rows, trained_pairings
from rcc.analysis.thresholds import Thresholds
from rcc.options.groups import HELD_OUT_FAMILIES
from rcc.table import RETRAINED, REWARD, competence, fresh


@dataclass(frozen=True)
class CensoredSearch:
    """A search that ended outside the band. Its reward-only partner must be extended along with it."""

    task: str
    arm: str
    seed: int
    search: str
    generations: int
    """The number of its last generation."""
    reference: str


@dataclass(frozen=True)
class FrontPoint:
    design: str
    reward: float
    score: float
    origin: Literal["arm", "reference", "both"]


@dataclass(frozen=True)
class Union:
    """The designs of all the paired searches that no other beats on both reward and competence."""

    column: str
    points: tuple[FrontPoint, ...]


@dataclass(frozen=True)
class Retraining:
    """The endpoint again, on the front alone, with its rewards at twice the training budget."""

    designs: int
    endpoint: Endpoint
    ceilings: dict[int, Maybe[Ceilings]]
    largest_ceiling_shift: float


@dataclass(frozen=True)
class HeldOut:
    """The endpoint again, under a family that no search selected on."""

    endpoint: Endpoint
    rho: Maybe[Estimate]
    """With the declared family, over the designs in the bands."""
    compared: int
    same_sign: int


@dataclass(frozen=True)
class DesignExperiment:
    task: str
    arm: str
    reference: str
    pairs: int
    remeasured: bool
    """Whether every design in the bands has a score at fresh restarts, which the endpoint then uses."""
    endpoint: Maybe[Endpoint]
    non_inferiority: Maybe[NonInferiority]
    hitting: Maybe[Hitting]
    union: Maybe[Union]
    retraining: Maybe[Retraining]
    held_out: dict[str, Maybe[HeldOut]]
    censored: tuple[CensoredSearch, ...]
    declarations: Declared


def band_rows(table: pd.DataFrame, thresholds: Thresholds) -> pd.DataFrame:
    """The rows of paired searches that need fresh restarts and the held-out families."""
    return _rows_at(table, [_bands(pairing.searches, thresholds) for pairing in trained_pairings(tidy_rows(table))])


def front_rows(table: pd.DataFrame, family: str, thresholds: Thresholds) -> pd.DataFrame:
    """The rows of paired searches to retrain. Add the bands' fresh scores first: they name the winners."""
    return _rows_at(table, [_fronts(pairing, family, thresholds) for pairing in trained_pairings(tidy_rows(table))])


def design_experiment(
    pairing: Pairing, family: str, declarations: Declarations, thresholds: Thresholds
) -> DesignExperiment:
    rows, searches = pairing.rows, pairing.searches
    in_band = _joined(_bands(searches, thresholds))
    fronts = _fronts(pairing, family, thresholds)

    @or_not_computable
    def endpoint_under(column: str) -> Endpoint:
        declarations.require_uniform(rows, REWARD)
        declarations.require_uniform(in_band, column)
        return endpoint(searches, column, thresholds)

    @or_not_computable
    def held_out(other: str) -> HeldOut:
        if other in set(rows.loc[rows["arm"] == pairing.arm, "selected_on"]):
            raise Unsupported(f"the search selected on {other}, so it is not held out")
        return _held_out(value_or_stop(primary), value_or_stop(endpoint_under(competence(other))), in_band)

    primary = endpoint_under(_best_column(in_band, family))
    reward_kept: Maybe[NonInferiority]
    try:
        declarations.require_uniform(rows, REWARD)
        hits, reward_kept = hitting(searches, thresholds), non_inferiority(best_rewards(searches), thresholds)
    except Unsupported as cause:
        hits = reward_kept = NotComputable(str(cause))
    return DesignExperiment(
        pairing.task,
        pairing.arm,
        pairing.reference,
        len(searches),
        _best_column(in_band, family) == fresh(family),
        primary,
        reward_kept,
        hits,
        _union(pairing, _joined(fronts), family, declarations),
        _retraining(fronts, family, declarations, thresholds),
        {other: held_out(other) for other in HELD_OUT_FAMILIES if other != family},
        _censored(pairing, hits) if isinstance(hits, Hitting) else (),
        declarations.summaries_by_column(rows),
    )


def non_dominated(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """The rows that no other beats on one of reward and `column` and matches on the other."""
    points = pd.DataFrame({"reward": rows[REWARD], "score": column_or_nan(rows, column)}).dropna()
    best = points.groupby("reward")["score"].max().iloc[::-1]
    front = best[best > best.cummax().shift(fill_value=-np.inf)]
    on_front = points[points["score"] == front.reindex(points["reward"]).to_numpy()]
    return rows.loc[on_front.sort_values("reward", ascending=False, kind="stable").index]


def _bands(searches: Searches, thresholds: Thresholds, reward: str = REWARD) -> Searches:
    return {seed: bands(*pair, thresholds, reward) for seed, pair in searches.items()}


def _joined(searches: Searches) -> pd.DataFrame:
    return pd.concat([rows for pair in searches.values() for rows in pair])


def _rows_at(table: pd.DataFrame, chosen: list[Searches]) -> pd.DataFrame:
    return table.iloc[sorted({position for searches in chosen for position in _joined(searches).index})]


def _best_column(rows: pd.DataFrame, family: str) -> str:
    """Fresh scores only if all the rows have one: those that selection saw are biased upwards."""
    return fresh(family) if len(rows) and column_or_nan(rows, fresh(family)).notna().all() else competence(family)


def _fronts(pairing: Pairing, family: str, thresholds: Thresholds) -> Searches:
    """Each search's non-dominated designs, its highest reward, and the best design of its band."""
    in_band = _bands(pairing.searches, thresholds)
    column = _best_column(_joined(in_band), family)

    def front(search: pd.DataFrame, band: pd.DataFrame) -> pd.DataFrame:
        highest_reward = search[REWARD].dropna().nlargest(1).index
        best_of_band = column_or_nan(band, column).dropna().nlargest(1).index
        return search.loc[non_dominated(search, competence(family)).index.union(highest_reward.union(best_of_band))]

    return {
        seed: (front(ours, in_band[seed][0]), front(theirs, in_band[seed][1]))
        for seed, (ours, theirs) in pairing.searches.items()
    }


def _held_out(primary: Endpoint, other: Endpoint, in_band: pd.DataFrame) -> HeldOut:
    gains = [
        (first.gain, second.gain)
        for first, second in zip(primary.contests.values(), other.contests.values(), strict=True)
        if isinstance(first, Contest) and isinstance(second, Contest)
    ]
    agree = [bool(np.sign(a) == np.sign(b)) for a, b in gains if a is not None and b is not None]
    designs = in_band.drop_duplicates("design")
    rho = correlation(designs[primary.column], designs[other.column], designs["seed"])
    return HeldOut(other, rho, len(agree), sum(agree))


@or_not_computable
def _union(pairing: Pairing, front: pd.DataFrame, family: str, declarations: Declarations) -> Union:
    rows, column = pairing.rows, _best_column(front, family)
    declarations.require_uniform(rows, REWARD)
    declarations.require_uniform(front if column == fresh(family) else rows, column)
    if front.dropna(subset=[REWARD, column])["arm"].nunique() < 2:
        raise Unsupported(f"one of the arms has no design with a reward and {column}")
    shared = rows.groupby("design")["arm"].nunique() > 1
    points = []
    for _, row in non_dominated(front, column).drop_duplicates("design").iterrows():
        origin: Literal["arm", "reference", "both"] = "arm" if row["arm"] == pairing.arm else "reference"
        if shared[row["design"]]:
            origin = "both"
        points.append(FrontPoint(row["design"], float(row[REWARD]), float(row[column]), origin))
    return Union(column, tuple(points))


@or_not_computable
def _retraining(fronts: Searches, family: str, declarations: Declarations, thresholds: Thresholds) -> Retraining:
    front = _joined(fronts)
    missing = int(column_or_nan(front, RETRAINED).isna().sum())
    if missing:
        raise Unsupported(f"{missing} of the {len(front)} designs of the front have not been retrained")
    declarations.require_uniform(front, REWARD, RETRAINED)
    in_band = _joined(_bands(fronts, thresholds, RETRAINED))
    column = _best_column(in_band, family)
    declarations.require_uniform(in_band, column)
    best = front.groupby(["arm", "seed"])[[REWARD, RETRAINED]].max()
    return Retraining(
        len(front),
        endpoint(fronts, column, thresholds, RETRAINED),
        {seed: ceilings(*pair, thresholds) for seed, pair in best_rewards(fronts, RETRAINED).items()},
        float((best[RETRAINED] - best[REWARD]).abs().max()),
    )


def _censored(pairing: Pairing, found: Hitting) -> tuple[CensoredSearch, ...]:
    names = {seed: ours["search"].iloc[0] for seed, (ours, _) in pairing.searches.items()}
    return tuple(
        CensoredSearch(pairing.task, pairing.arm, seed, names[seed], hit.generation, pairing.reference)
        for seed, (hit, _) in found.hits.items()
        if not hit.reached
    )
