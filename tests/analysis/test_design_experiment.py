import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.duration.survfunc import SurvfuncRight

from rcc.analysis.declarations import Declarations
from rcc.analysis.design_experiment import band_rows, design_experiment, front_rows, non_dominated
from rcc.analysis.endpoints import non_inferiority
from rcc.analysis.results import NotComputable
from rcc.analysis.table import pairings, tidy_rows
from rcc.analysis.thresholds import Thresholds
from tests import planted

THRESHOLDS = Thresholds()


def experiment(table):
    (pairing,) = pairings(tidy_rows(table))
    return design_experiment(pairing, "C2", Declarations(planted.DECLARATIONS), THRESHOLDS)


@pytest.fixture(scope="module")
def paper():
    return experiment(planted.table_one())


def test_table_one(paper):
    found = paper.endpoint
    rows = [(round(c.threshold, 2), c.arm_band, c.reference_band, c.outcome) for c in found.contests.values()]
    assert rows == [
        (8.63, 14, 23, "win"),
        (8.62, 0, 3, "empty"),
        (8.63, 11, 2, "win"),
        (8.61, 0, 7, "empty"),
        (8.64, 1, 1, "win"),
    ]
    assert (paper.remeasured, found.wins, found.wins_needed, found.passed) == (True, 3, 4, False)
    assert round(found.median_gain.value, 2) == 0.72


def test_the_band_size_control_turns_one_win_into_a_coin_flip(paper):
    shares = [paper.endpoint.contests[seed].matched_win_share for seed in (0, 2, 4)]
    # Three of eleven designs beat the rival, so a draw of two wins with probability 1 - C(8,2) / C(11,2).
    assert shares == [1, pytest.approx(1 - 28 / 55, abs=0.01), 1]
    assert paper.endpoint.clean_wins == 2


def test_the_control_also_shrinks_a_larger_reward_only_band():
    rows = [planted.row("ours", 9, arm="nsga2", C2=2.5)]
    rows += [planted.row(f"d{score}", 9, C2=score) for score in (1, 2, 2.2, 3)]
    contest = experiment(pd.DataFrame(rows)).endpoint.contests[0]
    assert (contest.outcome, contest.matched_win_share) == ("loss", pytest.approx(0.75, abs=0.01))


def test_non_inferiority_is_not_shown(paper):
    found = paper.non_inferiority
    assert (round(found.test.t, 2), found.test.degrees, round(found.test.p, 2)) == (-0.86, 4, 0.78)
    ratios = [1, 1, 1, 0.77, 0.69]
    expected = stats.ttest_1samp(np.log(ratios), np.log(0.95), alternative="greater")
    assert (found.log_ratio_test.t, found.log_ratio_test.p) == pytest.approx((expected.statistic, expected.pvalue))
    assert found.typical_change.value == pytest.approx(stats.gmean(ratios) - 1)
    assert found.passed is False


def test_arms_that_lose_a_tenth_do_not_pass_on_noise_as_they_do_the_papers_test():
    best = {seed: (0.9 * 8 * luck, 8.0) for seed, luck in enumerate([0.5, 2] * 30)}
    found = non_inferiority(best, THRESHOLDS)
    assert found.test.p < 0.05
    assert (found.typical_change.value, found.passed) == (pytest.approx(-0.1), False)


@pytest.mark.parametrize("scale", [1, 0.001])
def test_a_loss_well_inside_the_margin_passes_at_any_scale(scale):
    best = {seed: (scale * (7.9 + seed / 100), scale * 8) for seed in range(5)}
    found = non_inferiority(best | {5: (np.nan, 8)}, THRESHOLDS)
    assert (found.passed, found.ceilings[0].reference) == (True, scale * 8)


@pytest.mark.parametrize("pair", [(0, 8), (-1, 8), (8, 0), (-1, -1)])
def test_a_best_reward_at_or_below_zero_is_never_left_out_to_reach_a_pass(pair):
    best = {seed: (7.9 + seed / 100, 8) for seed in range(5)}
    assert "seed 5 is not above zero" in non_inferiority(best | {5: pair}, THRESHOLDS).passed.reason


def test_hitting_times_are_censored(paper):
    race = paper.hitting.race
    assert paper.hitting.started_in_band == (0,)
    assert (race.pairs, race.reached, race.reached_a_generation_earlier) == (4, (2, 4), (2, 2))
    assert round(race.fisher_p, 2) == 0.21
    assert [(each.arm, each.seed, each.generations) for each in paper.censored] == [
        ("nsga2", 1, 12),
        ("nsga2", 3, 12),
    ]
    expected = SurvfuncRight([5, 7, 12, 12], [1, 1, 0, 0]).surv_prob
    assert race.curves[0].generations == (5, 7, 12)
    assert race.curves[0].waiting == pytest.approx([*expected, expected[-1]])


def test_held_out_families_repeat_the_endpoint(paper):
    found = paper.held_out["C3"]
    assert (found.compared, found.same_sign) == (3, 3)
    assert found.endpoint.contests[0].gain == pytest.approx(0.39)
    assert "competence.C3p" in paper.held_out["C3p"].reason


def test_a_planted_advantage_meets_the_bar_and_its_absence_does_not():
    assert experiment(planted.designs(size=80, lift=3)).endpoint.passed is True
    assert experiment(planted.designs(size=80)).endpoint.passed is False


def test_too_few_pairs_give_no_verdict():
    found = experiment(planted.table_one().query("seed == 0"))
    assert found.endpoint.wins == 1
    assert isinstance(found.endpoint.passed, NotComputable)
    assert isinstance(found.non_inferiority.passed, NotComputable)


def test_fresh_scores_are_used_only_when_the_whole_band_has_them():
    table = planted.table_one()
    table.loc[table["design"] == "reward-0-5", "fresh.C2"] = np.nan
    found = experiment(table)
    assert (found.remeasured, found.endpoint.column) == (False, "competence.C2")


def test_a_pair_with_an_unmeasured_design_in_the_band_is_undecided():
    table = planted.table_one().drop(columns="fresh.C2")
    table.loc[table["design"] == "reward-0-5", "competence.C2"] = np.nan
    found = experiment(table).endpoint
    assert "missing for 1" in found.contests[0].reason
    assert found.wins == 2


def test_fresh_scores_carry_the_endpoint_when_the_searches_scores_differ_in_declaration():
    table = planted.declared(planted.table_one())
    table.loc[table["arm"] == "nsga2", "declaration.C2"] = "one-restart"
    found = experiment(table)
    assert found.endpoint.wins == 3
    assert "one-restart" in found.union.reason


def test_the_union_names_each_points_arm():
    points = [("a", 9, 1, "reward"), ("b", 8, 3, "nsga2"), ("c", 8, 2, "reward"), ("d", 7, 3, "nsga2")]
    points += [("e", 2, 5, "reward"), ("e", 2, 5, "nsga2")]
    table = pd.DataFrame([planted.row(name, reward, arm=arm, C2=score) for name, reward, score, arm in points])
    origins = [(point.design, point.origin) for point in experiment(table).union.points]
    assert origins == [("a", "reference"), ("b", "arm"), ("e", "both")]


def test_the_front_matches_the_definition_with_ties():
    points = np.random.default_rng(0).integers(0, 8, (40, 2)).astype(float)
    expected = [not ((points >= each).all(axis=1) & (points > each).any(axis=1)).any() for each in points]
    front = non_dominated(pd.DataFrame(points, columns=["task_reward", "score"]), "score")
    assert sorted(front.index) == np.flatnonzero(expected).tolist()


def test_band_rows_are_the_tables_own_rows_and_need_paired_arms():
    table = planted.table_one().sample(frac=1, random_state=0)
    assert band_rows(table, THRESHOLDS).equals(table.dropna(subset="fresh.C2"))
    unpaired = table[table["arm"] == "reward"]
    assert band_rows(unpaired, THRESHOLDS).empty
    assert front_rows(unpaired, "C2", THRESHOLDS).empty


def test_retraining_the_front_can_overturn_a_win(paper):
    assert "not been retrained" in paper.retraining.reason
    table = planted.table_one()
    table["retrained_reward"] = front_rows(table, "C2", THRESHOLDS)["task_reward"] + 0.03
    steady = experiment(table).retraining
    assert (steady.endpoint.wins, steady.largest_ceiling_shift) == (3, pytest.approx(0.03))
    assert [round(1 + steady.ceilings[seed].change, 2) for seed in (1, 3)] == [0.77, 0.69]
    table.loc[table["design"] == "nsga2-4-0", "retrained_reward"] = 2.02
    assert experiment(table).retraining.endpoint.contests[4].outcome == "empty"
