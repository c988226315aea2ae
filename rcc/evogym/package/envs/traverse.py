"""Crossing rough ground."""
# ruff: noqa: F403, F405

from . import _served
from .base import *


class StairsBase(BenchmarkBase):
    reset = _served.base_reset("UpStepper-v0")
    get_reward = _served.reward_method("Walker-v0", "robot")


@_served.Served("UpStepper-v0")
class StepsUp(StairsBase):
    pass


@_served.Served("DownStepper-v0")
class StepsDown(StairsBase):
    pass


@_served.Served("ObstacleTraverser-v0")
class WalkingBumpy(StairsBase):
    pass


@_served.Served("ObstacleTraverser-v1")
class WalkingBumpy2(StairsBase):
    pass


@_served.Served("Hurdler-v0")
class VerticalBarrier(StairsBase):
    pass


@_served.Served("PlatformJumper-v0", is_listed=True)
class FloatingPlatform(StairsBase):
    pass


@_served.Served("GapJumper-v0", is_listed=True)
class Gaps(StairsBase):
    pass


@_served.Served("Traverser-v0", is_listed=True)
class BlockSoup(StairsBase):
    pass
