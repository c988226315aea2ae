"""EvoGym's C++ has no counterpart here. The module exists since scripts look for it to learn if they can simulate."""

from typing import Any

_CLASSES = ("Camera", "Sim", "Viewer")


def __getattr__(name: str) -> Any:
    # Tools probe every loaded module with hasattr, which lets any other error through.
    if name not in _CLASSES:
        raise AttributeError(f"module 'evogym.simulator_cpp' has no attribute {name!r}")
    raise ImportError(
        f"rcc's stand-in for EvoGym has no C++ class {name}; use EvoSim and EvoViewer, or run this on stock EvoGym"
    )
