"""A training that starts from a parent's."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import rcc
from rcc.analysis.declarations import Declarations
from rcc.lab.dispatcher import Dispatcher, Job, Site
from rcc.policy.inheritance import inherited
from rcc.policy.kinship import Kinship
from rcc.policy.training import TrainingProcedure
from rcc.tasks.environment import Environment
from rcc.tasks.task import built_in_tasks
from rcc.values.declarations import read_declaration

PARENT, CHILD, GRANDCHILD = map(rcc.Body.from_text, ("343/303", "340/333", "440/333"))
BRIEF = rcc.Recipe("tuned", n_envs=8, n_steps=16, checkpoints=3)


class Short(rcc.Task):
    horizon = 40


class Interleaved(Short):
    def observe(self, now):
        velocities = now.point_velocities().transpose(0, 2, 1).reshape(len(now), -1)
        return np.column_stack([now.centre(), 3 * velocities, now.area(), 10 * now.shape()])


class Radii(Short):
    def observe(self, now):
        return np.hypot(*np.split(now.shape(), 2, axis=1))


@pytest.fixture(scope="module")
def line():
    first = rcc.train(PARENT, Short, 256, recipe=BRIEF)
    second = rcc.train(CHILD, Short, 256, seed=1, start=first, physics="gravity=90")
    return first, second, rcc.train(GRANDCHILD, Short, 128, start=second)


def same_policy(one, other):
    return all(np.array_equal(values, other.policy.arrays[name]) for name, values in one.policy.arrays.items())


@pytest.mark.parametrize("task", built_in_tasks())
def test_on_every_task_the_points_of_a_row_added_on_top_are_new_and_all_else_keeps_its_place(task):
    kinship = Kinship.of(rcc.Body([[0, 0], [3, 4]]), rcc.Body([[1, 0], [3, 4]]), Environment(task))
    source, is_new, heir = kinship.observations
    x = np.flatnonzero(is_new)[0]
    assert np.flatnonzero(is_new).tolist() == [x, x + 1, x + 8, x + 9]
    # The child numbers its points 0 1 / 2 3 6 / 4 5 7, and the parent 0 1 4 / 2 3 5.
    assert (source[x : x + 16] - x).tolist() == [0, 1, 0, 1, 2, 3, 4, 5, 6, 7, 6, 7, 8, 9, 10, 11]
    assert source[heir].tolist() == list(range(len(heir)))


def test_a_task_of_ones_own_may_scale_and_interleave_what_it_observes_of_points():
    source, is_new, _ = Kinship.of(rcc.Body([[3]]), rcc.Body([[1], [3]]), Environment(Interleaved)).observations
    of_points = np.array([0, 1, 0, 1, 2, 3])
    velocities = np.column_stack([2 + 2 * of_points, 3 + 2 * of_points]).ravel()
    assert source.tolist() == [0, 1, *velocities, 10, *(11 + of_points), *(15 + of_points)]
    assert is_new.sum() == 8


@pytest.mark.parametrize("grown", ["000/343/303", "343/303/100", "1343/0303", "3431/3030"])
def test_in_a_larger_grid_a_child_starts_with_its_parents_very_actions(line, grown):
    parent, body = line[0], rcc.Body.from_text(grown)
    policy = inherited(parent.policy, Kinship.of(PARENT, body, Environment(Short)))
    first = rcc.simulate(body, Short, np.ones((1, 5))).observations[0]
    assert policy.act(first) == pytest.approx(parent.policy.act(parent.rollout().observations[0]), abs=1e-6)


def test_a_new_actuator_rests_and_a_turned_one_does_the_opposite(line):
    parent = line[0]
    policy = inherited(parent.policy, Kinship.of(PARENT, rcc.Body.from_text("333/333"), Environment(Short)))
    seen = parent.rollout().observations[7]  # the two have the same twelve points
    old = parent.policy.act(seen)
    assert policy.act(seen) == pytest.approx([old[0], 2.2 - old[1], old[2], old[3], 1.0, old[4]], abs=1e-6)


def test_a_body_that_is_trained_further_starts_at_its_reward_and_never_ends_below_it(line):
    further = rcc.train(PARENT, Short, 256, start=line[0])
    assert further.curve[0] == (0, line[0].reward)
    assert [step for step, _ in further.curve] == [0, 128, 256]
    assert further.steps_taken == further.procedure.most_steps == 256 + 3 * 40


def test_a_parent_from_its_files_gives_the_same_child(line):
    restored = line[0].procedure.restore(PARENT, line[0].files())
    again = rcc.train(CHILD, Short, 256, seed=1, start=restored, physics="gravity=90")
    assert (again.declaration, again.curve) == (line[1].declaration, line[1].curve)
    assert same_policy(again, line[1])


def test_the_declaration_alone_repeats_the_whole_line(line):
    declaration = read_declaration(json.loads(json.dumps(line[2].declaration.to_dict())))
    assert declaration.parent == (CHILD, line[1].declaration, line[1].reward)
    assert declaration.founder == line[0].declaration
    assert f"inherited from design {CHILD.id} under {line[1].declaration.id}" in str(declaration)
    again = TrainingProcedure.as_declared(Environment(Short), declaration).run(GRANDCHILD)
    assert again.curve == line[2].curve
    assert same_policy(again, line[2])


def test_a_parent_that_no_longer_earns_its_reward_is_refused(line):
    procedure = line[0].procedure.after(PARENT, line[0].declaration, line[0].reward + 1)
    with pytest.raises(rcc.InputError, match="its child cannot be repeated"):
        procedure.run(CHILD)


def test_an_arm_that_inherits_pools_within_itself_and_never_with_training_from_nothing(line):
    plain, heir = line[0].declaration, line[2].declaration
    assert heir != replace(heir, ancestors=())
    longer = replace(heir, steps=2 * heir.steps)
    described = Declarations({each.id: each for each in (plain, heir, longer)})

    def pools(*rows):
        table = pd.DataFrame([(arm, 1.0, each.id) for arm, each in rows])
        table.columns = ["arm", "task_reward", "declaration.task_reward"]
        return described.is_uniform(table, "task_reward")

    assert pools(("a", plain), ("a", heir))
    assert pools(("a", plain), ("b", plain))
    assert pools(("a", heir), ("b", heir)) and not pools(("a", heir), ("b", longer))
    assert not pools(("a", plain), ("b", heir))
    assert not pools(("a", plain), ("a", heir), ("b", plain))


def test_a_parent_comes_from_the_store_and_only_missing_ancestors_are_trained(line, project, monkeypatch):
    trained, train = [], TrainingProcedure._train
    monkeypatch.setattr(TrainingProcedure, "_train", lambda self, body: trained.append(body) or train(self, body))
    dispatcher = Dispatcher(Site(tracking_uri=project.uri, workers=1))
    dispatcher.result("", Job(PARENT, line[0].procedure))
    assert dispatcher.result("", Job(GRANDCHILD, line[2].procedure)).curve == line[2].curve
    assert [body for body in trained if body in (PARENT, CHILD, GRANDCHILD)] == [PARENT, CHILD, GRANDCHILD]


def test_what_cannot_be_inherited_is_refused_by_name(line):
    with pytest.raises(rcc.InputError, match="the parent was trained on Short"):
        rcc.train(CHILD, "Walker-v0", 1, start=line[0])
    with pytest.raises(rcc.InputError, match="differ in net_arch"):
        rcc.train(CHILD, Short, 1, start=line[0], recipe=rcc.Recipe(net_arch=[8]))
    with pytest.raises(rcc.InputError, match="start is of type Policy"):
        rcc.train(CHILD, Short, 1, start=line[0].policy)
    with pytest.raises(rcc.InputError, match="cannot be matched by point"):
        Kinship.of(PARENT, CHILD, Environment(Radii))


@pytest.mark.parametrize("settings", [{}, {"activation_fn": "relu"}])
def test_an_heir_keeps_the_scale_of_its_rewards_and_renews_a_fifth_of_its_noise(settings):
    body, brief = rcc.Body.from_text("343/303"), {"n_envs": 2, "n_steps": 8, "checkpoints": 1, "learning_rate": 1e-9}
    parent = rcc.train(body, "Walker-v0", 16, recipe=rcc.Recipe(log_std_init=-2, **brief, **settings))
    parent.policy.arrays["return_variance"] = np.array(50.0)
    heir = rcc.train(body, "Walker-v0", 16, recipe=rcc.Recipe(log_std_init=0, **brief, **settings), start=parent)
    assert heir.policy.arrays["return_variance"] == pytest.approx(50, rel=0.01)
    assert heir.policy.arrays["log_std"] == pytest.approx(-1.6)
