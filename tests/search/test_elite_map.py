import numpy as np
import pandas as pd
import pytest

from rcc.basics.errors import InputError
from rcc.search.elite_map import axes_text, elite_map_of, parse_axes
from rcc.search.objectives import objective_named
from rcc.search.variation import random_body
from rcc.values.geometry import Geometry, geometry_of

pytestmark = pytest.mark.xdist_group("untrained")  # pyribs takes seconds to load in each process

# Compactness is 1 for a, b and e, and 0.75 for c and d.
ROWS = pd.DataFrame(
    [("a", "33", 1, 0.5), ("b", "34", 3, 1.5), ("c", "33/30", 2, 1), ("d", "33/03", -4, 9), ("e", "44", None, None)],
    columns=["design", "body", "task_reward", "competence.C2"],
)


def elite_map(axes, selection="reward", rows=ROWS):
    return elite_map_of(rows, parse_axes(axes), objective_named(selection))


def cells(found):
    return {elite.design: elite.cell for elite in found.elites}


def test_each_cell_holds_its_best_design_and_one_beyond_the_span_goes_to_the_edge():
    found = elite_map("compactness:5,competence:0:4:2")
    assert list(cells(found).items()) == [("b", (4, 0)), ("c", (3, 0)), ("d", (3, 1))]
    assert (found.coverage, found.qd_score) == (0.3, 3 + 2 - 4)


def test_a_score_without_a_span_spans_the_designs():
    found = elite_map("reward:2,competence:2", "competence")
    assert [axis.span for axis in found.axes] == [(-4, 3), (0.5, 9)]
    assert (cells(found), found.qd_score) == ({"d": (0, 1), "b": (1, 0)}, 10.5)
    assert cells(elite_map("reward:3,competence:3", rows=ROWS[:1])) == {"a": (1, 1)}
    assert elite_map("reward,competence", rows=ROWS[4:]) is None


def test_the_order_of_the_rows_does_not_settle_a_tie():
    tied = ROWS.assign(task_reward=1)
    assert elite_map("compactness,mass_x:1", rows=tied) == elite_map("compactness,mass_x:1", rows=tied[::-1])


@pytest.mark.parametrize("shape", [(5, 5), (2, 7)])
def test_a_features_axis_spans_every_body_of_the_shape(shape):
    rng = np.random.default_rng(0)
    features = pd.DataFrame([geometry_of(random_body(rng, shape)) for _ in range(60)])
    for name in Geometry._fields:
        low, high = parse_axes(f"{name},reward", shape=shape)[0].span
        assert features[name].between(low, high).all(), name


def test_axes_are_written_in_one_way_that_reads_back():
    axes = parse_axes(" competence:-1e-1:2.50, contact_gaps", "ID")
    assert axes_text(axes) == "competence.ID:-0.1:2.5:8,contact_gaps:-0.5:2.5:3"
    assert parse_axes(axes_text(axes)) == axes


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("reward", "two different"),
        ("reward,task_reward", "two different"),
        ("compactnes,reward", "did you mean compactness"),
        ("reward:1:1,mass_x", "empty or endless"),
        ("reward:0:inf,mass_x", "empty or endless"),
        ("reward:nan:1,mass_x", "empty or endless"),
        ("reward:51,mass_x", "1 to 50"),
        ("reward:0:1:2:3,mass_x", "cannot be read"),
        ("reward:many,mass_x", "cannot be read"),
    ],
)
def test_bad_axes_name_their_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_axes(text)
