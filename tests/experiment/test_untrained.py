"""Searches on competence alone, and training their best designs afterwards."""

import pandas as pd
import pytest

import rcc
from rcc.lab.searching.study_file import read_study
from rcc.values.declarations import CompetenceDeclaration

pytestmark = pytest.mark.xdist_group("untrained")
UNTRAINED = ("--ppo-steps", "0")


@pytest.fixture(scope="module")
def searched(new_project):
    project = new_project()
    project.search = project.codesign(*UNTRAINED)
    project.untrained = project.designs()
    return project


def test_nothing_is_trained_and_the_best_is_the_most_competent(searched):
    table, search = searched.untrained, searched.search
    assert (len(table), table["task_reward"].count(), search["task_reward"]) == (6, 0, None)
    assert (search["arm"], search["best_has"]) == ("competence", "highest C2 competence")
    assert search["best_design"] == table.loc[table["competence.C2"].idxmax(), "design"]


def test_the_best_few_get_their_rewards_and_the_search_goes_on_as_before(searched, computed, tmp_path):
    command = ("train-best", "--top", "2", "--ppo-steps", "1024", "--workers", "1")
    trained = searched.json(*command)["designs"]
    assert [each["design"] for each in trained] == searched.untrained.nlargest(2, "competence.C2")["design"].tolist()
    assert trained[0]["task_reward"] == rcc.train(rcc.Body.from_text(trained[0]["body"]), "Walker-v0", 1024).reward
    searched.run("export", "--out", tmp_path / "designs.csv")
    exported = pd.read_csv(tmp_path / "designs.csv", float_precision="round_trip").set_index("design")
    assert exported["task_reward"].dropna().to_dict() == {each["design"]: each["task_reward"] for each in trained}
    marked = {run.data.params["design"] for run in searched.runs("design") if "trained_afterwards" in run.data.tags}
    assert marked == set(exported.query("trained_afterwards == 'yes'").index) == {each["design"] for each in trained}
    searched.run("import", tmp_path / "designs.csv", "--experiment", "copy")
    assert sum("trained_afterwards" in run.data.tags for run in searched.runs("design", "copy")) == 2

    computed.clear()
    assert searched.json(*command)["designs"] == trained
    again = searched.codesign(*UNTRAINED, "--generations", "2")
    assert {type(job.procedure.declaration) for job in computed} == {CompetenceDeclaration}
    assert sum(not job.procedure.declaration.is_fresh for job in computed) == 2
    assert again["run_id"] == searched.search["run_id"]

    other = ("train-best", "--top", "6", "--ppo-steps", "0")
    assert "PPO steps" in searched.refusal(*other)


def test_a_study_without_training_needs_no_selection_and_its_recipe_enters_no_id(tmp_path):
    path, ids = tmp_path / "study.yaml", set()
    for recipe in ("tuned", "baseline"):
        path.write_text(f"{{name: s, question: Why, ppo_steps: 0, recipe: {recipe}, arms: {{cheap: }}}}")
        (plan,) = read_study(path).plans
        assert (plan.selection, plan.procedures) == ("competence", plan.measurements)
        ids.add(plan.identity().id)
    assert len(ids) == 1


def test_an_arms_name_is_not_taken_for_its_algorithm_in_silence(project):
    (project.folder / "new.yaml").write_text("{name: s, ppo_steps: 0, arms: {ga: , random: }}")
    assert "add `algorithm: random`" in project.refusal("study", "new.yaml")
    small = "ppo_steps: 0, population: 2, generations: 0, budget: 1"
    (project.folder / "old.yaml").write_text(f"{{name: s, {small}, arms: {{random: {{selection: competence}}}}}}")
    assert "add `algorithm: random`" in project.refusal("study", "old.yaml")
    (project.folder / "said.yaml").write_text(f"{{name: s, {small}, arms: {{random: {{algorithm: ga}}}}}}")
    assert project.json("study", "said.yaml", "--workers", 1)["searches"][0]["arm"] == "random"


def test_the_best_of_an_import_are_no_sample_of_it_once_trained(project):
    (project.folder / "bodies.csv").write_text("body\n33/11\n34/11\n43/11\n")
    with rcc.Experiment("bare", tracking_uri=project.uri, workers=1) as lab:
        lab.import_(project.folder / "bodies.csv", task="Walker-v0")
        lab.measure(budget=2)
        lab.train_best(2, ppo_steps=1024)
        assert lab.analyze(measure=False).result.findings.tasks[0].trained_afterwards == 2
