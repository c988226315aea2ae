import numpy as np
import pandas as pd
import pytest

from rcc.analysis.results import NotComputable
from rcc.analysis.sampling import spread_sample
from rcc.analysis.thresholds import Thresholds
from rcc.analysis.validity import POLICY, validate
from tests import planted


def check(restarts, change=0.0, family="C2"):
    relabelled = planted.invariance(change)
    return validate(restarts, relabelled, {}, family=family, sampler="random", budget=16, thresholds=Thresholds())


def agreement(task, *families):
    return next(pair for pair in task.agreements if (pair.first, pair.second) == families)


@pytest.fixture(scope="module")
def sound():
    return check(planted.restarts())


def test_a_sound_measurement_passes_every_check(sound):
    (task,) = sound.tasks
    assert [(found.family, found.invariant) for found in sound.invariance] == [("C2", True), ("ID", False)]
    assert task.reliability.passed
    assert task.convergence.at_budget.passed
    assert task.discrimination.unsaturated
    assert agreement(task, "C2", "C2x").passed
    assert agreement(task, "C2", "ID").passed is None
    assert abs(agreement(task, "C2", "ID").rho.value) < 0.4


def test_convergence_compares_the_first_q_trials_with_all_of_them(sound):
    rows = planted.restarts().query("family == 'C2' and sampler == 'random'")
    at_q, at_2q = (rows["returns"].map(lambda r, n=n: max(r[:n])).groupby(rows["design"]).mean() for n in (16, 32))
    found = sound.tasks[0].convergence
    assert found.at_budget.gain == pytest.approx((at_2q - at_q).median() / (at_2q.max() - at_2q.min()))
    assert found.at_budget.rho.value == pytest.approx(at_q.corr(at_2q, method="spearman"))
    assert found.median_scores[15] == pytest.approx(at_q.median())
    assert all(step.passed for step in found.doublings[found.smallest_budget - 1 :])
    assert not found.doublings[found.smallest_budget - 2].passed


def test_the_ladder_climbs_and_counts_unstable_rollouts(sound):
    (task,) = sound.tasks
    assert list(task.ladder) == ["C0", "C1", "C2", POLICY]
    assert task.ladder["C0"].median < task.ladder["C1"].median < task.ladder["C2"].median
    assert task.ladder["C2"].median_step > 1
    assert [(each.family, each.count, each.unstable) for each in task.rollouts if each.unstable] == [("C1", 1920, 3)]


def test_a_better_sampler_shows_at_equal_budget(sound):
    tpe = sound.tasks[0].samplers["tpe"]
    assert tpe.median_gain == pytest.approx(0.5, abs=0.1)
    assert tpe.design_level_p < 0.001


def test_each_planted_defect_fails_its_check():
    assert not check(planted.restarts(noise=4)).tasks[0].reliability.passed
    climbing = check(planted.restarts(climbing=True), change=1e-9)
    assert not climbing.invariance[0].invariant
    assert not climbing.tasks[0].convergence.at_budget.passed
    assert isinstance(climbing.tasks[0].convergence.smallest_budget, NotComputable)
    swapped = check(planted.restarts().replace({"family": {"ID": "C2x", "C2x": "ID"}}), family="C0").tasks[0]
    assert agreement(swapped, "C2", "C2x").passed is False
    assert not swapped.discrimination.unsaturated
    assert "32 trials" in swapped.convergence.reason


def test_a_check_is_undecided_while_its_interval_holds_the_bar(sound):
    step = sound.tasks[0].convergence.at_budget
    low, high = step.rise.interval.low, step.rise.interval.high
    bars = {
        "under": low / 2,
        "just under the figure": (low + step.gain) / 2,
        "just over": (step.gain + high) / 2,
        "over": 2 * high,
    }
    verdicts = [step.verdict(Thresholds(convergence_gain=bar)) for bar in bars.values()]
    assert verdicts == [False, None, None, True]
    assert step.verdict(Thresholds(convergence_gain=2 * high, convergence_rho=step.rho.value)) is None


def test_constant_returns_pass_nothing():
    table = planted.restarts(count=8)
    (task,) = check(table.assign(returns=[[1.0] * len(each) for each in table["returns"]])).tasks
    results = (task.reliability, task.convergence, task.discrimination, agreement(task, "C2", "C2x").rho)
    assert all(isinstance(result, NotComputable) for result in results)


def test_a_design_with_a_missing_restart_is_left_out():
    table = planted.restarts(count=8).query("not (design == 'd03' and restart == 1)")
    assert check(table).tasks[0].reliability.mean.count == 7


def test_mixed_declarations_are_named_and_not_pooled():
    table = planted.restarts(count=8)
    table.loc[(table["design"] == "d00") & (table["family"] == "C2"), "declaration"] = "other"
    assert "(C2-random, other)" in check(table).tasks[0].reliability.reason


def test_the_sample_spans_each_tasks_rewards_with_distinct_designs():
    rows = [
        planted.row(f"d{reward}", reward, task=task, arm=arm)
        for task in ("a", "b")
        for arm in ("reward", "nsga2")
        for reward in [*range(9), np.nan]
    ]
    table = pd.DataFrame(rows)
    sample = spread_sample(table, 3)
    assert sample["task_reward"].tolist() == [8, 4, 0] * 2
    assert sample.equals(spread_sample(table.sample(frac=1, random_state=0), 3))
    assert len(spread_sample(table, 100)) == 18
    assert spread_sample(table.iloc[:0], 3).empty
