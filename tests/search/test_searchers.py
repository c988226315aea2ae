import os
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from rcc.basics.errors import InputError
from rcc.options import groups
from rcc.search.algorithms import ALGORITHMS, GeneticAlgorithm, MapElites, RandomSearch
from rcc.search.objectives import OBJECTIVES, Scalar, objective_named
from rcc.search.searcher import Searcher

pytestmark = pytest.mark.xdist_group("untrained")  # pyribs takes seconds to load in each process
FAILED = (np.nan, np.nan)


class HillClimber(Searcher):
    """What a user might write: ask and tell, and none of the optional methods."""

    def __init__(self):
        self.bodies, self.told = {}, None

    def ask(self):
        best = None if self.told is None else self.bodies[self.objective.best_first(self.told)["design"].iloc[0]]
        new = []
        while len(new) < self.population:
            body = self.mutant_of(best) if best else self.random_body()
            if body.id not in self.bodies:
                self.bodies[body.id] = body
                new.append(body)
        return new

    def tell(self, designs):
        self.told = pd.concat([self.told, designs])


SEARCHERS = {**ALGORITHMS, "a user's": HillClimber}
every_algorithm = pytest.mark.parametrize("algorithm", SEARCHERS.values(), ids=SEARCHERS)
every_objective = pytest.mark.parametrize("selection", OBJECTIVES)


def selections_of(algorithm):
    return [name for name, kind in OBJECTIVES.items() if algorithm is not MapElites or issubclass(kind, Scalar)]


every_pair = pytest.mark.parametrize(
    ("algorithm", "selection"), [(each, selection) for each in SEARCHERS.values() for selection in selections_of(each)]
)


def start(algorithm=GeneticAlgorithm, selection="reward", population=6, seed=0, floor=5.0, **settings):
    objective = objective_named(selection, floor=floor if OBJECTIVES[selection].needs_floor else None)
    return algorithm.start(objective, population=population, seed=seed, **settings)


def count_voxels(body):
    return (body.grid == 3).sum(), (body.grid == 2).sum()


def rows(bodies, scores):
    table = pd.DataFrame(scores, columns=["task_reward", "competence.C2"])
    return table.assign(design=[body.id for body in bodies], body=[body.text for body in bodies])


def run(searcher, generations, score=count_voxels):
    """For each generation: its bodies with their parents, and the survivors."""
    history = []
    for _ in range(generations + 1):
        bodies = searcher.ask()
        parents = [(body, searcher.parent_of(body)) for body in bodies]
        searcher.tell(rows(bodies, [score(body) for body in bodies]))
        history.append((parents, searcher.survivors()))
    return history


def tell(searcher, scores, names):
    """Score the next bodies, name them by letter, and give the survivors' names."""
    bodies = searcher.ask()
    for body in bodies:
        names[body.id] = chr(ord("a") + len(names))
    searcher.tell(rows(bodies, scores))
    return "".join(names[survivor] for survivor in searcher.survivors())


@every_pair
def test_bodies_are_new_and_have_the_shape_while_some_fail(algorithm, selection):
    searcher, seen, failed = start(algorithm, selection, shape=(3, 4)), [], set()

    def score(body):
        if body.grid[0, 0] == 0:
            failed.add(body.id)
        return FAILED if body.id in failed else count_voxels(body)

    for bodies, survivors in run(searcher, 3, score):
        assert {body.grid.shape for body, _ in bodies} == {(3, 4)}
        assert {parent for _, parent in bodies} <= {None, *seen}
        seen += [body.id for body, _ in bodies]
        assert set(survivors) <= set(seen) - failed
    assert failed and len(seen) == len(set(seen))
    assert np.isfinite(list(searcher.curves().values())).all()


@every_pair
def test_a_search_replays_and_leaves_the_global_generators_alone(algorithm, selection):
    before = random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]
    assert run(start(algorithm, selection), 3)[:2] == run(start(algorithm, selection), 1)
    assert (random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]) == before


def replays():
    return [run(start(algorithm, selections_of(algorithm)[-1]), 3) for algorithm in SEARCHERS.values()]


def test_another_process_replays_the_same_searches():
    script = f"import runpy; print(runpy.run_path({__file__!r})['replays']())"
    environment = {**os.environ, "PYTHONHASHSEED": "123"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).strip() == str(replays())


@every_algorithm
def test_generation_zero_depends_on_the_seed_alone(algorithm):
    assert all(start(algorithm, selection).ask() == start().ask() for selection in selections_of(algorithm))
    assert start(algorithm, seed=1).ask() != start(algorithm, seed=0).ask()


@pytest.mark.parametrize("algorithm", [GeneticAlgorithm, HillClimber])
@pytest.mark.parametrize(("selection", "score"), [("reward", 0), ("competence", 1)])
def test_a_search_improves_the_score_it_ranks_on(algorithm, selection, score):
    history = run(start(algorithm, selection, 12), 30)
    first, last = ([count_voxels(body)[score] for body, _ in history[at][0]] for at in (0, -1))
    assert np.mean(last) > np.mean(first) + 4


@every_algorithm
@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"population": 1}, "population is 1"),
        ({"seed": -1}, "seed is -1"),
        ({"shape": (0, 5)}, "side of the shape is 0"),
        ({"shape": (21, 5)}, "at most 20"),
        ({"mutation_rate": 0}, "mutation_rate is 0"),
        ({"mutation_rate": "high"}, "mutation_rate is 'high'"),
    ],
)
def test_bad_settings_name_their_cause(algorithm, settings, cause):
    with pytest.raises(InputError, match=cause):
        start(algorithm, **settings)


def test_the_built_in_algorithms_are_all_in_the_help_and_have_equal_budgets():
    assert tuple(ALGORITHMS) == groups.ALGORITHMS
    for algorithm in ALGORITHMS.values():
        assert [len(bodies) for bodies, _ in run(start(algorithm, population=5), 2)] == [5, 2, 2]


def test_random_search_proposes_the_same_bodies_whatever_it_is_told():
    assert run(start(RandomSearch), 3) == run(start(RandomSearch), 3, lambda body: FAILED)


def test_map_elites_breeds_from_its_elites_and_ends_with_a_better_map_than_chance():
    searcher, drawn = start(MapElites, population=40), start(MapElites, population=40)
    elites = {None}
    for bodies, survivors in run(searcher, 20):
        assert {parent for _, parent in bodies} <= elites
        elites = set(survivors)
    bodies = [drawn.random_body() for _ in range(40 + 20 * 20)]
    drawn.tell(rows(bodies, map(count_voxels, bodies)))
    assert searcher.curves()["coverage"] == len(elites) / 64
    assert searcher.curves()["qd_score"] > drawn.curves()["qd_score"]


# The genetic algorithm's own behaviour.


def test_survivors_compete_with_their_children_and_keep_ties():
    searcher, names = start(population=4), {}
    assert tell(searcher, [(1, 0), (4, 0), (3, 0), (2, 0)], names) == "bc"
    assert tell(searcher, [(4, 0), (0, 0)], names) == "be"
    assert searcher.curves() == {}


def test_the_weight_covers_all_designs_so_far_and_reranks_survivors():
    searcher, names = start(selection="weighted", population=4), {}
    assert tell(searcher, [(4, 1), (2, 2), (0, 0), (0, -3)], names) == "ab"
    assert tell(searcher, [(-100, 0), FAILED], names) == "ba"
    assert searcher.curves() == {"weight": np.std([4, 2, 0, 0, -100]) / np.std([1, 2, 0, -3, 0])}


def test_the_feasible_share_counts_every_scored_design():
    searcher, names = start(selection="constrained", population=4, floor=0), {}
    tell(searcher, [(0, 0), (-1, 9), (-2, 9), FAILED], names)
    assert searcher.curves() == {"feasible_share": 1 / 3}
    tell(searcher, [(1, 0), (2, 0)], names)
    assert searcher.curves() == {"feasible_share": 3 / 5}


@every_objective
def test_failed_designs_never_survive(selection):
    searcher, names = start(selection=selection, population=4), {}
    assert (
        tell(searcher, [FAILED, (-5, -5), (np.nan, 1 if searcher.objective.uses_reward else np.nan), FAILED], names)
        == "b"
    )
    assert tell(searcher, [FAILED, FAILED], names) == "b"
    assert tell(searcher, [FAILED, (-9, -9)], names) == "bh"


def test_a_first_generation_of_failures_stops_the_search():
    with pytest.raises(InputError, match="every design of generation 0 failed"):
        run(start(), 0, lambda body: FAILED)


@pytest.mark.parametrize(
    ("selection", "population", "generations", "designs"),
    [("reward", 12, 8, 60), ("nsga2", 24, 12, 168), ("weighted", 5, 3, 11), ("constrained", 2, 4, 6)],
)
def test_half_survive_and_every_child_descends_from_a_survivor(selection, population, generations, designs):
    history = run(start(selection=selection, population=population), generations)
    assert sum(len(bodies) for bodies, _ in history) == designs
    parents = {None}
    for bodies, survivors in history:
        assert {parent for _, parent in bodies} <= parents
        assert len(survivors) == (population + 1) // 2
        parents = set(survivors)


def test_children_resemble_the_parent_they_name():
    bodies = [pair for generation, _ in run(start(population=12), 8) for pair in generation]
    grids = {body.id: body.grid for body, _ in bodies}
    assert 1.5 < np.mean([(child.grid != grids[parent]).sum() for child, parent in bodies[12:]]) < 3


@pytest.mark.parametrize("population", [2, 3])
def test_a_shape_with_two_bodies_runs_out(population):
    with pytest.raises(InputError, match="ran out of new bodies"):
        run(start(population=population, shape=(1, 1)), 1)


class Flipper(GeneticAlgorithm):
    """Empties a cell or makes it soft, which may leave no body."""

    def __init__(self):
        self.drawn = 0

    def first_population(self):
        return [[[3, 1, 1, 1, 4]], [[4, 1, 1, 1, 3]], [[3, 1, 1, 1, 4]]]

    def mutant_of(self, body):
        self.drawn += 1
        grid = body.grid.copy()
        grid[0, self.rng.integers(5)] = self.rng.choice([0, 2])
        return grid


def test_a_subclass_changes_only_the_mutation_and_the_first_population():
    searcher = start(Flipper, population=4)
    first, *later = (bodies for bodies, _ in run(searcher, 4))
    assert [body.text for body, _ in first] == ["31114", "41113"]
    children = [pair for bodies in later for pair in bodies]
    grids = {body.id: body.grid for body, _ in first + children}
    assert [(child.grid != grids[parent]).sum() for child, parent in children] == [1] * 8
    assert len(grids) == 2 + 8 and searcher.drawn > 8
    assert run(start(type("Unchanged", (GeneticAlgorithm,), {})), 3) == run(start(), 3)


def test_a_mutation_that_never_gives_a_body_is_told_why():
    with pytest.raises(InputError, match=r"ran out of new bodies.* no actuator"):
        run(start(type("Limp", (GeneticAlgorithm,), {"mutant_of": lambda self, body: [[1]]})), 1)


def test_the_largest_shape_evolves():
    history = run(start(population=4, shape=(20, 20)), 2)
    assert [body.grid.shape for bodies, _ in history for body, _ in bodies] == [(20, 20)] * 8
