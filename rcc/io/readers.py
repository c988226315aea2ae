"""Bodies from any file or folder that an EvoGym user holds."""

import re
from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path

from rcc.body import Body
from rcc.errors import InputError, located
from rcc.io.arrays import read_arrays
from rcc.io.files import MAX_BODY_BYTES, MAX_TABLE_BYTES, read_text, require_size
from rcc.io.folders import entries
from rcc.io.grids import parse_grid
from rcc.io.records import DesignRecord
from rcc.io.runs import generation_number, read_generation
from rcc.io.sheets import find_header
from rcc.io.worlds import read_json

# Files that lie beside bodies in a folder and hold none.
_COMPANION = re.compile(r"(readme|license|metadata|output)\.txt|.*\.declarations\.json", re.IGNORECASE)


def read_bodies(path: str | Path) -> list[Body]:
    """Read the bodies in a file or folder. Nothing is ever unpickled.

    Args:
        path: An .npz, .npy, .json, .csv, .tsv, .txt or .parquet file; an EvoGym run; or any folder of such files.

    Returns:
        The distinct bodies, in the order in which they first appear.

    Raises:
        InputError: There is no body, or a file cannot be read. The message names the file and the cause.

    Example:
        >>> import pathlib, rcc
        >>> _ = pathlib.Path("body.txt").write_text("3 3 3\\n3 0 3\\n")
        >>> rcc.read_bodies("body.txt")
        [Body.from_text('333/303')]
    """
    if not isinstance(path, str | PathLike):
        raise InputError(f"the path is {path!r:.60}; give the name of a file or folder")
    return list(dict.fromkeys(record.body for record in read_records(Path(path))))


def read_records(path: Path) -> list[DesignRecord]:
    """Every appearance of a body in a file or folder, repeats included."""
    with located(path):
        path.stat()
    records = list(_read_folder(path)) if path.is_dir() else _read_file(path)
    if not records:
        raise InputError(f"{path}: no bodies found; give an EvoGym run or files of type {', '.join(_READERS)}")
    return records


def _read_folder(folder: Path) -> Iterator[DesignRecord]:
    if (generation := generation_number(folder)) is not None:
        yield from read_generation(folder, generation)
        return
    paths = entries(folder)
    # Whatever else a run's folder holds is its owner's notes and results.
    if generations := [path for path in paths if generation_number(path) is not None]:
        for path in generations:
            yield from _read_folder(path)
        return
    for path in paths:
        if path.is_dir():
            # A link may lead back up the tree.
            if not path.is_symlink():
                yield from _read_folder(path)
        elif path.suffix.lower() in _READERS and not _COMPANION.fullmatch(path.name):
            yield from _read_file(path)


def _read_file(path: Path) -> list[DesignRecord]:
    with located(path):
        if path.suffix.lower() not in _READERS:
            raise InputError(f"this type of file is not read; save it as one of {', '.join(_READERS)}")
        return [
            DesignRecord(found, 0, None, None, str(path)) if isinstance(found, Body) else found
            for found in _READERS[path.suffix.lower()](path)
        ]


def _read_text(path: Path) -> list[Body] | list[DesignRecord]:
    text = read_text(path, MAX_TABLE_BYTES)
    if find_header(text) is None:
        require_size(path.stat().st_size, MAX_BODY_BYTES, "the file, which has no design table's header,")
        return [parse_grid(text)]
    # Only tables pay for loading pandas.
    from rcc.io.table_records import design_records
    from rcc.io.tables import text_table

    return design_records(*text_table(text, path), path)


def _read_parquet(path: Path) -> list[DesignRecord]:
    from rcc.io.table_records import parquet_records

    return parquet_records(path)


_READERS: dict[str, Callable[[Path], list[Body] | list[DesignRecord]]] = {
    ".npz": read_arrays,
    ".npy": read_arrays,
    ".json": read_json,
    ".csv": _read_text,
    ".tsv": _read_text,
    ".txt": _read_text,
    ".parquet": _read_parquet,
}
