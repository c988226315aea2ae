"""EvoGym's tasks, a line each."""

from collections.abc import Iterator
from dataclasses import dataclass

from rcc.report.display import Displayed
from rcc.report.document import Block, Grid
from rcc.tasks.catalogue import describe_tasks


@dataclass(frozen=True)
class ListedTask:
    task: str
    horizon: int
    chance: bool
    """Whether its episodes differ by seed."""
    description: str


@dataclass(frozen=True, repr=False)
class TaskList(Displayed):
    """What `tasks` gives."""

    tasks: list[ListedTask]

    def blocks(self) -> Iterator[Block]:
        rows = [[each.task, each.horizon, "yes" if each.chance else "", each.description] for each in self.tasks]
        yield Grid("EvoGym's tasks", ("task", "steps", "chance", "what it rewards"), rows)


def task_list() -> TaskList:
    return TaskList([ListedTask(**each) for each in describe_tasks()])
