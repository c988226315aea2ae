"""Trainers of a user's own, and the evolution strategy."""

import random
import re

import numpy as np
import pytest

import rcc
from rcc.policy.standalone import packages_in
from rcc.policy.trainers.environments import TrainingEnvs
from rcc.tasks.environment import Environment
from tests.support import ROOT, needs_evogym, stock_return
from tests.tasks.test_breaches import LAUNCH, STICK

PARENT, CHILD = rcc.Body.from_text("343/303"), rcc.Body.from_text("340/333")
WIDER = rcc.Body.from_text("343/333")
STARTS = []
MIDDLE = np.array(1.1)


class Short(rcc.Task):
    horizon = 40


def squashed(signal):
    return MIDDLE + 0.5 * np.tanh(signal)


class Guesser(rcc.Trainer):
    num_envs, hidden = 2, 7

    def train(self, envs, start):
        STARTS.append(start)
        seen, _ = envs.reset()
        shapes = {"in": (seen.shape[1], self.hidden), "out": (self.hidden, self.body.actuator_count)}
        weights = {name: self.rng.normal(size=shape) for name, shape in shapes.items()}
        weights |= {"critic": np.random.rand(seen.shape[1], self.hidden), "luck": random.random()}
        while envs.steps_taken < self.steps:
            seen, *_ = envs.step(self.act(weights, seen))
        return start or weights

    def act(self, weights, observations: np.ndarray):
        return squashed(self.features(weights, observations) @ weights["out"])

    @staticmethod
    def features(weights, observations):
        return np.tanh(20 * observations @ weights["in"])


@pytest.fixture(scope="module")
def parent():
    return rcc.train(PARENT, Short, 10, trainer=Guesser)


def test_a_trainers_result_is_declared_counted_repeatable_and_restored(parent):
    declaration = parent.declaration
    assert (declaration.trainer, parent.arithmetic) == ("Guesser", "own-trainer")
    assert parent.curve == ((10, parent.reward),)
    assert parent.steps_taken == 10 + 40 <= parent.procedure.most_steps
    state = np.random.get_state()[1].tolist(), random.getstate()
    again = rcc.train(PARENT, Short, 10, trainer=Guesser)
    assert (np.random.get_state()[1].tolist(), random.getstate()) == state
    assert again.declaration == declaration  # although STARTS has grown
    assert again.files()[".npz"] == parent.files()[".npz"]
    assert parent.procedure.restore(PARENT, parent.files()).rollout().total_reward == parent.reward
    assert len(parent.stressed()) == 5


def test_a_setting_of_the_class_is_part_of_the_id(parent, monkeypatch):
    monkeypatch.setattr(Guesser, "hidden", 8)
    assert rcc.train(PARENT, Short, 10, trainer=Guesser).declaration != parent.declaration
    with pytest.raises(rcc.InputError, match="this trainer before its code changed"):
        rcc.train(PARENT, Short, 10, trainer=Guesser, start=parent)


def test_a_parents_arrays_are_fitted_to_the_child(parent):
    theirs = parent.policy.arrays
    rcc.train(WIDER, Short, 2, start=parent)
    assert np.array_equal(STARTS[-1]["in"], theirs["in"])
    assert np.array_equal(STARTS[-1]["out"], theirs["out"][:, [0, 1, 2, 3, 1, 4]])
    rcc.train(CHILD, Short, 2, start=parent)
    assert STARTS[-1]["in"].shape == STARTS[-1]["critic"].shape == (24, 7)
    assert np.array_equal(STARTS[-1]["in"][:8], theirs["in"][:8])


@pytest.mark.parametrize("hidden", [5, 26])
def test_a_hidden_layer_as_wide_as_the_actions_or_observations_keeps_its_width(hidden):
    kind = type("Unlucky", (Guesser,), {"hidden": hidden})
    rcc.train([[3, 4, 0], [3, 0, 0]], Short, 2, start=rcc.train(PARENT, Short, 2, trainer=kind))
    assert (STARTS[-1]["in"].shape, STARTS[-1]["out"].shape) == ((18, hidden), (hidden, 3))
    assert "critic" not in STARTS[-1]


def test_the_exported_controller_acts_alike_without_rcc():
    class Variant(Guesser):
        hidden = 3

        def act(self, weights, observations):
            return super().act(weights, observations)[:, ::-1] + self.body.grid.size / 100

    training = rcc.train(PARENT, Short, 2, trainer=Variant)
    files, names, rollout = training.exported(), {}, training.rollout()
    assert packages_in(files["controller.py"].decode()) == {"numpy"}
    exec(files["controller.py"], names)
    assert np.array_equal(
        names["Policy"].from_bytes(files["policy.npz"]).act(rollout.observations[:-1]), rollout.actions
    )


def greedy(self, envs, start):
    while True:
        envs.step(np.ones((2, 5)))


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"train": greedy}, r"failed in train, at line \d+ of test_trainers.py .* past its budget after 90 steps"),
        ({"train": lambda *_: [1]}, "not a dict of arrays"),
        ({"train": lambda *_: {"net": object()}}, "net is not an array of numbers"),
        ({"train": lambda *_: {"../net": 1}}, "cannot name an array"),
        ({"train": lambda *_: {}, "act": lambda *_: np.ones(5)}, r"failed in act .* shape \(5,\), and not \(1, 5\)"),
        ({"train": lambda *_: {}, "act": lambda self, *_: 1 + self.rng.random((1, 5)) / 2}, "acts in two ways"),
        ({"num_envs": 0}, "num_envs of trainer Faulty"),
    ],
)
def test_a_trainers_fault_is_named(members, cause):
    with pytest.raises(rcc.InputError, match=cause):
        rcc.train(PARENT, Short, 10, trainer=type("Faulty", (Guesser,), members))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"trainer": "cma"}, "unknown trainer"),
        ({"trainer": rcc.Trainer}, "is incomplete"),
        ({"trainer": Guesser()}, "not an instance"),
        ({"trainer": "es", "recipe": "baseline"}, "trainer es has its own"),
    ],
)
def test_a_bad_choice_is_named(options, cause):
    with pytest.raises(rcc.InputError, match=cause):
        rcc.train(PARENT, Short, 10, **options)


def test_a_breach_does_not_pay_a_trainer():
    envs, total = TrainingEnvs(STICK, Environment("Jumper-v0"), 1, seed=0, limit=500), 0
    for action in LAUNCH:
        _, reward, ended, *_ = envs.step([action])
        total += reward[0]
        if ended[0]:
            break
    assert (total < -2, envs.breaches) == (True, 1)


def test_no_seed_gives_a_trainer_an_episode_that_it_is_judged_on():
    environment = Environment("Catcher-v0")
    envs = TrainingEnvs(PARENT, environment, 68, seed=0, limit=0)
    envs.reset(seed=0)
    assert not set(envs._batch.seeds) & {*environment.choosing, *environment.episodes}


@pytest.fixture(scope="module")
def evolved():
    return rcc.train(PARENT, "Walker-v0", 40_000, trainer="es")


def test_the_evolution_strategy_learns_and_its_child_goes_on_from_there(evolved):
    assert type(evolved.policy) is rcc.Policy
    assert evolved.reward > 1
    assert evolved.steps_taken <= evolved.procedure.most_steps
    further = rcc.train(PARENT, "Walker-v0", 1, start=evolved)
    assert (further.declaration.trainer, further.curve[0]) == ("es", (0, evolved.reward))
    assert rcc.train(CHILD, "Walker-v0", 1, start=evolved).policy.layers("actor")[0][0].shape == (5, 24)


@needs_evogym
def test_evolved_and_inherited_policies_earn_their_rewards_on_stock_evogym(evolved):
    child = rcc.train(CHILD, "Carrier-v0", 1024, start=rcc.train(PARENT, "Carrier-v0", 1024))
    for each in (evolved, child):
        task = each.declaration.environment.task
        assert stock_return(each.body, task, lambda _, seen, each=each: each.policy.act(seen)) == each.reward


def test_the_how_tos_trainer_trains_repeats_and_inherits(tmp_path, monkeypatch):
    page = (ROOT / "docs/how-to/bring-your-trainer.md").read_text()
    (tmp_path / "how_to_trainer.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    monkeypatch.syspath_prepend(tmp_path)
    first, again = (rcc.train(PARENT, Short, 512, trainer="how_to_trainer:Actor") for _ in range(2))
    assert [step for step, _ in first.curve] == [0, 256, 512]
    assert first.curve == again.curve
    assert rcc.train(PARENT, Short, 1, start=first).curve[0] == (0, first.reward)
    child = rcc.train(CHILD, Short, 1, start=first)
    assert child.policy.arrays["mlp_extractor.value_net.0.weight"].shape == (64, 24)
    assert packages_in(child.policy_source()) == {"numpy"}
