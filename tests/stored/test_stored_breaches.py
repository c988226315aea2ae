"""Release 2 paid for breaches. Its numbers still open, but none of those is reused, ranked, registered or verified."""

import json

import pytest

import rcc
from tests.stored.release_2 import SPRINGY, STOUT, THIN

BREACH = ("--experiment", "breach")
ALONE = ("--workers", "1")


def test_the_search_is_ranked_without_the_breach_and_the_number_still_opens(release_2):
    (experiment,) = release_2.json("status", *BREACH)["experiments"]
    trained = next(search for search in experiment["searches"] if search["arm"] == "trained")
    assert trained["best"]["design"] == rcc.Body.from_text(STOUT).id
    rows = release_2.designs("breach").set_index(["arm", "body"])
    assert rows.loc[("trained", THIN), "task_reward"] == pytest.approx(87.3229, abs=1e-4)
    assert rows["breached.task_reward"].gt(0)["trained"].to_dict() == {THIN: True, STOUT: False}
    assert rows["breached.C2"].gt(0)["waved"].to_dict() == {SPRINGY: True, STOUT: False}


def test_screening_registers_the_honest_design(release_2):
    found = release_2.json("screen", *BREACH, "--arm", "trained", "--register", "again", *ALONE)
    assert found["registered"]["design"] == rcc.Body.from_text(STOUT).id
    assert any("task_reward of 1 of the designs is left out" in note for note in found["notes"])


def test_a_score_from_a_breach_is_computed_again_and_an_honest_one_is_reused(release_2, computed):
    bodies = [rcc.Body.from_text(text) for text in (SPRINGY, STOUT)]
    with rcc.Experiment("breach", release_2.uri, workers=1) as lab:
        springy, stout = lab.measure(bodies, "Jumper-v0").measurements
        assert [job.body for job in computed] == bodies[:1]
        assert springy.declaration.id == stout.declaration.id == "d2629cae278"
        assert springy.score < 10 and not springy.breached
        assert lab.measure(bodies[0], "Jumper-v0").measurements == [springy]
        assert len(computed) == 1
        (raw,) = lab.measure(bodies[0], "Jumper-v0", allow_breaches=True).measurements
    assert raw.score == pytest.approx(182.559, abs=1e-3) and raw.declaration.id != "d2629cae278"


@pytest.mark.parametrize("source", [BREACH, ("--table", "breach.csv")])
def test_verify_fails_on_it_and_passes_the_honest_numbers(release_2, source):
    outcome = release_2.attempt("verify", *source, "--arm", "waved", *ALONE, "--json")
    verdicts = {(each["design"], each["column"]): each["verdict"] for each in json.loads(outcome.out)["checks"]}
    assert outcome.code == 1
    assert verdicts[rcc.Body.from_text(SPRINGY).id, "competence.C2"] == "foul"
    assert {verdict for (design, _), verdict in verdicts.items() if design == rcc.Body.from_text(STOUT).id} == {
        "repeats"
    }


def test_a_table_has_no_trials_to_replay_so_its_leaders_are_computed_again(release_2):
    found = release_2.json("analyze", "--table", "breach.csv", "--arm", "waved", "--experiment", "new", *ALONE)
    assert any("competence.C2 of 1 of the designs is left out" in note for note in found["notes"])
    assert "182.5" not in str(found)


def test_a_search_that_selected_on_a_breach_starts_over_beside_the_old_one(release_2):
    """Release 2's stopped search, had one of its rewards come from a breach."""
    (old,) = release_2.runs("search", "stopped")
    release_2.client.log_metric(release_2.runs("design", "stopped")[0].info.run_id, "breached.task_reward", 1)
    before = release_2.designs("stopped")
    command = (*old.data.tags["rcc.resume"].split()[1:], "--experiment", "stopped", *ALONE)
    (new,) = release_2.json(*command)["searches"]
    assert new["search"] != old.data.tags["rcc.search"]
    assert release_2.json(*command)["searches"] == [new]
    kept = release_2.designs("stopped").query("arm == 'reward'")
    assert kept["task_reward"].tolist() == before["task_reward"].tolist()
