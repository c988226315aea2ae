"""Gymnasium's wrappers and time limits."""

import gymnasium
import numpy as np
import pytest

import rcc
import rcc.envs
from rcc.tasks.environment import Environment
from tests.support import needs_evogym
from tests.tasks.test_own_code import ACTIONS, BODY, STOCK, write  # noqa: F401

WRAPPERS = """
from gymnasium.envs.registration import WrapperSpec

class Bonus(gymnasium.Wrapper):
    def __init__(self, env, at_the_end):
        super().__init__(env)
        self.at_the_end = at_the_end

    def step(self, action):
        seen, reward, ended, truncated, info = self.env.step(action)
        return seen[::-1], 2 * reward + self.at_the_end * truncated, ended, truncated, info

def spaced(self, *arguments, build=Mine.__init__, **keywords):
    build(self, *arguments, **keywords)
    self.action_space = gymnasium.spaces.Box(0.6, 1.6, (len(self.get_actuator_indices("robot")),), float)
    self.observation_space = gymnasium.spaces.Box(-100, 100, (2,), float)

Mine.__init__ = spaced
gymnasium.spec("Mine-v0").additional_wrappers = (WrapperSpec("Wrapper", "{}", {}),)
"""


@needs_evogym
def test_wrappers_give_what_gymnasium_gives_under_an_id_of_their_own(write):  # noqa: F811
    write(STOCK + WRAPPERS.format("own_task:Bonus", {"at_the_end": 7}))
    environment, ours = Environment("own_task:Mine-v0"), rcc.simulate(BODY, "own_task:Mine-v0", ACTIONS)
    env = gymnasium.make("Mine-v0", body=BODY.grid.copy())
    env.reset()
    theirs = [env.step(action) for action in ACTIONS[:20]]
    assert ours.rewards.tolist() == [step[1] for step in theirs]
    assert ours.rewards[-1] == pytest.approx(7, abs=0.1)
    np.testing.assert_array_equal(ours.observations[1:20], [step[0] for step in theirs[:19]])
    batch = environment.open(BODY, 1)
    assert not any(batch.step(np.zeros(1, np.int64), action[None]).ended[0] for action in ACTIONS[:20])
    for text in (
        WRAPPERS.format("own_task:Bonus", {"at_the_end": 8}),
        WRAPPERS.format("own_task:Bonus", {"at_the_end": 7}).replace("2 * reward", "30 * reward"),
    ):
        write(STOCK + text)
        assert Environment("own_task:Mine-v0") != environment


@needs_evogym
@pytest.mark.parametrize(
    ("wrapper", "keywords", "cause"),
    [
        ("NormalizeReward", {}, "from one episode to the next"),
        ("RescaleAction", {"min_action": -1, "max_action": 1}, "RescaleAction changes what an action means"),
        ("FrameStackObservation", {"stack_size": 2}, "add the wrapper FlattenObservation"),
        ("Missing", {}, "cannot be loaded"),
    ],
)
def test_a_wrapper_that_cannot_be_honoured_is_refused(write, wrapper, keywords, cause):  # noqa: F811
    write(STOCK + WRAPPERS.format(f"gymnasium.wrappers:{wrapper}", keywords))
    with pytest.raises(rcc.InputError, match=cause):
        Environment("own_task:Mine-v0")


@needs_evogym
def test_a_registered_environment_needs_a_horizon(write):  # noqa: F811
    write(STOCK.replace("max_episode_steps=20", "max_episode_steps=-1"))
    with pytest.raises(rcc.InputError, match="has no horizon"):
        Environment("own_task:Mine-v0")


@pytest.mark.parametrize(("limit", "truncated_at"), [(-1, []), (None, [3]), (5, [5])])
@pytest.mark.parametrize("mode", ["make", "vector_entry_point", "sync"])
def test_a_time_limit_is_gymnasiums(mode, limit, truncated_at):
    name = rcc.envs.register(rcc.Task(name="Brief", horizon=3))
    keywords = {"body": [[3]], "max_episode_steps": limit}
    env = gymnasium.make(name, **keywords) if mode == "make" else gymnasium.make_vec(name, 2, mode, **keywords)
    env.reset(seed=0)
    steps = [step for step in range(1, 7) if np.any(env.step(np.ones(env.action_space.shape))[3])]
    assert steps[:1] == truncated_at


def test_another_limit_under_one_step_is_refused():
    with pytest.raises(rcc.InputError, match="-1 for no limit"):
        gymnasium.make_vec("rcc/Walker-v0", 2, body=[[3]], max_episode_steps=-2)
