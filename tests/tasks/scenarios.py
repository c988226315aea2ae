"""Episodes that take the engine through each of its branches."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from rcc import Body
from rcc.competence.drive import action_field, actuator_positions
from rcc.competence.families import FAMILIES

TRACES = Path(__file__).parents[1] / "data" / "evogym_traces.npz"
TRACE_STRIDE = 50
WALKER, CARRIER, STEPPER = TASKS = ("Walker-v0", "Carrier-v0", "DownStepper-v0")
MIXED = "40001/31131/04020/23333/30144"
# Its empty columns start it nearer to the goal.
RUNNER = "/".join("0" * 14 + row for row in ("333333", "333333", "330033"))


@dataclass(frozen=True)
class Scenario:
    task: str
    body: Body
    drive: Callable
    shows: Callable = lambda rollout: rollout.steps > 20
    """Holds if the episode has the event that it is here for."""

    @property
    def actions(self):
        return self.drive(self.body)


@cache
def traces():
    return dict(np.load(TRACES))


def wave(f, kx, ky, steps=500):
    params = {"f": f, "kx": kx, "ky": ky, "p": 0}
    return lambda body: action_field(FAMILIES["C2"], params, actuator_positions(body), steps)


def noise(steps=500):
    """Past both ends of the range, so that clipping is covered."""
    return lambda body: np.random.RandomState(0).uniform(0.4, 1.8, (steps, body.actuator_count))


def from_levels(levels):
    return 0.6 + levels / 255


def learned(task):
    return lambda body: from_levels(traces()[f"levels {task}"])


def reached_goal(rollout):
    return rollout.steps < 500 and rollout.rewards[-1] > 0.9


def tipped(rollout):
    return not rollout.unstable and rollout.rewards[-1] < -2.5


def touched_floor(rollout):
    return rollout.positions[:, 1].min() < 0


def dropped_box(rollout):
    heights = rollout.positions[:, 1].mean(axis=1) + rollout.observations[:, 3]
    return heights.min() < 0.25 and rollout.total_reward < 0


def _make(task, text, drive, *shows, cuts=""):
    return Scenario(task, Body.from_text(text, cuts), drive, *shows)


SCENARIOS = {
    **{f"random actions on {task}": _make(task, MIXED, noise()) for task in TASKS},
    **{f"a wave on {task}": _make(task, MIXED, wave(1.2, -2, 2)) for task in TASKS},
    **{f"the goal of {task}": _make(task, RUNNER, learned(task), reached_goal) for task in TASKS},
    **{f"empty borders on {task}": _make(task, "00000/03410/03230/00000", wave(1, -3, 1, 200)) for task in TASKS},
    "one voxel": _make(WALKER, "3", noise(100)),
    "one column": _make(CARRIER, "3/1/4/2/4", noise(200)),
    "one row": _make(STEPPER, "3413324", wave(1.5, 4, 0, 200)),
    "a ring": _make(WALKER, "3333/4004/4004/3333", noise(200)),
    "corners that touch but are not joined": _make(WALKER, "0333/3004/3334", noise(200)),
    "legs that rub along a cut": _make(WALKER, "3333/4334/4334", wave(1, 5, 2), cuts="5|6 9|10"),
    "a single cut among four voxels": _make(CARRIER, "34/43", noise(200), cuts="0|1"),
    "instability": _make(WALKER, "33333/30003/30303/30333", wave(1.2, 4, 2), lambda rollout: rollout.unstable),
    "instability on stairs": _make(STEPPER, "333333/333333", wave(0.8, 2, 2), lambda rollout: rollout.unstable),
    "walking off the edge": _make(WALKER, "333333/333333", wave(1.6, 2, 2), touched_floor),
    "a dropped box": _make(CARRIER, "33333/03330", wave(1.6, 2, 2, 300), dropped_box),
    "tipping over": _make(STEPPER, "33333/33333/30003/30003", wave(0.8, 2, 0), tipped),
    "the largest body": _make(WALKER, "/".join(["34123" * 4, "40340" * 4] * 10), noise(25)),
}
