"""Episodes on every task: whole ones from the task's own start, and short ones that reach its rare paths.

To reach a finish line or a far corner in few steps, a case may start elsewhere or move an object. Stock EvoGym then
runs its own task's code in that changed world.
"""

import hashlib
import json
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

import numpy as np

import rcc
from rcc.engine.objects import VoxelObject
from rcc.tasks import stock
from rcc.tasks.environment import Environment
from rcc.tasks.episodes import record
from rcc.tasks.task import built_in
from rcc.tasks.world import World, drawn
from tests.tasks.scenarios import MIXED, noise, wave

DIGESTS = Path(__file__).parents[1] / "data" / "evogym_digests.json"
RUNNER = "333333/333333/330033"
ROLLER = "34/43"
RIGHTWARD, LEFTWARD, ROLLING = (1.2, -2, 2), (1.2, 2, 2), (1.2, -4, 2)


@dataclass(frozen=True)
class Case:
    model: str
    body: rcc.Body
    drive: Callable
    shows: Callable = lambda rollout: True
    """Holds if the episode has the event that it is here for."""
    changes: dict = field(default_factory=dict)
    seed: int = 0

    @property
    def task(self):
        model = built_in(self.model)
        return type(model)(**vars(model) | self.changes | {"name": "changed"}) if self.changes else model

    def ours(self):
        # Some lines can be passed only by starting past them, which a user's task may not.
        with mock.patch.object(type(self.task), "_check_start"):
            return rcc.simulate(self.body, self.task, self.drive(self.body), seed=self.seed)

    def theirs(self):
        if not self.changes:
            return rcc.simulate(self.body, self.model, self.drive(self.body), seed=self.seed, backend="evogym")
        objects = [stock_object(part) for part in self.task.world.objects]
        route = self.changes.get("route")
        return on_stock(self.model, objects, self.task.start, self.body, self.drive(self.body), route)


def stock_object(part):
    stock.stock_tasks()
    from evogym import WorldObject

    made = WorldObject.from_array(part.name, part.grid.copy(), np.array(sorted(part.links), int).reshape(-1, 2).T)
    made.set_pos(*part.corner)
    return made


def on_stock(model, objects, start, body, actions, route=None, **attributes):
    """An episode of a stock task's code among other objects."""

    def make():
        env = stock.make_stock_env(rcc.Body([[3]]), model)
        from evogym import EvoSim, EvoWorld
        from evogym.utils import Pair

        world = EvoWorld()
        world.objects = {part.name: part for part in (*objects, stock_object(VoxelObject.from_body(body, start)))}
        world.grid_size = Pair(2100, 220)
        env._sim = EvoSim(world)
        vars(env).update(attributes)
        if route:
            env.set_random_goals = lambda low, high, _: type(env).set_random_goals(env, low, high, route)
        return env

    batch = stock.StockBatch(make, model, built_in(model).horizon, [0])
    return record(batch, lambda step, _: actions[step : step + 1], len(actions))


def assert_same(ours, theirs):
    assert (ours.steps, ours.unstable) == (theirs.steps, theirs.unstable)
    np.testing.assert_array_equal(ours.scene.points, theirs.scene.points)
    np.testing.assert_array_equal(ours.observations, theirs.observations)
    np.testing.assert_array_equal(ours.rewards, theirs.rewards)


def digest(rollout):
    """The steps, the return, and a hash of every position, observation and reward."""
    # Adding zero turns -0.0 into 0.0, which `==` does not tell apart either.
    arrays = (rollout.scene.points, rollout.observations, rollout.rewards)
    hashes = [hashlib.sha256(np.ascontiguousarray(array + 0.0).tobytes()).hexdigest()[:10] for array in arrays]
    return " ".join([str(rollout.steps), repr(rollout.total_reward + 0.0), *hashes])


def recorded_digests():
    return json.loads(DIGESTS.read_text())


def _whole_episodes():
    cases = {}
    for number, task in enumerate(rcc.list_tasks()):
        steps = built_in(task).horizon
        bodies = {
            "a wave": (rcc.Body.from_text(MIXED), wave(*RIGHTWARD, steps)),
            "random actions": (rcc.Body.from_text("2431/4343/1002", "1|2"), noise(steps)),
            "a trot": (rcc.Body.from_text("33333/33333/33033"), wave(1.5, -2, 2, steps)),
        }
        for seed, (name, (body, drive)) in enumerate(bodies.items(), start=number):
            cases[f"{task}, {name}"] = Case(task, body, drive, seed=seed)
    return cases


def _case(model, text, drive, steps, shows, **changes):
    return Case(model, rcc.Body.from_text(text), wave(*drive, steps), shows, changes)


def _earns(bonus, steps):
    """The episode ends early, on a step that earns about this."""
    return lambda rollout: rollout.steps < steps and not rollout.unstable and abs(rollout.rewards[-1] - bonus) < 0.2


def _others_move(distance):
    """Some point outside the robot gets this far from where it started."""

    def shows(rollout):
        others = rollout.scene.points[:, :, rollout.scene.robot_points :]
        return np.abs(others - others[0]).max() > distance

    return shows


def _senses(columns):
    """Some of these observations come within range, and change."""
    return lambda rollout: len(np.unique(rollout.observations[:, columns].min(axis=1))) > 10


def _blows_up(rollout):
    return rollout.unstable and rollout.rewards[-1] == -3


def _robot_x(rollout):
    return rollout.positions[:, 0].mean(axis=1)


def _load_height(rollout):
    return rollout.positions[:, 1].mean(axis=1) + rollout.observations[:, 3]


def _turns(sign):
    """The orientation wraps round in this direction, and the reward does not jump with it."""
    return lambda rollout: (sign * np.diff(rollout.observations[:, 0]) < -4).any() and abs(rollout.rewards).max() < 1


def _steer_to_goals(body):
    waves = {True: wave(*RIGHTWARD, 1000)(body), False: wave(*LEFTWARD, 1000)(body)}
    batch = Environment(CASES["every goal in turn"].task).open(body, 1)
    return record(batch, lambda step, which: waves[bool(batch.observe(which)[0, -1] > 0)][step][None]).actions


_FINISHES = {
    "Walker-v0": ((94, 1), 1),
    "BridgeWalker-v0": ((55, 5), 1),
    "CaveCrawler-v0": ((67, 10), 1),
    "UpStepper-v0": ((64, 9), 2),
    "DownStepper-v0": ((69, 1), 2),
    "ObstacleTraverser-v0": ((75, 2), 2),
    "ObstacleTraverser-v1": ((57, 10), 2),
    "Traverser-v0": ((54, 7), 2),
    "Carrier-v0": ((94, 1), 1),
    "Pusher-v0": ((94, 1), 1),
    "Pusher-v1": ((64, 1), 1),
}
_TIPPING = ("UpStepper-v0", "DownStepper-v0", "ObstacleTraverser-v0", "Hurdler-v0", "PlatformJumper-v0")
_BEAM_AT_THE_EDGE = World.of(drawn("ground", "20F"), drawn("beam", "2R", 2, 1))

WHOLE_EPISODES = _whole_episodes()
RARE_PATHS = {
    **{
        f"{task}, the finish": _case(task, RUNNER, RIGHTWARD, 150, _earns(bonus, 150), start=start)
        for task, (start, bonus) in _FINISHES.items()
    },
    **{
        f"{task}, the top": _case(task, "44/44", RIGHTWARD, 5, _earns(1, 5), start=(2, height))
        for task, height in (("Climber-v0", 86), ("Climber-v1", 65))
    },
    **{f"{task}, tipping over": _case(task, ROLLER, ROLLING, 400, _earns(-3, 400), start=(4, 12)) for task in _TIPPING},
    **{
        f"{task}, a fall": _case(task, "33", RIGHTWARD, 100, _earns(-3, 100), start=(column, 6))
        for task, column in (("GapJumper-v0", 22), ("PlatformJumper-v0", 43))
    },
    **{
        f"{task}, the beam leaves": _case(
            task, RUNNER, LEFTWARD, 200, _earns(1, 200), start=(5, 1), world=_BEAM_AT_THE_EDGE
        )
        for task in ("BeamSlider-v0", "BeamToppler-v0")
    },
    **{
        f"{task}, the beam is struck": _case(task, "444/444/444/444", (1, 0, 0), 80, _others_move(0.05), start=start)
        for task, start in (("BeamSlider-v0", (25, 1)), ("BeamToppler-v0", (32, 1)))
    },
    "a flip clockwise": _case("Flipper-v0", ROLLER, ROLLING, 300, _turns(-1), start=(30, 1)),
    "a flip anticlockwise": _case("Flipper-v0", "43/34", (1.2, 4, 2), 300, _turns(1), start=(30, 1)),
    "a point at the very centre, which hides the turn's sign": _case(
        "Flipper-v0", ROLLER, ROLLING, 300, lambda rollout: 2 < rollout.observations[:, 0].max() < math.pi
    ),
    "flipping off the left edge": _case("Flipper-v0", RUNNER, LEFTWARD, 150, _earns(0, 150), start=(0, 1)),
    "every goal in turn": Case(
        "BidirectionalWalker-v0",
        rcc.Body.from_text("33333/33333/33033"),
        _steer_to_goals,
        lambda rollout: _earns(1, 1000)(rollout) and rollout.observations[-1, -3] == 2,
        {"route": 30},
    ),
    "a bridge bends": _case("BridgeWalker-v0", RUNNER, RIGHTWARD, 80, _others_move(0.1), start=(34, 7)),
    "blocks collide": _case("Traverser-v0", RUNNER, RIGHTWARD, 150, _others_move(0.2), start=(24, 10)),
    "a soft ceiling": _case(
        "CaveCrawler-v0", "4444/4444/4444", (1, 0, 0), 80, _senses(slice(-11, None)), start=(25, 1)
    ),
    "a soft floor": _case("CaveCrawler-v0", "3443/4334", RIGHTWARD, 80, _senses(slice(-22, -11)), start=(46, 2)),
    "a fixed ceiling": _case("Climber-v2", "44/44/44", (1, 0, 0), 60, _senses(slice(-7, None)), start=(12, 36)),
    "soft walls": _case("Climber-v1", "33333/04440/33333", (1, 0, 3), 80, _others_move(0.005), start=(1, 40)),
    "a box dropped near the table": _case(
        "Carrier-v1",
        "33",
        RIGHTWARD,
        80,
        lambda rollout: _load_height(rollout).min() < 0.4,
        world=built_in("Carrier-v1").world.moved(["package"], 30, 0),
    ),
    "a thrower left of the origin": _case(
        "Thrower-v0", RUNNER, LEFTWARD, 150, lambda rollout: _robot_x(rollout).min() < 0
    ),
    "a lifter in the hole": _case(
        "Lifter-v0", "4", RIGHTWARD, 60, lambda rollout: rollout.positions[-1, 1].mean() < 0.3, start=(4, 3)
    ),
    "a box that is not caught": _case(
        "Catcher-v0", "33", RIGHTWARD, 400, lambda rollout: rollout.total_reward < -2 and _spins(rollout)
    ),
    "blowing up beside a box": _case("Pusher-v0", "33333/30003/30303/30333", (1.2, 4, 2), 300, _blows_up),
}
CASES = WHOLE_EPISODES | RARE_PATHS


def _spins(rollout):
    turn = rollout.observations[:, 6]
    return ((turn > math.pi / 2) & (turn < 3 * math.pi / 2)).any()
