"""Runs a user's task, and turns its mistakes into messages."""

from __future__ import annotations

import copy
import random
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from rcc.basics.errors import InputError
from rcc.tasks.rollout import Floats
from rcc.tasks.task import Flags, Task
from rcc.tasks.world import World
from rcc.user_code import one_line
from rcc.user_code.data_files import DataFiles

if TYPE_CHECKING:
    from rcc.tasks.state import State


class CheckedTask(Task):
    """It works on a copy, so that nothing that the task keeps outlasts a batch or changes the task's id."""

    def __init__(self, task: Task, data: DataFiles) -> None:
        super().__init__(**{name: getattr(task, name) for name in ("name", "world", "start", "horizon", "has_chance")})
        self._task = copy.deepcopy(task)
        self._watch = data.watch(f"task {task.name}")
        self._widths: dict[str, int] = {}

    def observe(self, now: State) -> Floats:
        return self._numbers("observe", (len(now),), now, is_table=True)

    def reward(self, before: State, now: State, actions: Floats) -> Floats:
        return self._numbers("reward", (len(now),), before, now, np.array(actions, np.float64))

    def ended(self, now: State) -> Flags:
        return self._numbers("ended", (len(now),), now) != 0

    def draw_world(self, chance: random.Random) -> World:
        world = self._drawn("draw_world", chance)
        if not isinstance(world, World):
            raise self._fault("draw_world", f"gave a {type(world).__name__}", "return self.world.moved(...)")
        return world

    def first_memory(self, chance: random.Random) -> Sequence[float]:
        return self._checked("first_memory", self._drawn("first_memory", chance), (), is_table=True).tolist()

    def remember(self, before: State, now: State) -> None:
        self._call("remember", before, now)

    def _drawn(self, method: str, chance: random.Random) -> Any:
        unused = chance.getstate()
        result = self._call(method, chance)
        if not self.has_chance and chance.getstate() != unused:
            raise self._fault(method, "uses chance", "set has_chance = True")
        return result

    def _numbers(self, method: str, shape: tuple[int, ...], *arguments: Any, is_table: bool = False) -> Floats:
        return self._checked(method, self._call(method, *arguments), shape, is_table)

    def _checked(self, method: str, result: Any, shape: tuple[int, ...], is_table: bool) -> Floats:
        """A table has one more axis than `shape`, which must be as long each time."""
        try:
            numbers = np.array(result, np.float64)
        except (TypeError, ValueError):
            raise self._fault(method, f"gave a {type(result).__name__}", "return an array of numbers") from None
        if is_table:
            shape = (*shape, self._widths.setdefault(method, numbers.shape[-1] if numbers.ndim else 1))
        if numbers.shape != shape:
            raise self._fault(method, f"gave shape {numbers.shape}", f"return {shape}, with a row for each rollout")
        if not np.isfinite(numbers).all():
            raise self._fault(method, "gave NaN or infinity", "return finite numbers")
        return numbers

    def _call(self, method: str, *arguments: Any) -> Any:
        with self._watch:
            try:
                return getattr(self._task, method)(*arguments)
            except Exception as error:  # a user's code
                raise self._fault(method, f"failed ({one_line(error)})", "fix it") from error

    def _fault(self, method: str, cause: str, fix: str) -> InputError:
        return InputError(f"`{method}` of task {self.name} {cause}; {fix}")
