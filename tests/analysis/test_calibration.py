"""A short run of simulation.py. A case fails when it misses so often that a rate of 5% has a chance under 0.1%."""

import pytest
from scipy import stats

from tests.analysis.simulation import COVERAGES, LEVELS


def sound(cases):
    chosen = {f"{case.subject}, {case.data}": case for case in cases if case.holds}
    return pytest.mark.parametrize("case", chosen.values(), ids=chosen)


def most_misses(runs):
    return stats.binom.ppf(0.999, runs, 0.05)


@sound(LEVELS)
def test_a_test_holds_its_level(case):
    runs = case.quick_runs
    assert case.count(runs) <= most_misses(runs)


@sound(COVERAGES)
def test_an_interval_covers_the_truth(case):
    runs = case.quick_runs
    assert runs - case.count(runs) <= most_misses(runs)


def test_the_short_run_is_enough_to_catch_the_papers_test():
    (case,) = (case for case in LEVELS if case.subject == "the paper's test" and case.data.startswith("40"))
    runs = case.quick_runs
    assert case.count(runs) > most_misses(runs)
