"""An `EvoGymBase` environment that a user has registered with Gymnasium."""

import inspect
import logging
import sys
import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from rcc.basics.errors import InputError
from rcc.basics.identity import content_id
from rcc.basics.old_gym import OLD_GYM, is_from_old_gym
from rcc.options import defaults
from rcc.tasks import stock
from rcc.tasks.world import World
from rcc.user_code import fingerprint, load, one_line
from rcc.user_code.data_files import DataFiles, Watch
from rcc.values.body import Body

_PROBE = Body([[3]])
_PROBE_STEPS = 5

Wrappers = tuple[tuple[Any, dict[str, Any]], ...]
"""Each one's class and keywords, the innermost first."""


@dataclass(frozen=True, eq=False)
class RegisteredTask:
    reference: str
    """Its id, or module:id."""
    name: str
    horizon: int
    creator: type
    options: dict[str, Any]
    """The keywords that it was registered with."""
    wrappers: Wrappers
    has_chance: bool
    world: World
    """As the probe found it."""
    code: str
    data: DataFiles
    seconds_a_step: float

    @classmethod
    def probe(
        cls, reference: str, horizon: int, creator: Any, options: dict[str, Any], wrappers: Wrappers
    ) -> "RegisteredTask":
        """Run a single voxel for a moment, to learn the world, the speed, and whether episodes use chance."""
        name = reference.rpartition(":")[2]
        from evogym.envs import EvoGymBase

        if not (isinstance(creator, type) and issubclass(creator, EvoGymBase)):
            raise InputError(f"{name} is not an EvoGym environment; register a subclass of EvoGymBase")
        registration, watch = _Registration(creator, options, wrappers), Watch(f"task {name}")
        code = fingerprint(registration)
        try:
            env = stock.StockRollout(lambda: _built(creator, options, wrappers, horizon, _PROBE), watch)
            start = time.process_time()
            first = _try_out(env)
            seconds = (time.process_time() - start) / _PROBE_STEPS
            second = _try_out(env) if wrappers else first
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        except Exception as error:  # a user's code
            if _has_old_interface(creator, error):
                raise InputError(f"{name} {OLD_GYM}") from error
            raise InputError(
                f"{name} cannot run a body of one voxel ({one_line(error)}); "
                "let it take `body` and `connections`, as EvoGym's tasks do"
            ) from error
        if wrappers and not all(map(np.array_equal, first, second)):
            raise InputError(
                f"the wrappers of {name} carry something from one episode to the next, as NormalizeReward does, "
                "so its scores could not be repeated; register it without that wrapper"
            )
        if wrappers and np.ndim(first[0]) != 1:
            raise InputError(f"the observation of {name} is not a row of numbers; add the wrapper FlattenObservation")
        data = DataFiles(creator, registration, apart=watch.worlds)
        robot, *others = env.objects()
        world = World.of(*others)
        code = content_id(
            "w", [name, horizon, world.content(), robot.corner, fingerprint(creator), code, *data.identity]
        )
        return cls(
            reference, name, horizon, creator, options, wrappers, env.has_used_chance(), world, code, data, seconds
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank_task, (), vars(self)

    def make(self, body: Body) -> Any:
        return _built(self.creator, self.options, self.wrappers, self.horizon, body)

    def content(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "module": self.creator.__module__,
            "reference": self.reference,
            "world": self.world.content(),
        }

    @classmethod
    def from_content(cls, content: dict[str, Any]) -> "RegisteredTask":
        """A registration can hold anything, so it is found again, by the reference given or by its class's module."""
        reference = content["reference"]
        task = find_registered(reference) or find_registered(f"{content['module']}:{content['name']}")
        if task is None:
            raise InputError(f"{reference} is not registered here; give it again as module:{content['name']}")
        return task


def _blank_task() -> RegisteredTask:
    """A worker calls this before it unpickles the user's class, which imports evogym."""
    stock.provide_evogym()
    return object.__new__(RegisteredTask)


def _has_old_interface(creator: Any, error: Exception) -> bool:
    """Under `gym`, `reset` took no seed, and `step` gave four values."""
    takes = inspect.signature(creator.reset).parameters.values()
    takes_seed = any(each.name == "seed" or each.kind is each.VAR_KEYWORD for each in takes)
    return is_from_old_gym(error) or not takes_seed or "(expected 5, got 4)" in str(error)


class _Registration:
    """Lets `fingerprint` see the keywords of a registration, which may hold arrays or functions."""

    def __init__(self, creator: type, options: dict[str, Any], wrappers: Wrappers) -> None:
        self.creator, self.options = creator.__qualname__, options
        if wrappers:
            self.wrappers = wrappers


def _built(creator: type, options: dict[str, Any], wrappers: Wrappers, horizon: int, body: Body) -> Any:
    env = creator(**options | stock.body_keywords(body))
    if not wrappers:
        return env
    from rcc.tasks.wrapping import wrapped  # loads Gymnasium

    return wrapped(env, wrappers, horizon)


@stock.generators_kept()
def _try_out(env: stock.StockRollout) -> list[Any]:
    """The observations and rewards of an episode's first steps."""
    seen = [np.array(env.reset(0))]
    for _ in range(_PROBE_STEPS):
        seen += map(np.array, env.step(np.ones(1))[:2])
    return seen


def find_registered(reference: str) -> RegisteredTask | None:
    """The environment of an id, or of `module:id`, where importing the module registers it."""
    module, _, name = reference.rpartition(":")
    if module:
        stock.provide_evogym()
        try:
            load(f"{module}:__name__", "task")
        except InputError as error:
            if is_from_old_gym(error.__cause__):
                raise InputError(f"{reference} {OLD_GYM}") from error
            raise
    if name not in _registry("gymnasium"):
        old = _registry("gym")
        if name in getattr(old, "env_specs", old):
            raise InputError(f"{reference} {OLD_GYM}")
        return None
    from gymnasium.envs.registration import load_env_creator

    spec = _registry("gymnasium")[name]
    stock.provide_evogym()
    if spec.max_episode_steps is None or spec.max_episode_steps < 1:
        raise InputError(f"{name} has no horizon; register it with max_episode_steps of 1 or more")
    try:
        creator = load_env_creator(spec.entry_point) if isinstance(spec.entry_point, str) else spec.entry_point
        wrappers = tuple((load_env_creator(each.entry_point), each.kwargs or {}) for each in spec.additional_wrappers)
    except (AttributeError, ImportError) as error:
        if is_from_old_gym(error):
            raise InputError(f"{name} {OLD_GYM}") from error
        raise InputError(f"{name} cannot be loaded ({one_line(error)}); check its entry_point") from error
    return RegisteredTask.probe(reference, spec.max_episode_steps, creator, dict(spec.kwargs), wrappers)


def _registry(package: str) -> Any:
    """Empty if nothing has imported the package."""
    return getattr(sys.modules.get(f"{package}.envs.registration"), "registry", {})


_warned: set[str] = set()


def warn_of_time(task: RegisteredTask, episodes: int) -> None:
    """Once in a process for each task."""
    if task.code in _warned:
        return
    _warned.add(task.code)
    score = defaults.ROLLOUTS * episodes * task.horizon * task.seconds_a_step
    logging.getLogger("rcc").warning(
        "%s runs on stock EvoGym, at %.1f ms a step or more. For each design, a default score takes at least %.0f min "
        "and a default training %.0f min. The compiled backend gives the same numbers sooner.",
        task.name,
        1000 * task.seconds_a_step,
        np.ceil(score / 60),
        np.ceil(defaults.PPO_STEPS * task.seconds_a_step / 60),
    )
