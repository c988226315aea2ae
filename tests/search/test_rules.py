import math
import subprocess
import sys

import pytest

from rcc.basics.errors import InputError
from rcc.search.rules import percentile_floor


def test_the_floor_comes_from_the_last_half_of_the_generations():
    assert percentile_floor([[-50], [-50], [0, 10], [20, math.nan]], 25) == 5
    assert percentile_floor([[-50], [1], [3]], 0) == 1


@pytest.mark.parametrize(
    ("rewards", "percentile", "cause"),
    [([], 40, "no reward"), ([[1], [math.nan]], 40, "no reward"), ([[1]], 101, "from 0 to 100")],
)
def test_a_floor_that_cannot_be_computed_says_why(rewards, percentile, cause):
    with pytest.raises(InputError, match=cause):
        percentile_floor(rewards, percentile)


def test_the_rule_names_load_without_pymoo():
    script = "import sys, rcc.search.rules; print('pymoo' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
