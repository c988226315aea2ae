"""The built-in tasks, by name. This loads no Numba."""

import importlib
import pkgutil
from functools import cache
from typing import Any

from rcc.basics.errors import InputError, nearest
from rcc.options import defaults
from rcc.tasks import builtin
from rcc.tasks.task import Task

PAPER_TASKS = ("Walker-v0", "Carrier-v0", "DownStepper-v0")


@cache
def built_in_tasks() -> dict[str, Task]:
    modules = [module.name for module in pkgutil.iter_modules(builtin.__path__, f"{builtin.__name__}.")]
    tasks = [task for module in modules for task in importlib.import_module(module).TASKS]
    return {task.name: task for task in sorted(tasks, key=lambda task: task.name)}


def list_tasks() -> list[str]:
    """The names of EvoGym's 32 tasks, all of which run on the compiled engine.

    Returns:
        The names, in alphabetical order.

    Example:
        >>> import rcc
        >>> rcc.list_tasks()[:3]
        ['AreaMaximizer-v0', 'AreaMinimizer-v0', 'Balancer-v0']
    """
    return list(built_in_tasks())


def describe_tasks() -> list[dict[str, Any]]:
    return [
        {"task": name, "horizon": task.horizon, "chance": task.has_chance, "description": task.description}
        for name, task in built_in_tasks().items()
    ]


def has_walker_scale(name: str) -> bool:
    """Whether a return on this task is a distance covered to the right. Unknown, and so False, for a user's task."""
    return name in built_in_tasks() and built_in_tasks()[name].has_walker_scale


def built_in(name: object) -> Task:
    tasks = built_in_tasks()
    if isinstance(name, str) and name in tasks:
        return tasks[name]
    guess = nearest(str(name), tasks)
    fix = f"did you mean {guess}?" if guess else f"give one like {defaults.TASK}; `rcc tasks` lists them"
    raise InputError(f"unknown task {name!r}; {fix}")


def is_built_in(task: object) -> bool:
    """Whether this is a built-in task, or an unchanged copy of one."""
    original = built_in_tasks().get(getattr(task, "name", ""))
    return type(task) is type(original) and vars(task) == vars(original)
