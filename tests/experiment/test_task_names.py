"""What a task's name means."""

import unicodedata

import pytest

import rcc
from tests.experiment.test_own_tasks import HERE, SEARCH
from tests.tasks.worlds import save

BODY = rcc.Body([[3, 3]])


def write_task(project, horizon, name="rugged", encoding="utf-8"):
    save(project.folder / "rugged.json")
    path = project.folder / f"{name}.yaml"
    path.write_text(f"# Chaussée accidentée\nworld: rugged.json\nhorizon: {horizon}\n", encoding=encoding)
    return path


def horizon_of(lab, task):
    return lab.measure(BODY, task=task, budget=1, restarts=1).measurements[0].declaration.environment.horizon


def test_a_name_means_the_world_last_used(project):
    with rcc.Experiment(tracking_uri=project.uri, workers=1) as lab:
        for horizon in (10, 20, 10, 20):
            horizon_of(lab, write_task(project, horizon))
            assert horizon_of(rcc.Experiment(tracking_uri=project.uri, workers=1), "rugged") == horizon


def test_a_finished_search_uses_its_world_and_work_on_older_designs_does_not(project):
    for arm, horizon in (("a", 10), ("b", 20), ("a", 10)):
        project.run("codesign", "--task", write_task(project, horizon), "--arm", arm, *SEARCH, *HERE)
    project.run("measure", "--arm", "b", "--family", "C3", *HERE)
    assert horizon_of(rcc.Experiment(tracking_uri=project.uri, workers=1), "rugged") == 10


@pytest.mark.parametrize(("form", "encoding"), [("NFC", "cp1252"), ("NFD", "utf-16")])
def test_an_accented_name_works_however_it_was_saved(project, form, encoding):
    typed = unicodedata.normalize(form, "côte")
    project.run("codesign", "--task", write_task(project, "1e1", typed, encoding), *SEARCH, *HERE)
    assert set(project.designs()["task"]) == {"côte"}
    assert horizon_of(rcc.Experiment(tracking_uri=project.uri, workers=1), typed) == 10
    project.run("analyze", "--task", typed, *HERE)
    for file in ("study.zip", "table.csv"):
        project.run("export", "--out", file)
        project.run("import", file, "--experiment", file)
        assert set(project.designs(file)["task"]) == {"côte"}
