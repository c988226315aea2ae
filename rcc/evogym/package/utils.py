"""Random robots, tests of a grid of voxels, and two small classes."""

import operator
import random
import time
from collections.abc import Callable
from typing import Any, Optional, Tuple  # noqa: UP035

import numpy as np
from numpy.typing import ArrayLike

from rcc.basics.errors import InputError
from rcc.values import body

__all__ = [
    "BASELINE_ENV_NAMES",
    "VOXEL_TYPES",
    "Optional",
    "Pair",
    "Timer",
    "Tuple",
    "draw",
    "get_full_connectivity",
    "get_uniform",
    "has_actuator",
    "hashable",
    "is_connected",
    "np",
    "random",
    "sample_robot",
    "time",
]

VOXEL_TYPES = {name: code for code, name in enumerate(("EMPTY", "RIGID", "SOFT", "H_ACT", "V_ACT", "FIXED"))}

# In EvoGym's order, since scripts pick tasks by number.
BASELINE_ENV_NAMES = """
    Walker-v0 BridgeWalker-v0 BidirectionalWalker-v0 Carrier-v0 Carrier-v1 Pusher-v0 Pusher-v1 Thrower-v0 Catcher-v0
    BeamToppler-v0 BeamSlider-v0 Lifter-v0 Climber-v0 Climber-v1 Climber-v2 UpStepper-v0 DownStepper-v0
    ObstacleTraverser-v0 ObstacleTraverser-v1 Hurdler-v0 PlatformJumper-v0 GapJumper-v0 Traverser-v0 CaveCrawler-v0
    AreaMaximizer-v0 AreaMinimizer-v0 WingspanMazimizer-v0 HeightMaximizer-v0 Flipper-v0 Jumper-v0 Balancer-v0
    Balancer-v1
""".split()  # noqa: SIM905

_USUAL_WEIGHTS = (0.6, 0.2, 0.2, 0.2, 0.2)


def get_uniform(x: int) -> np.ndarray:
    """`x` equal probabilities."""
    if x <= 0:
        raise AssertionError(f"a distribution cannot have {x} entries; ask for 1 or more")
    return np.ones(x) / x


def draw(pd: ArrayLike) -> int:
    """An index, with a chance in proportion to its weight in `pd`. This takes one number from Python's `random`."""
    return int(_draws(pd, 1)[0])


def sample_robot(robot_shape: tuple[int, int], pd: ArrayLike | None = None) -> tuple[np.ndarray, np.ndarray]:
    """A random connected grid of (rows, columns) with an actuator, and its connections.

    `pd` weighs the voxel codes 0 to 4. By default an empty cell is three times as likely as each other kind.
    """
    weights = np.asarray(_USUAL_WEIGHTS if pd is None else pd)
    if weights.shape != (5,):
        raise AssertionError(f"pd has the shape {weights.shape}; give five weights, for the voxel codes 0 to 4")
    if weights[list(body.ACTUATORS)].sum() == 0:
        raise InputError("pd leaves no chance of an actuator; give the code 3 or 4 some weight")
    robot = np.zeros(robot_shape)
    if robot.ndim != 2 or not robot.size:
        raise InputError(f"a robot cannot have the shape {robot_shape}; give at least one row and one column")
    while not (has_actuator(robot) and is_connected(robot)):
        robot.flat[:] = _draws(weights, robot.size)
    return robot, get_full_connectivity(robot)


def _draws(pd: ArrayLike, count: int) -> np.ndarray:
    weights = np.asarray(pd)
    if not ((weights >= 0).all() and weights.sum() > 0):
        raise AssertionError(f"pd is {weights}; give weights of 0 or more, one of them above 0")
    bounds = (weights / weights.sum()).cumsum(dtype=float)
    return bounds[:-1].searchsorted([random.uniform(0, 1) for _ in range(count)])


def is_connected(robot: ArrayLike) -> bool:
    """Whether the voxels form one piece, joined by their sides. An empty grid does not."""
    grid = np.asarray(robot)
    return bool(grid.any()) and body.is_connected(grid, body.adjacent_links(grid))


def has_actuator(robot: ArrayLike) -> bool:
    return any(bool((np.asarray(robot) == int(kind)).any()) for kind in body.ACTUATORS)


def get_full_connectivity(robot: ArrayLike) -> np.ndarray:
    """(2, k): the row-major indices of every two voxels that share a side."""
    return np.array(sorted(body.adjacent_links(np.asarray(robot)))).reshape(-1, 2).T


def hashable(robot: ArrayLike) -> str:
    """The voxel codes in reading order, as text."""
    return "".join(map(str, np.asarray(robot).astype(int).ravel().tolist()))


class Timer:
    """Paces a loop at so many steps a second, or with None at full speed."""

    def __init__(self, target_step_frequency: int | None = None) -> None:
        self._frequency, self._second_began = target_step_frequency, time.monotonic()
        self._steps = self._earlier_steps = 0
        self.total_count = 0
        """Of the seconds that have passed."""

    def should_step(self) -> bool:
        """Whether the next step is due."""
        return self._frequency is None or self._steps < self._frequency * (time.monotonic() - self._second_began)

    def step(self, verbose: bool = False) -> None:
        """Count a step. With `verbose`, print the rate once a second."""
        self._steps += 1
        if time.monotonic() > self._second_began + 1:
            self._earlier_steps, self.total_count = self._earlier_steps + self._steps, self.total_count + 1
            if verbose:
                print(f"rps: {self._steps} | avg rps: {round(self._earlier_steps / self.total_count, 2)}")
            self._steps, self._second_began = 0, time.monotonic()


def _on_both(operation: Callable[[int, int], int], takes_int: bool = True) -> Callable[["Pair", Any], "Pair"]:
    def method(self: "Pair", b: Any) -> "Pair":
        if not (isinstance(b, Pair) or (takes_int and isinstance(b, int))):
            raise TypeError(f"a Pair cannot be combined with a value of type {type(b).__name__}")
        return Pair(*map(operation, (self.x, self.y), (b, b) if isinstance(b, int) else (b.x, b.y)))

    return method


class Pair:
    """Two ints. Arithmetic, with another pair or an int, works on each, and division rounds down."""

    def __init__(self, x: int, y: int) -> None:
        if not (isinstance(x, int) and isinstance(y, int)):
            raise TypeError(f"a Pair holds two ints, not {type(x).__name__} and {type(y).__name__}")
        self.x, self.y = x, y

    __add__, __sub__, __mul__ = _on_both(operator.add), _on_both(operator.sub), _on_both(operator.mul)
    __truediv__ = __floordiv__ = _on_both(operator.floordiv)
    __mod__ = _on_both(operator.mod)
    each_max, each_min = _on_both(max, takes_int=False), _on_both(min, takes_int=False)

    def abs(self) -> "Pair":
        return Pair(abs(self.x), abs(self.y))

    def copy(self) -> "Pair":
        return Pair(self.x, self.y)

    def __getitem__(self, key: int) -> int:
        if key not in (0, 1):
            raise IndexError(f"a Pair has no index {key!r}; give 0 or 1")
        return self.y if key else self.x

    def __eq__(self, b: object) -> bool:
        return (self.x, self.y) == ((b.x, b.y) if isinstance(b, Pair) else (b, b) if isinstance(b, int) else None)

    def __hash__(self) -> int:
        return hash((self.x, self.y))

    def __str__(self) -> str:
        return f"({self.x}, {self.y})"

    def __repr__(self) -> str:
        return f"Pair{self}"
