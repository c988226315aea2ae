"""What an id stands for: the same draws, the same scores and the same course of a search."""

import importlib.util

import pytest

import rcc
from tests.released import cases
from tests.released.cases import each_case
from tests.support import needs_same_bits


@needs_same_bits
@each_case("scores", without="a cut")
def test_a_family_keeps_its_draws_and_scores(given, gave):
    assert cases.draws_and_scores(**given) == gave


@needs_same_bits
def test_a_score_from_a_breach_keeps_its_bits_only_where_breaches_are_allowed():
    """This body's cut throws it through the ground at the first step, even as it lies still."""
    ((given, gave),) = ((case["given"], case["gave"]) for case in cases.recorded("scores") if case["name"] == "a cut")
    raw = cases.draws_and_scores(**given, allow_breaches=True)
    assert raw == gave | {"declaration": raw["declaration"]} != gave
    lost = rcc.simulate(rcc.Body.from_text(*given["body"]), given["task"], [[1.0] * 4] * 500).total_reward - 3
    assert cases.draws_and_scores(**given) == gave | {"score": lost, "returns": [[lost] * 3] * 2}


@needs_same_bits
@each_case("scores-on-other-tasks")
def test_a_task_that_ran_on_evogym_keeps_its_scores(given, gave):
    if given.get("backend") == "evogym" and not importlib.util.find_spec("evogym"):
        pytest.skip("evogym is not installed")
    assert cases.draws_and_scores(**given) == gave


@each_case("breeding")
def test_a_search_breeds_the_same_bodies_from_the_same_scores(given, gave):
    assert cases.bred(**given) == gave


@each_case("breeding-by-command")
def test_the_command_breeds_the_same_bodies_from_the_same_stored_scores(given, gave, project):
    assert cases.bred_by_the_command(project, **given) == gave
