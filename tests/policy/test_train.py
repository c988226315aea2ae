import json
import random
import re

import numpy as np
import pytest

import rcc
from rcc.policy.checkpoints import seconds_per_step, start_learner
from rcc.policy.evaluation import Checkpoints
from rcc.policy.recipes import Recipe
from rcc.policy.robustness import policy_control
from rcc.policy.training import TrainingProcedure
from rcc.tasks.environment import Environment
from rcc.tasks.vector import Episodes
from tests.support import ROOT, needs_evogym, needs_same_bits, stock_return

BODY = rcc.Body.from_text("33333/33333/30003")
SMALL = rcc.Body.from_text("343/303")
TOO_STIFF = rcc.Physics(stiffness=3e11)
BRIEF = {"n_envs": 2, "n_steps": 8, "checkpoints": 2}

pytestmark = pytest.mark.xdist_group("training")


@pytest.fixture(scope="module")
def training():
    return rcc.train(BODY, "Walker-v0", steps=40_000)


def stored_by_release_1(physics=None):
    files = {path.suffix: path.read_bytes() for path in (ROOT / "tests/data/release-1-policy").iterdir()}
    environment = Environment("Walker-v0", physics or rcc.Physics())
    return TrainingProcedure.of(environment, "tuned", 16_384).restore(SMALL, files)


def test_it_learns_to_walk_and_keeps_the_best_checkpoint(training):
    steps, rewards = zip(*training.curve, strict=True)
    assert training.reward == max(rewards) == training.rollout().total_reward
    assert training.reward > 2 + rewards[0]
    assert len(steps) == 16
    assert 40_000 <= steps[-1] < 41_024


@pytest.mark.parametrize("settings", [{}, {"use_sde": True}])
def test_the_same_seed_gives_the_same_policy_and_no_global_generator_is_touched(settings):
    import torch

    def states():
        return random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2:], torch.get_rng_state()

    policies = []
    for seed in (3, 3, 4):
        random.random(), np.random.random(), torch.rand(1)
        before = states()
        policies.append(rcc.train(SMALL, "Walker-v0", 32, seed, Recipe("tuned", **BRIEF, **settings)).policy.arrays)
        assert states()[:3] == before[:3]
        assert torch.equal(states()[3], before[3])
    first, again, other = policies
    assert all(np.array_equal(first[name], again[name]) for name in first)
    assert not np.array_equal(first["actor.0.weight"], other["actor.0.weight"])


@needs_evogym
@needs_same_bits
@pytest.mark.parametrize(
    ("task", "recipe"), [("Walker-v0", "tuned"), ("Carrier-v0", "baseline"), ("DownStepper-v0", "tuned")]
)
def test_a_stored_policy_earns_its_reward_on_stock_evogym(task, recipe, training):
    trained = training if task == "Walker-v0" else rcc.train(BODY, task, 12_000, recipe=recipe)
    policy = rcc.Policy.from_bytes(trained.policy.to_bytes())
    assert stock_return(BODY, task, lambda _, observation: policy.act(observation)) == trained.reward


@needs_same_bits
def test_a_policy_of_the_first_release_earns_its_recorded_reward():
    old = stored_by_release_1()
    assert (old.arithmetic, old.unstable) == ("release-1", 0)
    assert old.rollout().total_reward == old.reward == json.loads(old.files()[".json"])["reward"]
    assert old.procedure.restore(SMALL, old.files()).arithmetic == "release-1"
    outcomes = [outcome.value for outcome in old.stressed()[:-1]]
    assert outcomes == [2.809090512718428, 2.2320048172437708, 1.9560154732717916, 0.27707333087733366]


def test_the_copy_in_a_registered_model_acts_alike_without_rcc(training):
    source, names = training.policy_source(), {}
    assert not re.search(r"^\s*(from|import) rcc", source, re.MULTILINE)
    exec(source, names)
    for each in (training, stored_by_release_1()):
        observations = each.rollout().observations
        copy = names["Policy"].from_bytes(each.policy.to_bytes())
        assert np.array_equal(copy.act(observations), each.policy.act(observations))


@pytest.mark.parametrize("settings", [{}, {"net_arch": "linear", "norm_obs": False}, {"activation_fn": "relu"}])
def test_checkpoints_act_together_as_each_does_alone_to_the_last_bit(settings, monkeypatch):
    procedure = TrainingProcedure.of(Environment("Walker-v0"), Recipe("tuned", **BRIEF, **settings))
    learner, policies = start_learner(SMALL, procedure.environment, procedure.recipe, 0), []
    for _ in range(3):
        learner.learn(1)
        policies.append(learner.checkpoint())
    chosen = np.array([2, 0, 1, 2])
    observations = np.random.default_rng(0).normal(0, 0.3, (4, len(policies[0].arrays["mean"])))
    observations[3] *= 1000  # past the limits of inputs and of lengths
    for _ in range(2):
        alone = [policies[index].act(observation) for index, observation in zip(chosen, observations, strict=True)]
        assert np.array_equal(Checkpoints(policies).act_each(observations, chosen), alone)
        for kind in (rcc.Policy, Checkpoints):  # the last rounding would hide a difference
            monkeypatch.setattr(kind, "_lengths", lambda _, output: output)
    assert np.array_equal(policies[2].act(observations)[[0, 3]], [alone[0], alone[3]])
    signal = np.append(np.linspace(-12, 12, 1001), [np.inf, -np.inf, np.nan])[None]
    assert np.array_equal(Checkpoints(policies)._activated(signal), policies[0]._activated(signal), equal_nan=True)


def test_a_setting_that_our_loops_lack_runs_on_sb3s_and_says_so(caplog):
    import torch

    recipe = Recipe("tuned", policy_kwargs={"activation_fn": torch.nn.ReLU}, **BRIEF)
    trained = rcc.train(SMALL, "Walker-v0", 32, recipe=recipe)
    assert "With activation_fn, training runs on Stable-Baselines3's own loops" in caplog.text
    assert "slower, and not portable" in caplog.text
    restored = trained.procedure.restore(SMALL, trained.files())
    assert restored.arithmetic == "stable-baselines3"
    assert restored.rollout().total_reward == trained.reward


def test_a_reward_that_comes_from_a_blow_up_says_so(training):
    blown = rcc.train(SMALL, "Walker-v0", 32, recipe=Recipe("tuned", **BRIEF), physics=TOO_STIFF)
    assert (blown.unstable, training.unstable) == (1, 0)
    assert blown.procedure.restore(SMALL, blown.files()).recorded_unstable == 1
    assert stored_by_release_1(TOO_STIFF).unstable == 1
    assert [outcome.unstable for outcome in blown.stressed()[:-1]] == [8, 8, 1, 1]


@pytest.mark.parametrize("settings", [{}, {"ortho_init": False}])
def test_a_training_that_diverges_gives_no_reward(settings):
    recipe = Recipe("tuned", learning_rate=1, ent_coef=100, n_epochs=100, **BRIEF, **settings)
    with pytest.raises(rcc.InputError, match="diverged"):
        rcc.train(SMALL, "Walker-v0", 64, recipe=recipe)


def test_timing_a_recipe_takes_a_short_rollout_however_long_its_own_are(monkeypatch):
    steps, step = [], Episodes.step
    monkeypatch.setattr(Episodes, "step", lambda self, actions: steps.append(len(actions)) or step(self, actions))
    procedure = TrainingProcedure.of(Environment("Walker-v0"), Recipe("tuned", n_steps=8192))
    assert seconds_per_step(SMALL, procedure) > 0
    assert sum(steps) == 2048


def test_each_disturbance_changes_a_policys_return(training):
    outcomes = training.stressed()[:-1]
    values = {outcome.condition: outcome.value for outcome in outcomes}
    assert 0 < values.pop("policy") < 0.6
    assert len(set(values.values()) - {training.reward}) == 3
    assert not any(outcome.unstable for outcome in outcomes)


def test_the_control_moves_a_policys_return_by_its_noise_alone(monkeypatch):
    old = stored_by_release_1()
    assert 1e-6 < abs(policy_control(old, old.policy).value / old.reward - 1) < 0.05
    monkeypatch.setattr("rcc.policy.robustness.CONTROL_NOISE", 0.0)
    assert policy_control(old, old.policy).value == pytest.approx(old.rollout().total_reward, abs=1e-12)


@pytest.mark.parametrize("observation", [np.zeros(3), "left", None])
def test_a_wrong_observation_is_refused(observation, training):
    with pytest.raises(rcc.InputError, match="needs"):
        training.policy.act(observation)


def test_a_damaged_policy_is_refused(training):
    files = training.files()
    for content in (b"", files[".npz"][:5000], "policy.npz", None):
        with pytest.raises(rcc.InputError, match="not a whole policy"):
            rcc.Policy.from_bytes(content)
    with pytest.raises(rcc.InputError, match=r"lacks the array 'actor\.1\.bias'"):
        rcc.Policy({name: values for name, values in training.policy.arrays.items() if name != "actor.1.bias"})
    for damage in ({".npz": files[".npz"][:-1]}, {".json": files[".json"][:-1]}, {".json": b'{"curve": []}'}):
        with pytest.raises(ValueError, match="incomplete"):
            training.procedure.restore(BODY, files | damage)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"steps": 0}, "PPO steps"),
        ({"steps": 1000.5}, "steps is 1000.5; give a whole number"),
        ({"seed": "one"}, "seed"),
        ({"recipe": "fast"}, "unknown recipe"),
        ({"recipe": {"gamma": 0.9}}, "unknown recipe"),
        ({"physics": 80}, "physics"),
        ({"body": "343/303"}, "the grid is the text"),
    ],
)
def test_bad_arguments_are_named(bad, cause):
    with pytest.raises(rcc.InputError, match=cause):
        rcc.train(**{"body": BODY, "task": "Walker-v0", **bad})
