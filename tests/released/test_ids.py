"""A stored result is found again by its ids, so a changed id loses it."""

from importlib import metadata

import pytest

import rcc
from tests.released import cases
from tests.released.cases import each_case

needs_the_same_optuna = pytest.mark.skipif(
    not metadata.version("optuna").startswith("5.1."), reason="Optuna's release is part of these ids"
)


@each_case("bodies")
def test_a_body_keeps_its_id(given, gave):
    assert rcc.Body.from_text(*given).id == gave


@each_case("measurements")
def test_a_measurement_keeps_its_id(given, gave):
    assert cases.measurement(**given).declaration.id == gave


@needs_the_same_optuna
@each_case("samplers")
def test_a_measurement_by_another_sampler_keeps_its_id(given, gave):
    assert cases.measurement(**given).declaration.id == gave


@each_case("trainings")
def test_a_training_keeps_its_id(given, gave):
    assert cases.training_id(**given) == gave


@each_case("searches")
def test_a_search_and_its_declarations_keep_their_ids(given, gave, project, monkeypatch):
    assert cases.search_ids(project, monkeypatch, **given) == gave


@each_case("searches-on-other-tasks")
def test_a_search_on_any_task_without_chance_keeps_its_ids(given, gave, project, monkeypatch):
    assert cases.search_ids(project, monkeypatch, **given) == gave


@each_case("imports")
def test_an_import_keeps_its_ids(given, gave, project):
    assert cases.import_ids(project, given) == gave
