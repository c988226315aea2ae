"""How kernels are compiled and cached."""

import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from llvmlite import binding
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they do without reference counts. Without the GIL, a worker's heartbeat goes on.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "nogil": True, "no_cfunc_wrapper": True}
_entry_points: list[Any] = []


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def inlined(function: Function) -> Function:
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def entry_point(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk."""
    # Numba names its cache files by this, and would not itself notice a change in another module.
    function.__qualname__ += f"_{_build_id()}"
    try:
        compiled = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither the install nor the home folder is writable
        compiled = numba.njit(**_OPTIONS)(function)
    _entry_points.append(compiled)
    return compiled


def _build_id() -> str:
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return hashlib.sha256(sources + binding.get_host_cpu_features().flatten().encode()).hexdigest()[:12]


class _CompilationNotice(event.Listener):
    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"] in _entry_points:
            self.said = True
            logging.getLogger("rcc").warning("Compiling kernels for this machine; later runs reuse them.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
