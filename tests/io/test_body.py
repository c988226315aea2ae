import pickle

import numpy as np
import pytest

from rcc.basics.errors import InputError
from rcc.values.body import Body

SQUARE = [[3, 1], [2, 4]]


def test_a_body_describes_itself():
    body = Body([[0.0, 3.0, 1.0], [2.0, 4.0, 0.0]])
    assert (body.text, body.cuts, body.actuator_count) == ("031/240", "", 2)
    assert body.connections.T.tolist() == [[1, 2], [1, 4], [3, 4]]
    assert repr(body) == "Body.from_text('031/240')"


def test_listing_every_connection_in_any_order_changes_nothing():
    assert Body(SQUARE, [[3, 2, 1, 0, 1], [2, 0, 3, 1, 0]]) == Body(SQUARE)


def test_cuts_and_empty_borders_make_another_body():
    cut = Body(SQUARE, [[0, 0, 1], [1, 2, 3]])
    assert cut.cuts == "2|3"
    assert Body.from_text(cut.text, cut.cuts) == cut == pickle.loads(pickle.dumps(cut))
    assert len({cut.id, Body(SQUARE).id, Body(np.pad(SQUARE, 1)).id}) == 3


def test_a_body_cannot_be_changed():
    grid = np.array(SQUARE)
    body = Body(grid)
    grid[0, 0] = 0
    body.connections[:] = 0
    with pytest.raises(ValueError, match="read-only"):
        body.grid[0, 0] = 0
    assert body.text == "31/24"
    assert body.connections.T.tolist() == [[0, 1], [0, 2], [1, 3], [2, 3]]


@pytest.mark.parametrize(
    ("grid", "connections", "cause"),
    [
        ([[1, 2]], None, "no actuator"),
        ([[0, 0]], None, "no actuator"),
        ([[3, 0], [0, 3]], None, "disconnected"),
        (SQUARE, [[0, 2], [1, 3]], "disconnected"),
        ([[3, 5]], None, "unknown voxel 5 in row 1, column 2"),
        ([[3], [1.5]], None, "unknown voxel 1.5 in row 2, column 1"),
        ([[3, np.nan]], None, "unknown voxel nan"),
        ([[3, 3], [3]], None, "equal length"),
        ([3, 3], None, "two-dimensional"),
        (np.full((21, 2), 3), None, "limit is 20 x 20"),
        (SQUARE, [[1], [2]], "cells 1 and 2 are not adjacent"),
        (SQUARE, [0, 1], r"a \(2, k\) array"),
    ],
)
def test_what_is_not_a_body_is_refused(grid, connections, cause):
    with pytest.raises(InputError, match=cause):
        Body(grid, connections)


@pytest.mark.parametrize(
    ("text", "cuts", "cause"),
    [("", "", "not a body"), ("3 3", "", "not a body"), ("33", "0-1", "not a list of cuts")],
)
def test_malformed_text_is_refused(text, cuts, cause):
    with pytest.raises(InputError, match=cause):
        Body.from_text(text, cuts)
