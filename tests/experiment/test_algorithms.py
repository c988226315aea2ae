"""Choosing an algorithm, and what becomes of a user's searcher that misbehaves."""

import importlib
import os
import sys

import numpy as np
import pandas as pd
import pytest

import rcc
from rcc.analysis.elite_maps import elite_maps_in
from rcc.io.tables import read_table
from rcc.lab.searching.plan import Plan
from rcc.lab.searching.starting import floor_source
from rcc.lab.searching.study_file import read_study

pytestmark = pytest.mark.xdist_group("untrained")
CHEAP = {"population": 2, "ppo_steps": 0, "budget": 2, "restarts": 2}
TOLD = []


class Sloppy(rcc.Searcher):
    """Proposes a repeat, a grid that is no body and one that overlaps the box, and ends after two generations."""

    def __init__(self):
        self.generations = [[[[3, 3]], [[1, 2]], rcc.Body([[3, 3]])], [np.full((6, 6), 3), [[3, 4]], [[3, 3]]], []]

    def ask(self):
        return self.generations.pop(0)

    def tell(self, designs):
        TOLD.append(designs)


class Drifter(rcc.Searcher):
    """From generation 1 on, it follows an environment variable."""

    has_been_told = False

    def ask(self):
        return [rcc.Body.from_text(os.environ["NEXT_BODY"] if self.has_been_told else "33")]

    def tell(self, designs):
        self.has_been_told = True


@pytest.fixture(scope="module")
def shared(new_project):
    return new_project()


@pytest.fixture
def lab(shared, request, monkeypatch):
    monkeypatch.chdir(shared.folder)
    return rcc.Experiment(request.node.name, shared.uri, workers=1, progress=False)


@pytest.fixture
def plan_of(tmp_path, monkeypatch):
    """Write a searcher with this `ask` to a file, and plan a search with it."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def plan(ask, module="own_search", top="SIDE = 2", **settings):
        lines = ["import numpy, rcc", top, "class Mine(rcc.Searcher):", " def tell(self, designs): pass"]
        (tmp_path / f"{module}.py").write_text("\n".join([*lines, f" def ask(self): return {ask}\n"]))
        sys.modules.pop(module, None)
        importlib.invalidate_caches()
        return Plan(dict(algorithm=f"{module}:Mine", **settings))

    return plan


def test_invalid_and_repeated_proposals_are_told_and_counted_but_not_stored(lab, computed):
    (search,) = lab.codesign("Carrier-v0", algorithm=Sloppy, **CHEAP).searches
    assert (search.arm, search.designs, search.invalid, search.repeated) == ("Sloppy-competence", 2, 2, 2)
    assert sum(not job.procedure.declaration.is_fresh for job in computed) == 2
    assert lab.designs()[["body", "generation", "search_algorithm"]].values.tolist() == [
        ["33", 0, "Sloppy"],
        ["34", 1, "Sloppy"],
    ]
    first, second = TOLD
    assert [*first["status"], *second["status"]] == ["finished", "invalid", "finished", "invalid", *["finished"] * 2]
    assert "no actuator" in first["error"][1] and "overlap" in second["error"][0]
    assert np.isnan(first["competence.C2"][1])
    assert second["competence.C2"][2] == first["competence.C2"][0]

    # Neither a later reward nor the list that the searcher filled changes its search, or what it is told.
    lab.train_best(1, ppo_steps=1024)
    (again,) = lab.codesign("Carrier-v0", algorithm=Sloppy, **CHEAP).searches
    assert again.run_id == search.run_id
    assert again.task_reward == lab.designs()["task_reward"].max()
    pd.testing.assert_frame_equal(TOLD[2], first, check_like=True)
    pd.testing.assert_frame_equal(TOLD[3], second, check_like=True)


def test_a_searcher_that_fails_keeps_its_designs_and_one_that_drifts_is_named(lab, monkeypatch):
    monkeypatch.setenv("NEXT_BODY", "12")
    with pytest.raises(rcc.InputError, match=r"Drifter failed in ask, at line \d+ of test_algorithms.py .*no actuator"):
        lab.codesign(algorithm=Drifter, generations=1, **CHEAP)
    assert lab.designs()["body"].tolist() == ["33"]
    monkeypatch.setenv("NEXT_BODY", "34")
    lab.codesign(algorithm=Drifter, generations=1, **CHEAP)
    monkeypatch.setenv("NEXT_BODY", "44")
    with pytest.raises(rcc.InputError, match=r"searcher Drifter does not repeat itself: .* generation 1"):
        lab.codesign(algorithm=Drifter, generations=2, **CHEAP)
    assert lab.designs()["body"].tolist() == ["33", "34"]


def test_the_elite_map_in_an_exported_table_is_the_one_that_was_logged(shared, tmp_path):
    where = ("--experiment", "elites")
    search = shared.codesign("--algorithm", "map-elites", "--axes", "competence,mass_y", "--ppo-steps", "0", *where)
    shared.run("export", "--out", tmp_path / "designs.csv", *where)
    (found,) = elite_maps_in(read_table(tmp_path / "designs.csv"))
    assert (found.arm, found.elites[0].design) == ("map-elites-competence", search["best_design"])
    for name in ("coverage", "qd_score"):
        curve = shared.client.get_metric_history(search["run_id"], name)
        assert [point.step for point in curve] == [0, 1]
        assert curve[-1].value == getattr(found, name)


def test_a_searchers_id_follows_its_code_and_what_that_reads_but_not_its_file(plan_of):
    ask = "[numpy.full((1, SIDE), 3)]"
    first = plan_of(ask).identity().id
    assert plan_of(ask, module="moved_search").identity().id == first
    assert plan_of(ask, top="SIDE = 3").identity().id != first
    assert plan_of(ask.replace("3", "4")).identity().id != first


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        ("[numpy.random.default_rng().integers(3, 5, (8, 8))]", "Mine does not repeat itself"),
        ("1 / 0", "Mine failed in ask, at line 5 of own_search.py .ZeroDivisionError"),
        ("None", "not a list of bodies"),
        ("[]", "proposes nothing"),
        ("iter(lambda: [[3]], None)", "the limit is 100,000"),
    ],
)
def test_a_faulty_searcher_is_refused_before_anything_is_computed(plan_of, ask, cause):
    with pytest.raises(rcc.InputError, match=cause):
        plan_of(ask)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"algorithm": "cma"}, "unknown algorithm"),
        ({"algorithm": "json:loads"}, "not a searcher"),
        ({"algorithm": rcc.Searcher}, "incomplete"),
        ({"algorithm": Sloppy()}, "not an instance"),
        ({"axes": "reward,competence"}, "ga has no axes"),
        ({"algorithm": "map-elites", "selection": "nsga2"}, "one number"),
        ({"algorithm": "map-elites", "axes": "reward,mass_x", "ppo_steps": 0}, "more than 0 PPO steps"),
        ({"algorithm": "map-elites", "axes": "competence.C3,mass_x"}, "add its family"),
    ],
)
def test_bad_settings_name_their_cause(settings, cause):
    with pytest.raises(rcc.InputError, match=cause):
        Plan(settings)


def test_the_resume_command_is_there_unless_no_command_could_load_the_class():
    class Local(Drifter):
        def ask(self):
            return [[[3]]]

    assert Plan({"algorithm": "random"}).resume_command == "rcc codesign --algorithm random --generations 8"
    assert f"--algorithm {__name__}:Sloppy " in Plan({"algorithm": Sloppy}).resume_command
    assert Plan({"algorithm": Local}).resume_command == ""


def test_a_study_takes_algorithms_and_a_floor_comes_from_the_same_one(tmp_path):
    (tmp_path / "study.yaml").write_text("""
        name: s
        arms:
          chance: {algorithm: random}
          reward:
          map: {algorithm: map-elites, axes: ["reward:0:11", competence]}
          constrained: {floor: p40}
    """)
    plans = read_study(tmp_path / "study.yaml").plans
    assert [plan.identity().settings.get("algorithm") for plan in plans] == ["random", None, "map-elites", None]
    assert plans[2].identity().settings["axes"] == "task_reward:0:11:8,competence.C2:8"
    assert floor_source(plans[3], plans) == 1
