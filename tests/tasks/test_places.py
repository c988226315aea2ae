"""A borrowed task's finish line, goals and heights lie in the world that borrows it."""

import random

import numpy as np
import pytest

import rcc
from rcc.basics.identity import content_id
from rcc.tasks.environment import Environment
from rcc.tasks.task import built_in
from rcc.tasks.world import drawn
from tests.tasks.scenarios import wave
from tests.tasks.worlds import save

BODY = rcc.Body.from_text("3443/3003")
STILL = np.ones((10, BODY.actuator_count))
WITH_A_FINISH = [name for name in rcc.list_tasks() if getattr(built_in(name), "finish", None)]


@pytest.fixture
def borrow(tmp_path):
    return lambda like, *objects, **settings: rcc.Task.from_world(
        save(tmp_path / "world.json", objects), like=like, **settings
    )


def test_a_robot_that_starts_beyond_evogyms_line_has_not_finished(borrow):
    rollout = rcc.simulate(BODY, borrow("Walker-v0", drawn("ground", "200F"), start=(120, 1)), STILL)
    assert (rollout.steps, rollout.total_reward) == (10, pytest.approx(0, abs=0.01))


def test_the_line_of_a_short_world_is_reached(borrow):
    task = borrow("Walker-v0", drawn("ground", "8F"))
    rollouts = (rcc.simulate(BODY, task, wave(1.2, way, 2, 500)(BODY)) for way in (-2, 2))
    best = max(rollouts, key=lambda rollout: rollout.total_reward)
    assert best.steps < 500
    assert best.rewards[-1] == pytest.approx(1, abs=0.05)
    assert best.positions[-1, 0].mean() == pytest.approx(0.7, abs=0.03)


@pytest.mark.parametrize("length", [30, 150])
@pytest.mark.parametrize("like", WITH_A_FINISH)
def test_the_finish_is_at_the_worlds_end(borrow, like, length):
    if like.startswith("Climber"):
        assert borrow(like, drawn("pipe", f"F5.F*{length - 1} 7F")).finish == length - 4
    else:
        assert borrow(like, drawn("ground", f"{length}F"), drawn("package", "S", 8, 1)).finish == length - 1


def test_a_world_that_ends_at_the_start_has_no_finish(borrow):
    assert borrow("Walker-v0", drawn("ground", "5F")).finish is None


@pytest.mark.parametrize("like", rcc.list_tasks())
def test_a_tasks_own_world_keeps_every_place(borrow, like):
    model = built_in(like)
    # With a voxel more, so that the places are worked out and not just copied.
    task = borrow(like, *model.world.objects, drawn("speck", "F", 3, 30))
    changed = {name for name, value in vars(task).items() if value != getattr(model, name)}
    assert changed - {"scattered", "has_chance"} == {"name", "description", "world"}


def test_worlds_whose_places_stay_have_the_ids_of_release_2(borrow):
    speck = drawn("z", "F", 3, 30)
    tasks = [borrow(like, *built_in(like).world.objects, speck, name="w") for like in rcc.list_tasks()]
    assert content_id("w", [Environment(task).declaration.task_code for task in tasks]) == "w5387240284"


@pytest.mark.parametrize("like", sorted(set(rcc.list_tasks()) - {"Pusher-v1", "BridgeWalker-v0", "Climber-v1"}))
def test_places_move_with_a_world_that_is_moved_whole(borrow, like):
    """The three that are left out do not have their finish at the usual distance from the end."""
    model = built_in(like)
    start = (model.start[0] + 110, model.start[1] + 95)
    task = borrow(like, *model.world.moved(model.world.names, 110, 95).objects, start=start)
    shifts = dict.fromkeys(("finish", "goal_column", "goal_columns", "step_column", "left_end"), 110)
    shifts |= dict.fromkeys(("goal_height", "rise", *["finish"] * like.startswith("Climber")), 95)
    for name, shift in shifts.items():
        if getattr(model, name, None) is not None:
            assert np.all(np.subtract(getattr(task, name), getattr(model, name)) == shift), name


@pytest.mark.parametrize("like", ["Carrier-v0", "Catcher-v0"])
def test_a_dropped_box_costs_as_much_on_high_ground(borrow, like):
    returns = []
    for up in (0, 20):
        task = borrow(like, drawn("ground", "30F", 0, up), drawn("package", "S", 9, up + 7), start=(1, up + 1))
        returns.append(rcc.simulate(BODY, task, np.ones((100, BODY.actuator_count))).total_reward)
    assert returns[1] == pytest.approx(returns[0], abs=0.2)
    assert returns[0] < -0.5


@pytest.mark.parametrize(("length", "column", "goals"), [(30, 12, (4, 26)), (200, 133, (120, 149)), (90, 30, (20, 49))])
def test_goals_lie_on_the_ground_around_the_start(borrow, length, column, goals):
    task = borrow("BidirectionalWalker-v0", drawn("ground", f"{length}F"), start=(column, 1))
    memories = [task.first_memory(random.Random(seed)) for seed in range(50)]
    drawn_goals = [goal for memory in memories for goal in memory[3 : 3 + memory[2]]]
    assert (min(drawn_goals), max(drawn_goals)) == goals


def test_the_goal_of_a_balancer_is_above_the_pole(borrow):
    task = borrow("Balancer-v0", drawn("ground", "6.F*4 12F"), start=(4, 5))
    assert (task.goal_column, task.goal_height) == (6, 7)


def test_a_robot_on_low_ground_has_not_fallen(borrow):
    assert rcc.simulate(BODY, borrow("GapJumper-v0", drawn("ground", "30F"), start=(1, 1)), STILL).steps == 10


@pytest.mark.parametrize(
    ("like", "settings", "cause"),
    [
        ("Walker-v0", {"start": (20, 1), "finish": 10}, "column 22 of world, past its `finish` of 10"),
        ("Pusher-v0", {"start": (20, 1), "finish": 10}, "past its `finish`"),
        ("Climber-v0", {"start": (1, 9), "finish": 5}, "height 10.1667 of world, past its `finish`"),
        ("GapJumper-v0", {"start": (1, 1), "lowest": 4}, "past its `lowest`"),
        ("BeamSlider-v0", {"load": "package", "left_end": 9}, "past its `left_end`"),
        ("Flipper-v0", {}, "starts at column 60, and this world ends at 30; give a `start`"),
        ("BidirectionalWalker-v0", {"start": (1, 1), "goal_columns": [5, 6]}, "more than 8 apart"),
    ],
)
def test_an_episode_that_could_not_be_played_is_refused(borrow, like, settings, cause):
    with pytest.raises(rcc.InputError, match=cause):
        rcc.simulate(BODY, borrow(like, drawn("ground", "30F"), drawn("package", "S", 8, 1), **settings), STILL)


def test_a_moved_line_has_an_id_of_its_own_and_a_stored_line_stays(borrow):
    old, new = (Environment(borrow("Walker-v0", drawn("ground", "30F"), **given)) for given in ({"finish": 99}, {}))
    assert old != new
    assert Environment.from_declaration(old.declaration, old.files()).definition.finish == 99
