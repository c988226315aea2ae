"""What there is to know about the built-in tasks. This loads no Numba."""

from typing import Any

from rcc.tasks.task import built_in_tasks

PAPER_TASKS = ("Walker-v0", "Carrier-v0", "DownStepper-v0")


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


def is_built_in(task: object) -> bool:
    """Whether this is a built-in task, or an unchanged copy of one."""
    original = built_in_tasks().get(getattr(task, "name", ""))
    return type(task) is type(original) and vars(task) == vars(original)
