"""How a report writes its numbers."""

import pytest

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
