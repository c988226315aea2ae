"""Rollouts of `EvoGymBase` environments: stock EvoGym's own tasks, and those that users register."""

import contextlib
import importlib.util
import io
import os
import random
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from types import SimpleNamespace
from typing import Any
from unittest import mock

import numpy as np

from rcc.basics import stand_in
from rcc.basics.errors import InputError
from rcc.engine.assembly import assemble
from rcc.engine.objects import VoxelObject
from rcc.tasks.batch import BREACH_DEPTH, Batch, Indices
from rcc.tasks.evosim import Sim, objects_of
from rcc.tasks.rollout import Floats, Scene
from rcc.user_code import one_line
from rcc.user_code.data_files import UndeclaredFileError, Watch
from rcc.values.body import Body
from rcc.values.physics import Physics


def is_installed() -> bool:
    return not stand_in.is_serving() and importlib.util.find_spec("evogym") is not None


@cache
def stock_tasks() -> dict[str, Any]:
    """Stock EvoGym's task specifications by name."""
    if stand_in.is_serving():
        raise InputError(
            "this needs evogym itself, and here `import evogym` gives rcc's stand-in; "
            "install evogym, which needs Python 3.10 and libGL, and run without rcc.evogym"
        )
    if not is_installed():
        raise InputError(
            "this needs evogym, which is not installed (it supports only Python 3.10); "
            "the compiled backend runs its 32 tasks and your own without it"
        )
    import gymnasium

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "pkg_resources")
        try:
            import evogym.envs  # noqa: F401  (registers the tasks)
        except ImportError as error:
            raise InputError(f"evogym cannot be loaded ({error}); it needs Python 3.10 and libGL") from error
    return {name: spec for name, spec in gymnasium.registry.items() if str(spec.entry_point).startswith("evogym.")}


def provide_evogym() -> None:
    """Let a user's environment import it: stock where that loads, and otherwise the stand-in."""
    try:
        stock_tasks()
    except InputError:
        if not stand_in.is_serving():
            for half_loaded in [name for name in sys.modules if name.partition(".")[0] == "evogym"]:
                del sys.modules[half_loaded]
            stand_in.serve()


def body_keywords(body: Body) -> dict[str, Any]:
    return {"body": body.grid.copy(), "connections": body.connections}


def make_stock_env(body: Body, task: str) -> Any:
    """A bare EvoGym environment, with no time limit."""
    from gymnasium.envs.registration import load_env_creator

    spec = stock_tasks()[task]
    with _silenced_stdout(), lone_voxels_guarded():
        return load_env_creator(spec.entry_point)(**body_keywords(body))


class StockRollout:
    """One EvoGym environment. While it runs, Python's and NumPy's global generators are its own.

    With `is_compiled`, `EvoGymBase` builds rcc's simulator in place of its own.
    """

    def __init__(self, make: Callable[[], Any], watch: Watch | None = None, is_compiled: bool = False) -> None:
        self._is_compiled = is_compiled
        self._generators, self._watch = _seeded(0), watch or contextlib.nullcontext()
        with _silenced_stdout(), self._noting_the_world(), generators_kept(), self._own_generators():
            self._wrapped = make()
        self.env = self._wrapped.unwrapped

    def reset(self, seed: int) -> Floats:
        self._seed, self._generators = seed, _seeded(seed)
        # EvoGymBase does not pass the seed on to Gymnasium's generator.
        self.env.np_random = np.random.default_rng(seed)
        with self._noting_the_world(), generators_kept(), self._own_generators():
            return self._wrapped.reset(seed=seed)[0]

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool]:
        """The observation and the reward, and whether the episode ended, and did so by blowing up.

        Call it within `generators_kept`, which costs too much to enter for each rollout.
        """
        before = self.env.get_time()
        with self._own_generators():
            observation, reward, terminated, truncated, _ = self._wrapped.step(np.array(action))
        return observation, reward, terminated or truncated, self.env.get_time() == before

    def has_used_chance(self) -> bool:
        """Since the last reset. What a constructor draws is the same in every episode, so it does not count."""
        (python, numpy), (unused_python, unused_numpy) = self._generators, _seeded(self._seed)
        used_numpy = numpy[2] != unused_numpy[2] or not np.array_equal(numpy[1], unused_numpy[1])
        used_gymnasium = self.env.np_random.bit_generator.state != np.random.default_rng(self._seed).bit_generator.state
        return python != unused_python or used_numpy or used_gymnasium

    def objects(self) -> list[VoxelObject]:
        """In the simulator's order."""
        return objects_of(self._world)

    @contextlib.contextmanager
    def _noting_the_world(self) -> Iterator[None]:
        """An environment need not keep its world, but it must hand it to a simulator."""
        from evogym import EvoSim
        from evogym.envs import base

        build = EvoSim.__init__

        def build_and_note(sim: Any, world: Any) -> None:
            self._world = world
            build(sim, world)

        def compile_and_note(world: Any) -> Sim:
            self._world = world
            return Sim(world)

        with (
            lone_voxels_guarded(),
            mock.patch.object(EvoSim, "__init__", build_and_note),
            mock.patch.object(base, "EvoSim", compile_and_note if self._is_compiled else EvoSim),
        ):
            yield

    @contextlib.contextmanager
    def _own_generators(self) -> Iterator[None]:
        _set_generators(self._generators)
        try:
            with contextlib.redirect_stdout(io.StringIO()), self._watch:
                yield
        finally:
            self._generators = random.getstate(), np.random.get_state()


def _seeded(seed: int) -> tuple[Any, Any]:
    """The states of Python's and NumPy's global generators, had they been seeded."""
    return random.Random(seed).getstate(), np.random.RandomState(seed % 2**32).get_state()


@contextlib.contextmanager
def generators_kept() -> Iterator[None]:
    outside = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        _set_generators(outside)


def _set_generators(states: tuple[Any, Any]) -> None:
    python, numpy = states
    random.setstate(python)
    # NumPy reads a list several times faster than an array.
    np.random.set_state((numpy[0], numpy[1].tolist(), *numpy[2:]) if isinstance(numpy, tuple) else numpy)


def _gauge(rollout: StockRollout) -> Any:
    """rcc's engine, only to tell how deep stock's points lie. Both backends must find the same breaches."""
    from rcc.engine.simulation import Simulation  # loads Numba

    sim = rollout.env.sim
    return sim._simulation if isinstance(sim, Sim) else Simulation(rollout.objects(), Physics())


class StockBatch(Batch):
    def __init__(
        self,
        make: Callable[[], Any],
        task: str,
        horizon: int,
        seeds: Sequence[int],
        watch: Watch | None = None,
        is_compiled: bool = False,
    ) -> None:
        super().__init__(seeds)
        self.horizon = horizon
        self._gauges: dict[int, Any] = {}
        try:
            self._rollouts = [StockRollout(make, watch, is_compiled) for _ in seeds]
        except UndeclaredFileError:
            raise
        except ValueError as error:
            raise InputError(f"the body does not fit {task} ({one_line(error)}); use a smaller grid") from error
        self._observations = np.array([each.reset(seed) for each, seed in zip(self._rollouts, seeds, strict=True)])
        self.observation_size = self._observations.shape[1]

    def _restart(self, which: Indices) -> None:
        for index in which:
            self._gauges.pop(index, None)
            self._observations[index] = self._rollouts[index].reset(self.seeds[index])

    @generators_kept()
    def _advance(self, which: Indices, actions: Floats) -> bool:
        rewards, ended, unstable, _ = self.latest
        for index, action in zip(which, actions, strict=True):
            outcome = self._rollouts[index].step(action)
            self._observations[index], rewards[index], ended[index], unstable[index] = outcome
            if index not in self._gauges:
                self._gauges[index] = _gauge(self._rollouts[index])
            self._depths[index] = self._gauges[index].depth(self.points(index))
            self.earned[index] += 0.0 if self._depths[index] > BREACH_DEPTH else rewards[index]
        return bool((ended | (self._depths > BREACH_DEPTH))[which].any())

    def observe(self, which: Indices) -> Floats:
        return self._observations[which]

    def points(self, index: int) -> Floats:
        sim = self._rollouts[index].env.sim
        if isinstance(sim, Sim):
            return sim._scene().points[0]
        from evogym import simulator_cpp

        # The base class gives the simulator's own numbers, before their round trip through voxel units.
        return np.array(simulator_cpp.Sim.pos_at_time(sim, sim.get_time()))

    def scene(self, points: Floats) -> Scene:
        assembly = assemble(self._rollouts[0].objects())
        return Scene(points, assembly.corners, assembly.kinds, robot_points=int(assembly.point_counts[0]))


def lone_voxels_guarded() -> contextlib.AbstractContextManager[Any]:
    """For an object of one voxel, stock gives its C++ `np.empty` as the connections, and some contents crash that."""
    return mock.patch("evogym.sim.np", SimpleNamespace(**vars(np) | {"empty": np.zeros}))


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
