from dataclasses import replace

import pandas as pd
import pingouin
import pytest

from rcc.analysis.results import NotComputable
from rcc.analysis.stress import summarize_stress
from rcc.analysis.thresholds import Thresholds
from rcc.report.reports import sections_of
from tests import planted


def summary_of(rows):
    return summarize_stress(rows, {}, Thresholds())


def outcome(summary, condition):
    return next(found.outcome for found in summary.conditions if found.condition == condition)


@pytest.fixture(scope="module")
def level():
    return summary_of(planted.stress())


def test_the_planted_shares_and_effort_are_recovered(level):
    gain_error = outcome(level, "gain error")
    assert gain_error.retained.interval.low < 0.9 < gain_error.retained.interval.high
    assert gain_error.rho.value > 0.98
    assert outcome(level, "latency").retained.value == pytest.approx(0.5, abs=0.02)
    assert outcome(level, "policy").median_value == pytest.approx(0.4, abs=0.02)
    assert outcome(level, "policy").retained is None


def test_doubling_the_reward_halves_the_retention_ratio_and_keeps_its_order(level):
    study = level.budgets[planted.TASK]
    assert study["x2"].retention.value == pytest.approx(study["x1"].retention.value / 2)
    assert study["x2"].rho.value == pytest.approx(1)


def test_arms_that_are_alike_do_not_differ(level):
    assert min(found.p for found in level.comparisons[0].differences.values()) > 0.05


def test_a_planted_advantage_is_found_by_a_paired_test_with_holms_correction():
    table = planted.stress(advantage=0.2)
    differences = summary_of(table).comparisons[0].differences
    assert [name for name, found in differences.items() if found.p < 0.05] == ["driver: latency"]
    latency = table[table["condition"] == "latency"]
    medians = (latency["value"] / latency["nominal"]).groupby([latency["arm"], latency["seed"]]).median()
    raw = pingouin.ttest(medians["nsga2"], medians["reward"], paired=True).filter(regex="^p.val").iloc[0, 0]
    assert differences["driver: latency"].p == pytest.approx(raw * len(differences))


def test_one_pair_of_searches_gives_only_the_design_level_p():
    found = summary_of(planted.stress(seeds=1, advantage=0.2)).comparisons[0].differences["driver: latency"]
    assert isinstance(found.p, NotComputable)
    assert found.design_level_p < 0.05


def test_a_return_near_zero_has_no_share():
    summary = summary_of(planted.stress(seeds=1).assign(nominal=0.1))
    assert isinstance(outcome(summary, "latency").retained, NotComputable)


def test_a_body_in_both_arms_counts_once():
    table = planted.stress(seeds=1)
    summary = summary_of(table.assign(design=table["design"].str[-1]))
    assert outcome(summary, "latency").designs == 6
    assert isinstance(summary.comparisons[0].differences["driver: latency"], NotComputable)


def test_mixed_declarations_are_not_pooled():
    table = planted.stress(seeds=1)
    table.loc[0, "declaration"] = "other"
    assert "(driver, other)" in outcome(summary_of(table), "gain error").reason


def with_control(table, luck):
    """Every best trial was `luck` times what its gait usually earns."""
    gaits = table[table["condition"] == "latency"]
    return pd.concat([table, gaits.assign(group="control", condition="gait", value=gaits["nominal"] / luck)])


def test_a_loss_that_the_control_shares_is_not_read_as_fragility(level):
    summary = summary_of(with_control(planted.stress(), luck=2))
    latency = outcome(summary, "latency")
    assert outcome(summary, "gait").share.value == pytest.approx(0.5)
    assert latency.share.value == pytest.approx(2 * latency.retained.value, abs=0.01)
    assert latency.share.value == pytest.approx(1, abs=0.04)
    assert outcome(summary, "observation noise").of_control is None
    said = " ".join(verdict.text for verdict in sections_of(summary)[0].verdicts)
    assert "the median gait keeps 50.0% of the return of its best trial" in said
    assert f"keeps {latency.share.value:.1%} (latency)" in said


def test_the_control_changes_no_other_number(level):
    summary = summary_of(with_control(planted.stress(), luck=2))
    assert summary.comparisons == level.comparisons
    for found in level.conditions:
        assert replace(outcome(summary, found.condition), of_control=None) == found.outcome
        assert found.outcome.share == found.outcome.retained
