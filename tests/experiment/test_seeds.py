import numpy as np
import pandas as pd
import pytest

import rcc
from rcc.options.derived import checked
from rcc.options.seeds import Seeds

BODIES = ["333/303", "343/303", "334/303"]


def write_pairs(project, seeds, name="designs.csv"):
    rows = [
        {"task": "Walker-v0", "arm": arm, "seed": seed, "generation": 0, "body": body}
        | {"design": rcc.Body.from_text(body).id, "task_reward": 9 - place / 10, "competence.C2": 1 + place * gain}
        for seed in seeds
        for arm, gain in (("reward", 1), ("nsga2", seed - 2.5))
        for place, body in enumerate(BODIES)
    ]
    pd.DataFrame(rows).to_csv(project.folder / name, index=False)


@pytest.mark.parametrize(
    ("given", "text"),
    [
        (0, "0"),
        ("0", "0"),
        (" 7, 0 \N{EN DASH} 2,1", "0-2,7"),
        (range(5), "0-4"),
        (np.array([3, 1]), "1,3"),
        (["4..5", 9.0], "4-5,9"),
    ],
)
def test_seeds_as_people_give_them(given, text):
    seeds = checked("seeds", Seeds, given)
    assert seeds.text == text
    assert checked("seeds", Seeds, text) == seeds


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("first", "a seed is 'first'; give a whole number"),
        ("0 1", "a seed is '0 1'"),
        (1.5, "a seed is 1.5"),
        (True, "a seed is True"),
        ("4-0", "runs backwards"),
        ([], "is empty"),
        ("0-99999999999", "the limit is 500"),
        (range(10**12), "the limit is 500"),
    ],
)
def test_other_seeds_are_refused(given, cause):
    with pytest.raises(rcc.InputError, match=cause):
        checked("seeds", Seeds, given)


def test_some_seeds_give_the_findings_of_a_table_that_has_no_others(project):
    write_pairs(project, range(8))
    write_pairs(project, range(5), "five.csv")
    chosen = project.json("analyze", "--table", "designs.csv", "--seeds", "0-4", "--out", "page.html")
    assert chosen["findings"] == project.json("analyze", "--table", "five.csv")["findings"]
    owning_up = "Only some seeds were chosen: 0-4. This leaves out 5-7."
    assert owning_up in chosen["notes"]
    page = (project.folder / "page.html").read_text()
    assert owning_up in page
    assert "rcc validate --table designs.csv" in page
    assert page.count("--seeds 0-4") == page.count("--table designs.csv")


def test_a_seed_that_is_not_there_is_named(project):
    write_pairs(project, range(3))
    assert "has no seed 3; it has 0, 1, 2" in project.refusal("export", "--table", "designs.csv", "--seeds", "1-4")


def test_python_chooses_seed_0_of_an_experiment(project):
    write_pairs(project, range(3))
    project.run("import", "designs.csv")
    with rcc.Experiment("Default", tracking_uri=project.uri, workers=1) as lab:
        lab.export(out=project.folder / "first.csv", seeds=0)
    assert pd.read_csv(project.folder / "first.csv")["seed"].tolist() == [0] * 6
