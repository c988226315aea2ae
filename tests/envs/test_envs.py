import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import rcc
import rcc.envs
from rcc.tasks import stock
from rcc.tasks.drawing import voxel_colour
from rcc.values.body import Voxel
from tests.support import needs_evogym, needs_same_bits
from tests.tasks.worlds import save

GRID = np.array([[3.0, 4.0], [4.0, 3.0]])
ACTIONS = np.random.default_rng(0).uniform(0.6, 1.6, (30, 9, 4))

pytestmark = pytest.mark.filterwarnings("ignore:.*(out of date|symmetric and normalized|infinity)")


class Brief(rcc.Task):
    """Its episodes end at different steps, some by the task and some at the horizon."""

    horizon = 7
    has_chance = True

    def first_memory(self, chance):
        return [chance.randrange(2, 10)]

    def remember(self, before, now):
        now.memory[:, 0] -= 1

    def observe(self, now):
        return np.column_stack([now.memory, now.shape()])

    def ended(self, now):
        return now.memory[:, 0] == 0


@pytest.mark.parametrize("task", [*rcc.list_tasks(), Brief])
def test_gymnasiums_checker_passes(task):
    name = f"rcc/{task}" if isinstance(task, str) else rcc.envs.register(task)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        check_env(gymnasium.make(name, body=GRID, render_mode="rgb_array").unwrapped)
    # The spaces are EvoGym's, and Gymnasium takes Carrier-v1 for a newer Carrier-v0.
    expected = ("symmetric and normalized", "out of date", "infinity", "Ignoring", "img")
    assert [str(each.message) for each in caught if not any(text in str(each.message) for text in expected)] == []


@needs_evogym
@needs_same_bits
def test_a_script_for_evogym_runs_with_only_its_id_changed():
    def script(name):
        connections = np.array([[0, 1], [0, 2], [1, 3]]).T
        env = gymnasium.make(name, body=GRID, connections=connections, render_mode=None, disable_env_checker=True)
        seen = [env.observation_space, env.action_space, env.unwrapped.get_actuator_indices("robot").tolist()]
        seen.append(env.reset()[0].tolist())
        for step in range(1000):
            observation, reward, terminated, truncated, _ = env.step(ACTIONS[step % 30, 0].copy())
            seen.append((observation.tolist(), reward, terminated, truncated))
            if terminated or truncated:
                env.close()
                return seen

    stock.stock_tasks()
    ours = script("rcc/Lifter-v0")
    assert ours == script("Lifter-v0")
    assert len(ours) == 4 + 300


@needs_evogym
@needs_same_bits
@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int64])
def test_actions_past_the_limits_are_clipped_in_their_own_precision_as_in_evogym(dtype):
    actions = (ACTIONS[:, :1] * 3 - 2).astype(dtype)
    stock.stock_tasks()
    theirs, single = (gymnasium.make(name, body=GRID).unwrapped for name in ("Walker-v0", "rcc/Walker-v0"))
    vector = gymnasium.make_vec("rcc/Walker-v0", 1, body=GRID)
    sb3 = rcc.envs.make_sb3_vec_env("Walker-v0", GRID, n_envs=1)
    for env in (theirs, single, vector, sb3):
        env.reset()
    expected = [theirs.step(row[0])[1] for row in actions]
    assert [single.step(row[0])[1] for row in actions] == expected
    assert [vector.step(row)[1][0] for row in actions] == expected
    assert [sb3.step(row)[1][0] for row in actions] == expected
    for backend in ("compiled", "evogym"):
        assert rcc.simulate(rcc.Body(GRID), "Walker-v0", actions[:, 0], backend=backend).rewards.tolist() == expected


def test_an_observation_can_be_resized_in_place():
    env = gymnasium.make("rcc/Walker-v0", body=GRID, disable_env_checker=True)
    first, later = env.reset()[0], env.step(ACTIONS[0, 0])[0]
    expected = [*later, 0.0]
    first.resize(21)
    later.resize(21)
    assert (first[-1], later.tolist()) == (0.0, expected)


def test_the_vector_takes_the_keywords_of_single_environments():
    envs = gymnasium.make_vec("rcc/Walker-v0", 2, body=GRID, render_options={"verbose": True}, disable_env_checker=True)
    assert envs.reset()[0].shape == (2, 20)


def test_a_seed_is_the_episode_that_simulate_plays():
    env = gymnasium.make("rcc/Catcher-v0", body=GRID)
    expected = rcc.simulate(rcc.Body(GRID), "Catcher-v0", ACTIONS[:, 0], seed=3)
    assert env.reset(seed=3)[0].tolist() == expected.observations[0].tolist()
    assert [env.step(action)[1] for action in ACTIONS[:, 0]] == expected.rewards.tolist()
    assert len({env.reset()[0][0] for _ in range(8)}) > 1


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_native_vector_gives_what_single_environments_give(mode):
    name = rcc.envs.register(Brief)
    native = gymnasium.make_vec(name, num_envs=9, body=GRID, autoreset_mode=mode)
    singles = gymnasium.make_vec(name, 9, "sync", {"autoreset_mode": mode}, body=GRID)
    assert type(native).__name__ == "TaskVectorEnv"
    assert (native.observation_space, native.action_space) == (singles.observation_space, singles.action_space)
    np.testing.assert_array_equal(native.reset(seed=5)[0], singles.reset(seed=5)[0])
    endings = np.zeros(2, int)
    for actions in ACTIONS:
        ours, theirs = native.step(actions), singles.step(actions)
        np.testing.assert_equal(ours[:4], theirs[:4])
        assert ours[4].keys() == theirs[4].keys()
        np.testing.assert_equal(list(ours[4].get("final_obs", ())), list(theirs[4].get("final_obs", ())))
        endings += ours[2].sum(), ours[3].sum()
    assert endings.min() > 3


def test_a_picture_holds_the_robot_and_the_other_objects(tmp_path):
    name = rcc.envs.register(rcc.Task.from_world(save(tmp_path / "rugged.json")))
    env = gymnasium.make(name, body=GRID, render_mode="rgb_array")
    env.reset()
    picture = env.render()
    assert (picture.shape, picture.dtype) == ((400, 600, 3), np.uint8)
    assert {voxel_colour(kind) for kind in Voxel if kind} <= set(map(tuple, picture[::5, ::5].reshape(-1, 3).tolist()))
    envs = gymnasium.make_vec(name, num_envs=2, body=GRID, render_mode="rgb_array")
    envs.reset()
    np.testing.assert_array_equal(envs.render()[1], picture)


def test_the_sb3_environment_reports_ends_as_sb3_expects():
    vec = rcc.envs.make_sb3_vec_env(Brief, body=GRID, n_envs=9, seed=1)
    lengths = vec.reset()[:, 0]
    first = {}
    for actions in ACTIONS[:7]:
        observations, _, done, infos = vec.step(actions)
        for index in np.flatnonzero(done):
            first.setdefault(index, infos[index])
            assert observations[index, 0] >= 2
    assert [first[index]["episode"]["l"] for index in range(9)] == np.minimum(lengths, 7).tolist()
    assert [first[index]["TimeLimit.truncated"] for index in range(9)] == (lengths > 7).tolist()
    assert [first[index]["terminal_observation"][0] for index in range(9)] == np.maximum(lengths - 7, 0).tolist()


@pytest.mark.parametrize("algorithm", ["A2C", "SAC"])
def test_stable_baselines_learns_on_it_and_repeats_with_a_seed(algorithm):
    import stable_baselines3

    def weights():
        vec = rcc.envs.make_sb3_vec_env("rcc/Catcher-v0", body=GRID, n_envs=8)
        small = {"buffer_size": 200, "batch_size": 8, "learning_starts": 16} if algorithm == "SAC" else {}
        model = getattr(stable_baselines3, algorithm)(
            "MlpPolicy", vec, seed=0, policy_kwargs={"net_arch": [8]}, **small
        )
        before = model.policy.parameters_to_vector()
        after = model.learn(80).policy.parameters_to_vector()
        assert not np.array_equal(before, after)
        return after.tolist()

    assert weights() == weights()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: gymnasium.make("rcc/Walker-v0"), "no body"),
        (lambda: gymnasium.make("rcc/Walker-v0", body=[[1]]), "no actuator"),
        (lambda: gymnasium.make("rcc/Climber-v0", body=np.full((6, 6), 3)), "at most 5 columns"),
        (lambda: gymnasium.make("rcc/Walker-v0", body=GRID).unwrapped.step([1, 1]), "one for each actuator"),
        (lambda: gymnasium.make("rcc/Walker-v0", body=GRID).unwrapped.step([np.nan] * 4), "NaN"),
        (lambda: gymnasium.make_vec("rcc/Walker-v0", 0, body=GRID), "num_envs is 0"),
        (lambda: gymnasium.make_vec("rcc/Walker-v0", 2, body=GRID).reset(seed=[1]), "1 seeds"),
        (lambda: rcc.envs.make_sb3_vec_env("Walker-v0", GRID, n_envs="8"), "n_envs"),
        (lambda: rcc.envs.register(rcc.Task(name="Walker")), "another `name`"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(rcc.InputError, match=cause):
        call()
