import json
import statistics
from dataclasses import replace

import numpy as np
import pingouin
import pytest

import rcc
from rcc.analysis.tuning import paired_gain
from rcc.competence import tuner
from rcc.competence.measurement import MeasuringProcedure
from rcc.competence.tuning import TuningProcedure
from rcc.tasks.environment import Environment
from rcc.tasks.episodes import Returns
from rcc.values.declarations import read_declaration
from rcc.values.faults import CRUDE_DRIVER, DriverFaults
from tests.support import needs_same_bits
from tests.tasks import worlds

LEAST_ROLLOUTS = 72
pytestmark = pytest.mark.xdist_group("tuning")

BODY = rcc.Body.from_text("34")


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    world = worlds.save(tmp_path_factory.mktemp("task") / "short.json")
    return rcc.Task.from_world(world, (1, 1), horizon=40, finish=99)  # where release 2 had it


@pytest.fixture(scope="module")
def procedure(task):
    start = MeasuringProcedure.of(Environment(task), budget=4, restarts=1)
    return TuningProcedure(start, CRUDE_DRIVER, LEAST_ROLLOUTS, 0)


@pytest.fixture(scope="module")
def measurement(procedure):
    return procedure.start.run(BODY)


@pytest.fixture(scope="module")
def tuned(procedure):
    """The tuning, and the drivers of each of its rollouts: the search's, and then the check's of both gaits."""
    met, play = [], tuner.Driver.play
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tuner.Driver, "play", lambda driver, gait: met.append(driver) or play(driver, gait))
        return procedure.run(BODY), met


def test_the_check_uses_the_same_drivers_for_both_gaits_and_none_of_the_searchs(tuned, task):
    tuning, met = tuned
    searched, before, after = met[:-128], met[-128:-64], met[-64:]
    np.testing.assert_equal([vars(driver) for driver in before], [vars(driver) for driver in after])
    assert not {driver.noise_seed for driver in searched} & {driver.noise_seed for driver in after}
    returns = [rcc.simulate(BODY, task, driver.play(tuning.best_gait)).total_reward for driver in after[:2]]
    assert tuning.after.driven[:2] == returns
    assert tuning.score == statistics.fmean(tuning.after.driven)


def test_the_gait_that_it_is_compared_with_is_the_one_that_stress_tests(tuned, measurement):
    before = tuned[0].before
    assert (before.params, before.undisturbed) == (measurement.best_restart.params, measurement.best_restart.score)
    assert all(before.stressed[group][name] == value for group, name, value, _ in measurement.stressed()[:-1])


@needs_same_bits
def test_its_id_and_its_number_stay_as_they_are(tuned):
    assert (tuned[0].declaration.id, tuned[0].score) == ("g2382f39afa", -0.01226223550026342)


def test_it_comes_back_from_its_files_and_its_declaration(tuned, procedure):
    tuning = tuned[0]
    assert procedure.restore(BODY, tuning.files()) == tuning
    assert read_declaration(json.loads(json.dumps(tuning.declaration.to_dict()))).start == procedure.start.declaration
    for damaged in (b"{}", b"[]", tuning.files()[".json"][:-1]):
        with pytest.raises(ValueError, match=r"incomplete|Expecting"):
            procedure.restore(BODY, {".json": damaged})


def test_every_setting_enters_the_id(procedure):
    changes = [{}, {"seed": 1}, {"rollouts": 73}, {"faults": DriverFaults(latency=0)}]
    changes.append({"start": replace(procedure.start, budget=5)})
    assert len({replace(procedure, **change).declaration.id for change in changes}) == 5
    assert DriverFaults.parse("gain_error=0") == DriverFaults(gain_error=0.0)


@pytest.mark.parametrize("rollouts", [LEAST_ROLLOUTS, 100, 1000])
def test_the_search_keeps_to_its_budget_and_prefers_a_broad_hill_to_a_higher_spike(
    procedure, measurement, monkeypatch, rollouts
):
    played, spike = [], measurement.best_restart.params["f"]
    hill = 0.7 if spike > 1.25 else 1.7

    def planted(gaits, drivers):
        rates = np.array([gait.params["f"] * driver.clock for gait in gaits for driver in drivers])
        played.extend(rates)
        return Returns(
            3 * (abs(rates - spike) < 0.002) + np.exp(-((np.log(rates / hill) / 0.2) ** 2)), None, None, None
        )

    monkeypatch.setattr(tuner, "_driven", planted)
    found = tuner.search(measurement, procedure.faults, rollouts, procedure.seed)
    assert 0.7 * rollouts < len(played) <= rollouts
    assert found.params["f"] == pytest.approx(hill, rel=0.05 if rollouts == 1000 else 0.3)


def test_a_driver_has_each_fault_up_to_its_size_and_a_perfect_one_has_none(measurement):
    gait, rng = measurement.best_gait, np.random.default_rng(0)
    (perfect,) = tuner.draw_drivers(DriverFaults(0, 0, 0, 0), 2, 1, rng)
    np.testing.assert_allclose(perfect.play(gait), gait.actions(), atol=1e-15)
    drivers = tuner.draw_drivers(CRUDE_DRIVER, 2, 200, rng)
    assert {driver.latency for driver in drivers} == {0, 1, 2, 3, 4}
    for values, error in (([each.gains for each in drivers], 0.3), ([each.clock for each in drivers], 0.2)):
        assert (np.min(values), np.max(values)) == pytest.approx((1 - error, 1 + error), abs=0.01)
    crude = tuner.Driver(np.array([0.5, 1.0]), latency=2, clock=1.1, noise=0.05, noise_seed=0)
    intended = np.vstack([np.ones((2, 2)), 1 + [0.5, 1.0] * (gait.actions(1.1)[:-2] - 1)])
    assert np.std(crude.play(gait) - intended) == pytest.approx(0.05, rel=0.2)


@pytest.mark.parametrize("text", ["clock_error=1", "gain_error=-0.1", "latency=1.5", "action_noise=nan", "lag=1"])
def test_an_impossible_fault_is_refused_by_name(text):
    with pytest.raises(rcc.InputError, match=text.partition("=")[0]):
        DriverFaults.parse(text)


def test_the_gain_has_the_interval_of_a_paired_test():
    before, after = np.random.default_rng(0).normal([[1], [1.5]], 1, (2, 20))
    gain, expected = paired_gain(before, after), pingouin.ttest(after, before, paired=True).filter(like="CI").iloc[0, 0]
    assert [gain.low, gain.high] == pytest.approx(expected, abs=0.005)
    assert paired_gain(before, before).high == 0


def test_a_measurement_and_a_tuning_each_say_what_their_gait_is_and_earns(measurement, tuned):
    tuning, _ = tuned
    assert (measurement.title, tuning.title) == ("best C2 gait", "tuned C2 gait")
    for result in (measurement, tuning):
        assert result.rollout().total_reward == result.undisturbed
        assert result.summary.startswith(f"its {result.title} earns {result.undisturbed:.2f}")
    assert measurement.declaration.tolerates(measurement.procedure.fresh().declaration)
    assert not measurement.declaration.tolerates(replace(measurement.procedure, budget=99).declaration)
    assert not tuning.declaration.tolerates(measurement.declaration)
