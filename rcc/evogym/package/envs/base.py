"""What an environment of your own builds on."""
# ruff: noqa: F401, UP035

import math
import os
from collections.abc import Sequence
from functools import wraps as _wraps
from typing import Any, Dict, List

import gymnasium as gym
import numpy as np
from gymnasium import error, spaces
from gymnasium.utils import seeding
from numpy.typing import ArrayLike

from rcc.engine.constants import VOXEL_SIZE as _VOXEL_SIZE
from rcc.tasks.batch import as_actions as _as_actions
from rcc.tasks.batch import clipped as _clipped

from .. import *  # noqa: F403
from .. import EvoSim, EvoViewer, EvoWorld
from . import _worlds


class EvoGymBase(gym.Env):
    """A simulation with a viewer, and helpers for observations. A subclass adds the spaces, `step` and `reset`.

    Lengths are in voxels. `render_mode` and `render_options` are the arguments of `EvoViewer.render`.
    """

    metadata = {"render_modes": [*viewer.WINDOW_MODES, *viewer.IMAGE_MODES], "render_fps": 50}  # noqa: F405, RUF012

    def __init__(
        self, world: EvoWorld, render_mode: str | None = None, render_options: dict[str, Any] | None = None
    ) -> None:
        self._sim = EvoSim(world)
        self._default_viewer = EvoViewer(self._sim)
        self._render_mode, self._render_options = render_mode, render_options
        if render_mode is not None:
            self.render_mode = render_mode

    @property
    def sim(self) -> EvoSim:
        return self._sim

    @property
    def default_viewer(self) -> EvoViewer:
        return self._default_viewer

    def step(self, action: dict[str, ArrayLike]) -> Any:
        """Clip each robot's action to 0.6 to 1.6, and step. Returns whether the simulation is unstable."""
        for name, lengths in action.items():
            self._sim.set_action(name, _clipped(_as_actions(lengths)))
        is_unstable = self._sim.step()
        if self._render_mode in ("human", "screen"):
            self.render()
        return is_unstable

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        """Go back to time 0. As in EvoGym, the seed has no effect."""
        self._sim.reset()

    def render(self) -> Any:
        if self._render_mode is None:
            return None
        known = ("verbose", "hide_background", "hide_grid", "hide_edges", "hide_voxels")
        return self.default_viewer.render(
            self._render_mode, *((self._render_options or {}).get(it, False) for it in known)
        )

    def close(self) -> None:
        self.default_viewer.close()

    def get_actuator_indices(self, robot_name: str) -> np.ndarray:
        return self._sim.get_actuator_indices(robot_name)

    def get_dim_action_space(self, robot_name: str) -> int:
        return self._sim.get_dim_action_space(robot_name)

    def get_time(self) -> int:
        return self._sim.get_time()

    def pos_at_time(self, time: int) -> np.ndarray:
        return self._sim.pos_at_time(time)

    def vel_at_time(self, time: int) -> np.ndarray:
        return self._sim.vel_at_time(time)

    def object_pos_at_time(self, time: int, object_name: str) -> np.ndarray:
        return self._sim.object_pos_at_time(time, object_name)

    def object_vel_at_time(self, time: int, object_name: str) -> np.ndarray:
        return self._sim.object_vel_at_time(time, object_name)

    def object_orientation_at_time(self, time: int, object_name: str) -> float:
        return self._sim.object_orientation_at_time(time, object_name)

    def get_pos_com_obs(self, object_name: str) -> np.ndarray:
        """(2,): the mean of an object's points."""
        return _mean(self._sim.object_pos_at_time(self.get_time(), object_name))

    def get_vel_com_obs(self, object_name: str) -> np.ndarray:
        """(2,): the mean of their velocities."""
        return _mean(self._sim.object_vel_at_time(self.get_time(), object_name))

    def get_relative_pos_obs(self, object_name: str) -> np.ndarray:
        """(2 * points,): each point's x from the centre, and then each one's y."""
        points = self._sim.object_pos_at_time(self.get_time(), object_name)
        return (points - _mean(points)[:, None]).flatten()

    def get_ort_obs(self, object_name: str) -> np.ndarray:
        """(1,): the orientation."""
        return np.array([self.object_orientation_at_time(self.get_time(), object_name)])

    def get_floor_obs(
        self, object_name: str, terrain_list: Sequence[str], sight_dist: int, sight_range: float = 5
    ) -> Any:
        """(2 * sight_dist + 1,): the drop from an object's centre to the terrain, in strips one voxel wide.

        None is more than `sight_range`. With no terrain, the result is None.
        """
        return _clearances(self._sim, object_name, terrain_list, sight_dist, sight_range, -1.0)

    def get_ceil_obs(
        self, object_name: str, terrain_list: Sequence[str], sight_dist: int, sight_range: float = 5
    ) -> Any:
        """As `get_floor_obs`, upward."""
        return _clearances(self._sim, object_name, terrain_list, sight_dist, sight_range, 1.0)


def _in_simulator_units(name: str) -> Any:
    @_wraps(getattr(EvoGymBase, name))
    def method(self: Any, *arguments: Any, **keywords: Any) -> np.ndarray:
        return getattr(super(BenchmarkBase, self), name)(*arguments, **keywords) * self.VOXEL_SIZE

    return method


class BenchmarkBase(EvoGymBase):
    """The base of the 32 tasks. Lengths are in the simulator's units, in which a voxel is 0.1."""

    DATA_PATH = _worlds.Folder()
    VOXEL_SIZE = _VOXEL_SIZE

    def __init__(
        self, world: EvoWorld, render_mode: str | None = None, render_options: dict[str, Any] | None = None
    ) -> None:
        EvoGymBase.__init__(self, world, render_mode, render_options)
        self.default_viewer.track_objects("robot")

    pos_at_time = _in_simulator_units("pos_at_time")
    vel_at_time = _in_simulator_units("vel_at_time")
    object_pos_at_time = _in_simulator_units("object_pos_at_time")
    object_vel_at_time = _in_simulator_units("object_vel_at_time")
    get_pos_com_obs = _in_simulator_units("get_pos_com_obs")
    get_vel_com_obs = _in_simulator_units("get_vel_com_obs")
    get_relative_pos_obs = _in_simulator_units("get_relative_pos_obs")
    get_floor_obs = _in_simulator_units("get_floor_obs")
    get_ceil_obs = _in_simulator_units("get_ceil_obs")


def _mean(points: np.ndarray) -> np.ndarray:
    return np.add.reduce(points, axis=1) / points.shape[1]


def _clearances(sim: EvoSim, name: str, terrain: Sequence[str], sight: int, most: float, up: float) -> Any:
    x, y = _mean(sim.object_pos_at_time(sim.get_time(), name)) * (1, up)
    if not len(terrain):
        return None
    columns, heights = np.concatenate([sim.object_pos_at_time(sim.get_time(), each) for each in terrain], axis=1)
    borders = x + np.arange(-sight - 0.5, sight + 1)[:, None]
    is_seen = (columns > borders[:-1]) & (columns < borders[1:]) & (heights * up > y)
    nearest = np.where(is_seen, heights * up, np.inf).min(axis=1)
    return np.minimum(np.where(nearest < np.inf, nearest, most + y) - y, most)
