"""Searches in which a child's training starts from its parent's."""

import os
import signal

import pandas as pd
import pytest

import rcc
from rcc.analysis.declarations import Declarations
from rcc.io.tables import read_table
from rcc.lab.searching.plan import Plan
from rcc.lab.searching.starting import floor_source
from rcc.options.derived import command_line
from tests.experiment.test_survival import driver, wait_for_runs
from tests.support import needs_evogym, needs_same_bits, stock_return

pytestmark = pytest.mark.xdist_group("inheriting")
SCRATCH = {"population": 2, "shape": "2x3", "ppo_steps": 2048, "ppo": "checkpoints=1", "family": "none"}
HEIRS = SCRATCH | {"inherit": True, "child_steps": 1024}
COMMAND = command_line("codesign", HEIRS).split()[1:]


class Line(rcc.Searcher):
    """Each body is the child of the one before."""

    last = None

    def ask(self):
        return [self.random_body()]

    def tell(self, designs):
        self.last = designs["design"][0]

    def parent_of(self, body):
        return self.last


class Orphans(Line):
    def parent_of(self, body):
        return body.id


@pytest.fixture(autouse=True)
def no_animation(monkeypatch):
    monkeypatch.setattr("rcc.lab.searching.evolving.comparison_gif", lambda design: b"GIF")


@pytest.fixture(scope="module")
def whole(new_project):
    """An uninterrupted search of four generations, with its table in designs.csv."""
    project = new_project()
    project.run(*COMMAND, "--generations", 3, "--workers", 1)
    project.run("export", "--out", "designs.csv")
    return project


def table(project, experiment="Default"):
    return project.designs(experiment).drop(columns="run_id")


def assert_rewards_are_those_of_training_by_hand(rows):
    trainings, recipe = {}, rcc.Recipe(checkpoints=1)
    for row in rows.itertuples():
        start, body = trainings.get(row.parent), rcc.Body.from_text(row.body)
        trainings[row.design] = rcc.train(body, "Walker-v0", 1024 if start else 2048, recipe=recipe, start=start)
        assert (start is None) == (row.generation == 0)
        assert row.task_reward == trainings[row.design].reward
        assert row.simulator_steps == trainings[row.design].procedure.most_steps


def test_each_child_starts_from_the_parent_that_the_table_names(whole):
    assert set(table(whole)["arm"]) == {"reward-inherit"}
    assert_rewards_are_those_of_training_by_hand(table(whole))


def test_a_users_searcher_inherits_and_its_table_alone_repeats_the_last_reward(project):
    lab = rcc.Experiment("Default", project.uri, workers=1, progress=False)
    lab.codesign(algorithm=Line, generations=2, **HEIRS)
    assert_rewards_are_those_of_training_by_hand(table(project))
    lab.export(path := project.folder / "designs.csv")
    pd.read_csv(path, dtype=str).tail(1).to_csv(path, index=False)
    assert rcc.Experiment(workers=1, progress=False).verify(table=path).repeated == 1
    with pytest.raises(rcc.InputError, match="no earlier generation has that design"):
        lab.codesign(algorithm=Orphans, **HEIRS)


def test_a_search_with_another_trainer_inherits_and_travels(project):
    options = ("--trainer", "es", "--inherit", "--ppo-steps", 1, "--family", "none", "--shape", "1x3")
    search = project.codesign(*options, "--population", 2)
    assert (search["arm"], set(table(project)["recipe"])) == ("reward-es-inherit", {"es"})
    project.run("export", "--out", "designs.csv")
    assert sum(each.is_inherited for each in read_table(project.folder / "designs.csv").declarations.values()) == 1
    project.run("import", "designs.csv", "--experiment", "copy")
    pd.testing.assert_frame_equal(table(project, "copy"), table(project), check_exact=True)


def test_a_search_that_is_killed_on_real_workers_and_extended_gives_the_same_table(project, whole):
    with driver(project, *COMMAND, "--generations", 2, "--workers", 2) as process:
        wait_for_runs(project, process, 4)
        os.killpg(process.pid, signal.SIGKILL)
    project.run(*COMMAND, "--generations", 3, "--workers", 1)
    pd.testing.assert_frame_equal(table(project), table(whole), check_exact=True)


@pytest.mark.parametrize("file", ["part.csv", "part.zip"])
def test_a_search_goes_on_from_its_export_in_another_store(project, new_project, whole, file):
    project.run(*COMMAND, "--generations", 1, "--workers", 1)
    project.run("export", "--out", file)
    other = new_project()
    other.run("import", project.folder / file)
    other.run(*COMMAND, "--generations", 3, "--workers", 1)
    pd.testing.assert_frame_equal(table(other), table(whole), check_exact=True)


def test_the_arm_pools_with_itself_and_shares_only_its_first_generation(whole, computed):
    lab = rcc.Experiment("both", whole.uri, workers=1, progress=False)
    lab.codesign(generations=1, **SCRATCH | {"inherit": True})
    lab.codesign(generations=1, **SCRATCH)
    assert [job.procedure.declaration.is_inherited for job in computed] == [True, False]
    lab.export(path := whole.folder / "both.csv")
    both = read_table(path)
    declarations = Declarations(both.declarations)
    assert all(declarations.is_uniform(rows, "task_reward") for _, rows in both.rows.groupby("arm"))
    assert not declarations.is_uniform(both.rows, "task_reward")


@needs_evogym
@needs_same_bits
def test_later_commands_use_a_childs_own_policy(project, whole):
    rows = table(whole)
    child = rows.iloc[-1]
    project.run("import", whole.folder / "designs.csv")
    project.run("export", "--design", child["design"], "--out", "child", "--workers", 1)
    policy = rcc.Policy.from_bytes((project.folder / "child" / "policy.npz").read_bytes())
    earned = stock_return(rcc.Body.from_text(child["body"]), "Walker-v0", lambda _, seen: policy.act(seen))
    assert earned == child["task_reward"]
    assert project.json("train-best", "--top", 1)["designs"][0]["task_reward"] == rows["task_reward"].max()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"algorithm": "random"}, "no parents to inherit from"),
        ({"algorithm": "tests.experiment.test_dry_run:Shrinking"}, "give it a method `parent_of`"),
        ({"ppo_steps": 0, "family": "C2"}, "no controller to inherit"),
        ({"inherit": False}, "add --inherit"),
    ],
)
def test_what_cannot_inherit_is_refused(settings, cause):
    with pytest.raises(rcc.InputError, match=cause):
        Plan(HEIRS | settings)


def test_a_floor_comes_from_the_reward_arm_that_inherits_as_it_does():
    plans = [Plan({}), Plan({"inherit": True}), Plan({"inherit": True, "selection": "constrained", "floor": "p40"})]
    assert floor_source(plans[2], plans) == 1
