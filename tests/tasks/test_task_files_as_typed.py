"""Task files as people type and save them."""

import json
import unicodedata

import pytest

from rcc import InputError
from rcc.tasks.own import resolve

SLAB = {"indices": [0, 1], "types": [5, 5], "neighbors": {"0": [1], "1": [0]}}


def task(folder, text, encoding="utf-8", name="task.yaml"):
    (folder / "slab.json").write_text(json.dumps({"grid_width": 2, "objects": {"ground": SLAB}}), encoding=encoding)
    (folder / name).write_text(f"world: slab.json\nstart: [0, 1]\nfinish: 50\n{text}\n", encoding=encoding)
    return resolve(folder / name)


@pytest.mark.parametrize("horizon", ["0100", "1e2", "1.0e+2"])
def test_a_whole_number_is_decimal_however_it_is_written(tmp_path, horizon):
    assert repr(task(tmp_path, f"horizon: {horizon}").horizon) == "100"


def test_a_name_stays_text_and_an_exponent_is_a_number(tmp_path):
    read = task(tmp_path, "name: 007\nbonus: 1e-3")
    assert (read.name, read.bonus) == ("007", 0.001)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_an_accented_name(tmp_path, encoding):
    assert task(tmp_path, "name: forêt", encoding).name == "forêt"


def test_an_accent_that_is_a_character_of_its_own(tmp_path):
    apart = unicodedata.normalize("NFD", "forêt")
    assert task(tmp_path, f"name: {apart}").name == task(tmp_path, "", name=f"{apart}.yaml").name == "forêt"


@pytest.mark.parametrize(
    ("text", "cause"),
    [("horizon: 10\nhorizon: 20", "line 5 repeats the key 'horizon'"), ("horizon: 1:30", "horizon is '1:30'")],
)
def test_what_has_no_one_meaning_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        task(tmp_path, text)
