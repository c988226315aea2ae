"""The values that release 1 (commit feae975) gave, and how to ask rcc for the same ones.

Each file in `values/` lists cases: what was `given`, and what the release `gave`. Stores and published tables hold
such values, so these files are never recorded again. A test that fails here has found a break, not an outdated number.
What release 2 added is in `release_2/`.
"""

import hashlib
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import rcc
from tests.released import internals

VALUES = Path(__file__).with_name("values")
_STORE = Path(__file__).parents[1] / "data" / "stores" / "schema-1.zip"
_INTERRUPTED = 130


def recorded(name):
    return json.loads((VALUES / f"{name}.json").read_text())


def each_case(*names, without=None):
    """Run a test on the `given` and `gave` of every case in these files."""
    chosen = [case for name in names for case in recorded(name) if case["name"] != without]
    cases = [pytest.param(case["given"], case["gave"], id=case["name"]) for case in chosen]
    return pytest.mark.parametrize(("given", "gave"), cases)


def measurement(body, physics=None, **options):
    return rcc.measure(rcc.Body.from_text(*body), physics=rcc.Physics(**physics or {}), **options)


def draws_and_scores(**given):
    found = measurement(**given)
    return {
        "declaration": found.declaration.id,
        "score": found.score,
        "draws": [[list(trial.params.values()) for trial in restart.trials] for restart in found.restarts],
        "returns": [[trial.total_reward for trial in restart.trials] for restart in found.restarts],
    }


def training_id(physics=None, **options):
    return rcc.train(rcc.Body([[3, 3]]), physics=rcc.Physics(**physics or {}), **options).declaration.id


def search_ids(project, monkeypatch, command=None, study=None):
    """A search records its ids before it computes, so even those of full-size searches cost nothing."""
    if study:
        (project.folder / "study.yaml").write_text(yaml.safe_dump(study))
        command = "study study.yaml --experiment Default"
    internals.interrupt_the_first_job(monkeypatch)
    outcome = project.attempt(*command.split(), "--workers", 1)
    assert outcome.code == _INTERRUPTED, outcome.err
    ids = {}
    for run in project.runs("search"):
        path = Path(project.client.download_artifacts(run.info.run_id, "declarations.json"))
        declarations = json.loads(path.read_text())
        name = " ".join(run.data.params[key] for key in ("task", "arm", "seed"))
        ids[name] = {"search": run.data.tags["rcc.search"]} | {key: each["id"] for key, each in declarations.items()}
    return dict(sorted(ids.items()))


def import_ids(project, command):
    """The ids that `rcc import` gives to a body, to an EvoGym run, or to a table that release 1 exported."""
    (project.folder / "body.txt").write_text("3333\n3003\n")
    for generation, rewards in enumerate([{"33/14": 1.5, "34/20": 0.0}, {"33/14": 1.75, "44/13": -0.25}]):
        folder = project.folder / "run" / f"generation_{generation}"
        (folder / "structure").mkdir(parents=True)
        for label, body in enumerate(map(rcc.Body.from_text, rewards)):
            np.savez(folder / "structure" / f"{label}.npz", body.grid, body.connections)
        lines = [f"{label}\t\t{reward}\n" for label, reward in enumerate(rewards.values())]
        (folder / "output.txt").write_text("".join(lines))
    with zipfile.ZipFile(_STORE) as archive:
        archive.extractall(project.folder, ["designs.csv", "designs.declarations.json"])
    # A table that names its searches brings their ids along. Only one that does not needs new ids.
    table = pd.read_csv(project.folder / "designs.csv", dtype=str, keep_default_na=False)
    table.drop(columns="search").to_csv(project.folder / "designs.csv", index=False)
    searches = project.json(*command.split())["searches"]
    return {each["arm"]: {"search": each["search"], "declarations": sorted(each["declarations"])} for each in searches}


def given_scores(body):
    """A (reward, competence) that depends on the body alone. Both are coarse, so that some bodies tie."""
    first, second = hashlib.sha256(body.text.encode()).digest()[:2]
    return first // 16 / 2, second // 16 / 4


def given_scores_or_failure(body):
    """The same, but a quarter of all bodies fail."""
    return None if hashlib.sha256(body.text.encode()).digest()[2] < 64 else given_scores(body)


def bred(shape, failures=False, **settings):
    scores_of = given_scores_or_failure if failures else given_scores
    generations = internals.breed(scores_of, shape=tuple(shape), **settings)
    return [[f"{body.text} from {parent}" if parent else body.text for body, parent in pairs] for pairs in generations]


def bred_by_the_command(project, command, generations):
    """Run a search a generation at a time, and put given scores in place of those that it stored."""
    for generation in range(generations + 1):
        project.run(*command.split(), "--generations", generation, "--workers", 1)
        table = project.designs().sort_values(["generation", "body"])
        for row in table[table["generation"] == generation].itertuples():
            reward, competence = given_scores(rcc.Body.from_text(row.body))
            # NSGA-II ranks on `selected_score`. The mean is given the opposite order, so a mix-up would show.
            scores = {"task_reward": reward, "selected_score": competence, "competence.C2": -competence}
            for name, value in scores.items():
                project.client.log_metric(row.run_id, name, value, step=1)
    return [f"{row.generation}: {row.body} from {row.parent or 'chance'}" for row in table.itertuples()]
