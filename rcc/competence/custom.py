"""Finding, checking and fingerprinting the family that a user names."""

import importlib
import inspect
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np

from rcc.competence.drive import action_field, draw_params
from rcc.competence.families import FAMILIES, Family
from rcc.errors import InputError
from rcc.identity import content_id

FamilyLike = str | Family | type[Family]


def resolve_family(family: FamilyLike) -> Family:
    """A built-in name, 'module:Name', a subclass of Family or an instance of one."""
    if isinstance(family, str) and family in FAMILIES:
        return FAMILIES[family]
    found = _imported(family) if isinstance(family, str) else family
    if isinstance(found, type) and issubclass(found, Family):
        try:
            found = found()
        except TypeError as error:
            raise InputError(f"family {found.name} cannot be built ({error}); fix the class") from error
    if not isinstance(found, Family):
        raise InputError(f"{family!r} is not a family; subclass rcc.Family")
    if not is_built_in(found):
        _check(found)
    return found


def is_built_in(family: Family) -> bool:
    return type(family) is type(FAMILIES.get(family.name)) and not vars(family)


def code_id(family: Family) -> str:
    """Changes with the family's methods, and with its behaviour, which covers the helpers that they call."""
    methods = [
        _text_of(function)
        for cls in type(family).__mro__
        if not cls.__module__.startswith(("rcc.", "abc", "builtins"))
        for member in vars(cls).values()
        if inspect.isfunction(function := getattr(member, "__func__", member))
    ]
    rng = np.random.default_rng(0)
    fields = [action_field(family, draw_params(family, rng), rng.random((2, 6)), 500) for _ in range(16)]
    # Rounded, so that another processor's last bits give the same id.
    return content_id("c", [methods, np.round([field.mean(axis=0) for field in fields], 8).tolist()])


def _text_of(function: Any) -> str:
    try:
        return inspect.getsource(function)
    except OSError:  # typed at a prompt
        return function.__code__.co_code.hex()


def _imported(reference: str) -> Any:
    module, _, name = reference.partition(":")
    if not name:
        raise InputError(f"unknown family {reference!r}; choose from {', '.join(FAMILIES)}, or give module:Name")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return getattr(importlib.import_module(module.removesuffix(".py")), name)
    except Exception as error:  # a user's code
        raise InputError(
            f"family {reference} cannot be loaded ({type(error).__name__}: {error}); "
            "give a module in this folder or on PYTHONPATH"
        ) from error


def _check(family: Family) -> None:
    if family.name in FAMILIES or not re.fullmatch(r"[A-Za-z]\w{0,39}", family.name, re.ASCII):
        raise InputError(
            f"{family.name!r} cannot name a family; use up to 40 letters, digits and _, and no built-in name"
        )
    try:
        valid = bool(family.bounds) and all(
            isinstance(name, str) and -np.inf < low < high < np.inf for name, (low, high) in family.bounds.items()
        )
    except (AttributeError, TypeError, ValueError):
        valid = False
    if not valid:
        raise InputError(f"family {family.name} has no valid bounds; write them like {{'f': (0.5, 2.0)}}")
