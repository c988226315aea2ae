"""Balancing on a pole."""
# ruff: noqa: F403, F405

from . import _methods, _served
from .base import *


def _way_to(column: float, height: float) -> Any:
    def get_obs(self: Any, pos_final: np.ndarray) -> np.ndarray:
        """From the robot's centre to the top of the pole. The observation does not hold this."""
        return np.array([column, height]) * self.VOXEL_SIZE - np.mean(pos_final, axis=1)

    return get_obs


@_served.Served("Balancer-v0", reward="get_reward", raw_turn="step")
class Balance(BenchmarkBase):
    get_obs = _way_to(17, 5.5)
    get_reward = _methods.reward_method("Balancer-v0", "robot", prefix="")


@_served.Served("Balancer-v1", reward="get_reward", raw_turn="step")
class BalanceJump(BenchmarkBase):
    get_obs = _way_to(17.5, 6)
    get_reward = _methods.reward_method("Balancer-v1", "robot", prefix="")
