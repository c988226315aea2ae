"""Python runs this as it starts, in each subprocess of one that called `rcc.evogym.install()`."""

import contextlib
import importlib.util
import sys
from importlib.machinery import PathFinder
from pathlib import Path

with contextlib.suppress(ImportError):  # another Python, which has no rcc
    from rcc.basics.stand_in import serve

    serve()

# This file hides any other of its name, which must still run.
_others = [folder for folder in sys.path if Path(folder) != Path(__file__).parent]
if (_hidden := PathFinder.find_spec("sitecustomize", _others)) and _hidden.loader:
    sys.modules["sitecustomize"] = importlib.util.module_from_spec(_hidden)
    _hidden.loader.exec_module(sys.modules["sitecustomize"])
