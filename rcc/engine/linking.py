"""Saves a third of the time that compiling takes.

Numba optimises each function and makes machine code of it, and then does both again inside each of its callers. For a
function that Python never calls, only the last time counts, so `LinkOnly` leaves out the others.
"""

from types import SimpleNamespace
from typing import Any

from numba.core import codegen, compiler


class LinkOnly(compiler.Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _Library(codegen.JITCodeLibrary):
    @property
    def codegen(self) -> Any:
        """Without machine code there is no place to note a function's Python objects, of which kernels use none."""
        return SimpleNamespace(set_env=lambda *_: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
