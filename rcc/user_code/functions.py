"""What a function's text says, and what it takes from outside that text."""

import contextlib
import dis
import inspect
import linecache
import math
import re
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from rcc.user_code.members import attributes_of, package_of

_MATHEMATICS = {"math", "cmath", "numpy", "scipy", "itertools", "functools", "operator", "rcc"}
"""A call into one of these means what its text says."""
_OPERATIONS = ("BINARY", "INPLACE", "UNARY", "COMPARE")


def names_used(function: FunctionType) -> set[str]:
    """Of module variables and of attributes."""
    return {name for code in _nested(function.__code__) for name in code.co_names}


def texts_in(function: FunctionType) -> set[str]:
    """The strings that it spells out."""
    constants = [constant for code in _nested(function.__code__) for constant in code.co_consts]
    constants += [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    constants += [item for each in constants if isinstance(each, tuple | frozenset) for item in each]
    return {each for each in constants if isinstance(each, str)}


def outside_values(function: FunctionType, text: str) -> dict[str, Any]:
    """The module variables, imports, closure cells, defaults and attributes of a function, by name."""
    values = {}
    for code in _nested(function.__code__):
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for position, step in enumerate(steps):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in function.__globals__:
                values[step.argval] = function.__globals__[step.argval]
            elif step.opname == "IMPORT_NAME":
                level, names = steps[position - 2].argval, steps[position - 1].argval
                with contextlib.suppress(Exception):  # the code fails in the same way if it gets there
                    values[f"import {step.argval}"] = __import__(step.argval, function.__globals__, {}, names, level)
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # not yet assigned
            values[name] = cell.cell_contents
    for name, parameter in inspect.signature(function, follow_wrapped=False).parameters.items():
        default = parameter.default
        is_written_out = re.search(rf"\b{name}(:[^=,]*)? ?= ?{re.escape(repr(default))} *[,)\n]", text)
        if default is not parameter.empty and not is_written_out:
            values[f"default {name}"] = default
    return values | {f"attribute {name}": value for name, value in attributes_of(function).items()}


def is_mathematics(name: str, value: object) -> bool:
    """Whether the value is such a library, or what one of them has under this very name."""
    if isinstance(value, ModuleType):
        return value.__name__.partition(".")[0] in _MATHEMATICS
    homes = [math, np]
    if callable(value) and package_of(value) in _MATHEMATICS:
        homes.append(sys.modules[value.__module__])
    return any(name in vars(home) and vars(home)[name] is value for home in homes)


def runs_as_written(function: FunctionType, text: str) -> bool:
    """False without a text, for one of two lambdas on a line, and when the file was edited after its import."""
    code = function.__code__
    if not text or (code.co_name == "<lambda>" and text.count("lambda") > 1):
        return False
    try:
        written = compile("".join(linecache.getlines(code.co_filename)), code.co_filename, "exec")
    except SyntaxError:
        return False
    at_its_line = [each for each in _nested(written) if each.co_firstlineno == code.co_firstlineno]
    return _outline(code) in map(_outline, at_its_line)


def _outline(code: CodeType) -> list[Any]:
    """Names, constants and arithmetic. The rest of the bytecode differs between a notebook and a file."""
    outline: list[Any] = []
    for each in _nested(code):
        outline += [each.co_name, each.co_names, each.co_varnames]
        outline += [constant for constant in each.co_consts if not isinstance(constant, CodeType)]
        outline += [
            (step.opname, step.arg) for step in dis.get_instructions(each) if step.opname.startswith(_OPERATIONS)
        ]
    return outline


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def text_of(function: FunctionType) -> str:
    try:
        return inspect.getsource(function.__code__)
    except Exception:  # typed at a prompt, or its file has changed beyond recognition
        return ""
