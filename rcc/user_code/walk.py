"""Describes the values that a user's code reaches, in a form that is the same in every process."""

import functools
import hashlib
import io
import json
import sys
from collections import Counter
from collections.abc import Collection
from pathlib import PurePath
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np

from rcc.basics.errors import InputError
from rcc.user_code.functions import is_mathematics, names_used, outside_values, runs_as_written, text_of, texts_in
from rcc.user_code.members import (
    INSTALLED,
    LIBRARY_FILES,
    as_function,
    attributes_of,
    class_of,
    file_of,
    is_defined_in_its_module,
    own_classes,
    package_of,
)

_READERS = {"open", "load", "loadtxt", "loadmat", "genfromtxt", "fromfile", "memmap", "eval", "exec", "globals"}
"""Code that uses one of these names can take values from where the walk cannot follow."""
_MANTISSA_BITS = 32
_MOST_OBJECTS = 200_000
_MOST_DEPTH = 100


class Walk:
    """Follows references from a user's code. Helpers and classes get entries of their own in `found`."""

    def __init__(self, subject: object) -> None:
        own = own_classes(subject)
        self.found: dict[str, Any] = {}
        self.texts: set[str] = set()
        """Every string and path that was reached, or that a function spells out."""
        self.names: set[str] = set()
        """Of the variables and attributes that the functions use."""
        self.sources: set[str] = set()
        self.open_files: set[str] = set()
        """The paths of those that are held open for reading."""
        self._own_packages = {package_of(cls) for cls in own if file_of(cls).startswith(INSTALLED)}
        self._labels = {id(each): "self" for each in [subject, *own]}
        self._label_counts: Counter[str] = Counter()
        self._enclosing: list[int] = []
        self._objects = 0
        self._subject_name = class_of(subject).__name__

    @classmethod
    def of(cls, subject: object, declared: Collection[str] = ()) -> "Walk":
        """From every member of a class or an instance, apart from those `declared`."""
        walk = cls(subject)
        for own in own_classes(subject):
            for name, member in attributes_of(own).items():
                if name in declared:
                    continue
                function = as_function(member)
                if function and not hasattr(function, "__wrapped__"):
                    walk.follow_function(f"{own.__name__}.{name}", function)
                else:
                    walk.add(f"{own.__name__}.{name}", member)
        if not isinstance(subject, type):
            for name, value in attributes_of(subject).items():
                if name not in declared:
                    walk.add(f"self.{name}", value)
        return walk

    def add(self, name: str, value: object, used: Collection[str] | None = None) -> None:
        """Of a user's module, only the variables named in `used` count."""
        self.found.setdefault(name, []).append(self._describe(value, used))

    def follow_function(self, label: str, function: FunctionType) -> None:
        text = text_of(function)
        used = names_used(function)
        self.names |= used
        self.texts |= texts_in(function)
        self.sources.add(function.__code__.co_filename)
        if not runs_as_written(function, text):
            self.add(f"{label} bytecode", function.__code__)
        if used & _READERS:
            self.add(f"{label} reads", used & _READERS)
        for name, value in outside_values(function, text).items():
            if self._labels.get(id(value)) != "self" and not is_mathematics(name, value):
                self.add(f"{label}: {name}", value, used)

    def _describe(self, value: Any, used: Collection[str] | None = None) -> Any:
        if isinstance(value, str | PurePath):
            self.texts.add(str(value))
        elif isinstance(value, io.BufferedReader | io.TextIOWrapper) and getattr(value, "mode", "") in ("r", "rb"):
            self.open_files |= {value.name} if isinstance(value.name, str) else set()
        if value is None or type(value) in (bool, int, float, complex, str):
            return repr(value)
        if id(value) in self._labels:
            return self._labels[id(value)]
        if id(value) in self._enclosing:
            return f"cycle {self._enclosing[::-1].index(id(value))}"
        self._objects += 1
        if self._objects > _MOST_OBJECTS or len(self._enclosing) > _MOST_DEPTH:
            raise InputError(
                f"{self._subject_name} reaches too many objects to be given an id (the limit is {_MOST_OBJECTS:,}, "
                f"nested {_MOST_DEPTH} deep); keep its data in arrays, and figures and the like out of its methods"
            )
        self._enclosing.append(id(value))
        description = [type(value).__name__, self._contents(value, used)]
        self._enclosing.pop()
        return description

    def _contents(self, value: Any, used: Collection[str] | None) -> Any:
        if isinstance(value, ModuleType):
            if self._is_library(file_of(value), value.__name__):
                return value.__name__
            variables = {name: each for name, each in attributes_of(value).items() if used is None or name in used}
            return {name: self._describe(variables[name], used) for name in sorted(variables)}
        if isinstance(value, type):
            is_library = is_defined_in_its_module(value) and self._is_library(file_of(value), value.__module__)
            return f"{package_of(value)}.{value.__name__}" if is_library else self._follow_once(value)
        if isinstance(value, FunctionType):
            if not self._is_library(value.__code__.co_filename, value.__globals__.get("__name__", "")):
                return self._follow_once(value)
            if hasattr(value, "__wrapped__"):  # a library's decorator, perhaps around a user's function
                return self._describe(value.__wrapped__)
            return f"{package_of(value)}.{value.__name__}"
        if isinstance(value, bytes | bytearray):
            return hashlib.sha256(value).hexdigest()
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            if value.dtype == np.dtype(int):  # 32 bits on Windows under NumPy 1
                value = value.astype(np.int64)
            return [value.dtype.str, value.shape, hashlib.sha256(_without_last_bits(value).tobytes()).hexdigest()]
        if isinstance(value, set | frozenset):
            return sorted(json.dumps(self._describe(item)) for item in value)
        return [self._describe(part) for part in _parts(value)]

    def _follow_once(self, code: FunctionType | type) -> str:
        # The module's name is left out, so that a file can be renamed. Closures share a name, so each gets a number.
        self._label_counts[code.__name__] += 1
        label = self._labels[id(code)] = f"{code.__name__}#{self._label_counts[code.__name__]}"
        if isinstance(code, type):
            self.add(f"{label} bases", code.__bases__)
            for name, member in attributes_of(code).items():
                self.add(f"{label}.{name}", member)
        else:
            self.add(f"{label} text", text_of(code))
            self.follow_function(label, code)
        return label

    def _is_library(self, file: str, module: str) -> bool:
        is_installed = file.startswith(LIBRARY_FILES) or module in sys.builtin_module_names
        return is_installed and module.partition(".")[0] not in self._own_packages


def _parts(value: Any) -> list[Any]:
    """The values that an object is made of."""
    if type(value) in (list, tuple):
        return list(value)
    if type(value) in (dict, MappingProxyType):
        return list(value.items())
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names, value.co_varnames, value.co_freevars]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, property):
        return [value.fget, value.fset]
    if isinstance(value, functools.cached_property):
        return [value.func]
    if isinstance(value, np.vectorize):
        return [value.pyfunc]
    try:
        from_a_library = not own_classes(value) or file_of(type(value)).startswith(LIBRARY_FILES)
        if from_a_library and hasattr(value, "__wrapped__"):  # a static, cached or compiled function
            return [value.__wrapped__]
        if from_a_library and hasattr(value, "tolist"):  # a tensor's pickle holds its address
            return [value.tolist()]
        # What pickle would save. Nothing is loaded.
        saved = value.__reduce_ex__(4)
    except Exception:  # a lock, an open file and the like hold no settings
        return []
    if isinstance(saved, str):
        return [saved]
    return [*saved[:3], *(list(items or ()) for items in saved[3:5])]


def _without_last_bits(array: Any) -> np.ndarray:
    """NumPy's functions vary in their last bits with the processor, and an id must not."""
    if array.dtype != np.float64:
        return np.asarray(array)
    mantissa, exponent = np.frexp(array)
    return np.ldexp(np.round(np.ldexp(mantissa, _MANTISSA_BITS)), exponent - _MANTISSA_BITS)
