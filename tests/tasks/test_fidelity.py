import numpy as np
import pytest
from numpy.testing import assert_array_equal

import rcc
from rcc.search.variation import random_body
from rcc.tasks.environment import Environment
from rcc.tasks.episodes import play_scripts
from rcc.values.body import adjacent_links, is_connected
from tests.support import needs_evogym, needs_same_bits, stock_return
from tests.tasks.scenarios import SCENARIOS, TASKS, TRACE_STRIDE, noise, traces, wave


def assert_same_episode(body, task, actions):
    ours, theirs = (rcc.simulate(body, task, actions, backend=backend) for backend in ("compiled", "evogym"))
    assert (ours.steps, ours.unstable) == (theirs.steps, theirs.unstable)
    assert_array_equal(ours.positions, theirs.positions)
    assert_array_equal(ours.observations, theirs.observations)
    assert_array_equal(ours.rewards, theirs.rewards)
    return ours


@needs_evogym
@needs_same_bits
@pytest.mark.parametrize("name", SCENARIOS)
def test_every_bit_matches_live_evogym(name):
    scenario = SCENARIOS[name]
    assert scenario.shows(assert_same_episode(scenario.body, scenario.task, scenario.actions))


@needs_same_bits
@pytest.mark.parametrize("name", SCENARIOS)
def test_every_bit_matches_the_recorded_trace(name):
    scenario, recorded = SCENARIOS[name], traces()
    rollout = rcc.simulate(scenario.body, scenario.task, scenario.actions, backend="compiled")
    assert [rollout.total_reward, rollout.steps, rollout.unstable] == recorded[f"{name} outcome"].tolist()
    assert_array_equal(rollout.positions[::-TRACE_STRIDE], recorded[f"{name} positions"])
    assert_array_equal(rollout.observations[-1], recorded[f"{name} observation"])


@needs_evogym
@needs_same_bits
@pytest.mark.parametrize("seed", range(9))
def test_random_bodies_with_random_cuts_match(seed):
    rng = np.random.default_rng(seed)
    grid = random_body(rng, (5, 5) if seed < 7 else (9, 8)).grid
    links = set(adjacent_links(grid))
    for link in sorted(links):
        if rng.random() < 0.15 and is_connected(grid, links - {link}):
            links.remove(link)
    body = rcc.Body(grid, np.array(sorted(links)).T)
    assert_same_episode(body, TASKS[-seed % 3 if seed < 7 else 0], wave(*rng.uniform(0.5, 2, 3), 120)(body))


@needs_evogym
@needs_same_bits
def test_the_return_is_that_of_a_plain_gymnasium_loop():
    scenario = SCENARIOS["a wave on Carrier-v0"]
    actions = scenario.actions
    expected = stock_return(scenario.body, scenario.task, lambda step, _: actions[step])
    assert rcc.simulate(scenario.body, scenario.task, actions).total_reward == expected


@pytest.mark.parametrize("name", ["instability", "tipping over", "a dropped box"])
def test_a_result_depends_on_neither_its_lane_nor_its_neighbours(name):
    body, task = SCENARIOS[name].body, SCENARIOS[name].task
    drives = [noise(), wave(1.2, 4, 2), *(wave(f, kx, 0) for f in (0.8, 1.3, 2) for kx in (-6, 2, 4))]
    scripts = np.array([drive(body) for drive in drives])
    alone = [rcc.simulate(body, task, script) for script in scripts]
    order = np.random.default_rng(0).permutation(2 * len(scripts)) % len(scripts)
    together = play_scripts(Environment(task).open(body, len(order)), scripts[order])
    assert together.totals.tolist() == [alone[index].total_reward for index in order]
    assert together.steps.tolist() == [alone[index].steps for index in order]
    assert together.unstable.tolist() == [alone[index].unstable for index in order]
