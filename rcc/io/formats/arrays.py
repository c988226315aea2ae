"""Bodies in NumPy's .npy and .npz files."""

import math
import tokenize
import zipfile
import zlib
from pathlib import Path

import numpy as np

from rcc.basics.errors import InputError
from rcc.basics.text_files import require_file, require_size
from rcc.io.files import MAX_BODY_BYTES
from rcc.io.formats.shapes import CONNECTION_NAMES, GRID_NAMES, bodies_if_meant, resembles_grid
from rcc.io.reading import NotABody, Reading, listed
from rcc.values.body import Body

# What NumPy and zipfile raise on a damaged file; MemoryError where a header claims a vast shape.
_DAMAGE = (ValueError, EOFError, MemoryError, OverflowError, RuntimeError, SyntaxError, TypeError)
_PACKING_DAMAGE = (zipfile.BadZipFile, zlib.error, tokenize.TokenError)


def read_arrays(path: Path, reading: Reading) -> list[Body]:
    require_file(path, MAX_BODY_BYTES)
    try:
        grid, connections = _load(path, reading.keys.get("body"))
    except InputError:
        raise
    except (*_DAMAGE, *_PACKING_DAMAGE):
        raise InputError(
            "the file is damaged or holds pickled objects, which are never loaded; "
            "save plain arrays with numpy.savez(path, grid, connections)"
        ) from None
    return bodies_if_meant(grid, connections)


def _load(path: Path, key: str | None) -> tuple[np.ndarray, np.ndarray | None]:
    with path.open("rb") as file:
        loaded = np.load(file, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            grid, connections = loaded, None
        else:
            unpacked = sum(member.file_size for member in loaded.zip.infolist())
            require_size(unpacked, MAX_BODY_BYTES, "the unpacked file")
            names = loaded.files if len(loaded.files) == 1 else [name for name in (key, *GRID_NAMES) if name in loaded]
            if not names:
                grids = [name for name in loaded.files if resembles_grid(_within_limit(loaded[name]))]
                if grids:
                    raise InputError(f"no grid found by its name; name one of {listed(grids)}, like --keys body=NAME")
                raise NotABody(f"no grid found; store it under one of the names {', '.join(GRID_NAMES)}")
            grid = loaded[names[0]]
            connections = next((loaded[name] for name in CONNECTION_NAMES if name in loaded and name != names[0]), None)
    if any(np.asarray(array).dtype.kind not in "iuf" for array in (grid, connections) if array is not None):
        kind = NotABody if connections is None else InputError
        raise kind("an array does not hold real numbers; save integers or floats")
    return _within_limit(grid), None if connections is None else _within_limit(connections)


def _within_limit(array: np.ndarray) -> np.ndarray:
    """An array of a billion empty rows takes no room in a file."""
    require_size(math.prod(max(side, 1) for side in np.shape(array)), MAX_BODY_BYTES, "the unpacked file")
    return array
