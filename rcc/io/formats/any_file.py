"""The designs in a file of any type that is read."""

from collections.abc import Callable
from pathlib import Path

from rcc.basics.errors import located
from rcc.io.formats.arrays import read_arrays
from rcc.io.formats.json_files import read_json
from rcc.io.formats.shapes import require_few_grids
from rcc.io.formats.text import TEXT_SUFFIXES, read_text_file
from rcc.io.reading import NotABody, Reading
from rcc.io.records import DesignRecord, Found
from rcc.values.body import Body


def read_file(path: Path, reading: Reading) -> list[DesignRecord]:
    """Raises NotABody if the file is sound and holds something else."""
    if path.suffix.lower() not in READERS:
        raise NotABody(f"this type of file is not read; save it as one of {', '.join(READERS)}")
    found = READERS[path.suffix.lower()](path, reading)
    if len(found) > 1 and isinstance(found[0], Body):
        reading.stacked += len(found)
        require_few_grids(reading.stacked)
    return [DesignRecord(each, str(path)) if isinstance(each, Body) else each for each in found]


def read_body_file(path: Path, reading: Reading) -> list[DesignRecord]:
    """The same for a file that must hold bodies. An error names it."""
    with located(path):
        return read_file(path, reading)


def _read_parquet(path: Path, reading: Reading) -> Found:
    from rcc.io.formats.design_tables import parquet_records  # only tables pay for loading pandas

    return parquet_records(path, reading)


READERS: dict[str, Callable[[Path, Reading], Found]] = {
    ".npz": read_arrays,
    ".npy": read_arrays,
    ".json": read_json,
    **dict.fromkeys(TEXT_SUFFIXES, read_text_file),
    ".parquet": _read_parquet,
}
