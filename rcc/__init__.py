"""Restricted-control competence for soft-robot co-design.

The names in `__all__` are the public interface. Each loads on first use, so importing rcc is instant.
"""

import importlib
from typing import TYPE_CHECKING, Any

from rcc.version import __version__

if TYPE_CHECKING:
    from rcc.bodies.body import Body
    from rcc.sim.episodes import simulate

_HOMES = {
    "Body": "bodies.body",
    "simulate": "sim.episodes",
}
__all__ = ["Body", "__version__", "simulate"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rcc' has no attribute {name!r}")
    return getattr(importlib.import_module(f"rcc.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
