"""The files that commands write for a user: a body, with its gaits and its policy."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from rcc.basics.errors import InputError
from rcc.io.files import write_atomically
from rcc.io.readers import read_bodies
from rcc.io.writers import write_npz, write_world_json
from rcc.lab.dispatcher import Dispatcher
from rcc.procedure import Result
from rcc.report.display import Displayed
from rcc.report.document import Block, Line
from rcc.tracking.reports import record_files
from rcc.values.body import Body

_BODY = "body.npz"


@dataclass(frozen=True, repr=False)
class Written(Displayed):
    """What `export` and `render` give."""

    files: list[str]

    def blocks(self) -> Iterator[Block]:
        return (Line(f"Wrote {name}") for name in self.files)


def require_folder_for(body: Body, folder: Path) -> None:
    """One body's files must not end up beside another's."""
    if folder.is_file():
        raise InputError(f"{folder} is a file, not a folder; choose another place")
    if (folder / _BODY).exists() and read_bodies(folder / _BODY) != [body]:
        raise InputError(f"{folder} holds the files of another design than {body.id}; name another folder with --out")


def summary_of(result: Result) -> str:
    return f"Design {result.body.id}: {result.summary} ({result.declaration.id})."


def write_files(folder: Path, files: Mapping[str, bytes]) -> list[Path]:
    for name, content in files.items():
        write_atomically(folder / name, content)
    return [folder / name for name in files]


def write_body_with(body: Body, files: Mapping[str, bytes], folder: Path) -> list[Path]:
    write_npz(body, folder / _BODY)
    write_world_json(body, folder / "body.json")
    return [folder / _BODY, folder / "body.json", *write_files(folder, files)]


def written(dispatcher: Dispatcher, kind: str, title: str, paths: list[Path]) -> Written:
    """Under `mlflow run` the working directory may be a temporary clone, so the files go to the run too."""
    if dispatcher.site.project_run:
        record_files(dispatcher.store, kind, f"{kind} of {title}", {path.name: path.read_bytes() for path in paths})
        paths = [path.absolute() for path in paths]  # the user's own folder is another
    return Written([str(path) for path in paths])
