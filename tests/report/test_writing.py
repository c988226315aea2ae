"""How a report writes its numbers."""

import pytest

from rcc.analysis.results import Estimate, Interval
from rcc.report import writing


@pytest.mark.parametrize(
    ("write", "nothing", "loss"),
    [
        (writing.number, "0.00", "-0.25"),
        (writing.three_places, "0.000", "-0.250"),
        (writing.signed, "0.00", "-0.25"),
        (writing.percent, "0.0%", "-25.0%"),
        (writing.signed_percent, "0.0%", "-25.0%"),
        (writing.whole_percent, "0%", "-25%"),
    ],
)
def test_what_rounds_to_zero_claims_no_direction(write, nothing, loss):
    assert [write(-1e-6), write(1e-6), write(-0.25)] == [nothing, nothing, loss]


@pytest.mark.parametrize(
    ("value", "low", "high", "plain", "share"),
    [
        (0.47, 0.12, 0.82, "+0.47 [0.12, 0.82]", "47% [12%, 82%]"),
        (-0.012, -0.023, -0.0014, "-0.012 [-0.023, -0.001]", "-1.2% [-2.3%, -0.1%]"),
        (0.5, 0.4991, 0.5009, "+0.500 [0.499, 0.501]", "50.0% [49.9%, 50.1%]"),
        (0.2, 0.0, 0.4, "+0.20 [0.00, 0.40]", "20% [0%, 40%]"),
        (0.2, 1e-17, 0.4, "+0.20 [0.00, 0.40]", "20% [0%, 40%]"),
    ],
)
def test_rounding_neither_closes_an_interval_nor_hides_its_side_of_zero(value, low, high, plain, share):
    estimate = Estimate(value, 5, Interval(low, high, "search"))
    assert (writing.arm_difference(estimate), writing.with_interval(estimate, writing.whole_percent)) == (plain, share)
