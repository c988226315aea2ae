"""Crossing rough ground."""
# ruff: noqa: F403, F405

from functools import partial as _partial

from . import _methods, _served
from .base import *

_stairs = _partial(_served.Served, reward="get_reward", inherited="get_reward", raw_turn="reset")


@_stairs("UpStepper-v0").resetting
class StairsBase(BenchmarkBase):
    get_reward = _methods.reward_method("Walker-v0", "robot")


@_stairs("UpStepper-v0", raw_turn="step reset")
class StepsUp(StairsBase):
    pass


@_stairs("DownStepper-v0", raw_turn="step reset")
class StepsDown(StairsBase):
    pass


@_stairs("ObstacleTraverser-v0", raw_turn="step reset")
class WalkingBumpy(StairsBase):
    pass


@_stairs("ObstacleTraverser-v1")
class WalkingBumpy2(StairsBase):
    pass


@_stairs("Hurdler-v0")
class VerticalBarrier(StairsBase):
    pass


@_stairs("PlatformJumper-v0", is_listed=True)
class FloatingPlatform(StairsBase):
    pass


@_stairs("GapJumper-v0", is_listed=True)
class Gaps(StairsBase):
    pass


@_stairs("Traverser-v0", is_listed=True)
class BlockSoup(StairsBase):
    pass
