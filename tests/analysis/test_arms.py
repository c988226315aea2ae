import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rcc.analysis.arms import against_baseline
from rcc.analysis.declarations import Declarations
from rcc.analysis.findings import analyze
from rcc.analysis.matched_reward import at_matched_reward
from rcc.analysis.results import NotComputable
from rcc.analysis.table import pairings, tidy_rows, trained_pairings
from rcc.analysis.thresholds import Thresholds
from rcc.report.reports import build_report
from rcc.report.topics.best_of_search import baseline_headline
from rcc.report.topics.design_experiment import experiment_headline
from rcc.table import ALGORITHM
from tests import planted

C2, C3 = "competence.C2", "competence.C3"


def by_algorithm(seeds):
    table = planted.designs(seeds=seeds, size=9, arms=("plain", "a-random"), lift=3).assign(selection="reward")
    table[ALGORITHM] = np.where(table["arm"] == "plain", "", "random")
    return table.drop(columns=["competence.C3", "competence.ID"])


def test_arms_that_differ_by_algorithm_are_compared_with_the_plain_one():
    table = by_algorithm(5)
    findings = analyze(planted.table(table), family="C2", thresholds=Thresholds())
    (found,) = findings.comparisons
    best = table.groupby(["arm", "seed"])[C2].max()
    assert (found.arm, found.baseline) == ("a-random", "plain")
    assert found.best[C2].difference.value == pytest.approx((best["a-random"] - best["plain"]).mean())
    assert found.best[C2].p == pytest.approx(2 * stats.ttest_rel(best["a-random"], best["plain"]).pvalue)
    assert [(each.arm, each.reference) for each in findings.experiments] == [("a-random", "plain")]
    assert experiment_headline(findings) is None
    assert "the arm 'a-random' ends with a higher C2 competence than 'plain'" in baseline_headline(findings).claim


def test_without_an_interval_over_searches_nothing_is_established():
    (found,) = against_baseline(tidy_rows(by_algorithm(4)), "C2", Declarations({}), Thresholds())
    (pairing,) = pairings(tidy_rows(planted.designs(seeds=4, lift=3)))
    for result in (found.best[C2], at_matched_reward(pairing, Declarations({}), Thresholds()).effects["C2"]):
        assert result.p < 0.05
        assert not result.established


def test_a_family_that_only_the_best_designs_have_is_not_compared_and_changes_no_other_verdict():
    table = planted.designs(seeds=5, size=30, lift=0.3).drop(columns="competence.ID")
    is_top = table.groupby(["arm", "seed"])["task_reward"].rank(pct=True) > 0.6
    without, with_top = (
        at_matched_reward(next(pairings(tidy_rows(rows))), Declarations({}), Thresholds()).effects
        for rows in (table.drop(columns=C3), table.assign(**{C3: table[C3].where(is_top)}))
    )
    assert "half or more of a search's trained designs lack competence.C3" in with_top["C3"].reason
    assert with_top["C2"] == without["C2"]


def test_arms_of_one_rule_are_pooled_over_tasks_with_one_value_for_each_task_and_seed():
    arms = ("reward", "one", "other")
    table = pd.concat([planted.designs(seeds=3, size=18, arms=arms, task=task, lift=1) for task in "AB"])
    is_plain = table["arm"] == "reward"
    table = table.assign(selection=np.where(is_plain, "reward", "competence"), selected_on=np.where(is_plain, "", "ID"))
    findings = analyze(planted.table(table), family="C2", thresholds=Thresholds())
    (pool,) = findings.pooled
    alone = [arm.effects["C2"] for task in findings.tasks for arm in task.arms]
    pooled = pool.effects["C2"]
    assert (pool.arms, pooled.by_regression.count) == (("one", "other"), 6)
    assert pooled.by_regression.value == pytest.approx(np.mean([each.by_regression.value for each in alone]))
    assert [each.established for each in (*alone, pooled, pool.effects["ID"])] == [False] * 4 + [True, False]


def test_the_opening_findings_count_the_other_gains_at_matched_reward_and_answer_a_stated_gain_first():
    table = planted.designs(seeds=5, size=18, arms=("reward", "plain", "nsga2"), lift=1)
    is_plain = table["arm"] != "nsga2"
    table = table.assign(selection=np.where(is_plain, "reward", "nsga2"), selected_on=np.where(is_plain, "", "C2"))
    table = planted.table(table)
    findings = analyze(table, family="C2", thresholds=Thresholds(), gain=0.5)
    document = build_report(table, findings, title="Planted", replay=lambda *_: None).document
    seeds, _, matched, *_ = document.headlines
    assert "would show a gain of 0.5 on" in seeds.claim
    assert "selecting on the family C2" in matched.claim
    assert "over those from 'plain', in 5 pairs" in matched.evidence
    assert matched.evidence.endswith("The report has 1 more such comparison.")
    assert matched.panel.endswith("nsga2, plain")


def test_rewards_of_designs_chosen_after_a_search_are_not_pooled():
    table = planted.designs(seeds=1, size=14, arms=("reward", "competence")).assign(status="finished")
    untrained = table[table["arm"] == "competence"]
    table.loc[untrained.index, "trained_afterwards"] = "yes"
    assert analyze(planted.table(table), family="C2", thresholds=Thresholds()).tasks[0].trained_afterwards == 0
    table.loc[untrained.index[:-3], "task_reward"] = np.nan
    findings = analyze(planted.table(table), family="C2", thresholds=Thresholds())
    (task,) = findings.tasks
    assert (task.designs_with_repeats, task.designs, task.trained_afterwards) == (28, 22, 3)
    assert task.explained.pearson.count == 14
    assert not findings.experiments
    (found,) = findings.comparisons
    assert isinstance(found.best["task_reward"], NotComputable)
    assert found.best[C2].by_seed[0][0] == untrained[C2].max()


def test_a_search_that_selects_on_reward_keeps_its_rewards_when_one_is_blank():
    table = planted.designs(seeds=2, size=14).assign(status="finished")
    table.loc[table.index[table["arm"] != "reward"][-1], "task_reward"] = np.nan
    findings = analyze(planted.table(table), family="C2", thresholds=Thresholds())
    assert findings.tasks[0].trained_afterwards == 0
    assert len(next(trained_pairings(tidy_rows(table))).searches) == 2


def test_a_search_on_competence_that_trained_keeps_its_rewards_when_a_foul_one_is_blank():
    table = planted.designs(seeds=1, size=14, arms=("reward", "competence")).assign(status="finished")
    table.loc[table.index[table["arm"] == "competence"][-1], "task_reward"] = np.nan
    assert analyze(planted.table(table), family="C2", thresholds=Thresholds()).tasks[0].trained_afterwards == 0
    assert len(list(trained_pairings(tidy_rows(table)))) == 1
