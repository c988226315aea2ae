"""The bodies that a user gives: as a file, a folder, objects or grids."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from rcc.basics.errors import InputError, located
from rcc.io.readers import bodies_to_run
from rcc.tasks.environment import Environment
from rcc.values.body import Body, as_body


def _as_bodies(given: Any) -> list[Body]:
    """One body or grid, or several, with any repeats."""
    if isinstance(given, Body):
        return [given]
    if not isinstance(given, Iterable) or not (items := list(given)):
        raise InputError(f"the bodies are {given!r:.60}; give at least one rcc.Body or grid, or the path of a file")
    is_one_grid = isinstance(items[0], list | tuple | np.ndarray) and all(map(np.isscalar, items[0]))
    bodies = []
    for number, item in enumerate([items] if is_one_grid else items, start=1):
        with located(f"body {number}"):
            bodies.append(as_body(item))
    return bodies


def fitting_bodies(given: Any, environment: Environment, keys: Any = None, choose: bool = True) -> list[Body]:
    is_path = isinstance(given, str | Path)
    bodies = bodies_to_run(Path(given), environment.task, keys, choose) if is_path else _as_bodies(given)
    for number, body in enumerate(bodies, start=1):
        with located(given if is_path else f"body {number}"):
            environment.check_fits(body)
    return bodies
