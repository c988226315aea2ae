"""Where a new score goes: into its design's column, or into a run of its own."""

import pytest

import rcc

pytestmark = pytest.mark.shares_results

BODIES = [[[3, 3]], [[3, 4]]]


@pytest.fixture
def lab(project):
    with rcc.Experiment("mine", project.uri, workers=1, progress=False) as made:
        made.evaluate(BODIES, ppo_steps=0, budget=2, restarts=1)
        yield made


def scores(measured):
    return [each.score for each in measured.measurements]


@pytest.mark.parametrize("options", [{}, {"budget": 2, "restarts": 1}])
def test_a_score_made_as_the_search_would_fills_the_column(lab, options):
    measured = lab.measure(family="C1", **options)
    assert lab.designs()["competence.C1"].tolist() == scores(measured)
    assert not measured.notes


@pytest.mark.parametrize(
    "options", [{"budget": 3}, {"restarts": 2}, {"seed": 1}, {"sampler": "qmc"}, {"physics": "gravity=80"}]
)
def test_a_score_at_other_settings_is_kept_apart_and_found_again(lab, options, computed):
    before, measured = lab.designs(), lab.measure(family="C1,C2", **options)
    assert lab.designs().equals(before)
    assert any("2 of the designs are kept apart from the designs' competence.C1" in each for each in measured.notes)
    computed.clear()
    assert scores(lab.measure(family="C1,C2", **options)) == scores(measured)
    assert not computed


def test_the_score_of_a_given_body_goes_to_its_design_only_at_the_searchs_settings(lab):
    lab.measure(BODIES[0], "Walker-v0", family="C1", budget=3, restarts=1)
    assert "competence.C1" not in lab.designs()
    measured = lab.measure(BODIES[0], "Walker-v0", family="C1", budget=2, restarts=1)
    assert lab.designs()["competence.C1"].dropna().tolist() == scores(measured)


def test_no_score_goes_into_a_table_or_from_it_into_the_experiments_designs(lab, project):
    lab.export(table := project.folder / "designs.csv")
    written, before = table.read_bytes(), lab.designs()
    assert lab.screen(table=table, family="C1").run_id
    assert table.read_bytes() == written
    assert lab.designs().equals(before)


def test_a_first_reward_goes_to_its_design_and_stays(lab):
    first = lab.train_best(1, ppo_steps=1024).designs[0]
    lab.train_best(1, ppo_steps=2048)
    assert lab.designs().set_index("design")["task_reward"].dropna().to_dict() == {first.design: first.task_reward}
