import numpy as np
import pytest

import rcc
from rcc.tasks import stock
from rcc.tasks.environment import Environment
from tests.support import needs_evogym
from tests.tasks.scenarios import MIXED, wave

BODY = rcc.Body.from_text(MIXED)
ACTIONS = wave(1.2, -2, 2, 60)(BODY)


def test_a_rollout_holds_the_start_and_stops_at_the_horizon():
    rollout = rcc.simulate(rcc.Body([[3]]), "Walker-v0", np.ones((700, 1)))
    assert (rollout.steps, rollout.positions.shape) == (500, (501, 2, 4))
    np.testing.assert_allclose(rollout.positions[0], [[0.1, 0.2, 0.1, 0.2], [0.2, 0.2, 0.1, 0.1]])


def test_free_fall_follows_the_gravity_given():
    lifted = rcc.Body([[3], *[[0]] * 15])
    rollout = rcc.simulate(lifted, "Walker-v0", np.ones((20, 1)), physics=rcc.Physics(gravity=80, drag=0))
    fallen = rollout.positions[0, 1].mean() - rollout.positions[-1, 1].mean()
    assert fallen == pytest.approx(80 * (20 * 0.003) ** 2 / 2, rel=1e-9)


@pytest.mark.parametrize("change", ["gravity=80", "stiffness=2e8", "friction=600", "mass=2", "drag=5"])
def test_each_constant_changes_the_episode(change):
    changed = rcc.simulate(BODY, "Walker-v0", ACTIONS, physics=rcc.Physics.parse(change))
    assert abs(changed.total_reward - rcc.simulate(BODY, "Walker-v0", ACTIONS).total_reward) > 1e-6


def test_physics_that_blows_up_is_an_unstable_rollout():
    rollout = rcc.simulate(BODY, "DownStepper-v0", ACTIONS, physics=rcc.Physics(stiffness=1e15))
    assert rollout.unstable
    assert np.isfinite(rollout.positions).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((BODY, "Walker-v0", ACTIONS * np.nan), "NaN"),
        ((BODY, "Walker-v0", ACTIONS[:, 1:]), "shape"),
        ((BODY, "Walker-v0", ACTIONS[:0]), "shape"),
        ((BODY, "Swimmer-v0", ACTIONS), "Swimmer-v0"),
        ((BODY, "walker", ACTIONS), "did you mean Walker-v0"),
        ((rcc.Body(np.full((6, 3), 3)), "Carrier-v0", np.ones((1, 18))), "overlap the box"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        rcc.simulate(*arguments)


@pytest.mark.parametrize("text", ["gravity", "gravity=-1", "mass=0", "wind=3", "drag=nan"])
def test_bad_physics_is_refused(text):
    with pytest.raises(rcc.InputError, match=text.partition("=")[0]):
        rcc.Physics.parse(text)


def test_the_evogym_backend_says_so_where_evogym_is_missing(monkeypatch):
    monkeypatch.setattr(stock, "is_installed", lambda: False)
    monkeypatch.setattr(stock, "stock_tasks", stock.stock_tasks.__wrapped__)
    with pytest.raises(rcc.InputError, match="needs evogym"):
        Environment("Jumper-v0", backend="evogym")
    assert rcc.simulate(BODY, "Jumper-v0", ACTIONS).steps == len(ACTIONS)


@needs_evogym
def test_evogym_refuses_other_physics():
    with pytest.raises(rcc.InputError, match="gravity=80"):
        Environment("Jumper-v0", rcc.Physics(gravity=80), "evogym")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: rcc.simulate(BODY, "Walker-v0", ACTIONS, backend="gpu"), "unknown backend"),
        (lambda: rcc.simulate(BODY, 3, ACTIONS), "of type int"),
        (lambda: rcc.simulate(BODY, "Catcher-v0", ACTIONS, seed=0.5), "seed is 0.5"),
        (lambda: rcc.simulate(BODY.text, "Walker-v0", ACTIONS), "use rcc.Body.from_text"),
        (lambda: rcc.measure(BODY, "Walker-v0", physics=80), "give an rcc.Physics"),
        (lambda: rcc.Physics(gravity="80"), "gravity is '80'"),
    ],
)
def test_a_wrong_backend_or_type_is_named(call, cause):
    with pytest.raises(rcc.InputError, match=cause):
        call()
