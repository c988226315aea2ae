"""What an episode leaves behind."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

PENALTY = 3.0
"""What EvoGym takes off for blowing up, tipping over or falling."""


@dataclass(frozen=True, eq=False)
class Scene:
    """Every voxel of an episode's world, for drawing. Simulator units (a voxel is 0.1 wide), y up."""

    points: Floats
    """(states, 2, points): the robot's first, then the other objects' and the terrain's."""
    corners: NDArray[np.int64]
    """(voxels, 4): each voxel's points, clockwise from its top left. The robot's voxels come first."""
    kinds: NDArray[np.int64]
    """(voxels,): each voxel's code."""
    robot_points: int


@dataclass(frozen=True, eq=False)
class Rollout:
    """One episode. An unstable step leaves the state as it was, earns -3 and ends the episode."""

    rewards: Floats
    """(steps,)"""
    actions: Floats
    """(steps, actuators), clipped to the simulator's range."""
    observations: Floats
    """(steps + 1, observation size), the start included."""
    unstable: bool
    scene: Scene
    breached: bool
    """Whether a point sank deep into another object, which throws a robot much further than its muscles could."""

    @property
    def total_reward(self) -> float:
        # Summed step by step, as a loop over a stock environment does.
        return float(self.rewards.cumsum()[-1])

    @property
    def steps(self) -> int:
        return len(self.rewards)

    @property
    def positions(self) -> Floats:
        """(steps + 1, 2, robot points), in simulator units, the start included."""
        return self.scene.points[:, :, : self.scene.robot_points]
