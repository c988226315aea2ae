"""Loading a class that a user wrote, and finding all that its behaviour depends on.

A stored number is reused whenever its id comes up again, so the id of a user's family or task must change with
anything that could change the number. That is the text of its methods, and what they reach beyond their text:
attributes, module variables, helper functions, closures and default arguments, each followed to its end. Installed
libraries count by name alone. `data_files` adds the contents of the files that the code reads.
"""

import importlib
import inspect
import sys
from collections.abc import Collection
from pathlib import Path
from types import FunctionType
from typing import Any

from rcc.basics.errors import InputError
from rcc.basics.identity import content_id
from rcc.user_code.consent import require_named
from rcc.user_code.functions import text_of
from rcc.user_code.members import FRAMEWORKS, as_function, class_of, own_classes, package_of
from rcc.user_code.walk import Walk


def load(reference: str, kind: str) -> Any:
    """What 'module:Name' names, in the current folder or on PYTHONPATH. `kind` is the word for it in an error."""
    module, _, name = reference.partition(":")
    module = module.removesuffix(".py")
    require_named(module, reference, kind)
    if module not in sys.modules and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    importlib.invalidate_caches()  # the file may be newer than this process
    try:
        return getattr(importlib.import_module(module), name)
    except Exception as error:  # a user's code
        raise InputError(
            f"{kind} {reference} cannot be loaded ({one_line(error)}); give a module in this folder or on PYTHONPATH"
        ) from error


def one_line(error: Exception) -> str:
    """An error from a user's code, to quote in one of ours."""
    return " ".join(f"{type(error).__name__}: {error}".split())


def fingerprint(subject: object, declared: Collection[str] = ()) -> str:
    """An id of a user's class or instance. Take it before the code first runs, since a cache that fills changes it.

    Args:
        subject: The class or the instance.
        declared: The names of attributes to leave out, because the declaration holds them anyway.
    """
    bases = [cls.__qualname__ for cls in class_of(subject).__mro__ if package_of(cls) in FRAMEWORKS]
    return content_id("c", [bases, method_texts(subject), dependencies(subject, declared)])


def method_texts(subject: object) -> list[str]:
    """The source of the methods that the user's classes define, comments included."""
    members = [member for cls in own_classes(subject) for member in vars(cls).values()]
    functions = [inspect.unwrap(function) for function in map(as_function, members) if function]
    return [text_of(each) or each.__code__.co_code.hex() for each in functions if isinstance(each, FunctionType)]


def dependencies(subject: object, declared: Collection[str] = ()) -> dict[str, Any]:
    """What the methods depend on beyond their text, by name, as JSON values. Empty if their text says it all."""
    return Walk.of(subject, declared).found
