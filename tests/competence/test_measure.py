import statistics
from dataclasses import replace

import optuna
import pytest

import rcc
from rcc.basics.identity import content_id
from rcc.competence import refiner
from rcc.competence.optimizer import keep_studies, open_storage
from rcc.competence.trials import Trial
from rcc.options import groups
from tests.support import needs_evogym, needs_same_bits, stock_return

BODY = rcc.Body.from_text("333/303")


@pytest.fixture(scope="module")
def measurement():
    return rcc.measure(BODY, "Walker-v0", budget=8, restarts=3, seed=1)


def draws(measurement):
    return [[trial.params for trial in restart.trials] for restart in measurement.restarts]


def test_the_score_is_the_mean_of_each_restarts_best(measurement):
    bests = [max(trial.total_reward for trial in restart.trials) for restart in measurement.restarts]
    assert [len(restart.trials) for restart in measurement.restarts] == [8, 8, 8]
    assert len(set(bests)) == 3
    assert measurement.score == statistics.fmean(bests)
    assert rcc.simulate(BODY, "Walker-v0", measurement.gait()).total_reward == max(bests)


@needs_evogym
@needs_same_bits
def test_the_best_gait_earns_its_score_on_stock_evogym(measurement):
    gait = measurement.gait()
    assert stock_return(BODY, "Walker-v0", lambda step, _: gait[step]) == measurement.best_restart.score
    small = {"budget": 1, "restarts": 1}
    assert rcc.measure(BODY, "Walker-v0", **small, backend="evogym") == rcc.measure(BODY, "Walker-v0", **small)


def test_draws_depend_on_seed_family_and_restart_alone(measurement):
    other = rcc.measure(rcc.Body([[4, 3]]), "Carrier-v0", budget=8, restarts=2, seed=1)
    assert draws(other) == draws(measurement)[:2]
    assert draws(rcc.measure(BODY, "Walker-v0", budget=8, restarts=1, seed=2))[0] != draws(measurement)[0]
    fresh = measurement.procedure.fresh().run(BODY)
    assert [restart.number for restart in fresh.restarts] == [3, 4, 5]
    assert not any(restart in draws(measurement) for restart in draws(fresh))


@pytest.mark.parametrize("sampler", groups.SAMPLERS)
def test_a_larger_budget_starts_with_the_smaller_ones_trials(sampler):
    small, large = (rcc.measure(BODY, "Walker-v0", budget=q, restarts=1, sampler=sampler) for q in (11, 22))
    assert large.restarts[0].trials[:11] == small.restarts[0].trials
    if sampler != "random":
        assert draws(large)[0][-5:] != draws(rcc.measure(BODY, "Walker-v0", budget=22, restarts=1))[0][-5:]


def refined(returns, family="C2", budget=144, **options):
    """The batches that `refine` asks for, and its trials. `returns` gives a gait's return and if it is foul."""
    declaration = rcc.measure(BODY, "Walker-v0", family, budget=1, restarts=2, sampler="refine", **options).declaration
    batches = []

    def play(gaits):
        batches.append(len(gaits))
        return [Trial(gait, total, 500, is_foul) for gait in gaits for total, is_foul in [returns(gait)]]

    return batches, refiner.search(replace(declaration, budget=budget), play)[0], declaration


@pytest.mark.parametrize("family", ["C0", "C2", "C3"])
def test_refine_climbs_within_the_bounds_in_whole_batches(family):
    def height(gait):
        return -sum((value - 1) ** 2 for value in gait.values()), False

    batches, trials, declaration = refined(height, family, budget=147)
    assert batches == [16] * 18 + [6]
    assert all(low <= trial.params[name] <= high for trial in trials for name, low, high in declaration.family.bounds)
    drawn = statistics.fmean(trial.total_reward for trial in trials[:24])
    assert statistics.fmean(trial.total_reward for trial in trials[128:144]) > drawn / 3
    assert refined(height, family, budget=37)[1] == trials[:37]
    assert (declaration.optuna, declaration.varies_by_processor) == ("", False)


@pytest.mark.parametrize("allow_breaches", [False, True])
def test_refine_steps_from_a_foul_gait_only_where_fouls_count(allow_breaches):
    _, trials, _ = refined(lambda gait: (gait["L"], gait["L"] > 1), "C0", allow_breaches=allow_breaches)
    last = statistics.median(trial.params["L"] for trial in trials[-16:])
    assert last == pytest.approx(1.6 if allow_breaches else 1.0, abs=0.06)


def test_refine_keeps_its_draws():
    _, trials, _ = refined(lambda gait: (gait["f"] * gait["kx"], False), budget=72)
    assert content_id("", [trial.params for trial in trials]) == "0e022a2b04"


def test_every_setting_is_in_the_declaration():
    base = {"task": "Walker-v0", "budget": 1, "restarts": 1}
    changes = [{}, {"task": "Carrier-v0"}, {"family": "C3"}, {"budget": 2}, {"restarts": 2}, {"seed": 1}]
    changes += [{"sampler": "qmc"}, {"physics": rcc.Physics(gravity=80)}]
    assert len({rcc.measure(BODY, **(base | change)).declaration.id for change in changes}) == len(changes)


def test_declaration_ids_are_those_that_stores_hold():
    assert rcc.measure(BODY, "Walker-v0", budget=8).declaration.id == "df9216a8ea4"


def test_a_score_is_never_shown_without_its_declaration(measurement):
    assert str(measurement.declaration) in str(measurement)
    assert "Q=8" in repr(measurement)


def test_unstable_rollouts_are_scored_and_counted():
    found = rcc.measure(rcc.Body.from_text("333333/333333"), "DownStepper-v0", budget=96, restarts=1)
    unstable = [trial for trial in found.restarts[0].trials if trial.unstable]
    assert found.unstable == len(unstable) > 0
    assert all(trial.steps <= 500 and trial.total_reward < 0.5 for trial in unstable)


def test_a_measurement_survives_json(measurement):
    assert measurement.procedure.restore(BODY, measurement.files()) == measurement


@pytest.mark.parametrize("bad", [{"budget": 0}, {"restarts": 0}, {"seed": -1}, {"budget": 2.5}, {"sampler": "grid"}])
def test_bad_settings_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        rcc.measure(BODY, "Walker-v0", **bad)


def test_studies_kept_twice_open_once_in_optuna(measurement, tmp_path):
    url = f"sqlite:///{tmp_path / 'optuna.db'}"
    for _ in range(2):
        keep_studies(open_storage(url), BODY, measurement.declaration, measurement.restarts)
    studies = [optuna.load_study(study_name=name, storage=url) for name in sorted(optuna.get_all_study_names(url))]
    assert [(len(each.trials), each.best_value) for each in studies] == [(8, r.score) for r in measurement.restarts]


def test_each_disturbance_changes_a_gait_and_repeats(measurement):
    outcomes = measurement.stressed()[:-1]
    returns = {condition: value for group, condition, value, _ in outcomes if group != "effort"}
    nominal = measurement.best_restart.score
    assert outcomes == measurement.stressed()[:-1]
    assert len(set(returns.values()) - {nominal}) == 13
    assert returns["latency"] == pytest.approx(nominal, rel=0.25)


def test_a_perturbed_start_does_not_push_the_robot_into_its_box():
    touching_the_box = rcc.Body.from_text("00122/20001/33231/22333/44201")
    measurement = rcc.measure(touching_the_box, "Carrier-v0", restarts=1)
    outcomes = {condition: value for _, condition, value, _ in measurement.stressed()[:-1]}
    assert measurement.score > 3
    assert outcomes["perturbed start"] > 0.8 * measurement.score


def test_the_control_moves_a_gaits_return_by_chaos_alone(measurement):
    group, condition, value, _ = measurement.stressed()[-1]
    assert (group, condition) == ("control", "gait")
    assert 1e-6 < abs(value / measurement.best_restart.score - 1) < 0.2
    held = rcc.measure(BODY, "Walker-v0", family="C0", budget=2, restarts=1)
    assert held.stressed()[-1][2] == pytest.approx(held.score, abs=1e-5)
