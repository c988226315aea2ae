import dataclasses
import json

import numpy as np
import pandas as pd
import pingouin
import pytest
from scipy import stats

from rcc.analysis.results import NotComputable, to_json
from rcc.analysis.statistics import (
    correlation,
    critical_difference,
    holm,
    mean_over_searches,
    median_over,
    reliability,
    sign_test,
    t_test,
)
from rcc.analysis.thresholds import Thresholds
from rcc.basics.errors import InputError

SHROUT_AND_FLEISS = np.array(
    [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], dtype=float
)


def test_icc_matches_shrout_and_fleiss():
    found = reliability(SHROUT_AND_FLEISS, bar=0.8)
    assert (round(found.single.value, 2), round(found.mean.value, 2), found.passed) == (0.29, 0.62, False)


@pytest.mark.parametrize("noise", [0.2, 1.0])
def test_icc_and_its_intervals_match_pingouin(noise):
    rng = np.random.default_rng(1)
    scores = rng.normal(size=(30, 1)) + rng.normal(0, noise, (30, 3)) + np.array([0, 0.2, 0.4])
    long = pd.DataFrame(scores).reset_index().melt("index")
    theirs = pingouin.intraclass_corr(long, "index", "variable", "value")
    found = reliability(scores, bar=0.8)
    for ours, (_, row) in zip((found.single, found.mean), theirs.iloc[[1, 4]].iterrows(), strict=True):
        assert ours.value == pytest.approx(row["ICC"])
        assert [ours.interval.low, ours.interval.high] == pytest.approx(row.iloc[-1], abs=0.006)


@pytest.mark.parametrize(
    ("scores", "reason"),
    [(np.ones((6, 3)), "same score"), (SHROUT_AND_FLEISS[:, :1], "2 restarts"), (np.eye(3), "5 designs")],
)
def test_icc_refuses_data_that_cannot_support_it(scores, reason):
    assert reason in reliability(scores, bar=0.8).reason


def test_restarts_that_agree_exactly_have_no_interval():
    found = reliability(np.tile(np.arange(6.0)[:, None], 3), bar=0.8)
    assert found.mean.value == pytest.approx(1)
    assert isinstance(found.mean.interval, NotComputable)


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_correlation_matches_pingouin_and_skips_missing_scores(method):
    x, noise = np.random.default_rng(0).normal(size=(2, 60))
    y = np.where(np.arange(60) < 5, np.nan, x + noise)
    ours, theirs = correlation(x, y, method=method), pingouin.corr(x, y, method=method).iloc[0]
    assert (ours.value, ours.count, ours.interval.unit) == (pytest.approx(theirs["r"]), 55, "design")
    # Pingouin rounds, and does not widen the interval for ranks.
    slack = 0.006 if method == "pearson" else 0.03
    assert [ours.interval.low, ours.interval.high] == pytest.approx(theirs.iloc[2], abs=slack)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_few_designs_in_the_same_order_do_not_prove_a_perfect_correlation(sign):
    ranks = np.arange(7)
    perfect, swapped = correlation(ranks, sign * ranks), correlation(ranks, sign * ranks[[1, 0, 2, 3, 4, 5, 6]])
    ours, theirs = (sorted([sign * each.interval.low, sign * each.interval.high]) for each in (perfect, swapped))
    assert perfect.value == pytest.approx(sign)
    assert ours == pytest.approx([theirs[0], 1])
    assert ours[0] < 0.7


def test_relatives_do_not_narrow_an_interval():
    rng = np.random.default_rng(0)
    lineages = np.repeat(np.arange(8), 50)
    x, y = rng.normal(size=(2, 8))[:, lineages] + rng.normal(0, 0.05, (2, 400))
    by_design, by_search = correlation(x, y).interval, correlation(x, y, lineages).interval
    assert by_search.unit == "search"
    assert by_search.high - by_search.low > 4 * (by_design.high - by_design.low)


def test_the_interval_over_lineages_is_the_jackknife_of_fishers_z():
    rng = np.random.default_rng(0)
    lineages = rng.integers(0, 6, 200)
    x, y = rng.normal(size=(2, 6))[:, lineages] + rng.normal(0, 0.3, (2, 200))
    z = np.arctanh(np.corrcoef(x, y)[0, 1])
    left_out = np.arctanh([np.corrcoef(x[lineages != each], y[lineages != each])[0, 1] for each in range(6)])
    expected = np.tanh(stats.t.interval(0.95, 5, z, np.sqrt(5 / 6 * ((left_out - z) ** 2).sum())))
    found = correlation(x, y, lineages, "pearson").interval
    assert [found.low, found.high] == pytest.approx(expected)


def test_a_mean_has_students_interval_from_five_searches_that_differ():
    values = [0.3, -0.1, 0.8, 0.2, 0.5]
    found = mean_over_searches(values).interval
    assert (found.low, found.high) == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    assert isinstance(mean_over_searches(values[:4]).interval, NotComputable)
    assert isinstance(mean_over_searches([1.0] * 5).interval, NotComputable)


def test_the_median_of_five_searches_owns_up_to_its_level():
    five, ten = (median_over(np.arange(count), "search").interval for count in (5, 10))
    assert (five.low, five.high, five.level) == (0, 4, 0.9375)
    assert (ten.low, ten.high, ten.level) == (1, 8, 0.95)
    assert isinstance(median_over(np.arange(4), "search").interval, NotComputable)
    assert isinstance(median_over(np.arange(5), "design").interval, NotComputable)


def test_restarts_that_agree_exactly_leave_no_noise():
    assert critical_difference(np.zeros(2), 3, 3, 0.05) == 0


def test_holm_matches_pingouin_and_skips_tests_that_did_not_run():
    gap = NotComputable("no data")
    first, skipped, *rest = holm([0.04, gap, 0.01, 0.03])
    assert skipped is gap
    assert [first, *rest] == pytest.approx(pingouin.multicomp([0.04, 0.01, 0.03], method="holm")[1])


def test_ties_take_no_side_in_the_sign_test():
    found = sign_test([1, 2, 3, 0, 0])
    assert (found.higher, found.lower, found.ties, found.p) == (3, 0, 2, 0.125)


def test_a_t_test_needs_spread_beyond_rounding_error():
    assert isinstance(t_test([0.3, 0.1 + 0.2, 0.3]), NotComputable)


def test_json_is_unrounded_and_never_holds_nan():
    assert to_json({1: (1 / 3, NotComputable("why"))}) == {"1": [1 / 3, {"not_computable": "why"}]}
    assert "not_computable" in to_json(float("nan"))


@pytest.mark.parametrize(
    "change",
    [
        {"band": 5},
        {"band": "0.1"},
        {"icc_floor": float("nan")},
        {"pairs_needed": 1},
        {"significance": 0},
        {"retention_floor": 0},
        {"noninferiority_margin": 1},
    ],
)
def test_a_threshold_out_of_range_is_named(change):
    with pytest.raises(InputError, match=next(iter(change))):
        Thresholds(**change)


def test_a_bar_fits_a_walkers_task_or_one_for_which_it_was_set():
    assert Thresholds().bar_fits("competence_floor", "Walker-v0")
    assert not Thresholds().bar_fits("competence_floor", "Jumper-v0")
    assert Thresholds(competence_floor=0.1).bar_fits("competence_floor", "Jumper-v0")
    confirmed = Thresholds().changed({"competence_floor": 0.5}).changed({"band": 0.1})
    stored = Thresholds(**json.loads(json.dumps(dataclasses.asdict(confirmed))))
    assert stored == confirmed
    assert stored.bar_fits("competence_floor", "Jumper-v0")
    assert not stored.bar_fits("retention_floor", "Jumper-v0")
