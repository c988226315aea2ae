"""Regular bodies, and the algorithm that keeps several lines of descent."""

import numpy as np
import pytest

from rcc.search.algorithms import Lines
from rcc.search.regular import patched, regular_body
from rcc.search.variation import random_body
from tests.search.test_searchers import rows, run, start


def likeness_of_neighbours(body):
    return np.mean([(body.grid[1:] == body.grid[:-1]).mean(), (body.grid[:, 1:] == body.grid[:, :-1]).mean()])


def test_regular_bodies_are_varied_and_made_of_blocks():
    rng = np.random.default_rng(0)
    regular, usual = ([draw(rng, (5, 5)) for _ in range(200)] for draw in (regular_body, random_body))
    assert len(set(regular)) > 150
    assert np.mean([*map(likeness_of_neighbours, regular)]) > 2 * np.mean([*map(likeness_of_neighbours, usual)])
    assert 0.4 < np.mean([(body.grid == body.grid[:, ::-1]).all() for body in regular]) < 0.8


@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (2, 2), (7, 5), (20, 20)])
def test_any_shape_has_regular_bodies_and_a_patch_changes_one_kind(shape):
    rng = np.random.default_rng(0)
    for _ in range(20):
        body = regular_body(rng, shape)
        child = patched(rng, body.grid, 2)
        changed = child.grid[child.grid != body.grid]
        assert body.grid.shape == shape and len(changed) <= 8 and len(set(changed)) <= 1


def test_lines_take_turns_and_the_worse_half_ends_after_each_round():
    searcher = start(Lines, population=4, founders=48, first_bodies="regular")
    founders = searcher.ask()
    searcher.tell(rows(founders, [(-place, 0) for place in range(48)]))
    line_of, turns = {body.id: place for place, body in enumerate(founders)}, []
    for generation in range(17):
        children = searcher.ask()
        (line,) = {line_of[searcher.parent_of(child)] for child in children}
        line_of |= {child.id: line for child in children}
        turns.append(line)
        # The last line learns fastest.
        searcher.tell(rows(children, [(line * (generation + 1), 0)] * 2))
    assert turns == [0, 1, 2, 3] * 2 + [3, 2] * 3 + [3] * 3


def test_a_line_breeds_from_its_latest_best_too_when_no_child_beats_the_parent():
    scores = iter([(9, 0), *[(0, 0)] * 99])
    (founders, _), (children, _), (later, survivors) = run(start(Lines, population=4), 2, lambda body: next(scores))
    assert survivors == [founders[0][0].id]
    assert {parent for _, parent in later} == {founders[0][0].id, children[0][0].id}


def test_a_seed_breeds_the_bodies_that_stored_searches_hold():
    searcher = start(Lines, population=4, founders=8, first_bodies="regular")
    latest, _ = run(searcher, 6, lambda body: (body.actuator_count, 0))[-1]
    assert [body.text for body, _ in latest] == ["34343/34343/34043/44344/44344", "34443/34343/34040/34343/34343"]
