"""Bodies from any file or folder that an EvoGym user holds."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from rcc.basics.errors import InputError, located
from rcc.io.folders import read_folder
from rcc.io.formats.any_file import READERS, read_body_file
from rcc.io.reading import Keys, Reading, listed, notify
from rcc.io.records import DesignRecord
from rcc.io.zips import is_zip, unpacked
from rcc.values.body import Body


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
    if not (chosen := _of_task(records, task)):
        raise InputError(f"{path} has no design with the task {task}; it holds {listed(_tasks(records))}")
    return list(dict.fromkeys(record.body for record in chosen))


def bodies_to_run(path: Path, task: str, keys: Keys, is_chosen: bool) -> list[Body]:
    """The bodies to run on a task: the file's own for it, if it was chosen and there are any, and otherwise all."""
    records = read_records(path, Reading.of(keys))
    taken = (_of_task(records, task) if is_chosen else []) or records
    if others := [name for name in _tasks(records) if name != task]:
        fate = "are left out" if len(taken) < len(records) else f"are run on {task}; --task chooses another"
        notify(f"{path}: the bodies for {listed(others)} {fate}.")
    return list(dict.fromkeys(record.body for record in taken))


def _of_task(records: list[DesignRecord], task: str | None) -> list[DesignRecord]:
    return [record for record in records if task is None or record.task in (None, task)]


def read_records(path: Path, reading: Reading) -> list[DesignRecord]:
    """Every appearance of a body in a file or folder, repeats included."""
    with located(path):
        path.stat()
    if is_zip(path):
        with unpacked(path, READERS) as reading.root:
            records = [_moved(record, reading.root, path) for record in read_folder(reading.root, reading)]
    else:
        reading.root = path
        records = read_folder(path, reading) if path.is_dir() else read_body_file(path, reading)
    if not records:
        raise InputError(f"{path}: no bodies found; give an EvoGym run or files of type {', '.join(READERS)}")
    reading.announce(path)
    return records


def _tasks(records: list[DesignRecord]) -> list[str]:
    return sorted({record.task for record in records if record.task})


def _moved(record: DesignRecord, folder: Path, path: Path) -> DesignRecord:
    run = record.run.replace(str(folder.resolve()), str(path))
    return replace(record, source=record.source.replace(str(folder), str(path)), run=run)
