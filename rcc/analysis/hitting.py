"""How soon each search of the design experiment reaches the band."""

from dataclasses import dataclass

import pandas as pd
from scipy import stats

from rcc.analysis.endpoints import Searches, bands
from rcc.analysis.results import Maybe, Unsupported, or_not_computable, require_count
from rcc.analysis.thresholds import Thresholds
from rcc.table import REWARD


@dataclass(frozen=True)
class Hit:
    generation: int
    """The first generation with a design in the band, or the last one run if `reached` is false."""
    reached: bool
    jump: float | None
    """How far the best reward rose in that generation; None if not reached, or reached at the start."""


@dataclass(frozen=True)
class Curve:
    """Kaplan and Meier's share of searches that have not reached the band, after each generation listed."""

    generations: tuple[int, ...]
    waiting: tuple[float, ...]
    censored_at: tuple[int, ...]


@dataclass(frozen=True)
class Race:
    """Over the pairs that did not start in the band. Each tuple is (the arm, the reward-only arm)."""

    pairs: int
    reached: tuple[int, int]
    reached_a_generation_earlier: tuple[int, int]
    fisher_p: float
    """One-sided, and descriptive: the reward-only arm sets the threshold, so it always reaches it."""
    curves: tuple[Curve, Curve]


@dataclass(frozen=True)
class Hitting:
    hits: dict[int, tuple[Hit, Hit]]
    """By seed: (the arm, the reward-only arm)."""
    started_in_band: tuple[int, ...]
    race: Maybe[Race]


@or_not_computable
def hitting(searches: Searches, thresholds: Thresholds) -> Hitting:
    """When each search first reached the band. One that never did is censored at its last generation."""
    hits, last = {}, {}
    for seed, (ours, theirs) in searches.items():
        if ours["generation"].isna().any() or theirs["generation"].isna().any():
            raise Unsupported("some designs have no generation")
        if ours[REWARD].count() and theirs[REWARD].count():
            arm_band, reference_band = bands(ours, theirs, thresholds)
            hits[seed] = _hit(ours, arm_band), _hit(theirs, reference_band)
            last[seed] = int(ours["generation"].max()), int(theirs["generation"].max())
    require_count(len(hits), 1, "pair of searches with task rewards")
    started = tuple(seed for seed, pair in hits.items() if any(h.reached and h.generation == 0 for h in pair))
    racing = [seed for seed in hits if seed not in started]
    return Hitting(hits, started, _race([hits[seed] for seed in racing], [last[seed] for seed in racing]))


def _hit(search: pd.DataFrame, band: pd.DataFrame) -> Hit:
    if band.empty:
        return Hit(int(search["generation"].max()), False, None)
    generation = int(band["generation"].min())
    before = search.loc[search["generation"] < generation, REWARD].dropna()
    after = band.loc[band["generation"] == generation, REWARD].max()
    return Hit(generation, True, float(after - before.max()) if len(before) else None)


@or_not_computable
def _race(hits: list[tuple[Hit, Hit]], last: list[tuple[int, int]]) -> Race:
    require_count(len(hits), 2, "pairs of searches that started outside the band")
    arm, reference = [ours for ours, _ in hits], [theirs for _, theirs in hits]
    reached = sum(hit.reached for hit in arm), sum(hit.reached for hit in reference)

    def earlier(side: int) -> int:
        pairs = zip(hits, last, strict=True)
        return sum(pair[side].reached and pair[side].generation < ends[side] for pair, ends in pairs)

    fisher = stats.fisher_exact([[count, len(hits) - count] for count in reached], "less")
    curves = _curve(arm), _curve(reference)
    return Race(len(hits), reached, (earlier(0), earlier(1)), float(fisher.pvalue), curves)


def _curve(hits: list[Hit]) -> Curve:
    censored = sorted(hit.generation for hit in hits if not hit.reached)
    times = stats.CensoredData([hit.generation for hit in hits if hit.reached], right=censored)
    survival = stats.ecdf(times).sf
    generations = tuple(survival.quantiles.astype(int).tolist())
    return Curve(generations, tuple(survival.probabilities.tolist()), tuple(censored))
