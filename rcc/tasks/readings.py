"""How a built-in task says what to sense and what a step earns, without loading Numba.

`sensors` compiles the readings, and `rules` the rules.
"""

from collections.abc import Callable
from enum import IntEnum, auto
from typing import Any, NamedTuple, TypeVar

from rcc.engine.constants import POSITION
from rcc.engine.objects import ROBOT

Function = TypeVar("Function", bound=Callable[..., Any])


class Kind(IntEnum):
    MEAN = auto()
    MEAN_OF_VOXELS = auto()
    """EvoGym scales back from voxels before some means, and after others. The two differ in the last bit."""
    OFFSET = auto()
    """The mean, less the robot's."""
    POINTS = auto()
    SHAPE = auto()
    TURN = auto()
    AREA = auto()
    WIDTH = auto()
    HEIGHT = auto()
    FLOOR = auto()
    CEILING = auto()
    COPY = auto()
    """Of a reading that the same sensor has already taken."""


class Reading(NamedTuple):
    """Some numbers about one object. The methods of `State` say what each kind means."""

    kind: Kind
    name: str = ROBOT
    row: int = POSITION
    """Of a state: whether it is about the points' positions or their velocities."""
    sight: int = 0
    terrain: tuple[str, ...] | None = None


class Moment(NamedTuple):
    """What a rule knows of one rollout. Beside the robot's centre, only what the task's `_watched` names is filled."""

    x: float
    y: float
    load_x: float
    load_y: float
    turn: float
    size: float
    memory: Any


Settings = Any
"""A task's settings that are numbers, by their names. None has become NaN, for which every comparison is false."""

Verdict = tuple[float, bool]
"""What a step earns, and whether it ends the episode."""

RULES: list[Callable[..., Any]] = []


def rule(function: Function) -> Function:
    """Mark a function that Numba is to compile. It works on one rollout's numbers, and calls only other rules."""
    RULES.append(function)
    return function
