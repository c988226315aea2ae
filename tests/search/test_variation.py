import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage, stats

from rcc.search.variation import mutate, random_body
from rcc.values.body import Body

seeds = st.integers(0, 2**32)
shapes = st.tuples(st.integers(1, 20), st.integers(1, 20))


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(seeds, shapes, st.floats(0, 1))
def test_a_mutant_is_one_actuated_piece_of_the_same_shape(seed, shape, rate):
    parent = random_body(np.random.default_rng(seed), shape)
    grid = parent.grid.copy()
    child = mutate(np.random.default_rng(seed + 1), grid, rate)
    assert child.grid.shape == shape
    assert ndimage.label(child.grid)[1] == 1
    assert child.actuator_count > 0
    assert np.array_equal(grid, parent.grid)
    assert child == mutate(np.random.default_rng(seed + 1), grid, rate)


def test_mutation_redraws_a_tenth_of_the_cells_with_the_protocols_weights():
    rng, parent = np.random.default_rng(0), Body(np.full((10, 10), 3))
    cells = np.ravel([mutate(rng, parent.grid, 0.1).grid for _ in range(200)])
    expected = 0.1 * np.array([3, 1, 1, 1, 1]) / 7 + 0.9 * np.array([0, 0, 0, 1, 0])
    assert stats.chisquare(np.bincount(cells), expected * cells.size).pvalue > 0.01


def test_small_bodies_follow_the_weights_conditioned_on_being_a_body():
    weights = {
        row: 3.0 ** row.count(0)
        for row in itertools.product(range(5), repeat=3)
        if max(row) >= 3 and (row[1] or not (row[0] and row[2]))
    }
    rng = np.random.default_rng(0)
    drawn = [tuple(random_body(rng, (1, 3)).grid[0]) for _ in range(1500)]
    expected = np.array(list(weights.values())) * len(drawn) / sum(weights.values())
    assert stats.chisquare([drawn.count(row) for row in weights], expected).pvalue > 0.01


def test_large_random_bodies_are_large():
    rng = np.random.default_rng(0)
    assert np.mean([np.count_nonzero(random_body(rng, (20, 20)).grid) for _ in range(10)]) > 80
