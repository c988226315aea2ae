"""An `EvoGymBase` environment that a user has registered with Gymnasium. It runs on stock EvoGym."""

import logging
import sys
import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from rcc import defaults
from rcc.body import Body
from rcc.errors import InputError
from rcc.identity import content_id
from rcc.tasks import stock
from rcc.tasks.world import World
from rcc.user_code import fingerprint, load, one_line

_PROBE = Body([[3]])
_PROBE_STEPS = 5


@dataclass(frozen=True, eq=False)
class RegisteredTask:
    reference: str
    """Its id, or module:id."""
    name: str
    horizon: int
    creator: type
    options: dict[str, Any]
    """The keywords that it was registered with."""
    has_chance: bool
    world: World
    """As the probe found it."""
    code: str
    seconds_a_step: float

    @classmethod
    def probe(cls, reference: str, horizon: int, creator: Any, options: dict[str, Any]) -> "RegisteredTask":
        """Run a single voxel for a moment, to learn the world, the speed, and whether episodes use chance."""
        name = reference.rpartition(":")[2]
        stock.stock_tasks()
        from evogym.envs import EvoGymBase

        if not (isinstance(creator, type) and issubclass(creator, EvoGymBase)):
            raise InputError(f"{name} is not an EvoGym environment; register a subclass of EvoGymBase")
        code = fingerprint(_Registration(creator, options))
        try:
            env = stock.StockRollout(lambda: creator(**options | stock.body_keywords(_PROBE)))
            env.reset(0)
            start = time.process_time()
            for _ in range(_PROBE_STEPS):
                env.step(np.ones(1))
            seconds = (time.process_time() - start) / _PROBE_STEPS
        except Exception as error:  # a user's code
            raise InputError(
                f"{name} cannot run a body of one voxel ({one_line(error)}); "
                "let it take `body` and `connections`, as EvoGym's tasks do"
            ) from error
        robot, *others = env.objects()
        world = World.of(*others)
        code = content_id("w", [name, horizon, world.content(), robot.corner, fingerprint(creator), code])
        return cls(reference, name, horizon, creator, options, env.has_used_chance(), world, code, seconds)

    def make(self, body: Body) -> Any:
        return self.creator(**self.options | stock.body_keywords(body))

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


class _Registration:
    """Lets `fingerprint` see the keywords of a registration, which may hold arrays or functions."""

    def __init__(self, creator: type, options: dict[str, Any]) -> None:
        self.creator, self.options = creator.__qualname__, options


def find_registered(reference: str) -> RegisteredTask | None:
    """The environment of an id, or of `module:id`, where importing the module registers it."""
    module, _, name = reference.rpartition(":")
    if module:
        load(f"{module}:__name__", "task")
    if "gymnasium" not in sys.modules:
        return None
    from gymnasium.envs.registration import load_env_creator, registry

    if name not in registry:
        return None
    spec = registry[name]
    if not spec.max_episode_steps:
        raise InputError(f"{name} has no horizon; register it with max_episode_steps")
    try:
        stock.stock_tasks()
        creator = load_env_creator(spec.entry_point) if isinstance(spec.entry_point, str) else spec.entry_point
    except (AttributeError, ImportError) as error:
        raise InputError(f"{name} cannot be loaded ({one_line(error)}); check its entry_point") from error
    return RegisteredTask.probe(reference, spec.max_episode_steps, creator, dict(spec.kwargs))


_warned: set[str] = set()


def warn_of_time(task: RegisteredTask, episodes: int) -> None:
    """Once in a process for each task."""
    if task.code in _warned:
        return
    _warned.add(task.code)
    score = defaults.BUDGET * defaults.RESTARTS * episodes * task.horizon * task.seconds_a_step
    logging.getLogger("rcc").warning(
        "%s runs on stock EvoGym, at %.1f ms a step or more. For each design, a default score takes at least %.0f min "
        "and a default training %.0f min. As an rcc.Task it would run on the compiled engine.",
        task.name,
        1000 * task.seconds_a_step,
        np.ceil(score / 60),
        np.ceil(defaults.PPO_STEPS * task.seconds_a_step / 60),
    )
