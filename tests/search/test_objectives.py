import numpy as np
import pandas as pd
import pytest

from rcc.basics.errors import InputError
from rcc.search.objectives import OBJECTIVES, objective_named

SCORES = [(10, 0.0), (9, 0.3), (7, 0.8), (5, 0.9), (1, 1.0), (0, 0.1)]


def table(scores):
    """Rows named a, b, c, ..."""
    rows = pd.DataFrame(scores, columns=["task_reward", "competence.C2"])
    return rows.assign(design=[chr(ord("a") + position) for position in range(len(rows))])


def order(objective, scores, history=None):
    return "".join(objective.best_first(table(scores), history and table(history))["design"])


@pytest.fixture(params=OBJECTIVES)
def objective(request):
    return objective_named(request.param, floor=5.0 if OBJECTIVES[request.param].needs_floor else None)


def test_no_design_stands_behind_one_that_is_worse_on_both_scores(objective):
    rows = table(np.random.default_rng(0).uniform(0, 10, (26, 2)))
    ranked = objective.best_first(rows)
    assert sorted(ranked["design"]) == list(rows["design"])
    scores = ranked[["task_reward", "competence.C2"]].to_numpy()
    assert not any((scores[position + 1 :] > scores[position]).all(axis=1).any() for position in range(26))


def test_an_objective_keeps_no_state_and_leaves_its_rows_alone(objective):
    rows = table(SCORES)
    first = objective.best_first(rows)
    objective.best_first(table([(100, -3), (-7, 50)]))
    assert objective.best_first(rows).equals(first)
    assert rows.equals(table(SCORES))


def test_failed_designs_are_left_out(objective):
    assert order(objective, [(np.nan, np.nan), (-5, -5), (np.inf, np.inf)]) == "b"
    assert order(objective, [(np.inf, 1), (np.nan, 0)]) == ("" if objective.uses_reward else "ab")
    assert order(objective, [(np.nan, np.nan)]) == ""


def test_equal_designs_keep_their_order(objective):
    assert order(objective, [(1, 1), (1, 1)]) == "ab"


@pytest.mark.parametrize(
    ("selection", "floor", "expected"),
    [
        ("reward", None, "abcdef"),
        ("competence", None, "edcbfa"),
        ("weighted", None, "cdbeaf"),
        ("constrained", 5, "dcbaef"),
        ("constrained", 9, "bacdef"),
        ("constrained", 99, "abcdef"),
        ("nsga2", None, "aebcdf"),
    ],
)
def test_each_objective_has_its_own_order(selection, floor, expected):
    assert order(objective_named(selection, floor=floor), SCORES) == expected


def test_nsga2_takes_a_whole_front_before_the_next():
    scores = [(1, 1), (9, 8), (8.5, 0), (8, 9), (0, 0), (0.5, 0.5), (0, 8.5), (-1, -1)]
    assert order(objective_named("nsga2"), scores)[:4] == "bdcg"


def test_the_weight_comes_from_the_history():
    weighted, rivals = objective_named("weighted"), [(4, 1), (2, 2)]
    assert order(weighted, rivals, [*rivals, (0, -30)]) == "ab"
    assert order(weighted, rivals, [*rivals, (-100, 0)]) == "ba"


@pytest.mark.parametrize("scores", [[(0.1, 1), (0.1, 3), (0.1, 2)], [(1, 0.1), (3, 0.1), (2, 0.1)]])
def test_weighted_ranks_by_the_score_that_varies(scores):
    weighted = objective_named("weighted")
    assert (order(weighted, scores), weighted.curves(table(scores))) == ("bca", {"weight": 1.0})


def test_an_objective_reads_its_own_family():
    rows = table(SCORES).assign(**{"competence.C3": [0, 1, 0, 0, 0, 0]})
    assert objective_named("competence", "C3").best_first(rows)["design"].iloc[0] == "b"


@pytest.mark.parametrize(
    ("selection", "floor", "cause"),
    [
        ("best", None, "unknown selection 'best'"),
        ("constrained", None, "needs a floor"),
        ("constrained", np.nan, "needs a floor"),
        ("reward", 1.0, "has no floor"),
    ],
)
def test_a_bad_objective_names_its_cause(selection, floor, cause):
    with pytest.raises(InputError, match=cause):
        objective_named(selection, floor=floor)
