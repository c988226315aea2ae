"""A design that was deleted, made again and restored has two runs, and is one row."""

import rcc
from rcc.table import REWARD, Score
from rcc.tasks.environment import Environment
from rcc.tracking.designs import load_table
from rcc.tracking.results import Outcome
from rcc.tracking.search_run import SearchRequest, running
from rcc.tracking.searches import SearchIdentity
from rcc.tracking.store import Store
from rcc.values.declarations import ImportedRewardDeclaration


def test_an_imported_score_of_the_older_run_is_not_taken_to_have_files(project):
    store, body = Store("Default", project.uri), rcc.Body.from_text("33")
    identity = SearchIdentity({"task": "Walker-v0", "arm": "mine", "seed": 0, "archive": "", "selection": ""})
    imported = Outcome(Score(1.5, ImportedRewardDeclaration(Environment("Walker-v0").declaration)))
    with running(store, [SearchRequest(identity)]) as (search,):
        search.add_design(body, {"generation": 0}, {REWARD: imported}, {})
        newer = search.add_design(body, {"generation": 0}, {}, {})
    table = load_table(store)
    assert table.rows[["run_id", REWARD]].to_numpy().tolist() == [[newer.cells["run_id"], 1.5]]
    assert not table.with_files
