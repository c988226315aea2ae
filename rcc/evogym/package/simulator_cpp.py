"""EvoGym's C++ has no counterpart here. The module exists since scripts look for it to learn if they can simulate."""

from typing import Any


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    raise ImportError(
        f"rcc's stand-in for EvoGym has no C++ class {name}; use EvoSim and EvoViewer, or run this on stock EvoGym"
    )
