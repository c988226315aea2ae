"""A task, its physics and the backend that runs it."""

import copy
import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from rcc.basics.errors import InputError, require_type
from rcc.basics.identity import derived_seed
from rcc.options import defaults
from rcc.options.derived import complete
from rcc.options.groups import Backend
from rcc.tasks import own, stock
from rcc.tasks.batch import Batch
from rcc.tasks.checked import CheckedTask
from rcc.tasks.own import TaskLike
from rcc.tasks.registered import RegisteredTask, warn_of_time
from rcc.tasks.task import Task, built_in
from rcc.values.body import Body
from rcc.values.declarations import EnvironmentDeclaration
from rcc.values.physics import Physics

SIMULATOR = "EvoGym 2.2.5"
"""Both backends give this simulator's numbers, so the backend is no part of a declaration."""
CHOOSING: tuple[int, ...] = (0, 1, 2, 3)
"""On a task with chance, a gait or a checkpoint is chosen on the episodes with these seeds."""
EPISODES = tuple(range(4, 68))
"""The chosen one's return is then the mean over these, which had no part in the choice."""

_TASK_FILE = "task.json"


class Environment:
    """Where a body runs. It is cheap to build and to pickle, and two are equal when their declarations are."""

    def __init__(
        self,
        task: TaskLike,
        physics: Physics | None = None,
        backend: str = defaults.BACKEND,
        allow_breaches: bool = False,
    ) -> None:
        self.allow_breaches = bool(allow_breaches)
        self.physics, self.backend = Physics() if physics is None else physics, backend
        self.definition = own.resolve(task)
        self.task, self.horizon = self.definition.name, self.definition.horizon
        self.episodes = EPISODES if self.definition.has_chance else (0,)
        """The seeds of the episodes that a reported return is the mean of."""
        self.choosing = CHOOSING if self.definition.has_chance else (0,)
        """Those of the episodes that candidates are compared on."""
        self._data = own.data_files_of(self.definition)
        self._code = own.code_of(self.definition, self._data)
        self._check_backend()
        if isinstance(self.definition, RegisteredTask) and backend == "evogym":
            warn_of_time(self.definition, len(self.choosing))

    @classmethod
    def from_declaration(
        cls, declaration: EnvironmentDeclaration, files: Mapping[str, bytes], backend: str = defaults.BACKEND
    ) -> "Environment":
        """The environment that was declared. `files` is what its `files()` gave."""
        if not declaration.task_code:
            return cls(built_in(declaration.task).name, declaration.physics, backend)
        if _TASK_FILE not in files:
            raise InputError(f"the world of task {declaration.task} is not in this store; give the task with --task")
        environment = cls(own.unpack(files[_TASK_FILE]), declaration.physics, backend)
        if environment.declaration.task_code != declaration.task_code:
            raise InputError(
                f"task {declaration.task} has changed since it was declared as {declaration.task_code}; "
                "restore its code and files, or measure again under the new one"
            )
        return environment

    @property
    def declaration(self) -> EnvironmentDeclaration:
        episodes = self.episodes if self.definition.has_chance else ()
        choosing = self.choosing if self.has_held_out else ()
        return EnvironmentDeclaration(
            self.task, self.horizon, self.physics, SIMULATOR, self._code, episodes, choosing, self.allow_breaches
        )

    @property
    def has_held_out(self) -> bool:
        """Whether a chosen candidate is played again, on other episodes."""
        return self.episodes != self.choosing

    @property
    def is_compiled(self) -> bool:
        """Whether rollouts step together in the engine. Those of an `EvoGymBase` environment step one by one."""
        return self.backend != "evogym" and isinstance(self.definition, Task)

    @property
    def rollouts_at_once(self) -> int:
        """The most that a batch should hold. A stock environment keeps its whole history."""
        return 144 if self.is_compiled else 8

    @property
    def user_code(self) -> tuple[type, ...]:
        """The classes that a worker may lack."""
        return own.user_classes(self.definition)

    def files(self) -> dict[str, bytes]:
        """What a store must keep for `from_declaration`. Nothing for a built-in task."""
        return {_TASK_FILE: own.pack(self.definition)} if self._code else {}

    def with_physics(self, physics: Physics) -> "Environment":
        changed = copy.copy(self)
        changed.physics = physics
        changed._check_backend()
        return changed

    def allowing_breaches(self) -> "Environment":
        changed = copy.copy(self)
        changed.allow_breaches = True
        return changed

    def with_episodes_of(self, declaration: EnvironmentDeclaration) -> "Environment":
        """To find or repeat a stored number, which may have been chosen and reported on the same episodes."""
        changed = copy.copy(self)
        changed.episodes = declaration.episodes or (0,)
        changed.choosing = declaration.choosing or changed.episodes
        return changed

    def check_fits(self, body: Body) -> None:
        """Refuse a body whose grid overlaps another object, as EvoGym does, or that starts where episodes end."""
        if isinstance(self.definition, Task):
            self.definition.world.check_fits(body, self.definition.start, self.task)
            if self._code:
                self.definition._check_start(body)
        else:
            self.open(body, 1)

    def open(self, body: Body, size: int) -> Batch:
        """Start `size` rollouts of episode 0, with EvoGym's own numbers."""
        return self.open_episodes(body, [0] * size)

    def open_scored(self, body: Body, seeds: Sequence[int]) -> Batch:
        """Start a rollout for each seed. A breach ends it and does not pay, unless breaches are allowed."""
        batch = self.open_episodes(body, seeds)
        if not self.allow_breaches:
            batch.forfeit_breaches(functools.partial(_return_at_rest, self, body))
        return batch

    def open_evaluation(self, body: Body, count: int) -> Batch:
        """Start the episodes for choosing, `count` times over. `for_each_candidate` takes them back to `count`."""
        return self.open_scored(body, self.choosing * count)

    def open_training(self, body: Body, size: int, seed: int) -> Batch:
        """Start `size` rollouts that get a new episode at each reset, and never a declared one."""
        seeds = training_seeds(seed)
        batch = self.open_scored(body, list(itertools.islice(seeds, size)))
        batch.later_seeds = seeds
        return batch

    def open_episodes(self, body: Body, seeds: Sequence[int]) -> Batch:
        """Start a rollout for each seed, with EvoGym's own numbers."""
        task = self.definition
        if isinstance(task, RegisteredTask):
            watch = self._data.watch(f"task {self.task}")
            return stock.StockBatch(
                lambda: task.make(body), self.task, self.horizon, seeds, watch, self.backend != "evogym"
            )
        self.check_fits(body)
        if not self.is_compiled:
            return stock.StockBatch(lambda: stock.make_stock_env(body, self.task), self.task, self.horizon, seeds)
        from rcc.tasks.compiled import open_batch  # loads Numba

        return open_batch(body, CheckedTask(task, self._data) if self.user_code else task, self.physics, seeds)

    def _check_backend(self) -> None:
        require_type("physics", self.physics, Physics)
        complete(Backend, {"backend": self.backend})
        if self.is_compiled:
            return
        if isinstance(self.definition, RegisteredTask) and self.physics != Physics():
            raise InputError(f"{self.task} is an EvoGymBase environment, with EvoGym's physics; write an rcc.Task")
        if self._code and isinstance(self.definition, Task):
            raise InputError(f"evogym cannot run your own task {self.task}; use the compiled backend")
        if self.physics != Physics():
            raise InputError(f"evogym cannot run {self.physics}; use the compiled backend and one of its tasks")
        if self.backend == "evogym":
            stock.stock_tasks()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Environment) and self.declaration == other.declaration

    def __hash__(self) -> int:
        return hash(self.declaration)

    def __str__(self) -> str:
        return str(self.declaration)

    def __repr__(self) -> str:
        return f"<Environment {self}>"


def training_seeds(seed: int) -> Iterator[int]:
    """Seeds of episodes without end, none of which is declared."""
    seeds = (len(CHOOSING) + derived_seed("episode", int(seed), number) for number in itertools.count())
    return (each for each in seeds if each > EPISODES[-1])


def _return_at_rest(environment: Environment, body: Body, seed: int) -> float:
    return _lying_still(environment, body, seed if environment.definition.has_chance else 0)


@functools.lru_cache(maxsize=256)
def _lying_still(environment: Environment, body: Body, seed: int) -> float:
    batch, only = environment.open_episodes(body, [seed]), np.zeros(1, np.int64)
    for _ in range(batch.horizon):
        if batch.step(only, np.ones((1, body.actuator_count))).ended[0]:
            break
    return float(batch.earned[0])
