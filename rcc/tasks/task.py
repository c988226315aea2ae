"""A task: a world, a start and a horizon, and what the robot senses, earns and is stopped by.

The contract, on which reuse and the sharing of a batch rest:

- Each method gets a `State` of several rollouts and returns a row for each. A row depends on its own rollout alone.
- A task does not change as it runs. What an episode must remember goes in `State.memory`.
- Only `draw_world` and `first_memory` use chance, from the generator that they are given, and then `has_chance` is set.
- A step on which the simulation blows up leaves the state as it was. rcc takes 3 off its reward and ends the episode.
"""

from __future__ import annotations

import importlib
import inspect
import os
import pkgutil
import random
import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rcc.basics.errors import InputError, require_whole, unknown
from rcc.basics.whole_numbers import as_whole
from rcc.tasks.places import Site
from rcc.tasks.rollout import Floats
from rcc.tasks.world import MAX_HEIGHT, MAX_WIDTH, World
from rcc.tasks.world_file import read_world
from rcc.values.body import Body

if TYPE_CHECKING:
    from rcc.tasks.state import State

MAX_HORIZON = 10_000

Flags = NDArray[np.bool_]


class Task:
    """What a robot is asked to do. Draw a world and use `from_world`, or subclass this for a reward of your own.

    A subclass sets the attributes below and overrides any of `observe`, `reward` and `ended`. By default the robot
    senses its velocity and its shape, earns the distance that it moves to the right, and runs to the horizon.

    Args:
        **settings: Values for any of the class's attributes.

    Raises:
        InputError: A setting is unknown or out of range, or the world file cannot be used.

    Example:
        >>> import numpy as np, rcc
        >>> class Crouch(rcc.Task):
        ...     horizon = 50
        ...     def reward(self, before, now, actions):
        ...         return before.centre()[:, 1] - now.centre()[:, 1]
        >>> rollout = rcc.simulate(rcc.Body([[4], [4]]), Crouch(start=(3, 0)), np.full((50, 2), 0.6))
        >>> round(rollout.total_reward, 2)
        0.03
    """

    name: str = ""
    """How tables call the task. By default the class's name."""
    description: str = ""
    world: Any = World(())
    """A JSON file from EvoGym's design tool, beside the class's source or in the current folder. Once the task is
    built, the `World` that it held. By default there is only the ground at height 0."""
    start: tuple[int, int] = (1, 1)
    """The column and height, in voxels, of the bottom left corner of the body's grid."""
    horizon: int = 500
    """The most steps in an episode."""
    has_chance: bool = False
    """Episodes differ by their seed, so that a score is a mean over several."""
    has_walker_scale: bool = False
    """The return is the distance covered to the right, as on the paper's tasks."""

    data_files: Sequence[str | os.PathLike[str]] = ()
    """Files that the methods read under a name that they work out. rcc finds those whose names are spelled out."""

    def __init__(self, /, **settings: Any) -> None:
        known = [name for name in dir(self) if not name.startswith("_") and not callable(getattr(self, name))]
        for name, value in settings.items():
            if name not in known:
                raise unknown("setting", name, known)
            setattr(self, name, tuple(value) if isinstance(value, list) else value)
        self._settle()

    @classmethod
    def from_world(
        cls,
        /,
        world: str | os.PathLike[str],
        start: tuple[int, int] | None = None,
        horizon: int | None = None,
        like: str | None = None,
        **settings: Any,
    ) -> Task:
        """A task in a world of your own, with the senses, reward and end of one of EvoGym's, or of this subclass.

        Args:
            world: A JSON file from EvoGym's design tool, with any fixed, soft and rigid objects and no robot.
            start: The column and height, in voxels, of the bottom left corner of the body's grid.
            horizon: The most steps in an episode.
            like: The task to borrow from, which also gives the default start and horizon. By default Walker-v0.
            **settings: `name`, which is by default the file's, and any of the borrowed task's own, such as `finish`.
                A finish line or a goal that is not set moves to suit the world.

        Returns:
            A task, for use wherever a task's name is.

        Raises:
            InputError: The file is not such a world or is too large, or it lacks an object that the task needs.

        Example:
            >>> import json, pathlib, rcc
            >>> slab = {"indices": [0, 1], "types": [5, 5], "neighbors": {"0": [1], "1": [0]}}
            >>> _ = pathlib.Path("slab.json").write_text(json.dumps({"grid_width": 2, "objects": {"ground": slab}}))
            >>> rcc.Task.from_world("slab.json", start=(0, 1), horizon=100, like="UpStepper-v0")
            <Task slab: 100 steps from (0, 1), among ground>
        """
        if not isinstance(world, str | os.PathLike):
            raise InputError(f"world is of type {type(world).__name__}; give the path of a design-tool JSON file")
        if cls is not Task and like is not None:
            raise InputError(f"{cls.__name__} has its own senses, reward and end; leave out `like`")
        own = {"name": name_after(Path(world)), "description": "", "world": read_world(Path(world))}
        own |= {name: value for name, value in (("start", start), ("horizon", horizon)) if value is not None}
        if cls is not Task:
            return cls(**own | settings)
        model = built_in("Walker-v0" if like is None else like)
        task = type(model)(**model._lent_settings() | own | settings)
        if task.world == model.world:
            return task
        site = task._site()
        if start is None and site.column >= site.right > 0:
            raise InputError(
                f"{model.name} starts at column {site.column}, and this world ends at {site.right}; give a `start`"
            )
        # A place that stays is not set, so that it does not enter the id.
        moved = {name: at for name, at in model._places(model._site(), site).items() if at != getattr(model, name)}
        return type(model)(**model._lent_settings() | moved | own | settings)

    def observe(self, now: State) -> Floats:
        """(rollouts, senses): what a policy is given."""
        return np.concatenate([now.velocity(), now.shape()], axis=1)

    def reward(self, before: State, now: State, actions: Floats) -> Floats:
        """(rollouts,): what a step earns. `actions` is (rollouts, actuators), as they were sent."""
        return now.centre()[:, 0] - before.centre()[:, 0]

    def ended(self, now: State) -> Flags:
        """(rollouts,): whether the step that led here ends the episode."""
        return np.zeros(len(now), bool)

    def draw_world(self, chance: random.Random) -> World:
        """The world of one episode: `self.world`, or `self.world.moved(names, right, up)`."""
        return self.world

    def first_memory(self, chance: random.Random) -> Sequence[float]:
        """One episode's row of `State.memory` at its start. It is as long in every episode."""
        return ()

    def remember(self, before: State, now: State) -> None:
        """Update `now.memory` in place. This comes after each step, and before its reward."""

    def _judge(self, before: State, now: State, actions: Floats) -> tuple[Floats, Flags]:
        """A step's rewards and ends. A built-in task may work out both at once, to save time."""
        self.remember(before, now)
        return self.reward(before, now, actions), self.ended(now)

    def _lent_settings(self) -> dict[str, Any]:
        """What a task in another world takes over from this one."""
        return dict(vars(self))

    def _site(self) -> Site:
        return Site(self.world, self.start, getattr(self, "load", None))

    def _places(self, old: Site, new: Site) -> dict[str, Any]:
        """The settings that are places in this task's own world, as they lie in a new one."""
        return {}

    def _check_start(self, body: Body) -> None:
        """Refuse a body whose episode would end on its first step, whatever it did."""

    def _settle(self) -> None:
        """Check the settings and read the world. Doing so again changes nothing."""
        self.name = self.name or type(self).__name__
        self.name = unicodedata.normalize("NFC", self.name) if isinstance(self.name, str) else self.name
        if not isinstance(self.name, str) or not re.fullmatch(r"[\w.-]{1,80}", self.name):
            raise InputError(f"the task's name is {self.name!r}; use up to 80 letters, digits, dots and dashes")
        self.horizon = as_whole(self.horizon)
        require_whole("horizon", self.horizon, 1, MAX_HORIZON)
        if not isinstance(self.start, tuple | list | np.ndarray) or len(self.start) != 2:
            raise InputError(f"start is {self.start!r}; give a column and a height in voxels, like (1, 4)")
        self.start = (as_whole(self.start[0]), as_whole(self.start[1]))
        for what, value, most in zip(("column", "height"), self.start, (MAX_WIDTH, MAX_HEIGHT), strict=True):
            require_whole(f"the start's {what}", value, 0, most)
        self.horizon, self.start = int(self.horizon), (int(self.start[0]), int(self.start[1]))
        self.world = self.world if isinstance(self.world, World) else read_world(self._world_path())

    def _world_path(self) -> Path:
        if not isinstance(self.world, str | os.PathLike):
            raise InputError(f"world is of type {type(self.world).__name__}; give the path of a design-tool JSON file")
        source = getattr(inspect.getmodule(type(self)), "__file__", None)
        if source and "world" not in vars(self) and (beside := Path(source).parent / self.world).exists():
            return beside
        return Path(self.world)

    def __repr__(self) -> str:
        objects = ", ".join(self.world.names) or "nothing"
        return f"<Task {self.name}: {self.horizon} steps from {self.start}, among {objects}>"


def name_after(file: Path) -> str:
    # macOS writes an accent as a character of its own, which is no letter.
    return re.sub(r"[^\w.-]", "_", unicodedata.normalize("NFC", file.stem))


@cache
def built_in_tasks() -> dict[str, Task]:
    """By name. Each module of `builtin` lists its own in `TASKS`, so a new one is named nowhere else."""
    folder = str(Path(__file__).with_name("builtin"))
    modules = [module.name for module in pkgutil.iter_modules([folder], "rcc.tasks.builtin.")]
    tasks = [task for module in modules for task in importlib.import_module(module).TASKS]
    return {task.name: task for task in sorted(tasks, key=lambda task: task.name)}


def built_in(name: object) -> Task:
    tasks = built_in_tasks()
    if isinstance(name, str) and name in tasks:
        return tasks[name]
    raise unknown("task", name, tasks, "give one like Walker-v0; `rcc tasks` lists them")
