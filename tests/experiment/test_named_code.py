"""A name in a store, an archive or a table runs no code."""

import json
import shutil
import sys
from dataclasses import replace

import pytest

from rcc.values.declarations import read_declaration
from tests.experiment.test_own_tasks import HERE, SEARCH
from tests.tasks.worlds import save

MODULE = """
import pathlib, rcc
pathlib.Path(__file__).with_name("ran").touch()

class Theirs(rcc.Task):
    world = "rugged.json"
    horizon = 10
"""
MORE = ("measure", "--family", "C3", "--budget", 2, "--restarts", 1, *HERE)


@pytest.fixture
def user(new_project, monkeypatch):
    """Gives someone else's folder, which holds the module, as a new process of theirs would find it."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    path = sys.path.copy()

    def user(project=None):
        project = project or new_project()
        (project.folder / "theirs.py").write_text(MODULE)
        (project.folder / "ran").unlink(missing_ok=True)
        monkeypatch.setenv("XDG_CONFIG_HOME", str(project.folder / "settings"))
        sys.modules.pop("theirs", None)
        sys.path[:] = path
        return project

    yield user
    sys.modules.pop("theirs", None)


def has_run(project):
    return (project.folder / "ran").exists()


def search(author, task="theirs:Theirs"):
    save(author.folder / "rugged.json")
    (author.folder / "far.yaml").write_text("class: theirs:Theirs\nworld: rugged.json\nhorizon: 12\n")
    author.run("codesign", "--task", task, *SEARCH, *HERE)
    return author


@pytest.mark.parametrize(("task", "name"), [("theirs:Theirs", "Theirs"), ("far.yaml", "far")])
def test_an_imported_task_runs_once_the_user_has_named_its_module(user, task, name):
    author = search(user(), task)
    author.run("export", "--out", "study.zip")
    colleague = user()
    colleague.run("import", author.folder / "study.zip")
    colleague.run("status")
    assert "runs only code that you name" in " ".join(colleague.run("analyze", *HERE).out.split())
    for command in (MORE, (*MORE, "--task", name), ("codesign", "--task", name, *SEARCH, *HERE)):
        assert f"give theirs:{name} with --task" in colleague.refusal(*command)
    with_workers = [(command, *HERE) for command in ("verify", "screen", "stress", "validate")]
    for command in (*with_workers, ("train-best", "--ppo-steps", 2048, *HERE), ("tune",), ("render",)):
        outcome = colleague.attempt(*command)
        assert "runs only code that you name" in " ".join((outcome.out + outcome.err).split()), command
    assert not has_run(colleague)
    colleague.run(*MORE, "--task", f"theirs:{name}")
    assert has_run(colleague)
    user(colleague).run(*MORE, "--family", "C1")
    user(author).run(*MORE)
    assert colleague.designs()["competence.C3"].tolist() == author.designs()["competence.C3"].tolist()


def test_a_copy_of_someones_store_runs_nothing(user):
    author = search(user())
    colleague = user()
    shutil.copytree(
        author.folder, colleague.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("ran", "settings")
    )
    assert "runs only code that you name" in colleague.attempt(*MORE).err
    assert not has_run(colleague)


@pytest.mark.parametrize("name", ["theirs:Theirs", "theirs:Env-v0", "far.yaml"])
def test_a_tables_task_runs_nothing(user, name):
    project = user()
    save(project.folder / "rugged.json")
    (project.folder / "far.yaml").write_text("class: theirs:Theirs\nworld: rugged.json\n")
    (project.folder / "table.csv").write_text(
        f"design,task,arm,seed,generation,body,task_reward\nmine,{name},reward,0,0,33/33,1.5\n"
    )
    for command in (("import", "table.csv"), (*MORE, "--table", "table.csv")):
        assert "runs only code that you name" in project.refusal(*command)
    assert not has_run(project)


def test_a_declarations_task_runs_nothing(user):
    project = user()
    project.run("codesign", *SEARCH, *HERE)
    project.run("export", "--out", "table.csv")
    table, sidecar = project.folder / "table.csv", project.folder / "table.declarations.json"
    texts = [each.read_text().replace("Walker-v0", "theirs:Theirs") for each in (table, sidecar)]
    declarations = json.loads(sidecar.read_text())
    for old, content in declarations.get("declarations", declarations).items():
        honest = read_declaration(content)
        forged = replace(honest, environment=replace(honest.environment, task="theirs:Theirs"))
        texts = [text.replace(old, forged.id) for text in texts]
    table.write_text(texts[0])
    sidecar.write_text(texts[1])
    assert "unknown task 'theirs:Theirs'" in project.refusal(*MORE, "--table", "table.csv")
    for command in ("analyze", "verify"):
        project.attempt(command, "--table", "table.csv", *HERE)
    assert not has_run(project)
