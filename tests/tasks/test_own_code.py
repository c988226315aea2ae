"""Users' subclasses of Task, and their registered EvoGym environments."""

import json
import subprocess
import sys

import cloudpickle
import numpy as np
import pytest

import rcc
from rcc.tasks import registered
from rcc.tasks.environment import EPISODES, Environment
from rcc.user_code.members import package_of
from tests.support import needs_evogym, needs_same_bits
from tests.tasks.scenarios import wave
from tests.tasks.worlds import RUGGED, save

BODY = rcc.Body.from_text("3443/3003")
ACTIONS = wave(1.2, -2, 2, 40)(BODY)

SUBCLASS = """
import numpy as np
import rcc

PRICE = 0.01

class Reach(rcc.Task):
    world = "rugged.json"
    horizon = 30

    def observe(self, now):
        return np.column_stack([now.centre("crate") - now.centre(), now.centre("ledge"), now.ceiling(1, ["ledge"])])

    def reward(self, before, now, actions):
        return now.centre()[:, 0] - before.centre()[:, 0] - PRICE * np.abs(actions - 1).sum(axis=1)

    def ended(self, now):
        return now.memory[:, 0] == 20

    def first_memory(self, chance):
        return [0]

    def remember(self, before, now):
        now.memory[:, 0] += 1

class Weighted(Reach):
    def __init__(self, weights):
        self.weights = weights

weighted = Weighted(np.arange(3.0))
"""
STOCK = """
import random
import gymnasium, numpy as np
from evogym import EvoWorld
from evogym.envs import EvoGymBase

class Mine(EvoGymBase):
    def __init__(self, body, connections=None, wind=0.0):
        world = EvoWorld.from_json("rugged.json")
        world.add_from_array("robot", body, 1, 1, connections=connections)
        super().__init__(world)
        self.wind = wind

    def step(self, action):
        before = self.get_pos_com_obs("robot")[0]
        done = super().step({"robot": action})
        gust = self.wind and self.wind * random.random()
        return self.get_vel_com_obs("robot"), self.get_pos_com_obs("robot")[0] - before + gust, done, False, {}

    def reset(self, seed=None, options=None):
        super().reset()
        return self.get_vel_com_obs("robot"), {}

gymnasium.register("Mine-v0", "own_task:Mine", max_episode_steps=20)
gymnasium.register("Windy-v0", Mine, max_episode_steps=20, kwargs={"wind": np.ones(())})
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes the user's module, as a new process would find it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    save(tmp_path / "rugged.json")

    def forget():
        sys.modules.pop("own_task", None)
        for name in ("Mine-v0", "Windy-v0"):
            getattr(sys.modules.get("gymnasium"), "registry", {}).pop(name, None)

    def write(text):
        forget()
        (tmp_path / "own_task.py").write_text(text)

    yield write
    forget()


def test_a_subclass_gives_its_own_senses_reward_and_end(write):
    write(SUBCLASS)
    rollout = rcc.simulate(BODY, "own_task:Reach", ACTIONS)
    assert (rollout.steps, rollout.unstable) == (20, False)
    moved = np.diff(rollout.positions[:, 0].mean(axis=1))
    np.testing.assert_allclose(rollout.rewards, moved - 0.01 * np.abs(ACTIONS[:20] - 1).sum(axis=1), atol=1e-12)
    # The robot's centre starts at (0.3, 0.2), and the ledge is too high to sense.
    np.testing.assert_allclose(rollout.observations[0], [0.4, -1 / 140, 0.45, 0.75, *[0.7 - 0.2 - 1 / 140] * 3])


def test_a_subclass_is_found_again_without_its_world_file_and_refused_once_edited(write, tmp_path):
    write(SUBCLASS)
    environment = Environment("own_task:Reach")
    assert [kind.__name__ for kind in environment.user_code] == ["Reach"]
    assert cloudpickle.loads(cloudpickle.dumps(environment)) == environment
    (tmp_path / "rugged.json").unlink()
    write(SUBCLASS)
    assert Environment.from_declaration(environment.declaration, environment.files()) == environment
    for old, new in (("PRICE = 0.01", "PRICE = 0.02"), ("== 20", "== 200")):
        write(SUBCLASS.replace(old, new))
        with pytest.raises(rcc.InputError, match="Reach has changed"):
            Environment.from_declaration(environment.declaration, environment.files())
    with pytest.raises(rcc.InputError, match="not in this store"):
        Environment.from_declaration(environment.declaration, {})
    with pytest.raises(rcc.InputError, match="damaged"):
        Environment.from_declaration(environment.declaration, {"task.json": environment.files()["task.json"][:50]})


def test_an_instance_that_holds_an_array_is_found_again_by_its_name(write):
    write(SUBCLASS)
    environment = Environment("own_task:weighted")
    assert Environment.from_declaration(environment.declaration, environment.files()) == environment
    write(SUBCLASS.replace("arange(3.0)", "arange(4.00)"))
    assert Environment("own_task:weighted") != environment


def test_a_task_file_may_put_a_subclass_in_another_world(write, tmp_path):
    write(SUBCLASS)
    save(tmp_path / "other.json", [RUGGED[0], RUGGED[1].moved(1, 0), RUGGED[2]])
    (tmp_path / "far.yaml").write_text("class: own_task:Reach\nworld: other.json\n")
    assert rcc.simulate(BODY, "far.yaml", ACTIONS).observations[0, 0] == pytest.approx(0.5)


def test_a_subclass_may_move_objects_by_chance(tmp_path):
    class Scattered(rcc.Task):
        has_chance = True

        def draw_world(self, chance):
            return self.world.moved(["ledge"], chance.randrange(40), 0)

        def observe(self, now):
            return np.column_stack([now.centre("ledge"), now.ceiling(40)])

    task = Scattered.from_world(save(tmp_path / "rugged.json"), start=(1, 3))
    seeds = Environment(task).choosing
    together = Environment(task).open_evaluation(BODY, 1).observe(np.arange(len(seeds)))
    alone = [rcc.simulate(BODY, task, ACTIONS[:1], seed=seed).observations[0].tolist() for seed in seeds]
    assert together.tolist() == alone
    assert len(set(together[:, 0])) == len({tuple(row[2:]) for row in alone}) > 2


def test_a_later_change_to_a_task_does_not_reach_its_environment():
    task = rcc.Task(horizon=7)
    environment = Environment(task)
    task.horizon = 9
    assert environment.open(BODY, 1).horizon == 7


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"reward": lambda self, before, now, actions: 1.0}, r"`reward`.*shape \(\)"),
        ({"reward": lambda self, before, now, actions: np.full(len(now), np.nan)}, "NaN"),
        ({"reward": lambda self, before, now: 0}, "`reward`.*TypeError"),
        ({"observe": lambda self, now: now.points()}, "`observe`.*shape"),
        ({"observe": lambda self, now: now.centre("moon")}, "no object 'moon'"),
        ({"observe": lambda self, now: now.centre().__iadd__(1)}, "read-only"),
        ({"ended": lambda self, now: "no"}, "`ended`.*gave a str"),
        ({"first_memory": lambda self, chance: [chance.random()]}, "set has_chance"),
        ({"draw_world": lambda self, chance: None}, "gave a NoneType"),
        ({"draw_world": lambda self, chance: self.world.moved(["crate"], 0, -1)}, "inside another"),
        ({"__init__": lambda self, size: None}, "needs no arguments"),
    ],
)
def test_a_faulty_subclass_is_told_what_is_wrong(tmp_path, members, cause):
    with pytest.raises(rcc.InputError, match=cause):
        rcc.simulate(BODY, type("Faulty", (rcc.Task,), members | {"world": save(tmp_path / "w.json")}), ACTIONS)


@needs_evogym
@needs_same_bits
def test_a_registered_environment_runs_on_our_engine_or_on_stock_with_a_warning(write, monkeypatch):
    write(STOCK)
    warnings = []
    monkeypatch.setattr(registered, "_warned", set())
    monkeypatch.setattr("logging.Logger.warning", lambda _, text, *values: warnings.append(text % values))
    ported = rcc.simulate(BODY, rcc.Task.from_world("rugged.json", horizon=20), ACTIONS)
    rollouts = []
    for backend, package in (("auto", "rcc"), ("compiled", "rcc"), ("evogym", "evogym")):
        rollouts.append(rcc.simulate(BODY, "own_task:Mine-v0", ACTIONS, backend=backend))
        np.testing.assert_array_equal(rollouts[-1].scene.points, ported.scene.points)
        np.testing.assert_array_equal(rollouts[-1].scene.corners, ported.scene.corners)
        np.testing.assert_array_equal(rollouts[-1].rewards, rollouts[0].rewards)
        environment = Environment("Mine-v0", backend=backend)
        assert package_of(type(environment.open(BODY, 1)._rollouts[0].env.sim)) == package
        assert sum("Mine-v0 runs on stock EvoGym" in text for text in warnings) == (backend == "evogym")
    assert environment.declaration.episodes == ()
    with pytest.raises(rcc.InputError, match="does not fit"):
        Environment("Mine-v0").check_fits(rcc.Body(np.full((9, 9), 3)))
    with pytest.raises(rcc.InputError, match="with EvoGym's physics"):
        Environment("Mine-v0", rcc.Physics(gravity=50))


WITHOUT_STOCK = """
import json, pickle, sys, numpy, rcc
from rcc.tasks.environment import Environment
environment = pickle.loads(sys.stdin.buffer.read()) if sys.argv[1:] else Environment("own_task:Mine-v0")
rollout = rcc.simulate(rcc.Body([[3, 4]]), environment.definition, numpy.full((20, 2), 1.4))
print(json.dumps([environment.declaration.task_code, rollout.total_reward]))
"""


@needs_evogym
@needs_same_bits
@pytest.mark.parametrize("role", [[], ["worker"]])
def test_where_stock_cannot_load_an_environment_has_the_same_id_and_return(write, tmp_path, role):
    write(STOCK)
    environment = Environment("own_task:Mine-v0")
    total = rcc.simulate(rcc.Body([[3, 4]]), "Mine-v0", np.full((20, 2), 1.4), backend="evogym").total_reward
    (tmp_path / "evogym.py").write_text("raise ImportError('libGL.so.1: cannot open shared object file')")
    command = [sys.executable, "-c", WITHOUT_STOCK, *role]
    printed = subprocess.run(command, input=cloudpickle.dumps(environment), stdout=subprocess.PIPE, check=True).stdout
    assert json.loads(printed) == [environment.declaration.task_code, total]


@needs_evogym
@pytest.mark.parametrize(
    "text",
    [
        "import sys; sys.modules['gym'] = None; import gym",
        "import sys, types; sys.modules['gym.envs.registration'] = types.SimpleNamespace(registry={'Mine-v0': 0})",
        STOCK.replace("seed=None, options=None", ""),
        STOCK.replace("done, False, {}", "done, {}"),
    ],
    ids=["gym is missing", "registered with gym", "old reset", "old step"],
)
def test_an_environment_for_the_old_gym_is_refused_for_that(write, text):
    write(text)
    try:
        with pytest.raises(rcc.InputError, match=r"written for the old `gym` package.*import gymnasium as gym"):
            Environment("own_task:Mine-v0")
    finally:
        sys.modules.pop("gym", None), sys.modules.pop("gym.envs.registration", None)


@needs_evogym
def test_a_registered_environment_is_declared_by_its_world_and_code(write, tmp_path):
    write(STOCK)
    environment = Environment("own_task:Mine-v0")
    write(STOCK)
    assert Environment.from_declaration(environment.declaration, environment.files()) == environment
    write(STOCK.replace("- before +", "- 2 * before +"))
    assert Environment("own_task:Mine-v0") != environment
    write(STOCK)
    save(tmp_path / "rugged.json", RUGGED[:2])
    with pytest.raises(rcc.InputError, match="has changed"):
        Environment.from_declaration(environment.declaration, environment.files())


@needs_evogym
def test_chance_in_a_registered_environment_is_found_and_seeded(write):
    write(STOCK)
    first, second = (rcc.measure(BODY, "own_task:Windy-v0", budget=1, restarts=1) for _ in range(2))
    assert first.declaration.environment.episodes == EPISODES
    assert first.score == second.score > 5
    environment = Environment("Windy-v0")
    write(STOCK)
    assert Environment.from_declaration(environment.declaration, environment.files()) == environment


@needs_evogym
def test_an_environment_that_is_not_evogyms_is_refused():
    with pytest.raises(rcc.InputError, match="not an EvoGym environment"):
        Environment("gymnasium:CartPole-v1")
