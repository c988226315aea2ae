"""A task, its physics and the backend that runs it."""

import re
from dataclasses import dataclass, field

from rcc import defaults
from rcc.body import Body
from rcc.declarations import EnvironmentDeclaration
from rcc.errors import InputError, nearest, require_type
from rcc.physics import Physics
from rcc.tasks import stock
from rcc.tasks.batch import Batch
from rcc.tasks.tasks import HORIZON, TASKS

SIMULATOR = "EvoGym 2.2.5"
"""Both backends give this simulator's numbers, so the backend is no part of a declaration."""


@dataclass(frozen=True)
class Environment:
    task: str
    physics: Physics = field(default_factory=Physics)
    backend: str = field(default=defaults.BACKEND, compare=False)

    def __post_init__(self) -> None:
        require_type("physics", self.physics, Physics)
        if self.backend not in defaults.BACKENDS:
            raise InputError(f"unknown backend {self.backend!r}; choose from {', '.join(defaults.BACKENDS)}")
        if not re.fullmatch(r"[A-Z]\w+-v\d+", self.task):
            guess = nearest(self.task, TASKS)
            raise InputError(
                f"unknown task {self.task!r}; "
                + (f"did you mean {guess}?" if guess else f"give one like {defaults.TASK}")
            )
        if self.is_compiled:
            if self.task not in TASKS:
                raise InputError(
                    f"the compiled backend lacks {self.task!r}; choose from {', '.join(TASKS)}, or use evogym"
                )
        elif not stock.is_installed():
            raise InputError(
                f"running {self.task!r} here needs evogym, which is not installed (it supports only "
                f"Python 3.10); the compiled backend has {', '.join(TASKS)}"
            )
        elif self.task not in stock.stock_tasks():
            raise InputError(f"unknown task {self.task!r}; choose from {', '.join(TASKS)} or EvoGym's others")
        elif self.physics != Physics():
            raise InputError(f"evogym cannot run {self.physics}; use the compiled backend and one of its tasks")

    @property
    def is_compiled(self) -> bool:
        return self.backend == "compiled" or (self.backend == "auto" and self.task in TASKS)

    @property
    def horizon(self) -> int:
        return HORIZON if self.task in TASKS else int(stock.stock_tasks()[self.task].max_episode_steps)

    @property
    def declaration(self) -> EnvironmentDeclaration:
        return EnvironmentDeclaration(self.task, self.horizon, self.physics, SIMULATOR)

    def __str__(self) -> str:
        return str(self.declaration)

    def check_fits(self, body: Body) -> None:
        """Refuse a body whose grid, empty cells included, overlaps another object, as EvoGym does."""
        if self.task not in TASKS:
            stock.make_stock_env(body, self.task)
            return
        task = TASKS[self.task]
        if task.box:
            rows, columns = task.box.corner[1] - task.start[1], task.box.corner[0] - task.start[0]
            if body.grid.shape[0] > rows and body.grid.shape[1] > columns:
                raise InputError(
                    f"the body's {len(body.grid)} rows overlap the box of {self.task}; use at most {rows} rows"
                )

    def open(self, body: Body, size: int) -> Batch:
        """Start `size` rollouts of a body."""
        if not self.is_compiled:
            return stock.StockBatch(body, self.task, size)
        from rcc.tasks.compiled import CompiledBatch  # loads Numba

        self.check_fits(body)
        return CompiledBatch(body, TASKS[self.task], self.physics, size)
