"""However a rollout is stepped, in whichever width and with whatever replayed, it gets the same bits."""

import pickle

import numpy as np
import pytest

import rcc
from rcc.engine import tape
from rcc.engine.constants import POSITION, PREVIOUS, VELOCITY
from rcc.engine.objects import VoxelObject
from rcc.engine.simd.lanes import LANES
from rcc.engine.simulation import Rollouts, Simulation
from rcc.tasks.environment import Environment
from rcc.tasks.task import built_in
from rcc.tasks.world import drawn
from rcc.values.physics import Physics
from tests.tasks.worlds import random_objects

BODY = rcc.Body.from_text("33333/34143/30003")
YARD = (
    drawn("crate", "2R*2", 8, 3),
    drawn("ground", "7F3SF4SF3S8F*2 7F3.F4.F3.8F"),
    drawn("lid", "2S", 8, 6),
    drawn("stone", "R", 23, 5),
)
"""Spans between posts, a pile that lands on one of them, and a stone far off."""


def open_simulation(objects=YARD, start=(1, 3), physics=None, body=BODY, placements=1):
    return Simulation([VoxelObject.from_body(body, start), *objects], physics or Physics(), placements)


def gaits(count, steps, seed=0):
    rng = np.random.default_rng(seed)
    speeds, phases = rng.uniform(0.2, 0.7, (count, 1)), rng.uniform(0, 6, (count, BODY.actuator_count))
    return 1.1 + 0.5 * np.sin(np.arange(steps)[:, None, None] * speeds + phases)


def thrown(simulation, speeds):
    """Robots that start at these speeds to the right, so that they meet things, and at different times."""
    states = simulation.first_states(np.zeros(len(speeds), np.int64))
    states[:, VELOCITY, 0, : len(simulation.point_numbers["robot"])] = np.array(speeds)[:, None]
    return states


def stepped(simulation, states, placements, actions, ages=None):
    outcomes = np.zeros(len(states), bool), np.zeros(len(states))
    rollouts = Rollouts(states.copy(), placements, actions.reshape(len(states), -1), ages, *outcomes)
    simulation.step(rollouts, np.arange(len(states)))
    return rollouts.states, rollouts.unstable, rollouts.depths


def assert_same(ours, theirs):
    assert [part.tobytes() for part in ours] == [part.tobytes() for part in theirs]


def compare(simulation, states, actions, restarts=None, placements=None):
    """Step with and without replay. Returns, for each step, whether the kernel left an island out."""
    placements = np.zeros(len(states), np.int64) if placements is None else placements
    first, ages, has_slept = states.copy(), np.zeros(len(states), np.int64), []
    for step, action in enumerate(actions):
        if again := (restarts or {}).get(step):
            states[again], ages[again] = first[again], 0
        simulated = stepped(simulation, states, placements, action)
        assert_same(stepped(simulation, states, placements, action, ages), simulated)
        has_slept.append(any(work.fields["is_replaying"][0] for work in simulation._works.values()))
        states, ages = simulated[0], ages + 1
    return has_slept


@pytest.mark.parametrize("count", [3, LANES, LANES + 1, 2 * LANES + 3])
@pytest.mark.parametrize("physics", [Physics(), Physics(mass=1.7, gravity=80)])
def test_a_batch_of_any_size_gives_what_its_rollouts_give_alone(count, physics):
    simulation, placements = open_simulation(physics=physics), np.zeros(count, np.int64)
    states = thrown(simulation, np.linspace(-9, 12, count))
    lowest = []
    for action in gaits(count, 50):
        alone = [stepped(simulation, states[[at]], placements[:1], action[at]) for at in range(count)]
        together = stepped(simulation, states, placements, action)
        assert_same(together, map(np.concatenate, zip(*alone, strict=True)))
        states = together[0]
        lowest.append(states[0, POSITION, 1].min())
    assert min(lowest) < 0, "the first robot should have left the ground for the plane"


@pytest.mark.parametrize("physics", [Physics(), Physics(mass=1.7, gravity=80)])
def test_twins_move_in_a_lone_rollout_as_they_do_in_a_batch(physics):
    """Both widths take turns in one simulation, since twins borrow the wide one's memory."""
    twins = [drawn(f"brick_{at:02}", "RS SR", 7 + 3 * (at % 6), 1 + 3 * (at // 6)) for at in range(LANES + 3)]
    odd = drawn("odd", "SR RS", 8, 7)
    simulation = open_simulation([*twins, drawn("ground", "18F"), odd], (1, 1), physics)
    assert np.count_nonzero(~simulation._layout.world.tables["by_shape"]["is_last"]) == len(twins) - 1
    states, placements = thrown(simulation, np.linspace(10, 40, LANES)), np.zeros(LANES, np.int64)
    for step, action in enumerate(gaits(LANES, 80)):
        at, together = step % LANES, stepped(simulation, states, placements, action)
        for ages in (None, np.array([step], np.int64)):
            alone = stepped(simulation, states[[at]], placements[:1], action[at], ages)
            assert_same(alone, [part[[at]] for part in together])
        states = together[0]


@pytest.mark.parametrize(("count", "wide"), [(1, False), (2, False), (3, True), (LANES, True)])
def test_few_rollouts_do_not_pay_for_all_lanes(count, wide):
    simulation = open_simulation(YARD[1:2])
    stepped(simulation, thrown(simulation, [0] * count), np.zeros(count, np.int64), gaits(count, 1))
    assert list(simulation._kernels) == [LANES if wide else 1]


@pytest.mark.parametrize("speeds", [[0], [25], np.linspace(0, 40, LANES + 3)])
@pytest.mark.parametrize("physics", [Physics(), Physics(gravity=60, stiffness=1e8, friction=100)])
def test_replay_is_simulation_through_first_contact_and_restarts(speeds, physics):
    simulation = open_simulation(physics=physics)
    has_slept = compare(simulation, thrown(simulation, speeds), gaits(len(speeds), 110), {45: [0], 70: [-1]})
    assert sum(has_slept) > 20


@pytest.mark.parametrize("name", ["BridgeWalker-v0", "CaveCrawler-v0", "Climber-v1", "Traverser-v0", "BeamSlider-v0"])
def test_a_task_with_terrain_that_moves_is_replayed_exactly(name):
    task = built_in(name)
    simulation = open_simulation(task.world.objects, task.start, Physics(friction=100))
    assert all(compare(simulation, thrown(simulation, [0, 10, 20, 35]), gaits(4, 60))[:10])


@pytest.mark.parametrize("seed", range(6))
def test_replay_is_simulation_in_random_worlds(seed):
    objects = sorted(random_objects(np.random.default_rng(seed)), key=lambda part: part.name)
    simulation = open_simulation(objects, (2, 4))
    compare(simulation, thrown(simulation, [-5, 0, 15]), gaits(3, 60, seed))


def test_an_object_that_starts_displaced_is_simulated():
    simulation = open_simulation()
    states = thrown(simulation, [0, 0, 0])
    states[1, [[POSITION], [PREVIOUS]], 1, simulation.point_numbers["stone"]] += 1e-15
    states[2, [[POSITION], [PREVIOUS]], 0, simulation.point_numbers["lid"]] += 0.03
    assert any(compare(simulation, states, gaits(3, 40)))


def test_terrain_that_chance_has_moved_is_not_replayed():
    """The stone starts as on the tape, but the ledge is no longer under it."""
    ledge, rest = drawn("ledge", "3F", 22, 4), (drawn("ground", "30F"), YARD[-1])
    simulation = open_simulation([rest[0], ledge, rest[1]], (1, 1), placements=2)
    simulation.place(0, [simulation._objects[0], rest[0], ledge.moved(-6, 0), rest[1]])
    for placement in range(2):
        placements = np.array([placement], np.int64)
        has_slept = compare(simulation, simulation.first_states(placements), gaits(1, 30), placements=placements)
        assert has_slept == [placement == 1] * 30


@pytest.mark.parametrize("error", [-(10**12), -1, 1, 7, 10**12])
def test_a_wrong_age_changes_nothing(error):
    simulation, placements = open_simulation(), np.zeros(1, np.int64)
    states = thrown(simulation, [0])
    for age, action in enumerate(gaits(1, 12)):
        simulated = stepped(simulation, states, placements, action, np.array([age], np.int64))
        assert_same(stepped(simulation, states, placements, action, np.array([age + error], np.int64)), simulated)
        states = simulated[0]


def test_bodies_and_copies_share_a_tape_and_other_physics_do_not():
    tape.tape_slot.cache_clear()
    small = open_simulation(body=rcc.Body([[3]]))
    compare(small, thrown(small, [0]), np.ones((30, 1, 1)))
    large = pickle.loads(pickle.dumps(open_simulation()))
    assert large._tape is small._tape is not open_simulation(physics=Physics(gravity=100))._tape
    assert any(compare(large, thrown(large, [10]), gaits(1, 50)))


def test_a_rollout_goes_on_past_the_end_of_a_full_tape(monkeypatch):
    monkeypatch.setattr(tape, "MOST_BYTES", 50_000)
    simulation = open_simulation(physics=Physics(gravity=109))
    has_slept = compare(simulation, thrown(simulation, [0]), gaits(1, 25))
    assert has_slept[0] and not any(has_slept[15:])


def test_a_batch_tells_the_engine_the_ages_of_its_rollouts():
    batch, which = Environment("BeamSlider-v0").open(BODY, 2), np.arange(2)
    for step, action in enumerate(gaits(2, 12)):
        if step == 5:
            batch.reset(which[1:])
        batch.step(which, action)
        assert batch._simulation._works[1].fields["is_replaying"][0]


def test_contacts_whose_order_hangs_on_a_replayed_span_wake_it():
    """The tape has only bounds of a sleeping voxel's box. Here they are made so loose that they settle nothing."""
    arch = rcc.Body.from_text("333333333/300000003/400000004")
    simulation = open_simulation([drawn("ground", "F2S" * 8 + "F", 0, 1)], (3, 2), body=arch)
    states, actions = thrown(simulation, [0]), np.ones((40, 1, arch.actuator_count))
    assert all(compare(simulation, states, actions))
    paths = simulation._tape.memory.tables["paths"][:40]
    paths["low"], paths["high"], paths["core_low"], paths["core_high"] = -9, 9, 9, -9
    assert sum(compare(simulation, states, actions)) < 30
