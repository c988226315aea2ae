"""How often each test of rcc.analysis raises a false alarm, and how often each interval holds the truth.

`python -m tests.analysis.simulation` prints the tables that docs/analysis.md sums up; words after it pick the rows
that hold them. `test_calibration.py` runs it in short.
Each trial draws data whose truth is known, and says whether the test fired or the interval held it.
"""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy import stats

from rcc.analysis.across_tasks import aggregates, as_shares
from rcc.analysis.arms import mean_of
from rcc.analysis.convergence import compare_samplers
from rcc.analysis.declarations import Declarations
from rcc.analysis.endpoints import endpoint, non_inferiority
from rcc.analysis.hitting import hitting
from rcc.analysis.matched_reward import at_matched_reward, pair_effect
from rcc.analysis.results import Estimate, Interval
from rcc.analysis.statistics import (
    correlation,
    critical_difference,
    improvement,
    mean_over_searches,
    median_over,
    reliability,
    sign_test,
    skewed_mean,
    welch,
)
from rcc.analysis.stress import compare_arms, rank_sum_p
from rcc.analysis.table import Pairing
from rcc.analysis.thresholds import Thresholds

THRESHOLDS = Thresholds()
UNDECLARED = Declarations({})
C2 = "competence.C2"


@dataclass(frozen=True)
class Case:
    subject: str
    data: str
    trial: Callable[[np.random.Generator], bool]
    holds: bool = True
    """False where the docs state a shortfall."""
    runs: int = 2000
    """In the full simulation. Fewer mark a slow trial, which runs a whole analysis."""

    @property
    def quick_runs(self):
        """A dozen of a slow trial catch only a gross fault, such as taking relatives for independent."""
        return self.runs // 10 if self.runs >= 2000 else 12

    def count(self, runs):
        rng = np.random.default_rng(list(f"{self.subject} {self.data}".encode()))
        return sum(bool(self.trial(rng)) for _ in range(runs))


def fires(p):
    return isinstance(p, float) and p < THRESHOLDS.significance


def covers(estimate, truth):
    return isinstance(estimate.interval, Interval) and estimate.interval.low <= truth <= estimate.interval.high


# Non-inferiority. Each arm loses exactly the margin of 5%.


def noisy_pairs(rng, pairs):
    return 8 * np.array([0.95, 1]) * rng.lognormal(0, 0.2, (pairs, 2))


def additive_pairs(rng, pairs):
    return 8 * np.array([0.95, 1]) + rng.normal(0, 1.2, (pairs, 2))


def rare_losses(rng, pairs):
    """Most pairs tie, and a few lose a quarter of the reward, as in the paper."""
    loses = rng.random(pairs) < math.log(0.95) / math.log(0.75)
    return 8 * np.column_stack([np.where(loses, 0.75, 1), np.ones(pairs)]) * rng.lognormal(0, 0.005, (pairs, 2))


def non_inferior(draw, pairs, rng):
    return non_inferiority(dict(enumerate(draw(rng, pairs).tolist())), THRESHOLDS)


def passes(draw, pairs, rng):
    return non_inferior(draw, pairs, rng).passed is True


def passes_the_papers_test(draw, pairs, rng):
    return fires(non_inferior(draw, pairs, rng).test.p)


def covers_typical_change(draw, pairs, rng):
    return covers(non_inferior(draw, pairs, rng).typical_change, -0.05)


# Arms that are alike. The designs of a search share its level, as relatives do.


def search(rng, arm, seed, size=12, kinship=0.5, lowest=1, curve=0.0):
    reward = rng.uniform(lowest, 9, size)
    columns = {"design": [f"{arm}-{seed}-{n}" for n in range(size)], "arm": arm, "seed": seed, "selected_on": ""}
    for family in ("C2", "C3"):
        noise = math.sqrt(kinship) * rng.normal() + math.sqrt(1 - kinship) * rng.normal(size=size)
        columns[f"competence.{family}"] = 0.3 * reward + curve * reward**2 + noise
    return pd.DataFrame(columns | {"selection": arm, "task_reward": reward})


def differ_at_matched_reward(rng, lowest=1, **settings):
    pairs = {
        seed: (search(rng, "a", seed, lowest=lowest, **settings), search(rng, "r", seed, **settings))
        for seed in range(5)
    }
    found = at_matched_reward(Pairing("Walker-v0", "a", "r", pairs), UNDECLARED, THRESHOLDS)
    return any(effect.established for effect in found.effects.values())


def one_pair_differs(kinship, rng):
    return fires(pair_effect(search(rng, "a", 0, 30, kinship), search(rng, "r", 0, 30, kinship), C2).design_level_p)


def differ_under_stress(rng, kinship=0.5):
    def rows(arm, seed):
        shares = math.sqrt(kinship) * rng.normal(size=(2, 1)) + math.sqrt(1 - kinship) * rng.normal(size=(2, 4))
        where = {"design": [f"{arm}{seed}{n}" for n in range(4)] * 2, "arm": arm, "seed": seed, "declaration": ""}
        conditions = {"group": "driver", "condition": ["noise"] * 4 + ["latency"] * 4}
        return pd.DataFrame(where | conditions | {"value": shares.ravel(), "compared": shares.ravel()})

    pairing = Pairing("Walker-v0", "a", "r", {seed: (rows("a", seed), rows("r", seed)) for seed in range(5)})
    return any(fires(each.p) for each in compare_arms(pairing, UNDECLARED).differences.values())


def ranks_differ(kinship, rng):
    arms = math.sqrt(kinship) * rng.normal(size=(2, 5, 1)) + math.sqrt(1 - kinship) * rng.normal(size=(2, 5, 4))
    return fires(rank_sum_p(arms[0].ravel(), arms[1].ravel()))


def alike_searches(rng, pairs, spread):
    """Each climbs to a best reward of its own, with `spread` as the sd of its logarithm."""

    def climb():
        reward = np.array([1, 4, 8]) * rng.lognormal(0, spread)
        return pd.DataFrame({"generation": [0, 1, 2], "task_reward": reward, C2: rng.normal(size=3)})

    return {seed: (climb(), climb()) for seed in range(pairs)}


def meets_the_bar(rng):
    return endpoint(alike_searches(rng, 5, 0.0), C2, THRESHOLDS).passed is True


def reaches_the_band_less(rng):
    return fires(hitting(alike_searches(rng, 10, 0.2), THRESHOLDS).race.fisher_p)


def samplers_differ(rng):
    returns = rng.uniform(1, 6, (40, 1, 1)) * rng.random((2, 40, 3, 8))
    return fires(compare_samplers(*returns).design_level_p)


def screening_gains(lineages, rng):
    gains = rng.normal(size=lineages) * (rng.random(lineages) < 0.8)  # an unchanged pick gains 0
    return fires(sign_test(gains.tolist()).p)


def beyond_noise(rng, ratio=1, band=2, is_fresh=True):
    """Equally competent designs at three restarts. The first has the highest reward, and `ratio` times the noise."""
    restarts = rng.normal(size=(2, band, 3)) * np.array([ratio] + [1] * (band - 1))[:, None]
    pick = 1 + restarts[0, 1:].mean(axis=1).argmax()
    scores = restarts[int(is_fresh)].mean(axis=1)
    margin = critical_difference(restarts[0, [0, pick]].std(axis=1, ddof=1), 3, 3, THRESHOLDS.significance)
    return abs(scores[pick] - scores[0]) > margin


# Intervals.


def covers_mean(count, is_skewed, rng):
    values = rng.exponential(size=count) - 1 if is_skewed else rng.normal(size=count)
    return covers(mean_over_searches(values), 0)


def covers_median(count, unit, rng):
    return covers(median_over(rng.lognormal(size=count), unit), 1)


def covers_median_of_relatives(rng):
    return covers(median_over((rng.normal(size=(2, 1)) + rng.normal(size=(2, 20))).ravel(), "design"), 0)


def correlated(rng, count, r=0.6):
    first, other = rng.normal(size=(2, count))
    return np.array([first, r * first + math.sqrt(1 - r * r) * other])


def covers_correlation(method, lineages, size, kinship, rng):
    lineage = np.repeat(np.arange(lineages), size)
    shared, own = correlated(rng, lineages)[:, lineage], correlated(rng, len(lineage))
    x, y = math.sqrt(kinship) * shared + math.sqrt(1 - kinship) * own
    return covers(correlation(x, y, lineage, method), 0.6 if method == "pearson" else 6 / math.pi * math.asin(0.3))


def covers_skewed_correlation(lineages, rng):
    x, y = np.exp(0.5 * correlated(rng, 120))
    return covers(correlation(x, y, np.arange(120) % lineages, "pearson"), math.expm1(0.15) / math.expm1(0.25))


def covers_icc(which, is_skewed, rng):
    designs = rng.exponential(size=(40, 1)) if is_skewed else rng.normal(size=(40, 1))
    scores = designs + rng.normal(0, 0.1, 3) + rng.normal(0, 0.4, (40, 3))
    truth = 1 / (1 + (0.1**2 + 0.4**2) / (3 if which == "mean" else 1))
    return covers(getattr(reliability(scores, 0.8), which), truth)


def covers_screening_gain(count, mean, rng):
    """Half of the picks do not change. The others gain a little or a lot, and are measured with noise."""
    gains = (rng.random(count) < 0.5) * (rng.exponential(size=count) + rng.normal(0, 0.3, count))
    return covers(mean(gains), 0.5) if gains.any() else covers_screening_gain(count, mean, rng)


# Two arms. A search's best is the highest of 30 designs, or with `plateau` it stalls near 6 unless it jumps to 9.


def best_rewards(rng, shape, plateau=False):
    """(2, *shape). The first arm is better, and varies more."""
    if plateau:
        jumps = rng.random((*shape, 2)) < [0.5, 0.3]
        return np.moveaxis(6 + 3 * jumps + rng.normal(0, 0.3, jumps.shape), -1, 0)
    return np.moveaxis(rng.normal(size=(*shape, 2, 30)).max(axis=-1) * [2, 1] + [3.5, 5], -1, 0)


@cache
def population(plateau=False):
    return best_rewards(np.random.default_rng(0), (40_000,), plateau)


@cache
def true_chance(plateau):
    return stats.mannwhitneyu(*population(plateau)).statistic / population(plateau)[0].size ** 2


def covers_arm(seeds, plateau, rng):
    return covers(mean_of(best_rewards(rng, (seeds,), plateau)[1]), population(plateau)[1].mean())


def covers_difference(seeds, paired, plateau, rng):
    ours, theirs = best_rewards(rng, (seeds,), plateau)
    found = mean_of(ours - theirs) if paired else Estimate(0, seeds, welch(ours, theirs)[0])
    return covers(found, np.subtract(*population(plateau).mean(axis=1)))


def covers_chance(tasks, seeds, plateau, rng):
    found, _ = improvement(list(zip(*best_rewards(rng, (tasks, seeds), plateau), strict=True)))
    return covers(found, true_chance(plateau))


def chance_differs(tasks, seeds, rng):
    return fires(improvement(rng.normal(size=(tasks, 2, seeds)))[1])


def by_percentiles(by_task):
    """The mean over tasks with rliable's stratified bootstrap, for comparison."""
    drawn = np.mean(
        [np.random.default_rng(n).choice(each, (2000, len(each))) for n, each in enumerate(by_task)], (0, 2)
    )
    return SimpleNamespace(mean=Estimate(0, 0, Interval(*np.quantile(drawn, [0.025, 0.975]), "search")))


def covers_aggregate(which, tasks, seeds, rng, aggregates=aggregates):
    """Tasks differ in how far up their rewards lie. The truth is in the shares that the study's own searches set."""
    lifts, drawn = np.linspace(-4, 4, tasks)[:, None], best_rewards(rng, (tasks, seeds))
    ours, everyone = drawn[0] + lifts, population()[0, :2000] + lifts
    seen = (np.concatenate(drawn, axis=1) + lifts).tolist()
    shares = np.array([as_shares(*each) for each in zip(everyone, seen, strict=True)])
    means = shares.mean(axis=1)
    truth = {"iqm": stats.trim_mean(shares.ravel(), 0.25), "median": np.median(means), "mean": means.mean()}[which]
    return covers(getattr(aggregates([as_shares(*each) for each in zip(ours, seen, strict=True)]), which), truth)


LEVELS = [
    *(Case("non-inferiority", f"{n} pairs, noise of 20%", partial(passes, noisy_pairs, n)) for n in (5, 20, 40)),
    Case("non-inferiority", "20 pairs, additive noise", partial(passes, additive_pairs, 20)),
    *(
        Case("non-inferiority", f"{n} pairs, rare large losses", partial(passes, rare_losses, n), holds=False)
        for n in (5, 40)
    ),
    *(
        Case("the paper's test", f"{n} pairs, noise of 20%", partial(passes_the_papers_test, noisy_pairs, n), False)
        for n in (20, 40)
    ),
    Case("arms at matched reward", "5 pairs of relatives, 2 families", differ_at_matched_reward, runs=500),
    Case(
        "arms at matched reward",
        "one arm crowds the top, and competence curves with reward",
        partial(differ_at_matched_reward, size=30, kinship=0.0, lowest=8, curve=0.1),
        runs=300,
    ),
    Case("one pair's regression†", "unrelated designs", partial(one_pair_differs, 0.0)),
    Case("one pair's regression†", "relatives", partial(one_pair_differs, 0.5), holds=False),
    Case("arms under stress", "5 pairs of relatives, 2 conditions", differ_under_stress, runs=500),
    Case("Mann-Whitney†", "unrelated designs", partial(ranks_differ, 0.0)),
    Case("Mann-Whitney†", "relatives", partial(ranks_differ, 0.5), holds=False),
    Case("Wilcoxon†", "40 unrelated designs", samplers_differ),
    *(Case("sign test", f"{n} lineages, some ties", partial(screening_gains, n)) for n in (8, 30)),
    Case("restart noise", "a fresh gain", beyond_noise, runs=10_000),
    Case("restart noise", "a fresh gain, one design 3 times as noisy", partial(beyond_noise, ratio=3), runs=10_000),
    Case("restart noise", "the gain that chose among 20", partial(beyond_noise, band=20, is_fresh=False), False),
    *(Case("chance to win", f"{t} tasks of {n} seeds", partial(chance_differs, t, n)) for t, n in ((2, 3), (8, 3))),
    Case("the bar of 4 wins in 5", "every search reaches the band", meets_the_bar, holds=False, runs=500),
    Case("Fisher's test of hitting", "10 pairs, noise of 20%", reaches_the_band_less, holds=False, runs=500),
]
COVERAGES = [
    *(Case("mean over searches", f"{n}, normal", partial(covers_mean, n, False), runs=10_000) for n in (5, 20)),
    *(Case("mean over searches", f"{n}, exponential", partial(covers_mean, n, True), False, 10_000) for n in (5, 20)),
    *(Case("an arm's mean", f"{n} seeds", partial(covers_arm, n, False)) for n in (3, 5)),
    Case("an arm's mean", "5 seeds, plateau", partial(covers_arm, 5, True), holds=False),
    *(Case("paired difference", f"{n} seeds", partial(covers_difference, n, True, False)) for n in (3, 5)),
    Case("paired difference", "5 seeds, plateau", partial(covers_difference, 5, True, True), holds=False),
    *(Case("Welch's difference", f"{n} seeds", partial(covers_difference, n, False, False)) for n in (3, 5)),
    *(Case("chance to win", f"{n} seeds", partial(covers_chance, 1, n, False)) for n in (3, 5, 10)),
    Case("chance to win", "5 seeds, plateau", partial(covers_chance, 1, 5, True)),
    Case("chance to win", "8 tasks of 3 seeds", partial(covers_chance, 8, 3, False)),
    *(
        Case(f"{name} over tasks", f"{t} tasks of {n} seeds", partial(covers_aggregate, name.lower(), t, n), runs=500)
        for name in ("IQM", "median", "mean")
        for t, n in ((3, 3), (3, 5), (8, 3))
    ),
    Case(
        "rliable's mean",
        "3 tasks of 3 seeds",
        partial(covers_aggregate, "mean", 3, 3, aggregates=by_percentiles),
        False,
        500,
    ),
    *(Case("gain from screening", f"{n} lineages", partial(covers_screening_gain, n, skewed_mean)) for n in (8, 20)),
    Case("gain from screening", "5 lineages", partial(covers_screening_gain, 5, skewed_mean), holds=False),
    Case("gain from screening", "8, by Student alone", partial(covers_screening_gain, 8, mean_of), holds=False),
    Case("typical change in reward", "5 pairs, noise of 20%", partial(covers_typical_change, noisy_pairs, 5)),
    Case("median over searches", "5, skewed", partial(covers_median, 5, "search"), holds=False),
    *(Case("median over searches", f"{n}, skewed", partial(covers_median, n, "search")) for n in (6, 20)),
    Case("median over designs†", "40 unrelated", partial(covers_median, 40, "design")),
    Case("median over designs†", "2 searches of 20 relatives", covers_median_of_relatives, holds=False),
    *(
        Case("Pearson's r", f"{n} lineages of 60 relatives", partial(covers_correlation, "pearson", n, 60, 0.5))
        for n in (5, 20)
    ),
    Case("Spearman's rho", "5 lineages of 60 relatives", partial(covers_correlation, "spearman", 5, 60, 0.5)),
    Case("Spearman's rho", "20 lineages of 60 relatives", partial(covers_correlation, "spearman", 20, 60, 0.5), False),
    Case("Pearson's r", "5 lineages, skewed scores", partial(covers_skewed_correlation, 5)),
    Case("Pearson's r†", "120 unrelated, normal", partial(covers_correlation, "pearson", 1, 120, 0.0)),
    Case("Pearson's r†", "120 unrelated, skewed", partial(covers_skewed_correlation, 1), holds=False),
    Case("Pearson's r†", "2 searches of 60 relatives", partial(covers_correlation, "pearson", 2, 60, 0.5), False),
    *(Case("Spearman's rho†", f"{n} unrelated", partial(covers_correlation, "spearman", 1, n, 0.0)) for n in (8, 40)),
    Case("ICC(2,1)†", "40 unrelated, normal", partial(covers_icc, "single", False)),
    Case("ICC(2,k)†", "40 unrelated, normal", partial(covers_icc, "mean", False)),
    Case("ICC(2,k)†", "40 unrelated, exponential", partial(covers_icc, "mean", True), holds=False),
]

if __name__ == "__main__":
    for heading, cases in (("test | data | false alarms", LEVELS), ("interval | data | coverage", COVERAGES)):
        print(f"\n| {heading} | runs |\n| --- | --- | --- | --- |")
        for case in cases:
            if all(word in f"{case.subject} {case.data}" for word in sys.argv[1:]):
                rate = f"{case.count(case.runs) / case.runs:.1%}"
                print(
                    f"| {case.subject} | {case.data} | {rate if case.holds else f'**{rate}**'} | {case.runs:,} |",
                    flush=True,
                )
