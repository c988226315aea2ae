"""How kernels are compiled and cached."""

import contextlib
import hashlib
import inspect
import logging
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

import numba
from numba.core import codegen, compiler, event

from rcc.engine.cache import HealingCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they do without reference counts. Without the GIL, a worker's heartbeat goes on.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "nogil": True, "no_cfunc_wrapper": True}
_entry_points: list[Any] = []

if getattr(numba.config, "USING_SVML", False):
    raise RuntimeError(
        "Numba has loaded Intel's SVML, whose roots and tanh round differently and would change every result; "
        "import rcc before numba, or set the environment variable NUMBA_DISABLE_INTEL_SVML=1"
    )


class _UnoptimisedLibrary(codegen.JITCodeLibrary):
    @property
    def codegen(self) -> Any:
        """Without machine code there is no place to note a function's Python objects, of which kernels use none."""
        return SimpleNamespace(set_env=lambda *_: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _LinkOnly(compiler.Compiler):
    """How to compile a function that Python never calls. It saves a third of the time, and changes no number.

    Numba optimises each function and makes machine code of it, and then does both again inside each of its callers.
    Only the last time counts.
    """

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _UnoptimisedLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return numba.njit(no_cpython_wrapper=True, pipeline_class=_LinkOnly, **_OPTIONS)(function)


def inlined(function: Function) -> Function:
    return numba.njit(no_cpython_wrapper=True, pipeline_class=_LinkOnly, forceinline=True, **_OPTIONS)(function)


def entry_point(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk. The user is told of the wait."""
    _entry_points.append(cached(function))
    return _entry_points[-1]


def cached(function: Function, *enclosed: Callable[..., Any]) -> Function:
    """As `entry_point`, in silence, for what compiles at once. It may call `enclosed` functions of other modules."""
    # Numba names its cache files by this, and would not itself notice a change in another module.
    sources: list[Any] = [function, *enclosed]
    function.__qualname__ += "".join(f"_{_build_id(Path(inspect.getfile(each)))}" for each in sources)
    compiled = numba.njit(**_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # neither the install nor the home folder is writable
        compiled._cache = HealingCache(function)
    return compiled


def without_dispatch(function: Any, *examples: Any) -> Callable[..., Any]:
    """An entry point for arguments of exactly these types, which it no longer checks at each call."""
    return function.compile(tuple(numba.typeof(example) for example in examples))


@cache
def _build_id(module: Path) -> str:
    """A hash of the processor, of a module, and of the modules of rcc that it imports, directly or not."""
    package = Path(__file__).parents[1]
    sources, waiting = {}, [module]
    while waiting:
        path = waiting.pop()
        if path not in sources and path.is_file():
            sources[path] = path.read_text(encoding="utf-8")
            for imported, names in re.findall(r"^from rcc\.?([\w.]*) import (\([^)]*|.*)", sources[path], re.MULTILINE):
                place = package.joinpath(*imported.split("."))
                waiting += [place.with_suffix(".py"), *(place / f"{name}.py" for name in re.findall(r"\w+", names))]
    text = "".join(sources.values()) + codegen.get_host_cpu_features()
    return hashlib.sha256(text.encode()).hexdigest()[:12]


class _CompilationNotice(event.Listener):
    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"] in _entry_points:
            self.said = True
            logging.getLogger("rcc").warning("Compiling kernels for this machine; later runs reuse them.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
