"""Climbing in a pipe."""
# ruff: noqa: F403, F405

from . import _served
from .base import *


@_served.Served("Climber-v0").resetting
class ClimbBase(BenchmarkBase):
    pass


@_served.Served("Climber-v0")
class Climb0(ClimbBase):
    pass


@_served.Served("Climber-v1")
class Climb1(ClimbBase):
    pass


@_served.Served("Climber-v2", "pipe")
class Climb2(ClimbBase):
    pass
