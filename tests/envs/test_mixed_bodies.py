import gymnasium
import numpy as np
import pytest

import rcc
import rcc.envs

BODIES = [[[3, 3], [4, 4]], rcc.Body.from_text("333/303"), [[4]], [[3, 3], [4, 4]]]


@pytest.mark.parametrize("task", ["rcc/DownStepper-v0", "rcc/Catcher-v0"])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_each_body_gets_what_it_would_get_alone(task, mode):
    options = {"max_episode_steps": 7, "autoreset_mode": mode}
    together = gymnasium.make_vec(task, bodies=BODIES, **options)
    alone = [gymnasium.make_vec(task, body=body, **options) for body in BODIES]
    rng = np.random.default_rng(0)
    results, expected = together.reset(seed=5)[:1], [each.reset(seed=5 + at)[:1] for at, each in enumerate(alone)]
    for _ in range(20):
        for at, own in enumerate(expected):
            assert results[0][at, together.observation_mask[at]].tolist() == own[0][0].tolist()
            assert [column[at] for column in results[1:]] == [column[0] for column in own[1:]]
        assert not results[0][~together.observation_mask].any()
        actions = rng.uniform(0.5, 1.7, together.action_space.shape)
        results = together.step(actions)[:4]
        expected = [each.step(actions[at, together.action_mask[at]])[:4] for at, each in enumerate(alone)]
    assert together.action_mask.sum(axis=1).tolist() == [4, 5, 1, 4]


def test_bodies_share_the_environments_equally_and_each_is_drawn():
    envs = gymnasium.make_vec("rcc/Walker-v0", num_envs=4, bodies=[[[3]], [[4, 4]]], render_mode="rgb_array")
    envs.reset()
    first, twin, other, _ = envs.render()
    assert [body.text for body in envs.bodies] == ["3", "3", "44", "44"]
    assert (first == twin).all() and (first != other).any()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"bodies": []}, "give a list"),
        ({"bodies": [[3, 3]]}, "body 1: the grid has shape"),
        ({"bodies": [[[3]], [[1]]]}, "body 2: the body has no actuator"),
        ({"bodies": BODIES, "num_envs": 6}, "cannot be shared equally by 4 bodies"),
        ({"bodies": BODIES, "body": [[3]]}, "beside body="),
    ],
)
def test_bad_bodies_name_their_cause(options, cause):
    with pytest.raises(rcc.InputError, match=cause):
        gymnasium.make_vec("rcc/Walker-v0", **options)
