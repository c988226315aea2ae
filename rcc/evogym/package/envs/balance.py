"""Balancing on a pole."""
# ruff: noqa: F403, F405

from . import _served
from .base import *


@_served.Served("Balancer-v0", reward="get_reward")
class Balance(BenchmarkBase):
    get_reward = _served.reward_method("Balancer-v0", "robot")


@_served.Served("Balancer-v1", reward="get_reward")
class BalanceJump(BenchmarkBase):
    get_reward = _served.reward_method("Balancer-v1", "robot")
