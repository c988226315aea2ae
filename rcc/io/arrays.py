"""Bodies in NumPy's .npy and .npz files."""

import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rcc.body import Body
from rcc.errors import InputError, located
from rcc.io.files import MAX_BODY_BYTES, require_file, require_size

_GRID_NAMES = ("arr_0", "body", "structure", "grid")
_CONNECTION_NAMES = ("arr_1", "connections")

# What NumPy and zipfile raise on a damaged file; MemoryError where a header claims a vast shape.
_DAMAGE = (ValueError, EOFError, MemoryError, OverflowError, RuntimeError, SyntaxError, TypeError)
_PACKING_DAMAGE = (zipfile.BadZipFile, zlib.error, tokenize.TokenError)


def read_arrays(path: Path) -> list[Body]:
    require_file(path, MAX_BODY_BYTES)
    try:
        arrays = _load(path)
    except InputError:
        raise
    except (*_DAMAGE, *_PACKING_DAMAGE):
        raise InputError(
            "the file is damaged or holds pickled objects, which are never loaded; "
            "save plain arrays with numpy.savez(path, grid, connections)"
        ) from None
    return bodies_from_named(arrays)


def bodies_from_named(arrays: Mapping[str, Any]) -> list[Body]:
    """The body of a named grid and its connections, or the bodies of a named stack of grids."""
    grid = next((arrays[name] for name in _GRID_NAMES if name in arrays), None)
    connections = next((arrays[name] for name in _CONNECTION_NAMES if name in arrays), None)
    if grid is None:
        raise InputError(f"no grid found; store it under one of the names {', '.join(_GRID_NAMES)}")
    if connections is not None or not _is_stack(grid):
        return [Body(grid, connections)]
    bodies = []
    for number, layer in enumerate(grid, start=1):
        with located(f"grid {number}"):
            bodies.append(Body(layer))
    return bodies


def _is_stack(grid: Any) -> bool:
    """Whether it nests three deep. A list of grids of different shapes has no `ndim` to ask."""
    try:
        return isinstance(grid[0][0], list | np.ndarray)
    except (LookupError, TypeError):
        return False


def _load(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as file:
        loaded = np.load(file, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            arrays = {"grid": loaded}
        else:
            unpacked = sum(member.file_size for member in loaded.zip.infolist())
            require_size(unpacked, MAX_BODY_BYTES, "the unpacked file")
            if len(loaded.files) == 1:
                arrays = {"grid": loaded[loaded.files[0]]}
            else:
                arrays = {name: loaded[name] for name in _GRID_NAMES + _CONNECTION_NAMES if name in loaded}
    if any(np.asarray(array).dtype.kind not in "iuf" for array in arrays.values()):
        raise InputError("an array does not hold real numbers; save integers or floats")
    return arrays
