"""Changing shape."""
# ruff: noqa: F403, F405

from . import _served
from .base import *


class ShapeBase(BenchmarkBase):
    reset = _served.base_reset("AreaMaximizer-v0")


@_served.Served("AreaMaximizer-v0", reward="get_reward", unheeded="jarvis_march convex_poly_area")
class MaximizeShape(ShapeBase):
    get_reward = _served.reward_method("AreaMaximizer-v0", "robot")


@_served.Served("AreaMinimizer-v0", reward="get_reward", unheeded="jarvis_march convex_poly_area")
class MinimizeShape(ShapeBase):
    get_reward = _served.reward_method("AreaMinimizer-v0", "robot")


@_served.Served("WingspanMazimizer-v0", reward="get_reward")
class MaximizeXShape(ShapeBase):
    get_reward = _served.reward_method("WingspanMazimizer-v0", "robot")


@_served.Served("HeightMaximizer-v0", reward="get_reward")
class MaximizeYShape(ShapeBase):
    get_reward = _served.reward_method("HeightMaximizer-v0", "robot")
