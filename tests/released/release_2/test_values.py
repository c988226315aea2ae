"""The ids that release 2 added, and the numbers that they stand for."""

from tests.released.cases import each_case, search_ids
from tests.released.release_2 import cases
from tests.support import needs_same_bits


@each_case("release-2/searches")
def test_a_search_and_its_declarations_keep_their_ids(given, gave, project, monkeypatch):
    cases.write_inputs(project.folder)
    assert search_ids(project, monkeypatch, **given) == gave


@needs_same_bits
@each_case("release-2/courses")
def test_a_search_proposes_the_same_bodies(given, gave, project):
    assert cases.course(project, given) == gave


@needs_same_bits
@each_case("release-2/rollouts")
def test_an_episode_keeps_its_return_and_observations(given, gave):
    assert cases.rollout(**given) == gave


@needs_same_bits
@each_case("release-2/measurements")
def test_a_task_of_ones_own_keeps_its_id_and_score(given, gave):
    assert cases.measurement(given) == gave


@needs_same_bits
@each_case("release-2/trainings")
def test_a_training_keeps_its_id_and_curve(given, gave):
    assert cases.training(**given) == gave


@needs_same_bits
@each_case("release-2/tunings")
def test_a_tuning_keeps_its_id_and_return(given, gave, project):
    assert cases.tuning(project, given) == gave


@each_case("release-2/signatures")
def test_a_function_takes_its_arguments(given, gave):
    now = cases.parameters(given)
    assert now["positional"][: len(gave["positional"])] == gave["positional"]
    assert set(gave["keywords"]) <= {*now["positional"], *now["keywords"]}
