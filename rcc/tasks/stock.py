"""The `evogym` backend: the real library, for any of its tasks."""

import contextlib
import importlib.util
import io
import os
import sys
import warnings
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from rcc.body import Body
from rcc.engine.mesh import Mesh
from rcc.errors import InputError
from rcc.tasks.batch import Indices, Step
from rcc.tasks.rollout import Floats, Scene


def is_installed() -> bool:
    return importlib.util.find_spec("evogym") is not None


@cache
def stock_tasks() -> dict[str, Any]:
    """EvoGym's task specifications by name."""
    import gymnasium

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "pkg_resources")
        try:
            import evogym.envs  # noqa: F401  (registers the tasks)
        except ImportError as error:
            raise InputError(f"evogym cannot be loaded ({error}); it needs Python 3.10 and libGL") from error
    return {name: spec for name, spec in gymnasium.registry.items() if "evogym" in str(spec.entry_point)}


def make_stock_env(body: Body, task: str) -> Any:
    """A bare EvoGym environment, with no time limit."""
    from gymnasium.envs.registration import load_env_creator

    spec = stock_tasks()[task]
    try:
        with _silenced_stdout():
            return load_env_creator(spec.entry_point)(body=body.grid.copy(), connections=body.connections)
    except ValueError as error:
        raise InputError(f"the body does not fit {task} ({error}); use a smaller grid") from error


class StockBatch:
    def __init__(self, body: Body, task: str, size: int) -> None:
        self.horizon = int(stock_tasks()[task].max_episode_steps)
        self._envs = [make_stock_env(body, task) for _ in range(size)]
        self._observations = np.array([self._reset(env) for env in self._envs])
        self.observation_size = self._observations.shape[1]

    def reset(self, which: Indices) -> None:
        for index in which:
            self._observations[index] = self._reset(self._envs[index])

    def step(self, which: Indices, actions: Floats) -> Step:
        result = Step(np.empty(len(which)), np.empty(len(which), bool), np.empty(len(which), bool))
        with contextlib.redirect_stdout(io.StringIO()):
            for slot, index in enumerate(which):
                env = self._envs[index]
                before = env.get_time()
                outcome = env.step(np.array(actions[slot], dtype=np.float64))
                self._observations[index], result.rewards[slot], result.ended[slot] = outcome[:3]
                result.unstable[slot] = env.get_time() == before
        return result

    def observe(self, which: Indices) -> Floats:
        return self._observations[which]

    def points(self, index: int) -> Floats:
        from evogym.simulator_cpp import Sim

        sim = self._envs[index].sim
        # The base class gives the simulator's own numbers, before their round trip through voxel units.
        return np.array(Sim.pos_at_time(sim, sim.get_time()))

    def scene(self, points: Floats) -> Scene:
        objects = self._envs[0].world.objects
        corners, kinds, starts = [], [], [0]
        for name in sorted(objects, key=lambda name: (name != "robot", name)):
            links = objects[name].get_connections().reshape(2, -1).T.astype(int).tolist()
            mesh = Mesh(objects[name].get_structure(), links, objects[name].get_pos())
            corners += [np.add(voxel.corners, starts[-1]) for voxel in mesh.voxels]
            kinds += [voxel.kind for voxel in mesh.voxels]
            starts.append(starts[-1] + len(mesh.points))
        return Scene(points, np.array(corners), np.array(kinds, dtype=np.int64), robot_points=starts[1])

    @staticmethod
    def _reset(env: Any) -> Floats:
        # A few tasks draw their goals from NumPy's global generator; a score must not depend on its state.
        outside = np.random.get_state()
        np.random.seed(0)
        try:
            return env.reset()[0]
        finally:
            np.random.set_state(outside)


@contextlib.contextmanager
def _silenced_stdout() -> Iterator[None]:
    """The simulator prints its version from C++, which would spoil `--json`."""
    import ctypes

    sys.stdout.flush()
    kept = os.dup(1)
    try:
        with open(os.devnull, "w") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 1)
        yield
    finally:
        if os.name == "posix":
            ctypes.CDLL(None).fflush(None)
        os.dup2(kept, 1)
        os.close(kept)
