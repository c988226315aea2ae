from itertools import combinations

import numpy as np
import pandas as pd
import pingouin
import pytest

from rcc.analysis.findings import analyze
from rcc.analysis.matched_pairs import reversals
from rcc.analysis.matched_reward import pair_effect
from rcc.analysis.prediction import predict_from_geometry
from rcc.analysis.results import NotComputable
from rcc.analysis.table import distinct_designs, tidy_rows
from rcc.analysis.thresholds import Thresholds
from rcc.basics.errors import InputError
from tests import planted

C2 = "competence.C2"


def task_of(table):
    (task,) = analyze(planted.table(table), family="C2", thresholds=Thresholds()).tasks
    return task


@pytest.fixture(scope="module")
def nothing():
    return task_of(planted.declared(planted.designs()))


@pytest.fixture(scope="module")
def everything():
    return task_of(planted.designs(slope=0.3, lift=0.6, shape=10))


def test_reward_explains_competence_only_where_it_was_planted(nothing, everything):
    assert nothing.explained.pearson.interval.low < 0 < nothing.explained.pearson.interval.high
    many = planted.designs(seeds=1, size=600, slope=0.3, lift=0.6, shape=10)
    found = everything.explained.pearson.interval
    assert 0 < found.low < many["task_reward"].corr(many[C2]) < found.high
    assert (everything.designs, everything.explained.pearson.interval.unit) == (5 * (6 + 2 * 24), "search")


def test_geometry_predicts_competence_only_where_it_was_planted(nothing, everything):
    assert max(nothing.geometry.ridge, nothing.geometry.forest) < 0.05
    assert everything.geometry.ridge_with_reward > everything.geometry.ridge > 0.4
    assert everything.geometry.forest_with_reward > everything.geometry.forest > 0.3


def test_a_planted_gain_at_matched_reward_is_found_under_its_own_families(nothing):
    effects = task_of(planted.designs(slope=0.3, lift=0.6)).arms[0].effects
    assert [family for family, effect in effects.items() if effect.established] == ["C2", "C3"]
    # Both tables hold the same noise, so the estimates differ by the lift and not by the slope.
    by_chance = nothing.arms[0].effects["C2"].by_regression.value
    assert effects["C2"].by_regression.value - by_chance == pytest.approx(0.6)


def test_an_arm_that_only_earns_more_reward_gains_nothing_at_matched_reward():
    rng = np.random.default_rng(0)
    reward = np.concatenate([rng.uniform(3, 10, 200), rng.uniform(0, 7, 200)])
    rows = pd.DataFrame({"task_reward": reward, C2: reward / 2 + rng.normal(0, 0.2, 400), "arm": [1] * 200 + [0] * 200})
    effect = pair_effect(rows[:200], rows[200:], C2)
    expected = pingouin.linear_regression(rows[["arm", "task_reward"]], rows[C2]).iloc[1]
    assert (effect.by_regression, effect.design_level_p) == pytest.approx((expected["coef"], expected["pval"]))
    assert abs(effect.by_bins) < 0.15
    assert "do not overlap" in pair_effect(rows[reward > 8], rows[reward < 2], C2).reason


def test_a_bend_in_competence_is_not_credited_to_the_arm_that_crowds_the_top():
    reward = np.concatenate([np.linspace(8, 9, 100), np.linspace(1, 9, 100)])
    rows = pd.DataFrame({"task_reward": reward, C2: 0.1 * reward**2})
    effect = pair_effect(rows[:100], rows[100:], C2)
    assert effect.by_regression > 0.5
    assert effect.by_curve == pytest.approx(0, abs=0.01)


def test_a_model_cannot_succeed_by_recognising_a_lineage():
    rng = np.random.default_rng(0)
    rows = []
    for seed in range(8):
        body, level = planted.random_body(rng).text, rng.normal()
        for arm in ("reward", "nsga2"):
            names = [f"start{seed}", *(f"{arm}{seed}{child}" for child in range(10))]
            rows += [planted.row(name, 5, arm=arm, seed=seed, C2=level) | {"body": body} for name in names]
    designs = distinct_designs(tidy_rows(pd.DataFrame(rows)))
    assert (len(designs), designs["lineage"].nunique()) == (8 * 21, 8)
    assert predict_from_geometry(designs, C2).forest < 0.3
    assert predict_from_geometry(designs.assign(lineage=designs.index), C2).forest > 0.9


def test_families_agree_only_where_it_was_planted(nothing):
    pairs = {(pair.first, pair.second): pair for pair in nothing.family_pairs}
    assert pairs["C2", "C3"].rho.value > 0.95
    assert pairs["C2", "ID"].rho.interval.low < 0 < pairs["C2", "ID"].rho.interval.high


def test_reversals_match_a_count_over_all_pairs():
    rng = np.random.default_rng(0)
    points = np.column_stack([rng.uniform(-2, 2, 150).round(2), rng.integers(0, 9, (150, 2))])
    matched = [a - b for a, b in combinations(points, 2) if abs(a[0] - b[0]) <= 0.037 * max(abs(a[0]), abs(b[0]))]
    designs = pd.DataFrame(points, columns=["task_reward", "x", "y"]).assign(design=range(150))
    found = reversals(designs, "x", "y", Thresholds(matched_reward=0.037))
    assert (found.matched, found.reversed) == (len(matched), sum(x * y < 0 for _, x, y in matched))


def test_the_descriptive_figures_of_a_small_table():
    rewards = [0.1, *np.linspace(1, 9.5, 18), 9.95, 10]
    scores = np.array(rewards) / 4
    scores[[10, 19]] = 4, 0.2
    task = task_of(pd.DataFrame([planted.row(f"d{i}", rewards[i], C2=scores[i]) for i in range(21)]))
    assert (task.ceiling.designs.count, task.at_floor.count) == (2, 4)
    assert (task.middle_decile.reward_span, task.middle_decile.competence_span) == pytest.approx((1, 2.75))
    assert (task.retention.median, task.retention.undefined) == (0.25, 1)
    assert task.matched_pair.designs == ("d20", "d19")
    assert "2 searches" in task.geometry.reason


def test_a_task_on_another_scale_is_not_held_to_a_walkers_bars():
    table = planted.designs(seeds=1, size=60, task="Jumper-v0")
    table[["task_reward", C2]] /= 100
    task = task_of(table)
    assert "set your own with --thresholds competence_floor" in task.at_floor.reason
    assert "set your own with --thresholds retention_floor" in task.retention.reason
    assert (
        task.matched_pair.designs == task_of(planted.designs(seeds=1, size=60, task="Jumper-v0")).matched_pair.designs
    )
    own = Thresholds().changed({"competence_floor": 0.03, "retention_floor": 0.005})
    (task,) = analyze(planted.table(table), family="C2", thresholds=own).tasks
    assert task.at_floor.count == (table.drop_duplicates("design")[C2] < 0.03).sum()
    assert task.retention.undefined == 0


def test_a_constant_score_is_not_computable():
    task = task_of(planted.designs(seeds=2).assign(**{C2: 1.0}))
    results = (task.explained, task.geometry, task.family_pairs[0].rho, task.arms[0].effects["C2"])
    assert all("same" in result.reason for result in results)


def test_a_mix_of_measurements_stops_only_the_analyses_that_read_it():
    table = planted.declared(planted.designs(seeds=1))
    table.loc[10, "declaration.C2"] = "other"
    task = task_of(table)
    for result in (task.explained, task.retention, task.family_pairs[0].rho, task.arms[0].effects["C2"]):
        assert "competence.C2 mixes 2 declarations (m-C2, other)" in result.reason
    assert not isinstance(task.ceiling, NotComputable)


def test_trainings_may_differ_in_seed_but_not_in_recipe(nothing):
    assert not isinstance(nothing.explained, NotComputable)
    table = planted.declared(planted.designs(seeds=2))
    found = analyze(planted.table(table, t1=planted.training(1, "baseline")), family="C2", thresholds=Thresholds())
    for result in (found.tasks[0].explained, found.experiments[0].endpoint, found.experiments[0].hitting):
        assert "task_reward mixes 2 declarations (t0, t1)" in result.reason


def test_row_order_changes_nothing_and_the_table_is_left_alone():
    table = planted.declared(planted.designs(seeds=1))
    shuffled = table.sample(frac=1, random_state=0)
    assert task_of(table) == task_of(shuffled)
    assert shuffled.sort_index().equals(table)


def test_seeds_too_large_for_a_float_stay_apart():
    seeds = [2**63 - 2, 2**63 - 1]
    assert tidy_rows(pd.DataFrame([planted.row("d", 1, seed=seed) for seed in seeds]))["seed"].tolist() == seeds


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table.drop(columns="arm"), "no column arm"),
        (lambda table: table.assign(task_reward="high"), "task_reward is not numeric"),
        (lambda table: table.assign(seed=np.nan), "column seed"),
    ],
)
def test_a_malformed_table_is_refused_with_the_column(spoil, message):
    with pytest.raises(InputError, match=message):
        task_of(spoil(planted.table_one()))
