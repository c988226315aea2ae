"""`rcc.Experiment`, as a script and a notebook use it."""

import inspect
import json
import logging
import os
import random
import subprocess
import sys

import mlflow
import numpy as np
import pandas as pd
import pytest

import rcc
from rcc.cli import cli, project
from tests.support import TINY

pytestmark = pytest.mark.xdist_group("api")

BODIES = [rcc.Body.from_text(text) for text in ("34/33", "333/303", "44")]
SMALL = {"budget": 2, "restarts": 2}
SCRIPT = """
import rcc

class Sway(rcc.Family):
    bounds = {"f": (0.5, 2.0)}

    def actions(self, params, x, y, t):
        return 1 + 0.5 * self.sin(6 * params["f"] * t + 3 * x)

print("started")
lab = rcc.Experiment("script", workers=2)
bodies = [rcc.Body.from_text("33/34"), rcc.Body.from_text("44/13")]
rows = lab.evaluate(bodies, ppo_steps=0, family=Sway, budget=2)
here = [rcc.measure(each, "Walker-v0", Sway, 2) for each in bodies]
expected = [[each.score, each.declaration.id] for each in here]
print(rows[["competence.Sway", "declaration.Sway"]].values.tolist() == expected)
"""


@pytest.fixture
def lab(project):
    with rcc.Experiment("mine", project.uri, workers=1) as experiment:
        yield experiment


@pytest.mark.parametrize("name", cli.commands)
def test_every_command_is_a_method_with_its_options_and_defaults(name):
    method = inspect.signature(
        getattr(rcc.Experiment, "import_" if name == "import" else name.replace("-", "_"))
    ).parameters
    options = project.parameters(cli.commands[name])
    assert set(options) - {"experiment", "workers", "scheduler", "json"} == set(method) - {"self"}
    for key in set(options) & set(method):
        ours, theirs = method[key].default, options[key].to_info_dict()["default"]
        if isinstance(ours, tuple):
            ours = ("x" if key == "shape" else ",").join(map(str, ours))
        elif type(ours) in (int, float):
            ours = str(ours)
        if not options[key].required:
            assert (ours or None) == ((",".join(theirs) if isinstance(theirs, list) else theirs) or None), key


def test_evaluate_gives_rows_in_order_and_reuses_what_the_store_holds(lab, computed):
    rows = lab.evaluate(
        [*BODIES, BODIES[0]], "Walker-v0", arm="diffusion", seed=2, generation=3, ppo_steps=1024, **SMALL
    )
    assert rows["design"].tolist() == [body.id for body in [*BODIES, BODIES[0]]]
    assert rows.loc[1, ["arm", "seed", "generation"]].tolist() == ["diffusion", 2, 3]
    assert rows.at[1, "competence.C2"] == rcc.measure(BODIES[1], "Walker-v0", **SMALL).score
    assert rows.at[1, "task_reward"] == rcc.train(BODIES[1], "Walker-v0", 1024, seed=2).reward
    assert rows.attrs["declarations"][rows.at[0, "declaration.C2"]]["budget"] == 2
    assert len(computed) == 6

    again = lab.evaluate([BODIES[2], [[4, 3]]], arm="diffusion", seed=2, generation=4, ppo_steps=1024, **SMALL)
    assert (again["generation"].tolist(), len(computed)) == ([3, 4], 8)
    lab.evaluate(BODIES, arm="other", seed=2, ppo_steps=1024, **SMALL)
    assert len(computed) == 8
    assert lab.designs().groupby("arm").size().to_dict() == {"diffusion": 4, "other": 3}


def test_an_own_loop_is_paired_with_a_search_and_analysed(lab):
    lab.codesign(population=2, generations=0, ppo_steps=1024, shape=(2, 2), **SMALL)
    lab.evaluate(BODIES, arm="<b>mine</b>", ppo_steps=1024, **SMALL)
    found = lab.analyze(measure=False)
    assert [(each.arm, each.reference) for each in found.result.findings.experiments] == [("<b>mine</b>", "reward")]
    assert "&lt;b&gt;mine" in found._repr_html_()
    assert "<b>mine" not in found._repr_html_()
    assert "<b>mine</b>" in repr(found)


def test_without_training_a_design_has_no_reward(lab, computed):
    rows = lab.evaluate(np.array([body.grid for body in BODIES[:1]]), ppo_steps=0, family="C2,ID", **SMALL)
    assert rows["task_reward"].isna().all()
    assert {job.procedure.declaration.family_name for job in computed} == {"C2", "ID"}


def test_a_method_and_its_command_make_the_same_search(project, computed):
    printed = project.codesign("--physics", "gravity=80", "--ppo", "ent_coef=0.01")
    computed.clear()
    found = rcc.Experiment(tracking_uri=project.uri).codesign(
        population=4,
        generations=1,
        ppo_steps=1024,
        physics=rcc.Physics(gravity=80),
        recipe=rcc.Recipe("tuned", ent_coef=0.01),
        **SMALL,
    )
    assert (found.to_dict()["searches"], computed) == ([printed], [])
    assert found.searches[0].declarations["task_reward"].ppo["own"] == {"ent_coef": 0.01}
    assert "<table>" in found._repr_html_()
    assert (
        printed["search"]
        != project.json("codesign", *TINY, "--generations", 0, "--workers", 1)["searches"][0]["search"]
    )


def test_the_callers_run_logging_and_generators_are_left_alone(project, monkeypatch):
    def state():
        loggers = [logging.getLogger(name) for name in ("", "rcc", "alembic", "mlflow.pyfunc")]
        settings = [(each.level, each.propagate, list(each.handlers)) for each in loggers]
        return (
            settings,
            logging.root.manager.disable,
            random.getstate(),
            np.random.get_state()[1].tolist(),
            dict(os.environ),
        )

    monkeypatch.setenv("MLFLOW_TRACKING_URI", project.uri)
    rcc.Experiment().evaluate(BODIES[2], ppo_steps=0, **SMALL)
    with mlflow.start_run(experiment_id="0") as ours:
        monkeypatch.setenv("MLFLOW_RUN_ID", ours.info.run_id)  # as under the user's own `mlflow run`
        before = state()
        with rcc.Experiment(workers=1) as lab:
            lab.evaluate(BODIES[:2], ppo_steps=1024, **SMALL)
            lab.screen()
        assert state() == before
        assert mlflow.active_run().info.run_id == ours.info.run_id
        now = project.client.get_run(ours.info.run_id)
        assert (now.info.status, now.data.params, now.data.tags) == ("RUNNING", {}, ours.data.tags)


def test_a_plain_script_uses_workers_and_is_not_run_again_by_them(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.stdout.split() == ["started", "True"], done.stderr
    assert "Traceback" not in done.stderr
    assert "started" not in done.stderr


def test_train_keeps_the_policy_and_writes_it_out(project, computed):
    (project.folder / "body.txt").write_text("3 3 3\n3 0 3\n")
    arguments = ("train", "body.txt", "--task", "Pusher-v0", "--ppo", "ent_coef=0.01", "--ppo-steps", 1024)
    (found,) = project.json(*arguments, "--out", "robots")["trainings"]
    expected = rcc.train(BODIES[1], "Pusher-v0", 1024, recipe=rcc.Recipe("tuned", ent_coef=0.01))
    assert (found["reward"], found["declaration"]) == (
        expected.reward,
        json.loads(json.dumps(expected.declaration.to_dict())),
    )
    policy = rcc.Policy.from_bytes((project.folder / "robots" / BODIES[1].id / "policy.npz").read_bytes())
    assert np.array_equal(policy.arrays["mean"], expected.policy.arrays["mean"])
    assert "ent_coef=0.01" in project.run(*arguments).out
    assert (len(computed), len(project.runs("training"))) == (1, 1)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda lab: lab.codesign(populaton=4), "unknown option 'populaton'; did you mean population"),
        (lambda lab: lab.codesign(population="many"), "population is 'many'; give a whole number"),
        (lambda lab: lab.codesign(task=3), "task"),
        (lambda lab: lab.codesign(family=3), "not a family"),
        (lambda lab: lab.codesign(physics=3), "give an rcc.Physics"),
        (lambda lab: lab.codesign(ppo={"entropy": 1}), "entropy"),
        (lambda lab: lab.codesign(seed=10**23), "the limit is 9,223,372,036,854,775,807"),
        (lambda lab: lab.codesign(restarts=10**9), "the limit is 1,000"),
        (lambda lab: lab.codesign(ppo_steps=10**15), "the limit is"),
        (lambda lab: lab.evaluate(), "missing a required argument: 'bodies'"),
        (lambda lab: lab.evaluate([]), "at least one"),
        (lambda lab: lab.evaluate([BODIES[0], [[1, 2]]]), "body 2: the body has no actuator"),
        (lambda lab: lab.evaluate(BODIES, generation=-1), "generation is -1"),
        (lambda lab: lab.analyze(table=3), "table is 3"),
        (lambda lab: lab.analyze(), "no MLflow store"),
        (lambda lab: lab.study(None), "file is None"),
        (lambda lab: rcc.Experiment(workers=100_000), "the limit is 512"),
        (lambda lab: rcc.Experiment(7), "name is 7"),
        (lambda lab: rcc.load_designs(7), "experiment is 7"),
        (lambda lab: rcc.read_bodies(None), "path"),
        (lambda lab: rcc.Body.from_text(333), "333"),
        (lambda lab: rcc.Body(pd.DataFrame({"a": ["x"]})), "not a table of numbers"),
    ],
)
def test_a_wrong_argument_names_its_cause_and_leaves_nothing(project, lab, call, cause):
    with pytest.raises(rcc.InputError, match=cause):
        call(lab)
    assert list(project.folder.iterdir()) == []


def test_every_public_name_says_what_it_takes_and_gives_and_shows_it():
    methods = [getattr(rcc.Experiment, name) for name in dir(rcc.Experiment) if not name.startswith("_")]
    for public in [getattr(rcc, name) for name in rcc.__all__ if name != "__version__"] + methods:
        text = inspect.getdoc(public) or ""
        assert ">>> " in text, public
        if inspect.isfunction(public) and set(inspect.signature(public).parameters) - {"self"}:
            assert "Args:" in text and "Returns:" in text, public


def test_a_generator_of_bodies_draws_on_the_callers_random_state(lab):
    def grids():
        return (np.random.choice([3, 4], (1, 12)) for _ in range(1))

    np.random.seed(0)
    first, second = (lab.evaluate(grids(), ppo_steps=0, budget=1, restarts=1) for _ in range(2))
    assert first.at[0, "design"] != second.at[0, "design"]


def test_each_study_of_an_unnamed_experiment_goes_under_its_own_name(project):
    lab = rcc.Experiment(tracking_uri=project.uri, workers=1)
    for name in "ab":
        settings = "population: 4, generations: 0, ppo_steps: 1024, budget: 2, restarts: 2, arms: {reward: }"
        (project.folder / "study.yaml").write_text(f"{{name: {name}, {settings}}}")
        lab.study(project.folder / "study.yaml")
    assert [len(project.runs("study", name)) for name in "ab"] == [1, 1]
