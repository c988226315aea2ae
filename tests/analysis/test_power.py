import numpy as np
import pytest
from scipy import stats

from rcc.analysis.findings import analyze
from rcc.analysis.power import MOST_SEEDS, seeds_for, seeds_needed
from rcc.analysis.results import NotComputable
from rcc.analysis.thresholds import Thresholds
from tests import planted


@pytest.mark.parametrize("effect", [0.5, 0.9, 1.3])
def test_simulated_studies_reach_the_power_at_that_many_seeds_and_not_at_one_fewer(effect):
    (seeds,) = seeds_for([effect], 0.05)
    differences = np.random.default_rng(0).normal(effect, 1, (40_000, seeds))

    def share_significant(count):
        return np.mean(stats.ttest_1samp(differences[:, :count], 0, axis=1).pvalue < 0.05)

    assert share_significant(seeds - 1) < 0.8 <= share_significant(seeds)


def test_the_count_stays_within_its_limits():
    assert seeds_for([1e9, 5, 0.5, 1e-9], 0.05) == [5, 5, 34, MOST_SEEDS]
    assert isinstance(seeds_needed([[1.0]], 3, None, 0.05), NotComputable)
    assert isinstance(seeds_needed([[1.0, 1.0]], 3, None, 0.05), NotComputable)


def test_the_interval_of_a_small_pilot_holds_the_true_count():
    pilots = np.random.default_rng(0).normal(0, 1, (40_000, 4))
    found = seeds_needed([pilots[0].tolist()], 5.0, None, 0.05)
    assert (found.gain, found.gain_is_stated) == (0.5, False)
    assert list(found.seeds_interval) == seeds_for(np.divide(0.5, found.sd_interval), 0.05)
    # The interval is a fixed multiple of a pilot's sd, and the count rises with the sd.
    low, high = np.outer(found.sd_interval, pilots.std(axis=1, ddof=1) / found.sd)
    assert np.mean((low <= 1) & (high >= 1)) == pytest.approx(0.95, abs=0.004)


def test_a_pilots_spread_is_that_of_its_gains_in_the_band():
    findings = analyze(planted.table(planted.table_one()), family="C2", thresholds=Thresholds(), gain=0.1)
    needed = findings.pilots[0].needed
    assert (needed.pilot, needed.gain, needed.gain_is_stated) == (3, 0.1, True)
    assert needed.sd == pytest.approx(np.std([0.78, 0.57, 0.718], ddof=1))
    assert needed.seeds == 12


def test_one_arm_alone_gives_the_spread_of_a_difference_between_two():
    table = planted.designs(seeds=3, size=7, arms=("reward",))
    pilots = analyze(planted.table(table), family="C2", thresholds=Thresholds()).pilots
    assert [pilot.column for pilot in pilots] == ["competence.C2", "task_reward"]
    for pilot in pilots:
        assert pilot.needed.sd == pytest.approx(2**0.5 * table.groupby("seed")[pilot.column].max().std())
