"""Bodies from any file or folder that an EvoGym user holds."""

import contextlib
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path

from rcc.basics.errors import InputError, located
from rcc.basics.text_files import read_text, require_size
from rcc.io.arrays import read_arrays
from rcc.io.files import MAX_BODY_BYTES, MAX_TABLE_BYTES
from rcc.io.folders import entries
from rcc.io.grids import is_mostly_voxels, parse_grids
from rcc.io.logs import is_log, with_logged_rewards
from rcc.io.reading import Keys, NotABody, Reading, listed, notify
from rcc.io.records import DesignRecord
from rcc.io.runs import TRAINING_RESULTS, generation_number, read_generation, read_trainings, training_results
from rcc.io.shapes import GRID_NAMES
from rcc.io.sheets import find_any_header, find_header, header_names, is_design_table, parse_sheet
from rcc.io.worlds import read_json
from rcc.io.zips import is_zip, unpacked
from rcc.values.body import Body

# Files that lie beside bodies in a folder and hold none.
_COMPANION = re.compile(r"(readme|license|metadata|output)\.txt|.*\.(declarations|evidence|study)\.json", re.IGNORECASE)


def read_bodies(path: str | Path, *, task: str | None = None, keys: Keys = None) -> list[Body]:
    """Read the bodies in a file or folder. Nothing is ever unpickled.

    Args:
        path: An .npz, .npy, .json, .csv, .tsv, .txt or .parquet file; an EvoGym run; or a folder or zip of them.
        task: Where the file names tasks, leave out the bodies of the others.
        keys: Which key or column holds what, where that is ambiguous, like "body=shape" or `{"body": "shape"}`.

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
    records = read_records(Path(path), Reading.of(keys))
    if not (chosen := of_task(records, task)):
        raise InputError(f"{path} has no design with the task {task}; it holds {listed(_tasks(records))}")
    return list(dict.fromkeys(record.body for record in chosen))


def bodies_to_run(path: Path, task: str, keys: Keys, is_chosen: bool) -> list[Body]:
    """The bodies to run on a task: the file's own for it, if it was chosen and there are any, and otherwise all."""
    records = read_records(path, Reading.of(keys))
    taken = (of_task(records, task) if is_chosen else []) or records
    if others := [name for name in _tasks(records) if name != task]:
        fate = "are left out" if len(taken) < len(records) else f"are run on {task}; --task chooses another"
        notify(f"{path}: the bodies for {listed(others)} {fate}.")
    return list(dict.fromkeys(record.body for record in taken))


def of_task(records: list[DesignRecord], task: str | None) -> list[DesignRecord]:
    return [record for record in records if task is None or record.task in (None, task)]


def read_records(path: Path, reading: Reading) -> list[DesignRecord]:
    """Every appearance of a body in a file or folder, repeats included."""
    with located(path):
        path.stat()
    if is_zip(path):
        with unpacked(path, _READERS) as folder:
            records = [_moved(record, folder, path) for record in _read_folder(folder, reading, is_top=True)]
    elif path.is_dir():
        records = list(_read_folder(path, reading, is_top=True))
    else:
        with located(path):
            records = _read_file(path, reading)
    if not records:
        raise InputError(f"{path}: no bodies found; give an EvoGym run or files of type {', '.join(_READERS)}")
    reading.announce(path)
    return records


def _tasks(records: list[DesignRecord]) -> list[str]:
    return sorted({record.task for record in records if record.task})


def _moved(record: DesignRecord, folder: Path, path: Path) -> DesignRecord:
    run = record.run.replace(str(folder.resolve()), str(path))
    return replace(record, source=record.source.replace(str(folder), str(path)), run=run)


def _read_folder(folder: Path, reading: Reading, is_top: bool = False) -> Iterator[DesignRecord]:
    if (generation := generation_number(folder)) is not None:
        yield from read_generation(folder, generation, reading)
        return
    if results := training_results(folder, is_top):
        yield from read_trainings(folder, results, reading)
        return
    paths = entries(folder)
    # Whatever else a run's folder holds is its owner's notes and results.
    if generations := [path for path in paths if generation_number(path) is not None]:
        for path in generations:
            yield from _read_folder(path, reading)
        return
    records: list[DesignRecord] = []
    earlier = len(reading.passed_over)
    for path in paths:
        if path.is_dir():
            # A link may lead back up the tree.
            if not path.is_symlink():
                records += _read_folder(path, reading)
        elif not _COMPANION.fullmatch(path.name):
            records += _read_or_pass_over(path, reading)
    yield from with_logged_rewards(records, folder, reading.passed_over[earlier:], reading)


def _read_or_pass_over(path: Path, reading: Reading) -> list[DesignRecord]:
    with located(path):
        try:
            return _read_file(path, reading)
        except NotABody:
            if path.parent.name == "controller":
                reading.controllers += 1
            elif path.name not in TRAINING_RESULTS:
                reading.passed_over.append(path)
            return []


def _read_file(path: Path, reading: Reading) -> list[DesignRecord]:
    if path.suffix.lower() not in _READERS:
        raise NotABody(f"this type of file is not read; save it as one of {', '.join(_READERS)}")
    return [
        DesignRecord(found, 0, None, None, str(path)) if isinstance(found, Body) else found
        for found in _READERS[path.suffix.lower()](path, reading)
    ]


def _read_text(path: Path, reading: Reading) -> list[Body] | list[DesignRecord]:
    if path.is_file() and not path.stat().st_size:
        raise NotABody("the file is empty; save it again")
    text = read_text(path, MAX_TABLE_BYTES)
    ours = find_header(text)
    if ours and is_design_table(header_names(text, ours)) and not reading.keys:
        # Only tables pay for loading pandas.
        from rcc.io.table_records import design_records
        from rcc.io.tables import text_table

        return design_records(*text_table(text, path), path)
    header = find_any_header(text) or ours
    if header and (ours or "body" in reading.keys or _names_a_body(text, header)):
        try:
            return _read_sheet(text, header, path, reading)
        except NotABody:
            if ours:
                raise
    if header and is_log(text, header):
        return _read_sheet(text, header, path, reading)
    # A printed array may be a table's cell, or one grid under a title.
    if header and "[[" in text:
        with contextlib.suppress(InputError):
            return _read_sheet(text, header, path, reading)
    try:
        require_size(path.stat().st_size, MAX_BODY_BYTES, "the file, which has no design table's header,")
        return parse_grids(text)
    except InputError as error:
        fault = error
    if header:
        with contextlib.suppress(NotABody):
            return _read_sheet(text, header, path, reading)
    raise fault if is_mostly_voxels(text) else NotABody(str(fault))


def _names_a_body(text: str, header: tuple[int, str]) -> bool:
    return any(name.lower() in GRID_NAMES for name in header_names(text, header))


def _read_sheet(text: str, header: tuple[int, str], path: Path, reading: Reading) -> list[DesignRecord]:
    from rcc.io.table_records import sheet_records

    try:
        sheet = parse_sheet(text, header)
    except InputError as error:
        if "body" in header_names(text, header) or re.search(r"(?<![0-9.])[0-4]{16}|([0-4][,;\t]){24}", text):
            raise
        raise NotABody(str(error)) from None
    return sheet_records(sheet, path, reading)


def _read_parquet(path: Path, reading: Reading) -> list[DesignRecord]:
    from rcc.io.table_records import parquet_records

    return parquet_records(path, reading)


_READERS: dict[str, Callable[[Path, Reading], list[Body] | list[DesignRecord]]] = {
    ".npz": read_arrays,
    ".npy": read_arrays,
    ".json": read_json,
    ".csv": _read_text,
    ".tsv": _read_text,
    ".txt": _read_text,
    ".parquet": _read_parquet,
}
