"""Arms from any source, unfinished searches, and what the best reward is called."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rcc.analysis.against_reward import at_ceiling
from rcc.analysis.findings import analyze
from rcc.analysis.power import seeds_for
from rcc.analysis.statistics import student_interval, welch
from rcc.analysis.stress import summarize_stress
from rcc.analysis.thresholds import Thresholds
from rcc.report.reports import sections_of
from rcc.table import SEARCH_STATE, UNFINISHED
from tests import planted

BEST = {"ga": [3.0, 3.5, 2.75, 4.0, 3.25], "new": [5.0, 5.25, 5.0, 5.75, 5.5]}


def foreign_table(seeds_of_new=range(5)):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {"body": planted.random_body(rng).text, "reward": best - 1 + generation, "generation": generation}
        | {"arm": arm, "seed": seed, "task": "Walker-v0"}
        for arm, seeds in (("ga", range(5)), ("new", seeds_of_new))
        for seed, best in zip(seeds, BEST[arm], strict=False)
        for generation in range(2)
    )


def findings_of(rows):
    return analyze(planted.table(rows), family="C2", thresholds=Thresholds())


@pytest.mark.parametrize("is_imported", [False, True])
def test_arms_from_a_table_of_rewards_are_compared(project, is_imported):
    foreign_table().to_csv(path := project.folder / "theirs.csv", index=False)
    if is_imported:
        project.run("import", path)
    command = ("analyze", *(() if is_imported else ("--table", path)))
    low, high = stats.ttest_rel(BEST["new"], BEST["ga"]).confidence_interval()
    expected = f"+2.00 [{low:.2f}, {high:.2f}]"
    assert expected in " ".join(project.run(*command, "--out", project.folder / "report.html").out.split())
    assert expected in re.sub("<[^>]+>", "", (project.folder / "report.html").read_text(encoding="utf-8"))
    result = project.json(*command)
    assert expected in result["summary"]["findings"][0]
    interval = result["findings"]["comparisons"][0]["best"]["task_reward"]["difference"]["interval"]
    assert (interval["low"], interval["high"]) == pytest.approx((low, high))


@pytest.mark.parametrize(("seeds", "paired"), [(range(10, 15), False), (range(4, 9), False), (range(3), True)])
def test_arms_with_other_seeds_or_few_get_an_interval_too(project, seeds, paired):
    foreign_table(seeds).to_csv(path := project.folder / "theirs.csv", index=False)
    best = project.json("analyze", "--table", path)["findings"]["comparisons"][0]["best"]["task_reward"]
    ours, theirs = BEST["new"], BEST["ga"]
    test = stats.ttest_rel(ours[:3], theirs[:3]) if paired else stats.ttest_ind(ours, theirs, equal_var=False)
    interval = best["difference"]["interval"]
    assert (interval["low"], interval["high"]) == pytest.approx(tuple(test.confidence_interval()))
    assert (best["paired"], best["p"], best["established"]) == (paired, pytest.approx(test.pvalue), not paired)


@pytest.mark.parametrize("count", [3, 5])
def test_both_intervals_hold_the_true_difference_in_95_percent_of_studies(count):
    # A search's best is the highest of 30 designs, and one arm varies twice as much as the other.
    best = np.random.default_rng(0).normal(size=(2000, 2, count, 30)).max(axis=-1) * [[2], [1]]
    truth = best[:, 0].mean() - best[:, 1].mean()
    for interval_of in (lambda ours, theirs: student_interval(ours - theirs), lambda *arms: welch(*arms)[0]):
        coverage = np.mean([each.low < truth < each.high for each in (interval_of(*study) for study in best)])
        assert 0.93 < coverage < 0.975


def test_an_unfinished_search_changes_no_comparison_and_is_named():
    rows = planted.designs(seeds=6, size=14).assign(**{SEARCH_STATE: ""})
    is_stopped = (rows["arm"] != "reward") & (rows["seed"] == 5)
    stopped = rows.assign(**{SEARCH_STATE: np.where(is_stopped, UNFINISHED, "")})
    found, without = findings_of(stopped), findings_of(rows[rows["seed"] < 5])
    assert found.unfinished == (f"{rows.loc[is_stopped, 'arm'].iloc[0]} seed 5 on Walker-v0",)
    assert (found.comparisons, found.pilots) == (without.comparisons, without.pilots)
    assert found.experiments[0].endpoint == without.experiments[0].endpoint
    assert found.tasks[0].arms == without.tasks[0].arms
    assert findings_of(stopped[stopped["arm"] != "reward"]).pilots[0].needed.pilot == 5
    stressed = stopped.assign(group="driver", condition="gain", nominal=2.0, value=stopped["competence.C2"])
    (comparison,) = summarize_stress(stressed, {}, Thresholds()).comparisons
    assert comparison.differences["driver: gain"].per_search.count == 5


@pytest.mark.parametrize(
    ("task", "best", "is_limit"),
    [
        ("Walker-v0", 10.57, True),
        ("DownStepper-v0", 9.05, True),
        ("Walker-v0", 4.0, False),
        ("Walker-v0", 10.0, False),
        ("Walker-v0", 87.0, False),
        ("Jumper-v0", 10.57, False),
        ("mine", 10.57, False),
    ],
)
def test_only_the_tasks_own_limit_is_called_a_ceiling(task, best, is_limit):
    rows = planted.designs(seeds=1, size=9, arms=("reward",)).assign(task=task, task_reward=best)
    assert at_ceiling(rows, Thresholds()).is_task_limit == is_limit
    assert ("ceiling" in sections_of(findings_of(rows))[0].verdicts[0].text) == is_limit


@pytest.mark.parametrize(("effect", "level"), [(3, 0.001), (5, 0.0001), (2, 0.01), (8, 1e-6)])
def test_the_seeds_for_a_large_gain_at_a_strict_level_have_the_power_and_one_fewer_has_not(effect, level):
    (seeds,) = seeds_for([effect], level)
    gains = np.random.default_rng(0).normal(effect, 1, (20_000, seeds))
    fewer, enough = (np.mean(stats.ttest_1samp(each, 0, axis=1).pvalue < level) for each in (gains[:, 1:], gains))
    assert fewer < 0.8 < enough
