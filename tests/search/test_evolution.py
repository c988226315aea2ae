import os
import subprocess
import sys

import numpy as np
import pytest

from rcc.errors import InputError
from rcc.search.evolution import Evolution, Fitness
from rcc.search.rules import SELECTIONS, design_count


def evolution(selection="reward", population=12, seed=0, **settings):
    if selection == "constrained":
        settings.setdefault("floor", 5.0)
    return Evolution(selection=selection, population=population, seed=seed, **settings)


def count_voxels(body):
    return Fitness(reward=float((body.grid == 3).sum()), competence=float((body.grid == 2).sum()))


def run(search, generations, score=count_voxels):
    history = []
    for _ in range(generations + 1):
        candidates = search.ask()
        history.append((candidates, search.tell([score(candidate.body) for candidate in candidates])))
    return history


def tell(search, scores, names):
    """Score the next bodies, name them by letter, and give the survivors' names with the outcome."""
    for candidate in search.ask():
        names[candidate.body.id] = chr(ord("a") + len(names))
    outcome = search.tell([score and Fitness(*score) for score in scores])
    return "".join(names[survivor] for survivor in outcome.survivors), outcome


SCORES = [(10, 0.0), (9, 0.3), (7, 0.8), (5, 0.9), (1, 1.0), (0, 0.1)]


@pytest.mark.parametrize(
    ("selection", "settings", "expected"),
    [
        ("reward", {}, "abc"),
        ("competence", {}, "edc"),
        ("weighted", {}, "cdb"),
        ("constrained", {"floor": 5}, "dcb"),
        ("constrained", {"floor": 9}, "bac"),
        ("constrained", {"floor": 99}, "abc"),
        ("nsga2", {}, "aeb"),
    ],
)
def test_each_rule_keeps_its_best_half_in_order(selection, settings, expected):
    assert tell(evolution(selection, 6, **settings), SCORES, {})[0] == expected


def test_nsga2_takes_a_whole_front_before_the_next():
    scores = [(1, 1), (9, 8), (8.5, 0), (8, 9), (0, 0), (0.5, 0.5), (0, 8.5), (-1, -1)]
    assert tell(evolution("nsga2", 8), scores, {})[0] == "bdcg"


def test_survivors_compete_with_their_children_and_keep_ties():
    search, names = evolution(population=4), {}
    assert tell(search, [(1, 0), (4, 0), (3, 0), (2, 0)], names)[0] == "bc"
    assert tell(search, [(4, 0), (0, 0)], names)[0] == "be"


def test_weight_covers_all_designs_so_far_and_reranks_survivors():
    search, names = evolution("weighted", 4), {}
    assert tell(search, [(4, 1), (2, 2), (0, 0), (0, -3)], names)[0] == "ab"
    survivors, outcome = tell(search, [(-100, 0), None], names)
    assert outcome.weight == pytest.approx(np.std([4, 2, 0, 0, -100]) / np.std([1, 2, 0, -3, 0]))
    assert survivors == "ba"
    assert outcome.feasible_share is None


@pytest.mark.parametrize("scores", [[(0.1, 1), (0.1, 3), (0.1, 2)], [(1, 0.1), (3, 0.1), (2, 0.1)]])
def test_weighted_ranks_by_the_score_that_varies(scores):
    survivors, outcome = tell(evolution("weighted", 3), scores, {})
    assert (survivors, outcome.weight) == ("bc", 1.0)


def test_feasible_share_counts_every_scored_design():
    search, names = evolution("constrained", 4, floor=0), {}
    assert tell(search, [(0, 0), (-1, 9), (-2, 9), None], names)[1].feasible_share == 1 / 3
    outcome = tell(search, [(1, 0), (2, 0)], names)[1]
    assert (outcome.feasible_share, outcome.weight) == (3 / 5, None)


@pytest.mark.parametrize("selection", SELECTIONS)
def test_failed_designs_never_survive(selection):
    search, names = evolution(selection, 4), {}
    assert tell(search, [None, (-5, -5), (np.nan, 1), None], names)[0] == "b"
    assert tell(search, [None, None], names)[0] == "b"
    assert tell(search, [None, (-9, -9)], names)[0] == "bh"


def test_a_first_generation_of_failures_stops_the_search():
    with pytest.raises(InputError, match="every design of generation 0 failed"):
        run(evolution(), 0, lambda body: None)


@pytest.mark.parametrize(
    ("selection", "population", "generations", "designs"),
    [("reward", 12, 8, 60), ("nsga2", 24, 12, 168), ("weighted", 5, 3, 11), ("constrained", 2, 4, 6)],
)
def test_designs_are_new_and_descend_from_survivors(selection, population, generations, designs):
    history = run(evolution(selection, population), generations)
    ids = [candidate.body.id for candidates, _ in history for candidate in candidates]
    assert len(ids) == len(set(ids)) == design_count(population, generations) == designs
    parents = {None}
    for candidates, outcome in history:
        assert {candidate.parent for candidate in candidates} <= parents
        assert len(outcome.survivors) == (population + 1) // 2
        parents = set(outcome.survivors)


def test_children_resemble_the_parent_they_name():
    candidates = [candidate for batch, _ in run(evolution(), 8) for candidate in batch]
    grids = {candidate.body.id: candidate.body.grid for candidate in candidates}
    changes = [(child.body.grid != grids[child.parent]).sum() for child in candidates[12:]]
    assert 1.5 < np.mean(changes) < 3


@pytest.mark.parametrize("score", ["reward", "competence"])
def test_selection_improves_the_score_it_ranks_on(score):
    history = run(evolution(score), 30)
    first, last = ([getattr(count_voxels(c.body), score) for c in history[at][0]] for at in (0, -1))
    assert np.mean(last) > np.mean(first) + 4


def test_generation_zero_depends_on_the_seed_and_not_the_rule():
    assert len({tuple(evolution(selection).ask()) for selection in SELECTIONS}) == 1
    assert evolution(seed=1).ask() != evolution(seed=0).ask()


@pytest.mark.parametrize("selection", SELECTIONS)
def test_a_longer_search_starts_with_the_shorter(selection):
    assert run(evolution(selection), 4)[:3] == run(evolution(selection), 2)


def test_another_process_replays_the_same_search():
    script = f"import runpy; tests = runpy.run_path({__file__!r}); print(tests['run'](tests['evolution']('nsga2'), 4))"
    environment = {**os.environ, "PYTHONHASHSEED": "123"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.strip() == str(run(evolution("nsga2"), 4))


def test_ask_repeats_until_told_and_tell_must_match_it():
    search = evolution()
    with pytest.raises(ValueError, match="last ask"):
        search.tell([])
    assert search.ask() == search.ask()
    with pytest.raises(ValueError, match="one fitness for each"):
        search.tell([Fitness(1, 1)])


@pytest.mark.parametrize("population", [2, 3])
def test_a_shape_with_two_bodies_runs_out(population):
    with pytest.raises(InputError, match="ran out of new bodies"):
        run(evolution(population=population, shape=(1, 1)), 1)


def test_the_largest_shape_evolves():
    history = run(evolution(population=4, shape=(20, 20)), 2)
    assert [candidate.body.grid.shape for candidates, _ in history for candidate in candidates] == [(20, 20)] * 8


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"selection": "best"}, "unknown selection 'best'"),
        ({"selection": "constrained", "floor": None}, "needs a floor"),
        ({"selection": "constrained", "floor": np.nan}, "needs a floor"),
        ({"floor": 1.0}, "has no floor"),
        ({"population": 1}, "population is 1"),
        ({"seed": -1}, "seed is -1"),
        ({"shape": (0, 5)}, "side of the shape is 0"),
        ({"shape": (21, 5)}, "at most 20"),
        ({"mutation_rate": 0}, "mutation rate is 0"),
    ],
)
def test_bad_settings_name_their_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        evolution(**settings)
