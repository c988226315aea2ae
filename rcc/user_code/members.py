"""The members of classes and objects, and whether a user or a library wrote them."""

import inspect
import site
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

INSTALLED = (*site.getsitepackages(), site.getusersitepackages())
LIBRARY_FILES = (*INSTALLED, sysconfig.get_path("stdlib"), f"{Path(__file__).parents[1]}/", "<frozen")
FRAMEWORKS = {"rcc", "evogym", "gymnasium"}
"""Their classes are what users build on, and are never a user's own."""
_WRITTEN_IN_PYTHON = 1 << 9  # the flag of a class that a `class` statement or `type()` made


def as_function(member: object) -> FunctionType | None:
    """The function of a plain, static or class method; None for any other member."""
    function = getattr(member, "__func__", member)
    return function if isinstance(function, FunctionType) else None


def attributes_of(holder: Any) -> Mapping[str, Any]:
    """Without Python's own bookkeeping."""
    attributes = dict(getattr(holder, "__dict__", {}))
    for cls in type(holder).__mro__:
        slots = [name for name, member in vars(cls).items() if inspect.ismemberdescriptor(member)]
        attributes |= {name: getattr(holder, name, None) for name in slots if not name.startswith("__")}
    return {
        name: value
        for name, value in attributes.items()
        if as_function(value) or not (name == "_abc_impl" or (name.startswith("__") and name.endswith("__")))
    }


def own_classes(subject: object) -> list[type]:
    """The subject's classes, apart from those of Python and of the frameworks."""

    def is_own(cls: type) -> bool:
        if not is_defined_in_its_module(cls):
            return True
        if package_of(cls) in FRAMEWORKS or cls.__module__ in sys.builtin_module_names:
            return False
        return file_of(cls).startswith(INSTALLED) or not file_of(cls).startswith(LIBRARY_FILES)

    return [cls for cls in class_of(subject).__mro__ if is_own(cls)]


def is_defined_in_its_module(cls: type) -> bool:
    """A class that `type()` or `exec` made names a module that is not its home."""
    return not cls.__flags__ & _WRITTEN_IN_PYTHON or hasattr(sys.modules.get(cls.__module__), cls.__name__)


def class_of(subject: object) -> type:
    return subject if isinstance(subject, type) else type(subject)


def package_of(value: object) -> str:
    return str(getattr(value, "__module__", "")).partition(".")[0]


def file_of(value: type | ModuleType) -> str:
    module = value if isinstance(value, ModuleType) else sys.modules.get(value.__module__)
    return getattr(module, "__file__", None) or ""
