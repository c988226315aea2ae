"""The published winners of `studies/records`, each replayed from its policy's file."""

import runpy
from statistics import fmean

import pandas as pd
import pytest

import rcc
from rcc.io.tables import read_table
from rcc.lab.searching.study_file import read_study
from rcc.policy.evaluation import held_out_returns
from rcc.tasks.environment import Environment
from tests.cli.test_docs import run_python_of
from tests.support import ROOT, needs_evogym, needs_same_bits, stock_return

RECORDS = ROOT / "studies" / "records"
WINNERS = pd.read_csv(RECORDS / "winners.csv", dtype={"body": str}, float_precision="round_trip").set_index("task")


@needs_evogym
@needs_same_bits
@pytest.mark.parametrize("task", WINNERS.index)
def test_a_winner_earns_its_reward_on_stock_evogym_and_with_breaches_unpaid(task):
    body, reward = rcc.Body.from_text(WINNERS.at[task, "body"]), WINNERS.at[task, "task_reward"]
    policy, environment = rcc.Policy.from_bytes((RECORDS / "policies" / f"{task}.npz").read_bytes()), Environment(task)
    actions, seed = [], environment.episodes[0]

    def act(_, observation):
        actions.append(policy.act(observation))
        return actions[-1]

    on_stock = stock_return(body, task, act, seed)
    assert not rcc.simulate(body, task, actions, seed=seed).breached
    # On a task with chance, stock would take minutes over all the episodes, so it plays the first.
    returns = held_out_returns(body, environment, policy)[0] or [reward]
    assert (on_stock, fmean(returns)) == (returns[0], reward)


def test_the_study_file_covers_every_task_with_the_search_that_found_its_winner():
    plans = {plan.task: plan for plan in read_study(RECORDS / "study.yaml").plans}
    assert sorted(plans) == list(WINNERS.index) == rcc.list_tasks()
    table = read_table(RECORDS / "winners.csv")
    for index, task in table.rows["task"].items():
        assert table.declaration(index, "task_reward").founder == plans[task].training.declaration
        assert plans[task].identity().id == WINNERS.at[task, "search"]
    assert WINNERS["search_steps"].between(0.9 * 2e7, 2e7).all()


@pytest.fixture(scope="module")
def atlas():
    return runpy.run_path(str(RECORDS / "atlas.py"))


def test_the_atlas_and_the_readme_give_the_committed_figures(atlas):
    rows, page = atlas["figures"](), (ROOT / "docs" / "atlas.md").read_text()
    assert rows["design"].to_dict() == WINNERS["design"].to_dict()
    assert f"--- |\n{atlas['table'](rows)}\n" in page
    for text in (page, (ROOT / "README.md").read_text()):
        assert atlas["headline"](rows) in " ".join(text.split())
    sound = rows.drop("Pusher-v0")
    assert f"{(sound['reward'] > sound['best_released']).sum()} match or pass the best reward" in page
    best = rows[["competence.C0", "competence.C2"]].max(axis="columns")
    usual = (best - rows["rest"]) / (rows["reward"] - rows["rest"])
    kept = usual[rows["kept"].notna()].median(), rows["kept"].median()
    assert "keeps {:.0%} of its reward under a wave or a fixed pose, and {:.0%}\n".format(*kept) in page
    assert rows.index[rows["kept"].isna()].tolist() == ["Lifter-v0"]


@needs_same_bits
def test_the_atlas_shows_how_to_replay_a_winner(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    run_python_of(ROOT / "docs" / "atlas.md")
    assert float(capsys.readouterr().out) == WINNERS.at["Walker-v0", "task_reward"]


@needs_same_bits
def test_a_row_of_the_atlas_repeats(atlas):
    stored = atlas["read"]("atlas.csv").loc["Thrower-v0"].to_dict()
    assert atlas["measure"]("Thrower-v0", WINNERS.loc["Thrower-v0"]) == stored
