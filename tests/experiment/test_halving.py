"""Searches that train each generation's best designs further, and the preset that is made of that and other parts."""

import os
import shlex
import shutil
import signal

import pandas as pd
import pytest

import rcc
from rcc.cli import cli
from rcc.cli import project as entry_points
from rcc.lab.searching.plan import Plan
from rcc.lab.searching.study_file import read_study
from rcc.options.derived import command_line
from rcc.policy.training import TrainingProcedure
from tests.experiment.test_survival import driver, wait_for_runs
from tests.support import ROOT

pytestmark = pytest.mark.xdist_group("halving")
PARTS = {"algorithm": "lines", "first_bodies": "regular", "founders": 5, "population": 4, "shape": "2x3"}
PARTS |= {"ppo_steps": 1024, "ppo": "checkpoints=2", "stages": "3x1024,1x2048", "child_stages": "1x1024"}
PARTS |= {"inherit": True, "measure_best": 2, "budget": 2, "restarts": 1}
# A checkpoint's episode has 500 steps. A training of one rollout from nothing has one checkpoint, and any other two.
FIRST, LATER = 5 * 1524 + 3 * 2024 + 3048, 3 * 2024
TOTAL = FIRST + 2 * LATER - 1
COMMAND = command_line("codesign", PARTS | {"total_steps": TOTAL}).split()[1:]


@pytest.fixture(autouse=True)
def no_animation(monkeypatch):
    monkeypatch.setattr("rcc.lab.searching.evolving.comparison_gif", lambda design: b"GIF")


@pytest.fixture(scope="module")
def whole(new_project):
    project = new_project()
    project.run(*COMMAND, "--workers", 1)
    project.run("export", "--out", "designs.csv")
    return project


def table(project, experiment="Default"):
    return project.designs(experiment).drop(columns="run_id")


def test_the_table_is_that_of_halving_by_hand(whole):
    rows, recipe, last, steps = table(whole).set_index("design"), rcc.Recipe(checkpoints=2), {}, {}
    for generation, schedule in enumerate([[(5, 1024), (3, 1024), (1, 2048)], [(2, 1024), (1, 1024)]]):
        going_on = list(rows.index[rows["generation"] == generation])
        for places, length in schedule:
            for name in going_on[:places]:
                start = last.get(name) or last.get(rows.at[name, "parent"])
                body = rcc.Body.from_text(rows.at[name, "body"])
                last[name] = rcc.train(body, "Walker-v0", length, recipe=recipe, start=start)
                steps[name] = steps.get(name, 0) + last[name].procedure.most_steps
            going_on = sorted(going_on[:places], key=lambda name: -last[name].reward)
    assert rows["task_reward"].to_dict() == {name: each.reward for name, each in last.items()}
    assert rows["declaration.task_reward"].to_dict() == {name: each.declaration.id for name, each in last.items()}
    assert rows["simulator_steps"].to_dict() == steps
    assert sum(steps.values()) == FIRST + LATER


def test_only_the_best_designs_are_measured(whole):
    rows = table(whole).sort_values("task_reward", ascending=False)
    assert rows["competence.C2"].notna().tolist() == [True] * 2 + [False] * 5
    best = rcc.Body.from_text(rows["body"].iloc[0])
    assert rows["competence.C2"].iloc[0] == rcc.measure(best, "Walker-v0", budget=2, restarts=1).score


def test_a_finished_search_computes_nothing_and_costs_what_was_foreseen(whole, computed):
    lab = rcc.Experiment("Default", whole.uri, workers=1, progress=False)
    (search,) = lab.codesign(total_steps=TOTAL, **PARTS).searches
    assert not computed and list(search.competence) == ["C2"]
    foreseen = lab.codesign(total_steps=TOTAL, dry_run=True, **PARTS)
    assert (search.designs, search.steps) == (foreseen.designs, foreseen.steps) == (7, FIRST + LATER)


def test_a_search_that_is_killed_on_real_workers_gives_the_same_table(project, whole):
    with driver(project, *COMMAND, "--workers", 2) as process:
        wait_for_runs(project, process, 2)
        os.killpg(process.pid, signal.SIGKILL)
    project.run(*COMMAND, "--workers", 1)
    pd.testing.assert_frame_equal(table(project), table(whole), check_exact=True)


@pytest.mark.parametrize("kept", [[2, 3], [0, 4]])
def test_any_part_of_a_generation_is_completed_from_its_rows_alone(project, whole, kept):
    """A row that took a place in a stage leaves one fewer for the rest."""
    rows = pd.read_csv(whole.folder / "designs.csv", dtype=str).assign(search_state="unfinished")
    first = rows[rows["generation"] == "0"].sort_values("simulator_steps", key=lambda steps: steps.astype(float))
    first.iloc[kept].to_csv(project.folder / "part.csv", index=False)
    shutil.copy(whole.folder / "designs.declarations.json", project.folder / "part.declarations.json")
    project.run("import", "part.csv")
    project.run(*COMMAND, "--workers", 1)
    pd.testing.assert_frame_equal(table(project), table(whole), check_exact=True)


def test_the_table_verifies_and_its_report_says_how_it_was_searched(whole):
    lab = rcc.Experiment("Default", whole.uri, workers=1, progress=False)
    checked = lab.verify(table=whole.folder / "designs.csv", sample=7)
    assert (checked.repeated, checked.differed) == (7 + 2, 0)
    lab.analyze(out=whole.folder / "report.html")
    page = (whole.folder / "report.html").read_text()
    assert "the best 3 for 1,024 more steps, and then the best 1 for 2,048" in page and "a few bars" in page


def test_a_table_carries_its_settings_into_an_import_and_out_again(project, whole):
    def methods(*source):
        return project.analysis(*source, "--no-measure")[1].rpartition(". Methods")[2]

    printed = project.run("import", whole.folder / "designs.csv").out
    assert printed.count("PPO, ") == 1 and "trainings started from an earlier one's controller" in printed
    project.run("export", "--out", "again.csv")
    said = methods("--table", "again.csv")
    assert "the best 3 for 1,024 more steps, and then the best 1 for 2,048" in said and "a few bars" in said
    assert said.count("is the best deterministic return") == 1 and "state here" not in said
    (project.folder / "again.study.json").unlink()
    assert "state here the population, the mutation rate, and any stages" in methods("--table", "again.csv")


def test_a_design_that_fails_in_a_later_stage_has_paid_for_it_and_the_search_goes_on(project, monkeypatch):
    train = TrainingProcedure._train
    monkeypatch.setattr(
        TrainingProcedure, "_train", lambda self, body: train(self, body) if self.steps < 2048 else 1 / 0
    )
    for _ in range(2):
        project.run(*COMMAND, "--workers", 1)
        rows = table(project)
        assert rows.loc[rows["status"] == "failed", "simulator_steps"].tolist() == [1524 + 2024 + 3048]
        assert rows["simulator_steps"].sum() == FIRST + LATER


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"stages": "12"}, "cannot be read"),
        ({"stages": "0x1024"}, "cannot be read"),
        ({"stages": "2x1024,3x1024"}, "grow"),
        ({"stages": "2x1024", "ppo_steps": 0}, "nothing to train further"),
        ({"stages": "2x1024", "total_steps": 10**6}, "generation 0 takes"),
        ({"measure_best": 3, "selection": "nsga2"}, "selects on reward"),
        ({"first_bodies": "round"}, "kind of first bodies"),
        ({"preset": "weak"}, "preset"),
        ({"preset": "strong"}, "--total-steps"),
        ({"preset": "strong", "total_steps": 100}, "raise --total-steps"),
    ],
)
def test_bad_settings_name_their_cause(options, cause):
    with pytest.raises(rcc.InputError, match=cause):
        Plan(options)


@pytest.mark.parametrize("task", ["Walker-v0", "Hurdler-v0", "BidirectionalWalker-v0"])
@pytest.mark.parametrize("total", [2_000_000, 20_000_000, 200_000_000])
@pytest.mark.parametrize("given", [{}, {"inherit": False}, {"algorithm": "random"}], ids=str)
def test_the_preset_spends_most_of_any_total_over_several_generations(task, total, given):
    plan = Plan({"task": task, "preset": "strong", "total_steps": total} | given)
    course = plan.usual_course()
    spent = sum(plan.generation_cost(number, list(each.elements())) for number, each in enumerate(course))
    assert 0.85 * total < spent <= total and len(course) >= 5


def test_the_preset_is_only_its_parts_and_yields_to_any_that_is_given():
    strong = {"preset": "strong", "total_steps": 2_000_000}
    plan = Plan(strong)
    words = [word for word in shlex.split(plan.resume_command)[2:] if word != "--inherit"]
    parts = {name[2:].replace("-", "_"): text for name, text in zip(words[::2], words[1::2], strict=True)}
    parts = {name: int(text) if text.isdigit() else text for name, text in parts.items()}
    assert "preset" not in parts and Plan(parts | {"inherit": True}).identity() == plan.identity()
    assert Plan(strong | {"family": "none"}).identity() == plan.identity()
    other = Plan(strong | {"algorithm": "ga", "population": 12, "ppo": "ent_coef=0.02", "stages": "none"})
    assert (other.algorithm.name, other.settings["population"], other.stages(0)) == ("ga", 12, [])
    assert (other.training.recipe.ent_coef, other.training.recipe.patience) == (0.02, 96)
    assert not Plan(strong | {"ppo": "activation_fn=relu"}).training.recipe.is_portable
    assert Plan(strong | {"algorithm": "random"}).child_training is None


@pytest.mark.parametrize("said", ["", "true", "false"])
def test_the_preset_inherits_unless_it_is_told_not_to(tmp_path, monkeypatch, said):
    line = f"inherit: {said}" if said else ""
    (path := tmp_path / "study.yaml").write_text(f"name: s\ntotal_steps: 2e6\narms:\n  a: {{preset: strong, {line}}}")
    (plan,) = read_study(path).plans
    assert (plan.child_training is None) == (said == "false")
    typed = []
    monkeypatch.setattr(entry_points, "main", lambda words, within: typed.extend(words[1:]))
    entry_points.run("codesign", ["--inherit", said])
    inherit = cli.commands["codesign"].make_context("codesign", typed).params["inherit"]
    assert (
        Plan({"preset": "strong", "total_steps": 2_000_000, "arm": "a", "inherit": inherit}).identity()
        == plan.identity()
    )


def test_a_study_extends_the_preset_as_it_was_sized(tmp_path):
    (path := tmp_path / "study.yaml").write_text("name: s\ntotal_steps: 2e6\narms:\n  best: {preset: strong}\n")
    (plan,), (extended,) = read_study(path).plans, read_study(path, total_steps=4_000_000).plans
    assert plan.identity() == extended.identity() and extended.designs > plan.designs


def test_each_arm_of_the_committed_study_is_a_search_of_its_own():
    plans = read_study(ROOT / "studies" / "strong" / "study.yaml").plans
    plans = [plan for plan in plans if (plan.task, plan.settings["seed"]) == ("ditches", 1)]
    assert len({str(plan.identity().settings | {"arm": ""}) for plan in plans}) == len(plans) == 7
