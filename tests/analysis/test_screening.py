import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rcc.analysis.results import NotComputable
from rcc.analysis.screening import band_of, ranked_band, screen
from rcc.analysis.thresholds import Thresholds
from rcc.basics.errors import InputError
from tests import planted

THRESHOLDS = Thresholds()


def screened(table, **options):
    return screen(planted.table(table), families=["C2"], thresholds=THRESHOLDS, **options)


@pytest.fixture
def search():
    designs = [("top", 10, 1, 1), ("sharp", 9.8, 5, 0), ("even", 9.6, 4, 4), ("outside", 9.4, 9, 9)]
    return pd.DataFrame([planted.row(name, reward, C2=c2, C3=c3) for name, reward, c2, c3 in designs])


def test_table_two():
    found = screened(planted.table_two())
    c3, c3p = found.gains["C3"], found.gains["C3p"]
    assert (len(found.searches), found.offering_choice, found.changed) == (9, 8, 8)
    assert (c3.signs.higher, c3.median.count, c3.median.value) == (7, 8, pytest.approx(1.37))
    assert (c3p.signs.higher, c3p.median.value, round(c3p.signs.p, 2)) == (6, pytest.approx(1.315), 0.14)
    assert found.gains["C2"].signs is None
    assert round(found.median_reward_given_up.value, 2) == 0.01
    by_search = {(each.task, each.arm, each.seed): each for each in found.searches}
    for task, arm, seed, band, *numbers in planted.TABLE_TWO:
        row = by_search[task, arm, seed]
        assert [row.band_size, *row.choice.gains.values(), row.choice.reward_given_up] == pytest.approx(
            [band, *numbers]
        )


def test_one_family_ranks_by_score_and_several_by_worst_rank(search):
    assert ranked_band(search, ["C2"], THRESHOLDS)["design"].tolist() == ["sharp", "even", "top"]
    assert ranked_band(search, ["C2", "C3"], THRESHOLDS)["design"].tolist() == ["even", "sharp", "top"]
    assert ranked_band(search, ["ID"], THRESHOLDS).empty


def test_a_tie_goes_to_the_higher_reward_whatever_the_row_order(search):
    tied = search.assign(**{"competence.C2": 1.0}).iloc[::-1]
    assert ranked_band(tied, ["C2"], THRESHOLDS)["design"].tolist() == ["top", "sharp", "even"]


def test_the_band_lies_under_a_negative_best_reward(search):
    band = band_of(search.assign(task_reward=[-1.04, -1, -1.06, np.nan]), THRESHOLDS)
    assert band["design"].tolist() == ["sharp", "top"]


def test_a_rejected_pick_gives_way_to_the_next_until_none_is_left(search):
    def choice(*designs):
        rejected = {(planted.TASK, "reward", 0, design) for design in designs}
        return screened(search, rejected=rejected).searches[0].choice

    assert choice("sharp").pick.design == "even"
    assert choice("top").highest_reward.design == "top"
    assert "failed retraining" in choice("sharp", "even", "top").reason


def test_noise_is_judged_on_the_fresh_gain_where_there_is_one(search):
    search["restart_sd.C2"] = [0.3, 0.4, 0.1, 0.1]
    assert not screened(planted.declared(search)).searches[0].choice.noise.within
    search["fresh.C2"] = [2.0, 2.2, np.nan, np.nan]
    choice = screened(planted.declared(search)).searches[0].choice
    assert (choice.fresh_gain, choice.noise.within) == (pytest.approx(0.2), True)
    assert stats.ttest_ind_from_stats(choice.noise.margin, 0.4, 3, 0, 0.3, 3, equal_var=False).pvalue == pytest.approx(
        0.05
    )
    assert "does not declare" in screened(search).searches[0].choice.noise.reason


def test_an_unmeasured_family_has_no_gain_even_when_the_pick_is_unchanged(search):
    found = screened(search.assign(**{"competence.C2": 1.0}))
    assert found.gains["C3"].signs.ties == 1
    assert isinstance(found.gains["C3p"], NotComputable)


def test_a_comparison_that_paired_arms_share_counts_once(search):
    found = screened(pd.concat([search, search.assign(arm="nsga2")]))
    assert (found.offering_choice, found.gains["C3"].median.count) == (2, 1)


def test_searches_that_share_a_body_give_one_gain_even_when_their_picks_differ(search):
    other = search.assign(arm="nsga2").query("design != 'sharp'")
    gain = screened(pd.concat([search, other])).gains["C3"]
    assert (gain.median.count, gain.median.value, gain.mean.value) == (1, 1.0, 1.0)


def test_the_mean_gains_interval_is_students_widened_on_the_side_of_the_large_gains():
    gains = np.array([0, 0, 0, 0.4, 0.5, 0.7, 0.9, 2.6])
    rows = [
        planted.row(f"{name}{seed}", reward, seed=seed, C2=score, fresh__C2=score)
        for seed, gain in enumerate(gains)
        for name, reward, score in (("top", 10, 1), ("next", 9.9, 1 + gain))
    ]
    found, student = screened(pd.DataFrame(rows)).fresh_gain.mean, stats.ttest_1samp(gains, 0).confidence_interval()
    # Willink (2005), as he writes it.
    lean, t = stats.skew(gains, bias=False) / (6 * 8**0.5), stats.t.ppf(0.025, 7)
    high = gains.mean() - stats.sem(gains) * (np.cbrt(1 + 6 * lean * (t - lean)) - 1) / (2 * lean)
    assert (found.value, found.interval.low, found.interval.high) == pytest.approx((gains.mean(), student.low, high))
    assert high > student.high


def test_searches_under_different_declarations_are_screened_but_not_pooled(search):
    table = planted.declared(pd.concat([search, search.assign(seed=1)], ignore_index=True))
    table.loc[table["seed"] == 1, "declaration.C2"] = "other"
    found = screened(table)
    assert [each.choice.pick.design for each in found.searches] == ["sharp", "sharp"]
    assert "(m-C2, other)" in found.gains["C2"].reason
    table.loc[0, "declaration.C2"] = "other"
    assert "(m-C2, other)" in screened(table).searches[0].choice.reason


def test_families_must_be_a_list(search):
    with pytest.raises(InputError, match="list"):
        screen(planted.table(search), families="C2", thresholds=THRESHOLDS)
