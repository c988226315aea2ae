"""What a paper on a new search needs: curves against cost, each arm's spread, and verdicts over several tasks."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rcc.analysis.findings import analyze
from rcc.analysis.results import NotComputable
from rcc.analysis.statistics import improvement
from rcc.analysis.thresholds import Thresholds
from rcc.table import STEPS
from rcc.values.physics import Physics
from tests import planted

ENDS = {"ga": [3.0, 3.5, 2.75, 4.0, 3.25], "new": [5.0, 3.25, 5.0, 5.75, 5.5]}
STEPS_A_DESIGN = {"ga": 300, "new": 100}


def searches(task=planted.TASK, scale=1):
    """Two designs in each of three generations. The better ones are 2, 0 and 1 under the search's best."""
    rows = [
        planted.row(
            f"{arm}-{seed}-{number}", scale * (end - short), arm=arm, seed=seed, generation=number // 2, task=task
        )
        | {STEPS: STEPS_A_DESIGN[arm]}
        for arm, ends in ENDS.items()
        for seed, end in enumerate(ends)
        for number, short in enumerate([2, 2.5, 3, 0, 1, 3])
    ]
    return pd.DataFrame(rows).assign(selection="reward").sample(frac=1, random_state=0)


def findings_of(rows, **declarations):
    return analyze(planted.table(rows, **declarations), family="C2", thresholds=Thresholds())


def test_an_arm_has_its_spread_and_its_best_so_far_against_each_cost():
    ga, new = findings_of(searches()).arms
    best, bounds = ga.best["task_reward"], stats.ttest_1samp(ENDS["ga"], 0).confidence_interval()
    assert (best.mean.value, best.sd) == pytest.approx((3.3, np.std(ENDS["ga"], ddof=1)))
    assert (best.mean.interval.low, best.mean.interval.high) == pytest.approx(tuple(bounds))
    assert ga.progress["evaluations"].costs == (2, 4, 6)
    assert (ga.progress["simulator steps"].costs, new.progress["simulator steps"].costs) == (
        (600, 1200, 1800),
        (200, 400, 600),
    )
    assert ga.progress["simulator steps"].means == pytest.approx((1.3, 3.3, 3.3))
    assert ga.progress["simulator steps"].highs == pytest.approx([bounds.high - 2, bounds.high, bounds.high])


def test_searches_of_unlike_cost_are_averaged_from_where_all_have_a_reward_and_keep_their_best():
    rows = searches().query("arm == 'ga' and seed < 2")
    (arm,) = findings_of(rows.assign(**{STEPS: 1 + 2 * rows["seed"]})).arms
    curve = arm.progress["simulator steps"]
    assert (curve.costs, curve.means) == ((6, 12, 18), (2.25, 3.25, 3.25))
    assert (curve.lows, curve.highs, curve.is_interval) == ((1.5, 3, 3), (3, 3.5, 3.5), False)


def test_a_table_without_the_column_of_steps_counts_those_that_its_trainings_declare():
    rows = searches().drop(columns=STEPS)
    assert findings_of(rows).arms[0].costs == {"evaluations": 6}
    assert findings_of(planted.declared(rows)).arms[0].costs == {"evaluations": 6, "training steps": 6000}


def test_arms_of_unlike_cost_are_compared_at_equal_cost_too_and_both_tests_are_corrected():
    (found,) = findings_of(searches()).comparisons
    final, early = found.best["task_reward"], found.within[600]
    assert (final.difference.value, early.difference.value) == pytest.approx((1.6, 3.6))
    assert early.p == pytest.approx(2 * stats.ttest_rel(ENDS["new"], np.subtract(ENDS["ga"], 2)).pvalue)
    assert final.improvement.value == pytest.approx(stats.mannwhitneyu(ENDS["new"], ENDS["ga"]).statistic / 25)
    assert not findings_of(searches().assign(**{STEPS: 5})).comparisons[0].within


def test_a_table_of_winners_gives_no_cost_and_no_verdict_at_equal_cost():
    whole = searches().eval("generation = generation + 1")
    assert findings_of(whole).comparisons[0].costs == (600, 1800)
    found = findings_of(whole.loc[whole.groupby(["arm", "seed"])["task_reward"].idxmax()])
    (comparison,) = found.comparisons
    assert [(arm.costs, arm.progress) for arm in found.arms] == [({}, {})] * 2
    assert (comparison.costs, comparison.within) == (None, {})
    assert comparison.best["task_reward"].difference.value == pytest.approx(1.6)


def test_arms_may_differ_in_their_training_but_not_in_their_physics():
    rows = planted.declared(searches().replace({"arm": {"new": "another"}}))
    rows.loc[rows["arm"] == "another", "declaration.task_reward"] = "own"
    own = replace(planted.training(0), trainer="Mine")
    (found,) = findings_of(rows, own=own).comparisons
    assert (found.baseline, found.same_training) == ("ga", False)
    assert found.best["task_reward"].difference.value == pytest.approx(1.6)
    lighter = replace(own, environment=replace(own.environment, physics=Physics(gravity=80)))
    assert "mixes 2 declarations" in findings_of(rows, own=lighter).comparisons[0].best["task_reward"].reason
    assert isinstance(findings_of(rows).comparisons[0].best["task_reward"], NotComputable)


def test_the_chance_to_win_keeps_an_interval_when_every_search_wins():
    # With one search an arm, Newcombe's interval is Wilson's.
    found, _ = improvement([(np.array([2.0]), np.array([1.0]))])
    wilson = stats.binomtest(1, 1).proportion_ci(method="wilson")
    assert (found.value, found.interval.low, found.interval.high) == pytest.approx((1, wilson.low, 1))


def test_over_tasks_each_best_counts_as_a_share_of_its_tasks_highest():
    rows = pd.concat(
        [
            searches("A"),
            searches("B", scale=100),
            searches("C").assign(task_reward=lambda each: each["task_reward"] - 9),
        ]
    )
    (found,) = findings_of(rows).across_tasks
    shares = np.array([np.divide(ENDS["new"], 5.75)] * 2 + [np.subtract(ENDS["new"], 2.75) / 3])
    ours, means = found.aggregates[0], shares.mean(axis=1)
    expected = (stats.trim_mean(shares.ravel(), 0.25), np.median(means), means.mean(), 1 - means.mean())
    assert [each.value for each in (ours.iqm, ours.median, ours.mean, ours.optimality_gap)] == pytest.approx(expected)
    assert (found.improvement.value, found.established) == (pytest.approx(0.9), True)
    (single,) = findings_of(rows[rows["seed"] == 0]).across_tasks
    assert "2 searches on every task" in single.aggregates[0].iqm.interval.reason
    assert not single.established


def test_a_table_of_rewards_alone_gives_the_figures_and_sentences_of_a_paper(project):
    rng = np.random.default_rng(0)
    rows = pd.concat([searches(), searches("Pusher-v0", scale=2)]).drop(columns=["design", "selection"])
    rows = rows.assign(body=[planted.random_body(rng).text for _ in range(len(rows))]).rename(columns={STEPS: "steps"})
    rows.to_csv(project.folder / "theirs.csv", index=False)
    printed, page = project.analysis("--table", "theirs.csv", "--paper", "paper")
    assert "1. Across 2 tasks, the arm 'new' ends with a higher task reward than 'ga'." in printed
    sentence = "4.90 (sd 0.98) for 'new' and 3.30 (sd 0.48) for 'ga', a difference of +1.60 [0.29, 2.91] (95% interval;"
    assert sentence in page
    assert sentence in (project.folder / "paper" / "results.txt").read_text()
    assert (
        r"{[}0.29, 2.91{]} (95\% interval; Holm-corrected paired t-test"
        in (project.folder / "paper" / "results.tex").read_text()
    )
    figures = {path.stem for path in (project.folder / "paper" / "figures").glob("*.pdf")}
    assert {f"best-reward-so-far-walker-v0-{unit}" for unit in ("evaluations", "simulator-steps")} < figures
    assert re.findall(r".{0,40}competen.{0,40}", printed + page) == []
