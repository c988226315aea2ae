"""Study files and whole numbers as people type them."""

import pytest

from rcc import InputError
from rcc.basics.whole_numbers import as_whole
from rcc.basics.yaml_files import parse_yaml
from rcc.lab.searching.study_file import read_study

ARM = "arms: {reward: }\n"


def study(folder, text, encoding="utf-8"):
    (folder / "study.yaml").write_text(text if "name:" in text else f"name: a\n{text}", encoding=encoding)
    return read_study(folder / "study.yaml")


@pytest.mark.parametrize(
    ("typed", "seeds"),
    [
        ("[007, 010, 08]", [7, 8, 10]),
        ("0-4", [0, 1, 2, 3, 4]),
        ("[0-1, 7]", [0, 1, 7]),
        ("1, 2", [1, 2]),
        ("1e3", [1000]),
        ("9007199254740993", [2**53 + 1]),
    ],
)
def test_seeds(tmp_path, typed, seeds):
    assert [plan.settings["seed"] for plan in study(tmp_path, f"seeds: {typed}\n{ARM}").plans] == seeds


def test_other_spellings_give_the_same_search(tmp_path):
    plain = "ppo_steps: 600000\nshape: 4x3\npopulation: 10\nppo: {n_steps: 100, use_sde: false, ent_coef: 0.001}\n"
    other = "ppo_steps: 6e5\nshape: [4, 3]\npopulation: 010\nppo: {n_steps: 1e2, use_sde: no, ent_coef: 1e-3}\n"
    first, second = (study(tmp_path, text + ARM).plans[0] for text in (plain, other))
    assert second.identity() == first.identity()
    assert (second.settings["ppo_steps"], second.shape, second.settings["population"]) == (600_000, (4, 3), 10)


@pytest.mark.parametrize("name", ["007", "no", "1e-3", "1:30", "1.10", "2025-02-03"])
def test_names_stay_as_typed(tmp_path, name):
    read = study(tmp_path, f"name: {name}\narms:\n  {name}: {{selection: reward}}\n")
    assert (read.name, read.plans[0].arm) == (name, name)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "utf-8-sig"])
def test_a_file_saved_by_windows(tmp_path, encoding):
    assert study(tmp_path, f"name: forêt à gravir\r\n{ARM}", encoding).name == "forêt à gravir"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("arms: {reward: {ppo: {gamma: 0.9, gamma: 0.8}}}", "line 2 repeats the key 'gamma'"),
        ("arms: {1: {selection: reward}, '1': {selection: nsga2}}", "repeats the key '1'"),
        (ARM + "generations: 1:30", "generations is '1:30'; give a whole number"),
        (ARM + "ppo_steps: 1.55e1", "ppo_steps is 15.5; give a whole number"),
        (ARM + "seeds: no", "seeds.0 is 'no'; give a whole number"),
        (ARM + "seeds: 4-0", "the range 4-0 runs backwards"),
        (ARM + "seeds: 0-99999999999", "the limit is 500"),
        (ARM + "shape: [4, 4, 4]", "the shape is '4x4x4'"),
        (ARM + "budget: !!bool maybe", "not valid YAML"),
    ],
)
def test_what_has_no_one_meaning_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        study(tmp_path, text)


def test_an_alias_may_be_merged_and_overridden():
    assert parse_yaml("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 010}")["b"] == {"x": 1, "y": 10}


@pytest.mark.parametrize("value", ["6e5", "6E+05", "600_000", "600000.0", 6e5])
def test_whole_numbers(value):
    assert repr(as_whole(value)) == "600000"


@pytest.mark.parametrize("value", ["1e-3", "1e999999999", "1,000", "nan", 0.5, 1e300, float("nan"), True, None])
def test_anything_else_is_left_for_the_caller_to_refuse(value):
    assert as_whole(value) is value
