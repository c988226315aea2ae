"""A search that ends at a number of simulator steps."""

import pandas as pd
import pytest

import rcc
from rcc.lab.searching.plan import Plan
from rcc.lab.searching.study_file import read_study
from rcc.table import steps_in

HORIZON = 500
GAITS = {"ppo_steps": 0, "budget": 2, "restarts": 1, "population": 4, "shape": "2x3"}
COST = 2 * HORIZON


class Stuck(rcc.Searcher):
    def ask(self):
        return [[[3, 3]]]

    def tell(self, designs):
        pass


@pytest.fixture
def lab_of(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    monkeypatch.setattr("rcc.lab.searching.evolving.comparison_gif", lambda design: b"GIF")
    return lambda name: rcc.Experiment(name, project.uri, workers=1, progress=False)


def table(lab):
    return lab.designs().drop(columns="run_id")


@pytest.mark.parametrize(
    ("settings", "cost"),
    [
        ({}, 2048 + 2 * HORIZON),
        ({"selection": "nsga2", "family": "C2,ID"}, 2048 + 2 * HORIZON + 6 * HORIZON),
        ({"algorithm": "map-elites", "family": "C2,ID", "axes": "competence.ID,mass_x"}, 2048 + 8 * HORIZON),
        ({"ppo_steps": 0}, 6 * HORIZON),
    ],
)
def test_a_design_costs_its_training_its_checkpoints_and_the_gaits_that_steer(settings, cost):
    plan = Plan({"ppo_steps": 2000, "budget": 3, "restarts": 2, "total_steps": 20 * cost + cost - 1} | settings)
    assert (plan.cost(plan.training), plan.designs) == (cost, 20)


def test_a_larger_total_extends_the_search_to_what_it_would_have_been(lab_of, project):
    lab, whole = lab_of("extended"), lab_of("whole")
    (first,) = lab.codesign(total_steps=6 * COST - 1, **GAITS).searches
    assert (first.steps, table(lab)["generation"].tolist()) == (5 * COST, [0, 0, 0, 0, 1])
    assert lab.codesign(total_steps=COST, **GAITS).searches == [first]
    (second,) = lab.codesign(total_steps=8 * COST, **GAITS).searches
    assert (second.run_id, second.steps) == (first.run_id, table(lab)["simulator_steps"].sum())
    assert project.client.get_run(second.run_id).data.metrics["simulator_steps"] == 8 * COST

    # Here every score is reused, and costs as much.
    whole.codesign(generations=2, **GAITS)
    pd.testing.assert_frame_equal(table(lab), table(whole))
    (status,) = lab.status().experiments[0].searches
    assert (status.state, status.steps, status.total_steps) == ("finished", 8 * COST, 8 * COST)
    assert "--total-steps 8000" in status.resume and "--generations" not in status.resume
    assert lab.codesign(total_steps=99 * COST, generations=3, **GAITS).searches[0].designs == 10


def test_a_stopped_search_travels_with_its_total(lab_of, monkeypatch):
    lab, copy = lab_of("stopped"), lab_of("copy")
    lab.codesign(total_steps=5 * COST, **GAITS)
    lab.export("short.csv")
    with monkeypatch.context() as patch:
        patch.setattr("rcc.lab.dispatcher.Job.__call__", lambda job: (_ for _ in ()).throw(MemoryError()))
        with pytest.raises(rcc.InputError, match="cannot work"):
            lab.codesign(total_steps=7 * COST, **GAITS)
    lab.import_("short.csv")
    lab.export("stopped.csv")
    copy.import_("stopped.csv")
    for each in (lab, copy):
        (status,) = each.status().experiments[0].searches
        assert status.state != "finished" and "--total-steps 7000" in status.resume
        each.codesign(total_steps=7 * COST, **GAITS)
    assert len(table(copy)) == 7
    pd.testing.assert_frame_equal(table(copy), table(lab))


@pytest.mark.parametrize("column", ["simulator_steps", "steps"])
def test_an_imported_table_keeps_what_its_designs_cost(lab_of, project, column):
    (project.folder / "theirs.csv").write_text(f"body,reward,{column}\n33/34,1.5,5e4\n44/13,2.5,n/a\n")
    (lab := lab_of("theirs")).import_("theirs.csv", "Walker-v0")
    assert steps_in(lab.designs().sort_values("task_reward")).fillna(-1).tolist() == [50_000, -1]


def test_a_searcher_that_finds_nothing_new_ends(lab_of, monkeypatch):
    monkeypatch.setattr("rcc.lab.searching.plan.MOST_IDLE_GENERATIONS", 3)
    (search,) = lab_of("stuck").codesign(algorithm=Stuck, total_steps=10 * COST, **GAITS).searches
    assert (search.designs, search.repeated, search.steps) == (1, 3, COST)


def test_a_dry_run_counts_what_the_search_would_do_and_stores_nothing(project):
    options = ("--ppo-steps", 2048, "--shape", "2x2", "--inherit", "--child-steps", 1024, "--population", 4)
    found = project.json("codesign", *options, "--family", "none", "--total-steps", 20_000, "--dry-run")
    founder, child = 2048 + 2 * HORIZON, 1024 + 2 * HORIZON
    assert (found["designs"], found["steps"]) == (7, 4 * founder + 3 * child) and found["core_hours"] > 0
    assert not (project.folder / "mlflow.db").exists()


def test_a_total_on_the_command_line_replaces_the_studys_ends(tmp_path):
    (path := tmp_path / "s.yaml").write_text("{name: s, ppo_steps: 0, generations: 1, arms: {competence: }}")
    (before,), (after,) = read_study(path).plans, read_study(path, total_steps=100 * 144 * HORIZON).plans
    assert (before.designs, after.designs, after.identity()) == (18, 100, before.identity())
    assert after.resume_command.endswith("--total-steps 7200000")


@pytest.mark.parametrize(("total", "cause"), [(COST - 1, "one design takes 1,000"), (10**12, "the limit is 100,000")])
def test_a_total_out_of_reach_is_refused(total, cause):
    with pytest.raises(rcc.InputError, match=cause):
        Plan({"total_steps": total, **GAITS})
