"""Every task against stock EvoGym: live where it is installed, and against recorded hashes everywhere."""

import random

import numpy as np
import pytest

import rcc
from rcc.tasks import stock
from rcc.tasks.catalogue import describe_tasks, has_walker_scale
from rcc.tasks.environment import Environment
from rcc.tasks.task import built_in
from tests.support import ROOT, needs_evogym, needs_same_bits
from tests.tasks.all_tasks import CASES, RARE_PATHS, assert_same, digest, recorded_digests

# Stock is slow. It runs each task's shortest body and every rare path here; the hashes hold it to the other bodies.
LIVE = [name for name in CASES if name.endswith("random actions") or name in RARE_PATHS]


@needs_same_bits
@pytest.mark.parametrize("name", CASES)
def test_every_bit_matches_the_recorded_hashes(name):
    rollout = CASES[name].ours()
    assert digest(rollout) == recorded_digests()[name]
    assert CASES[name].shows(rollout)


@needs_evogym
@needs_same_bits
@pytest.mark.parametrize("name", LIVE)
def test_every_bit_matches_live_evogym(name):
    assert_same(CASES[name].ours(), CASES[name].theirs())


@needs_evogym
def test_the_tasks_and_their_horizons_are_evogyms():
    theirs = {name: spec.max_episode_steps for name, spec in stock.stock_tasks().items()}
    assert {row["task"]: row["horizon"] for row in describe_tasks()} == theirs
    assert len(rcc.list_tasks()) == 32


@needs_evogym
@pytest.mark.parametrize("task", rcc.list_tasks())
def test_a_body_fits_exactly_where_evogym_takes_it(task):
    world = stock.StockRollout(lambda: stock.make_stock_env(rcc.Body([[3]]), task)).env.world
    start = world.remove_object("robot").get_pos()
    for rows, columns in ((5, 5), (6, 2), (6, 3), (2, 6), (7, 8), (3, 12), (20, 20)):
        grid = np.zeros((rows, columns), int)
        grid[-1, 0] = 3
        try:
            world.add_from_array("robot", grid, *start)
        except ValueError:
            with pytest.raises(rcc.InputError, match=f"{rows} rows and {columns} columns overlap"):
                Environment(task).check_fits(rcc.Body(grid))
        else:
            world.remove_object("robot")
            Environment(task).check_fits(rcc.Body(grid))


def test_only_distances_to_the_right_are_on_a_walkers_scale():
    assert all(map(has_walker_scale, ("Walker-v0", "Carrier-v0", "DownStepper-v0", "Hurdler-v0")))
    assert not any(map(has_walker_scale, ("Jumper-v0", "Balancer-v0", "Flipper-v0", "Climber-v0", "rugged")))


def test_the_docs_give_each_tasks_horizon_and_senses():
    rows = [line.split(" | ") for line in (ROOT / "docs" / "tasks.md").read_text().splitlines()]
    documented = {row[0].strip("| "): row for row in rows if row[0].strip("| ") in rcc.list_tasks()}
    for name in rcc.list_tasks():
        senses = ", ".join(sense.removeprefix("rescaled ") for sense in built_in(name).senses)
        assert documented[name][1] == str(built_in(name).horizon)
        assert documented[name][2].startswith(senses)


@pytest.mark.parametrize("task", ["Catcher-v0", "Lifter-v0", "Climber-v0"])
def test_a_gait_is_stressed_on_a_task_beyond_the_papers(task):
    measurement = rcc.measure(rcc.Body.from_text("34/43"), task, budget=2, restarts=1)
    outcomes = {condition: value for group, condition, value, _ in measurement.stressed()[:-1] if group != "effort"}
    assert len(set(outcomes.values()) - {measurement.score}) == 13


@pytest.mark.parametrize("task", rcc.list_tasks())
def test_a_disturbed_start_stays_near_the_usual_one(task):
    body, which = rcc.Body.from_text("33333/44444/33033"), np.arange(2)
    batch = Environment(task).open(body, 2)
    offsets = np.random.default_rng(0).normal(0, 0.002, (2, 2, batch.robot_points))
    usual = batch.points(0)
    batch.displace(offsets)
    batch.lift(0.01)
    moved = batch.points(0) - usual
    np.testing.assert_allclose(moved[:, : batch.robot_points], offsets[0] + [[0], [0.01]], atol=1e-12)
    lifted = set(moved[1, batch.robot_points :].round(9)) - {0}
    assert lifted == ({0.02} if task in ("Carrier-v0", "Carrier-v1", "Thrower-v0", "Catcher-v0") else set())
    assert not any(batch.step(which, np.ones((2, body.actuator_count))).unstable.any() for _ in range(3))


@needs_evogym
@needs_same_bits
@pytest.mark.parametrize("task", ["Catcher-v0", "BidirectionalWalker-v0"])
def test_a_seed_is_the_episode_of_stock_after_seeding_pythons_generator(task):
    body = rcc.Body([[3, 4]])
    env = stock.make_stock_env(body, task)
    for seed in (0, 3, 2**40):
        random.seed(seed)
        assert rcc.simulate(body, task, np.ones((1, 2)), seed=seed).observations[0].tolist() == env.reset()[0].tolist()
