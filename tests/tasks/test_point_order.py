"""The order of points in an observation, as docs/tasks.md states it."""

import numpy as np
import pytest

import rcc
from rcc.search.variation import random_body
from tests.support import needs_evogym

CORNER_TOUCH = rcc.Body.from_text("333/303/330")


def documented_points(grid):
    """Each point's x and y, in voxels."""
    points, made = [], {}
    for row, column in np.argwhere(grid).tolist():
        for corner in ((row, column), (row, column + 1), (row + 1, column), (row + 1, column + 1)):
            beside = [(row, column - 1), (row - 1, column)]
            if not any((voxel, corner) in made for voxel in beside) and not _shared_diagonally(
                grid, row, column, corner
            ):
                points.append((corner[1], -corner[0]))
            made[(row, column), corner] = True
    return np.array(points, float)


def _shared_diagonally(grid, row, column, corner):
    """With a voxel in the row above, by way of a third that is beside both."""
    other = column - 1 if corner[1] == column else column + 1
    is_there = corner[0] == row > 0 and 0 <= other < grid.shape[1] and grid[row - 1, other]
    return is_there and (grid[row, other] or grid[row - 1, column])


def test_voxels_that_touch_only_at_a_corner_each_have_a_point_there():
    points = documented_points(CORNER_TOUCH.grid).tolist()
    assert (len(points), points.count([2, -2])) == (16, 2)


@pytest.mark.parametrize("backend", ["compiled", pytest.param("evogym", marks=needs_evogym)])
def test_the_shape_sense_follows_the_documented_order(backend):
    rng = np.random.default_rng(0)
    for body in [CORNER_TOUCH, *(random_body(rng, (5, 5)) for _ in range(30))]:
        rollout = rcc.simulate(body, "Walker-v0", np.ones((1, body.actuator_count)), backend=backend)
        points = 0.1 * documented_points(body.grid)
        np.testing.assert_allclose(rollout.observations[0, 2:], (points - points.mean(axis=0)).T.ravel(), atol=1e-12)


@pytest.mark.parametrize("backend", ["compiled", pytest.param("evogym", marks=needs_evogym)])
def test_corners_name_the_points_at_each_voxels_four_corners(backend):
    rng = np.random.default_rng(1)
    cut = rcc.Body.from_text("333/333", cuts="1|4 3|4")
    for body in [CORNER_TOUCH, cut, *(random_body(rng, (5, 5)) for _ in range(10))]:
        start = rcc.simulate(body, "Walker-v0", np.ones((1, body.actuator_count)), backend=backend).positions[0]
        assert set(body.corners.ravel()) == set(range(start.shape[1]))
        rows, columns = np.argwhere(body.grid).T[..., None]
        expected = 0.1 * np.array([columns + np.array([0, 1, 0, 1]), -rows - np.array([0, 0, 1, 1])])
        offsets = start[:, body.corners] - expected
        np.testing.assert_allclose(offsets - offsets[:, :1, :1], 0, atol=1e-12)


def test_a_plain_grid_gives_what_its_body_gives():
    grid, actions = [[3, 4], [3, 0]], np.full((5, 3), 1.4)
    body = rcc.Body(grid)
    assert (
        rcc.simulate(grid, "Walker-v0", actions).total_reward == rcc.simulate(body, "Walker-v0", actions).total_reward
    )
    assert rcc.measure(np.array(grid, float), "Walker-v0", budget=1, restarts=1).body == body
    assert rcc.train(grid, "Walker-v0", steps=1024).body == body
