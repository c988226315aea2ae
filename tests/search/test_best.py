import numpy as np
import pandas as pd
import pytest

from rcc.search.best import ranking

ROWS = pd.DataFrame(
    {"task_reward": [10, 9, 7, 1, np.nan], "competence.C2": [0, 0.3, 0.8, 1, np.nan], "competence.C3": [1, 5, 2, 3, 0]},
    index=list("abcde"),
)


def ranked(rows=ROWS, **columns):
    found = ranking(rows.assign(**columns))
    return "".join(found.order), found.words


@pytest.mark.parametrize(
    ("columns", "order", "words"),
    [
        ({"selection": "reward", "selected_on": ""}, "abcd", "highest reward"),
        ({"selection": "competence", "selected_on": "C2"}, "dcba", "highest C2 competence"),
        ({"selection": "competence", "selected_on": "C3"}, "bdcae", "highest C3 competence"),
        ({"selection": "weighted", "selected_on": "C2"}, "cbad", "weighted sum"),
        ({"selection": "constrained", "selected_on": "C2", "reward_floor": 8.0}, "bacd", "reward of 8.00 or more"),
        ({"selection": "nsga2", "selected_on": "C2"}, "adcb", "on the front"),
    ],
)
def test_the_best_is_what_the_search_would_put_first(columns, order, words):
    assert ranked(**columns)[0] == order
    assert words in ranked(**columns)[1]


@pytest.mark.parametrize("selection", ["own", "constrained", ["reward", "competence"] * 2 + ["reward"]])
def test_without_one_known_objective_it_is_reward_unless_most_designs_have_none(selection):
    rows = ROWS.drop(columns="competence.C3")
    assert ranked(rows, selection=selection) == ("abcd", "highest reward")
    assert ranked(rows, selection=selection, task_reward=[10, 9, 7, np.nan, np.nan]) == ("abc", "highest reward")
    few_trained = [5, *[np.nan] * 4]
    assert ranked(rows, selection=selection, task_reward=few_trained) == ("dcba", "highest C2 competence")


def test_rows_without_scores_have_no_best():
    assert ranked(ROWS[["task_reward"]], task_reward=np.nan, selection="competence")[0] == ""
