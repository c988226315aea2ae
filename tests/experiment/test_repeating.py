"""`validate` trains and measures bodies again, and its figures are those of the public functions."""

import numpy as np
import pytest

import rcc
from rcc.analysis.statistics import correlation
from rcc.io.companions import write_together
from rcc.io.evidence import evidence_beside, read_evidence

BODIES = [[[3, 3]], [[3, 4]], [[3, 1]], [[3, 2]], [[3, 3, 1]]]
SMALL = {"budget": 1, "restarts": 2}
ALONE = {"compare": (), "samplers": ()}


@pytest.fixture
def lab(project):
    with rcc.Experiment("repeats", project.uri, workers=1, progress=False) as made:
        yield made


def test_bodies_are_trained_at_new_seeds_and_their_recorded_rewards_stand(lab, computed):
    before = lab.evaluate(BODIES, ppo_steps=1024, **SMALL)
    computed.clear()
    published = lab.validate(retrained=5, **ALONE)
    trainings = [job for job in computed if job.procedure.declaration.kind == "training"]
    seeds = {job.procedure.seed for job in trainings}
    assert (len(trainings), len(seeds), 0 in seeds) == (15, 3, False)
    (found,) = published.result.reward_noise
    rewards = [[job().reward for job in trainings if job.body == rcc.Body(body)] for body in BODIES]
    assert found.spread == pytest.approx(np.sqrt(np.var(rewards, axis=1, ddof=1).mean()))
    assert found.observed.value == pytest.approx(
        correlation(*before[["task_reward", "competence.C2"]].T.values, method="pearson").value ** 2
    )
    assert "Noise in task reward" in str(published)
    assert (
        lab.designs().set_index("design")["task_reward"].equals(before.set_index("design")["task_reward"].sort_index())
    )
    assert lab.analyze(measure=False).result.validity.reward_noise == (found,)
    checks = lab.verify(validation=True, sample=2).checks
    assert [(each.column, each.verdict) for each in checks] == [("reward at a new seed", "repeats")] * 2
    assert {each.recorded for each in checks} <= set(np.ravel(rewards))


def test_untrained_bodies_are_measured_under_each_change_at_fresh_restarts(lab, computed):
    before = lab.evaluate(BODIES[:1], ppo_steps=0, **SMALL)
    computed.clear()
    with pytest.raises(rcc.InputError, match="leave out --retrained"):
        lab.validate(retrained=1, **ALONE)
    with pytest.raises(rcc.InputError, match="leave out --validation"):
        lab.verify(validation=True)
    assert computed == []
    (found,) = lab.validate(remeasured=1, **ALONE).result.other_physics
    medians = {each.condition: each.median for each in found.changes}
    assert len(medians) == 11
    assert found.median == before["competence.C2"].item()

    def fresh(**changes):
        restarts = rcc.measure(rcc.Body(BODIES[0]), "Walker-v0", budget=1, restarts=5, **changes).restarts
        return pytest.approx(np.mean([restart.score for restart in restarts[2:]]), rel=1e-12)

    assert found.control.median == fresh()
    assert medians["gravity x 0.8"] == fresh(physics=rcc.Physics(gravity=88))
    assert medians["dt = 0.1"] != found.control.median
    assert lab.designs()["competence.C2"].item() == found.median


def test_scores_under_other_physics_are_verified_from_the_files_and_a_wrong_one_is_found(project, lab):
    lab.evaluate(BODIES[:1], ppo_steps=0, **SMALL)
    lab.validate(remeasured=1, **ALONE)
    table = project.folder / "designs.csv"
    lab.export(out=table)
    (entry,) = read_evidence(table)
    entry.evidence.rows["remeasured"][0]["value"] += 1e-9
    write_together(evidence_beside([entry], table))
    verdicts = {each.column: each.verdict for each in lab.verify(table=table, validation=True, sample=20).checks}
    assert verdicts.pop("nothing changed") == "differs"
    assert (len(verdicts), verdicts["dt = 0.1"], set(verdicts.values())) == (11, "repeats", {"repeats"})


def test_a_retraining_that_depends_on_the_processor_is_listed_once_and_not_judged(lab):
    lab.evaluate(BODIES[:1], ppo_steps=1024, ppo={"activation_fn": "relu"}, **SMALL)
    for family in ("C2", "C1"):
        lab.validate(family=family, retrained=1, **ALONE)
    checks = lab.verify(validation=True, sample=20).checks
    assert [each.verdict for each in checks] == ["not checked"] * 3
    assert "stable-baselines3 arithmetic" in checks[0].remark
    partly = lab.verify(sample=1)
    assert (partly.repeated, partly.not_checked, partly.exit_status) == (1, 1, 0)
    assert "Not verified in full: 1 of 2 scores could not be checked." in str(partly) and "PASS" not in str(partly)
