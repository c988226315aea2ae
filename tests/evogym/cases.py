"""What users do with EvoGym, written against `import evogym` alone, so that it runs on stock and on the stand-in.

`python tests/evogym/cases.py OUT [NAME ...]` writes a hash of all that each case saw. The recorded ones are stock's, in
tests/data/evogym_cases.json. With EVOGYM_CASES_SHOW set, the values are printed too, so that two runs can be compared.
"""

import contextlib
import copy
import hashlib
import io
import json
import os
import pickle
import random
import sys
import tempfile
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import evogym
import gymnasium
import numpy as np
from evogym import EvoSim, EvoViewer, EvoWorld, Pair, WorldObject, envs

BODY = np.array([[3, 4, 3], [1, 2, 4], [4, 0, 3]])
TANGLING = np.array([[3, 3, 3, 3, 3], [3, 0, 0, 0, 3], [3, 0, 3, 0, 3], [3, 0, 3, 3, 3]])
CASES = {}
# Stock connects a lone voxel by whatever `np.empty` holds, which now and then crashes it.
evogym.sim.np = SimpleNamespace(**vars(np) | {"empty": np.zeros})


def case(function):
    CASES[function.__name__] = function
    return function


def wave(step, count, size=0.7):
    """A triangle wave, since NumPy's sines differ between processors. It overshoots the limits."""
    return 1.1 + size * (2 * np.abs((step / 9 + np.arange(count) / 3) % 2 - 1) - 1)


def crushing(step):
    """For TANGLING, and far past the limits, which EvoSim does not enforce."""
    return np.where((step // 8 + np.nonzero(TANGLING)[1] // 2) % 2, -2, 1.6)


def outcome(function, *arguments, **keywords):
    """The result, or which of Python's errors was raised."""
    try:
        return function(*arguments, **keywords)
    except Exception as error:
        return next(kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "builtins")


def world_of(*parts):
    world = EvoWorld()
    for name, grid, x, y in parts:
        world.add_from_array(name, np.array(grid), x, y)
    return world


def contents(part):
    return part.name, part.get_pos(), part.get_structure(), part.get_connections(), part.voxels, repr(part)


def layout(world):
    """Whatever the order in which objects and connections were added."""
    parts = [world.objects[name] for name in sorted(world.objects)]
    links = [sorted(part.get_connections().T.tolist()) for part in parts]
    return world.grid, world.grid_size, links, [contents(part)[:3] for part in parts]


def episode(env, steps, kind=float):
    yield env.reset()
    for step in range(steps):
        yield env.step(wave(step, env.action_space.shape[0]).astype(kind))


@case
def names_that_star_imports_give():
    for statement, names in {
        "from evogym import *": "EvoSim EvoViewer EvoWorld WorldObject Pair Timer np random time Tuple draw",
        "from evogym.utils import *": "VOXEL_TYPES sample_robot get_uniform hashable np Optional",
        "from evogym.envs import *": "EvoGymBase BenchmarkBase StairsBase PackageBase gym spaces os math register Dict",
        "from evogym.envs.walk import *": "WalkingFlat EvoWorld BenchmarkBase seeding error utils np",
    }.items():
        exec(statement, found := {})
        yield [name in found for name in names.split()]
    yield evogym.VOXEL_TYPES, evogym.BASELINE_ENV_NAMES


@case
def helpers():
    random.seed(1)
    for shape, weights in (((5, 5), None), ((1, 1), None), ((2, 7), np.array([1, 0, 2, 1, 0])), ((6, 3), None)):
        for _ in range(5):
            grid, connections = evogym.sample_robot(shape, weights)
            yield grid, connections, evogym.hashable(grid), random.random()
    for grid in np.random.RandomState(0).choice(5, (60, 3, 4), p=[0.55, 0.2, 0.15, 0.05, 0.05]):
        yield evogym.is_connected(grid), evogym.has_actuator(grid), evogym.get_full_connectivity(grid)
    yield evogym.is_connected(np.zeros((2, 2))), evogym.get_uniform(3), [evogym.draw([1, 0, 3]) for _ in range(30)]
    yield [outcome(evogym.draw, np.array(weights)) for weights in ([], [0, 0], [2, -1])], outcome(evogym.get_uniform, 0)
    yield [outcome(evogym.sample_robot, (2, 2), np.array(weights)) for weights in ([1, 1], [1, 1, 1, 0, 0])]
    a, b = Pair(7, -3), Pair(2, 4)
    yield (
        a + b,
        a - 1,
        a * b,
        a / 2,
        a // b,
        a % 4,
        a.abs(),
        a.each_max(b),
        a.each_min(b),
        list(a),
        str(a),
        {a: 1}[a.copy()],
    )
    yield a == a.copy(), a == b, Pair(2, 2) == 2, a == (7, -3), outcome(Pair, 1.0, 2), outcome(a.__add__, 0.5)


@case
def worlds():
    world = world_of(("ground", [[5] * 12], 0, 0), ("box", [[1, 0], [2, 2]], 6, 1))
    world.add_from_array("robot", BODY.astype(float), 1, 1, evogym.get_full_connectivity(BODY)[:, 1:].astype(float))
    world.translate_object("box", 3, 2)
    world.move_object("robot", 2, 4)
    yield world.grid.copy(), world.grid_size, list(world.objects), [contents(part) for part in world.objects.values()]
    world.pretty_print(5)
    box = world.remove_object("box")
    twin = copy.copy(box)
    twin.rename("twin"), twin.translate(1, 1)
    yield world.grid.copy(), contents(box), contents(twin), twin.get_name(), contents(pickle.loads(pickle.dumps(box)))
    yield [
        outcome(world.add_from_array, *arguments)
        for arguments in (
            ("robot", BODY, 8, 8),
            ("b", BODY, 20, 0, np.array([[0], [7]])),
            ("c", BODY, 11, 0),
            ("d", BODY, -1, 5),
            ("e", BODY, 1.5, 9),
        )
    ]
    yield outcome(world.remove_object, "x"), outcome(world.move_object, "robot", 0, 0), list(world.objects), world.grid


@case
def world_files():
    part = {"indices": [13, 12, 7], "types": [3, 1, 2], "neighbors": {"13": [12], "12": [7, 13], "7": [12]}}
    dot = {"indices": [0], "types": [5], "neighbors": {"0": []}}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "world.json")
        for objects in (
            {"a": part},
            {"b": dot, "a": part},
            {"a": part, "b": part},
            {"a": part | {"types": [3]}},
            {"a": part | {"indices": [13, 0, 7]}},
            {"a": part | {"neighbors": part["neighbors"] | {"7": [8]}}},
            {"a": {"indices": [], "types": [], "neighbors": {}}},
            {"a": {"indices": [0], "types": [5]}},
        ):
            file.write_text(json.dumps({"grid_width": 5, "grid_height": 9, "objects": objects}))
            yield outcome(lambda: [contents(each) for each in EvoWorld.from_json(str(file)).objects.values()])
            yield outcome(lambda: contents(WorldObject.from_json(str(file))))
        file.write_text(json.dumps({"grid_width": 5, "grid_height": 9, "objects": {"a": dot | {"types": ["5"]}}}))
        yield EvoWorld.from_json(str(file)).grid
        file.write_text("{")
        yield outcome(EvoWorld.from_json, str(file)), outcome(EvoWorld.from_json, str(file) + "x")
    for name in sorted(os.listdir(envs.BenchmarkBase.DATA_PATH)):  # noqa: PTH208
        yield name, layout(EvoWorld.from_json(f"{envs.BenchmarkBase.DATA_PATH}/{name}"))


def drive(sim, robots, steps, first=0):
    for step in range(first, first + steps):
        for name in robots:
            sim.set_action(name, wave(step, sim.get_dim_action_space(name)))
        yield sim.step(), sim.get_time(), sim.pos_at_time(sim.get_time()), sim.vel_at_time(sim.get_time())


@case
def several_robots_history_and_revert():
    parts = {"b": (BODY, 1, 1), "a": ([[3, 4]], 2, 4), "arm": ([[5, 5, 3, 3]], 4, 3), "Box": ([[2, 1]], 5, 1)}
    parts["ground"] = [[5, 5, 2, 5, 5, 5, 5, 5]], 0, 0
    sim = EvoSim(world_of(*((name, *part) for name, part in parts.items())))
    yield [sim.get_actuator_indices(name) for name in ("a", "arm", "b")]
    yield from drive(sim, ("b",), 5)
    yield from drive(sim, ("a", "arm", "b"), 40)
    for time in (0, 17, 45):
        for name in parts:
            points = sim.object_pos_at_time(time, name)
            yield points, points.mean(axis=1), sim.object_vel_at_time(time, name)
            yield sim.object_orientation_at_time(time, name)
    sim.revert(30)
    yield from drive(sim, ("a",), 10)
    sim.revert(99)
    sim.reset()
    yield from drive(sim, (), 5)
    yield [outcome(sim.object_pos_at_time, *arguments) for arguments in ((6, "a"), (-1, "a"), (1.0, "a"), (0, "x"))]
    yield outcome(sim.set_action, "a", np.ones(3)), outcome(sim.set_action, "Box", np.ones(0))


@case
def shifted_objects():
    sim = EvoSim(world_of(("robot", BODY, 1, 1), ("prey", [[2, 2]], 6, 1), ("ground", [[5] * 12], 0, 0)))
    sim.translate_object(0.013, 0.0, "prey")
    for step in range(12):
        yield from drive(sim, ("robot",), 2, 2 * step)
        sim.translate_object(0.002, -0.0001, "prey")
        yield sim.object_orientation_at_time(sim.get_time(), "prey")
    sim.reset()
    yield from drive(sim, ("robot",), 3)


@case
def shifted_terrain():
    parts = {"robot": (BODY, 1, 3), "lift": ([[5] * 4], 0, 2), "wall": ([[2], [5], [5]], 5, 1)}
    parts |= {"arm": ([[5, 3, 2]], 6, 3), "ground": ([[5] * 6 + [2, 1, 5, 5]], 0, 0), "box": ([[1]], 7, 1)}
    sim = EvoSim(world_of(*((name, *part) for name, part in parts.items())))
    yield from drive(sim, ("robot", "arm"), 5)
    for step in range(5, 60):
        for name in ("lift", "wall", "arm", "ground")[: step // 5]:
            sim.translate_object(*{"lift": (0.001, 0.002), "wall": (-0.003, 0)}.get(name, (0.0005, 0.001)), name)
        yield from drive(sim, ("robot", "arm"), 1, step)
    yield [(sim.pos_at_time(time), sim.object_orientation_at_time(time, "wall")) for time in (0, 3, 12, 60)]
    for time in (40, 7, 0):
        sim.revert(time)
        yield from drive(sim, ("robot",), 5)
    env = envs.StepsUp(BODY)
    env.sim.translate_object(-1.75, -0.03, "ground")
    yield from episode(env, 25)


@case
def going_on_after_a_tangle():
    sim = EvoSim(world_of(("a", [[3, 4]], 9, 1), ("b", TANGLING, 1, 1), ("ground", [[5] * 12], 0, 0)))
    unstable = []
    for step in range(150):
        sim.set_action("b", crushing(step))
        unstable.append(sim.step())
        yield unstable[-1], sim.pos_at_time(sim.get_time())
    assert not all(unstable[unstable.index(True) :])


@case
def worlds_without_a_robot():
    yield from drive(EvoSim(world_of(("box", [[1, 2]], 0, 2), ("apart", [[5, 0, 5]], 3, 1))), (), 30)
    yield from drive(EvoSim(world_of(("ground", [[5, 5]], 0, 0))), (), 2)


@case
def viewer_settings():
    viewer = EvoViewer(EvoSim(world_of(("robot", BODY, 1, 1))))
    yield viewer.pos, viewer.view_size, viewer.resolution
    yield outcome(viewer.set_pos, [1, 2]), outcome(viewer.set_target_rps, 1), outcome(viewer.render, "film")
    for setting in (
        {"zoom": 1},
        {"padding": 3},
        {"scale": (1, 2, 3)},
        {"lock_x": True},
        {"lock_y": "a"},
        {"lock_x": 2},
    ):
        yield outcome(viewer.set_tracking_settings, **setting)


def task(name):
    random.seed(2)
    env = gymnasium.make(name, body=BODY.astype(float), connections=evogym.get_full_connectivity(BODY))
    bare = env.unwrapped
    yield env.spec.entry_point, env.spec.max_episode_steps, repr(env.action_space), repr(env.observation_space)
    yield [kind.__name__ for kind in type(bare).__mro__]
    yield from episode(env, 8)
    yield from episode(env, 2, np.float32)
    yield layout(bare.world), bare.sim.get_time(), bare.pos_at_time(1), bare.vel_at_time(2), random.random()
    yield [getattr(bare, name, None) for name in ("sight_dist", "offsetx", "offsety", "num_flips", "current_goal")]
    env.close()


CASES |= {name: partial(task, name) for name in evogym.BASELINE_ENV_NAMES}


def own_environment(base):
    class Own(base):
        def __init__(self):
            super().__init__(world_of(("robot", BODY, 4, 2), ("roof", [[5, 2, 5]], 3, 6), ("floor", [[5] * 7], 0, 0)))
            self.action_space = gymnasium.spaces.Box(0.6, 1.6, (self.get_dim_action_space("robot"),))

        def step(self, action):
            unstable = super().step({"robot": action})
            senses = (self.get_pos_com_obs, self.get_vel_com_obs, self.get_relative_pos_obs, self.get_ort_obs)
            return (
                unstable,
                [sense(name) for sense in senses for name in ("robot", "roof")],
                self.get_floor_obs("robot", ["floor", "roof"], 4),
                self.get_floor_obs("roof", ["robot"], 2, sight_range=2.5),
                self.get_ceil_obs("robot", ["roof"], 3, 30),
                outcome(self.get_ceil_obs, "robot", [], 3),
            )

    yield from episode(Own(), 15, np.float32)


CASES |= {f"own {base.__name__}": partial(own_environment, base) for base in (envs.EvoGymBase, envs.BenchmarkBase)}


@case
def subclass_that_wraps_step_and_reset():
    class Higher(envs.StepsUp):
        def step(self, action):
            seen, reward, *rest = super().step(action)
            seen.resize(80, refcheck=False)
            return seen, reward + self.get_pos_com_obs("robot")[1], self.sim.get_time(), rest

        def reset(self, seed=None, options=None):
            self.sight_dist = 2
            return super().reset(seed=seed), super(envs.StepsUp, self).step({"robot": np.ones(6)})

    yield from episode(Higher(BODY), 5)


@case
def subclass_in_another_world():
    class Elsewhere(envs.WalkingBumpy2):
        def __init__(self):
            self.world = EvoWorld.from_json(f"{self.DATA_PATH}/Pusher-v0.json")
            self.world.add_from_array("robot", BODY, 7, 3)
            envs.StairsBase.__init__(self, self.world)
            self.action_space, self.sight_dist = gymnasium.spaces.Box(0.6, 1.6, (6,)), 3

    yield from episode(Elsewhere(), 6)


@case
def subclass_with_its_own_helper_and_reward():
    class Careful(envs.CarrySmallRect):
        def get_relative_pos_obs(self, object_name):
            return super().get_relative_pos_obs(object_name)[::2]

        def get_reward_carry(self, *points):
            return 2 * super().get_reward_carry(*points) + np.mean(points[1], axis=1)[1]

    class Wide(envs.MaximizeShape):
        def get_reward(self, before, after):
            return -super().get_reward(robot_pos_init=before, robot_pos_final=after)

    careful, pusher = Careful(BODY), envs.PushSmallRect(BODY)
    careful.thresh_height = pusher.thresh_height = 0.9
    for env in (careful, pusher, Wide(BODY)):
        yield from episode(env, 6)
    points = [pusher.object_pos_at_time(time, name) for name in ("package", "robot") for time in (0, 6)]
    yield pusher.get_reward(*points), pusher.get_obs(points[3], points[2], points[1], points[0])


def skewed(kind, name):
    """A subclass in which one method gives something else, so that it shows whether and where it is called."""

    def method(self, *arguments, **keywords):
        given = getattr(kind, name)(self, *arguments, **keywords)
        if isinstance(given, tuple):
            return given[0] + 0.25, self.get_time() == 2
        return given[:-1] if name == "jarvis_march" else given * 1.25 + 0.125

    return type("Skewed", (kind,), {name: method})


@case
def each_method_of_each_class_overridden():
    readers = ("object_pos_at", "object_vel_at", "object_orientation_at", "jarvis", "convex", "get_reward", "get_obs")
    for task in evogym.BASELINE_ENV_NAMES:
        kind = getattr(envs, gymnasium.spec(task).entry_point.partition(":")[2])
        random.seed(3)
        env = kind(BODY)
        for name in dir(kind):
            if name.startswith(readers) or name.endswith("_obs"):
                env.__class__ = skewed(kind, name)
                yield task, name, list(episode(env, 2))


@case
def a_base_slipped_under_a_class():
    class Weak(envs.PackageBase):
        def step(self, action):
            return super().step({"robot": action["robot"] * 0.9})

        def get_obs(self, *points):
            return super().get_obs(*points)[:3]

        def get_reward(self, *points):
            return -super().get_reward(*points)

    class Mixed(envs.PushSmallRect, Weak):
        pass

    yield from episode(Mixed(BODY), 4)
    points = np.random.RandomState(0).rand(2, 9)
    yield envs.Balance(BODY).get_obs(points), envs.BalanceJump(BODY).get_obs(pos_final=points)
    yield envs.Balance(BODY).get_reward(pos_init=points, pos_final=points[::-1])


@case
def ends_and_memories():
    class Lazy(envs.CarrySmallRect):
        def get_reward_carry(self, *points):
            return super().get_reward_carry(*points) / 3

    for env, right, up in ((Lazy(BODY), 9.7, 0), (envs.StepsUp(BODY), 6.8, 1), (envs.Gaps(BODY), 2, -0.5)):
        env.sim.translate_object(right, up, "robot")
        yield (result := env.step(np.ones(6)))
        assert result[2]
    env = envs.Flipping(np.array([[3, 4, 4], [4, 3, 1]]))
    for step in range(60):
        yield env.step(wave(step, 5)), env.num_flips


@case
def goals_of_ones_own():
    class Near(envs.BiWalk):
        def set_random_goals(self, *_):
            self.init_reward_goals([envs.WalkToX(34), envs.WalkToX(35.5), envs.WalkToX(20)])

    yield from episode(env := Near(BODY), 3)
    yield env.current_goal

    class Hop(envs.Goal):
        def evaluate(self, args):
            height = args["robot_com_pos_final"][1].min()
            return height, height > 0.1

        def get_obs(self, args):
            return np.array([len(args)])

    class Varied(envs.BiWalk):
        def set_random_goals(self, *_):
            self.init_reward_goals([envs.WalkToX(34), Hop("hop", ["robot_com_pos_final"]), envs.WalkToX(35)])

    yield (env := Varied(BODY)).reset(), env.requirements, outcome(env.init_reward_goals, [])
    yield outcome(env.get_reward, {}), outcome(env.get_reward, dict.fromkeys(env.requirements))
    while env.current_goal < 3:
        yield env.step(wave(env.get_time(), 6)), env.current_goal


@case
def a_tangle_in_a_task():
    env = envs.WalkingFlat(TANGLING)
    env.reset()
    env.sim.set_action("robot", crushing(0))
    assert any(env.sim.step() for _ in range(8))
    yield (result := env.step(np.ones(14)))
    assert result[1:3] == (-3, True)
    yield from episode(env, 2)


def described(value):
    """Exact, and with the kinds of arrays."""
    if isinstance(value, np.ndarray):
        return [value.dtype.kind, value.shape, (value + 0.0).tolist()]
    if isinstance(value, list | tuple):
        return [described(item) for item in value]
    return float(value) + 0.0 if isinstance(value, float) else repr(value)


def digest(name):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        seen = [described(each) for each in CASES[name]()]
    if "EVOGYM_CASES_SHOW" in os.environ:
        print(*seen, printed.getvalue(), sep="\n")
    return hashlib.sha256(json.dumps([seen, printed.getvalue()]).encode()).hexdigest()[:12]


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps({name: digest(name) for name in sys.argv[2:] or CASES}, indent=1) + "\n")
