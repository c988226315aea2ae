"""A whole experiment as one zip file: `experiment.json` describes the runs, and `runs/<id>/` holds their files.

It holds JSON, NumPy arrays, pictures and pages. Nothing in it is a pickle, or is ever run.
"""

import contextlib
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import pydantic

from rcc.basics.errors import InputError
from rcc.basics.text_files import MEGABYTE, require_size
from rcc.io.files import atomic_path
from rcc.io.zips import ARCHIVE_INDEX, MAX_ZIP_BYTES, Zip, damage_refused

FORMAT = 1
MAX_MEMBER_BYTES = 500 * MEGABYTE
FILE_NAME = r"^(\w[\w-]*/)*\w[\w.-]*\.(json|npz|png|gif|html|csv|txt|yaml)$"
"""What a run's files may be called. None can lead out of its folder."""

_KEEPING_NAN = pydantic.ConfigDict(ser_json_inf_nan="constants")


class ArchivedRun(pydantic.BaseModel):
    model_config = _KEEPING_NAN
    id: Annotated[str, pydantic.Field(pattern=r"^\w+$")]
    """As in the store where the run was first made."""
    kind: str
    name: str
    status: Literal["FINISHED", "FAILED", "KILLED"]
    start_time: int
    params: dict[str, str]
    tags: dict[str, str]
    metrics: list[tuple[str, float, int]]
    """Name, value and step."""
    files: list[Annotated[str, pydantic.Field(pattern=FILE_NAME)]]


class _Index(pydantic.BaseModel):
    model_config = _KEEPING_NAN
    format: int
    experiment: str
    runs: list[ArchivedRun]


@dataclass(frozen=True)
class ExperimentArchive:
    experiment: str
    runs: list[ArchivedRun]
    _zip: zipfile.ZipFile

    def files(self, run: ArchivedRun) -> dict[str, bytes]:
        return {name: self._zip.read(_member(run, name)) for name in run.files}


def write_archive(path: Path, experiment: str, runs: Iterable[tuple[ArchivedRun, Mapping[str, bytes]]]) -> None:
    """One run's files are in memory at a time."""
    with atomic_path(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        index = _Index(format=FORMAT, experiment=experiment, runs=[])
        for run, files in runs:
            index.runs.append(run)
            for name, content in files.items():
                archive.writestr(_member(run, name), content)
        archive.writestr(ARCHIVE_INDEX, index.model_dump_json())


@contextlib.contextmanager
def open_archive(path: Path) -> Iterator[ExperimentArchive]:
    """The archive, after every byte of it has been checked against its checksums."""
    with contextlib.ExitStack() as stack:
        with damage_refused(path):
            archive = stack.enter_context(Zip(path))
            index = _checked_index(archive)
        yield ExperimentArchive(index.experiment, index.runs, archive)


def _checked_index(archive: zipfile.ZipFile) -> _Index:
    sizes = {member.filename: member.file_size for member in archive.infolist()}
    if ARCHIVE_INDEX not in sizes:
        raise InputError(f"it has no {ARCHIVE_INDEX}, so `rcc export` did not write it; unpack it, and give the folder")
    require_size(sum(sizes.values()), MAX_ZIP_BYTES, "the unpacked archive")
    require_size(max(sizes.values()), MAX_MEMBER_BYTES, "its largest file")
    if damaged := archive.testzip():
        raise zipfile.BadZipFile(f"{damaged} fails its checksum")
    try:
        index = _Index.model_validate_json(archive.read(ARCHIVE_INDEX))
    except pydantic.ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(f"its {ARCHIVE_INDEX} is not valid ({place}: {first['msg']}); export it again") from None
    if index.format > FORMAT:
        raise InputError("it was written by a newer rcc; upgrade this one")
    for member in (_member(run, name) for run in index.runs for name in run.files):
        if member not in sizes:
            raise zipfile.BadZipFile(f"{member} is missing")
    return index


def _member(run: ArchivedRun, name: str) -> str:
    return f"runs/{run.id}/{name}"
