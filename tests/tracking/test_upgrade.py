"""What the stores and tables of earlier releases left unsaid."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rcc.table import DesignTable
from rcc.tracking import upgrade
from rcc.tracking.run import Run
from rcc.tracking.searches import Search

SEARCH = Run(
    "run", "0", "", "FINISHED", 0, "", {}, {},
    {"rcc.search": "s1", "rcc.arm": "a", "rcc.settings": '{"task": "Walker-v0", "arm": "a", "seed": 0}'},
)  # fmt: skip
NONE = np.nan


@pytest.mark.parametrize(
    ("tags", "resume", "last", "is_finished"),
    [
        ({"rcc.command": "rcc codesign"}, "rcc codesign", None, True),
        ({"rcc.command": "rcc codesign", "generations": "4"}, "rcc codesign --generations 4", 4, True),
        ({"rcc.command": "rcc study s.yaml", "generations": "4"}, "rcc study s.yaml", 4, True),
        (
            {"rcc.command": "rcc codesign", "generations": "4", "rcc.resume": "", "rcc.last_generation": "2"},
            "",
            4,
            True,
        ),
        ({"generations": "4", "rcc.resume": "rcc codesign", "rcc.last_generation": "6"}, "rcc codesign", 6, False),
    ],
)
def test_a_search_of_any_release_says_how_far_it_goes_and_by_which_command(tags, resume, last, is_finished):
    search = Search.of(replace(SEARCH, tags=SEARCH.tags | tags))
    assert (search.resume, search.last_generation, search.is_finished) == (resume, last, is_finished)


@pytest.mark.parametrize(
    ("selection", "rewards", "more", "marked"),
    [
        ("competence", [1, 2, NONE], {"status": "finished"}, [0, 1]),
        ("competence", [1, 2, NONE], {"status": ["finished", "finished", "failed"]}, []),
        ("competence", [1, 2, NONE], {}, []),
        ("competence", [1, NONE, NONE], {}, [0]),
        ("competence", [1, 2, NONE], {"trained_afterwards": ["yes", "yes", ""]}, [0, 1]),
        ("competence", [1, 2, NONE], {"status": "finished", "trained_afterwards": ["", "yes", ""]}, [0, 1]),
        ("reward", [1, NONE, NONE], {"status": "finished"}, []),
        ("imported", [1, NONE, NONE], {"status": "finished"}, []),
    ],
)
def test_unmarked_rewards_of_a_search_that_trained_nothing_came_afterwards(selection, rewards, more, marked):
    rows = {"task": "Walker-v0", "arm": "a", "seed": 0, "selection": selection, "task_reward": rewards}
    table = DesignTable(pd.DataFrame(rows | more))
    upgrade.mark_trained_afterwards(table)
    assert [at for at, mark in enumerate(table.rows.get("trained_afterwards", ())) if mark == "yes"] == marked
