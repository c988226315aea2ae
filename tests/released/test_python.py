"""A program that uses every name and argument in release 1's `docs/python.md`, and nothing else."""

import numpy as np
import pytest

import rcc
from tests.released.mine import Slow, Standing
from tests.support import needs_evogym

NAMES = "Body Family InputError Physics Policy __version__ load_designs measure read_bodies simulate train"
BODY = rcc.Body([[3, 3, 3, 3], [3, 0, 0, 3]])
ACTIONS = 1 + 0.5 * np.sin(0.3 * np.arange(500)[:, None] + np.arange(6))


def test_every_name_is_still_public():
    assert set(NAMES.split()) <= set(rcc.__all__)
    assert isinstance(rcc.__version__, str)


def test_bodies(tmp_path):
    assert rcc.Body.from_text("3333/3003") == BODY
    assert (BODY.id[0], BODY.grid.tolist(), BODY.actuator_count) == ("b", [[3, 3, 3, 3], [3, 0, 0, 3]], 6)
    assert BODY.connections.tolist() == [[0, 0, 1, 2, 3], [1, 4, 2, 3, 7]]
    cut = rcc.Body(grid=[[3, 3], [1, 4]], connections=[[0, 1, 2], [2, 3, 3]])
    assert cut == rcc.Body.from_text(text="33/14", cuts="0|1") != rcc.Body([[3, 3], [1, 4]])
    np.save(tmp_path / "bodies.npy", [BODY.grid, BODY.grid])
    assert rcc.read_bodies(path=tmp_path / "bodies.npy") == rcc.read_bodies(str(tmp_path)) == [BODY]


def test_rollouts():
    rollout = rcc.simulate(BODY, "Walker-v0", ACTIONS)
    assert (rollout.steps, rollout.unstable) == (500, False)
    assert (rollout.positions.shape, rollout.rewards.shape) == ((501, 2, 14), (500,))
    assert rollout.observations[0].shape == (2 + 2 * 14,)
    assert rollout.total_reward == pytest.approx(rollout.rewards.sum())
    stock = rcc.Physics(gravity=110, stiffness=3e8, friction=1200, mass=1, drag=0.1)
    named = rcc.simulate(body=BODY, task="Walker-v0", actions=ACTIONS, physics=stock, backend="compiled")
    on_the_moon = rcc.simulate(BODY, "Walker-v0", ACTIONS, physics=rcc.Physics(gravity=18))
    assert named.total_reward == rollout.total_reward != on_the_moon.total_reward


@needs_evogym
def test_a_rollout_on_evogym():
    theirs, ours = (rcc.simulate(BODY, "Walker-v0", ACTIONS, backend=name) for name in ("evogym", "compiled"))
    assert theirs.positions[5] == pytest.approx(ours.positions[5])


def test_competence():
    measurement = rcc.measure(BODY, "Walker-v0", "ID", 4, 2, 1)
    options = {"family": "ID", "budget": 4, "restarts": 2, "seed": 1, "sampler": "random", "backend": "auto"}
    named = rcc.measure(body=BODY, task="Walker-v0", physics=rcc.Physics(), **options)
    assert (named.score, named.declaration.id) == (measurement.score, measurement.declaration.id)
    assert str(measurement.declaration).startswith("ID (c=1")
    first, second = measurement.restarts
    assert measurement.score == pytest.approx((first.score + second.score) / 2)
    assert (measurement.unstable, list(first.params), len(first.trials)) == (0, ["f", "p"], 4)
    assert rcc.simulate(BODY, "Walker-v0", measurement.gait()).total_reward == max(first.score, second.score)


def test_task_reward():
    training = rcc.train(BODY, "Walker-v0", 2048, 1, "tuned")
    options = {"steps": 2048, "seed": 1, "recipe": "tuned", "physics": rcc.Physics(), "backend": "compiled"}
    named = rcc.train(body=BODY, task="Walker-v0", **options)
    assert (named.curve, named.declaration.id) == (training.curve, training.declaration.id)
    assert [step for step, _ in training.curve] == [1024, 2048]
    assert training.reward == max(reward for _, reward in training.curve)
    observation = rcc.simulate(BODY, "Walker-v0", ACTIONS).observations[0]
    action = training.policy.act(observation)
    assert action.shape == (6,)
    assert rcc.Policy.from_bytes(training.policy.to_bytes()).act(observation).tolist() == action.tolist()
    with pytest.raises(ValueError, match="observation"):
        training.policy.act([0.0])


def test_a_family_of_ones_own():
    measurement = rcc.measure(BODY, "Walker-v0", family=Standing(), budget=2)
    assert "Standing (c=1, alpha=0.5, dt=0.05" in str(measurement)
    assert measurement.gait().shape == (500, 6)
    assert "Gentle (c=1.1, alpha=0.3, dt=0.025" in str(rcc.measure(BODY, "Walker-v0", family=Slow, budget=1))
    assert (Standing.positional, Slow.positional) == (True, False)


def test_bad_input_is_a_value_error():
    assert issubclass(rcc.InputError, ValueError)
    with pytest.raises(rcc.InputError):
        rcc.Body([[1]])
