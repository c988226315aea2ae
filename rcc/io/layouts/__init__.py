"""The folders that searches and trainings leave behind, in which a reward lies apart from its body.

Each module here is one layout, and is found by being here. It has two functions:

    matches(folder: Path, reading: Reading) -> bool
    read(folder: Path, reading: Reading) -> Iterable[DesignRecord]

The first that matches, in the order of the alphabet, reads the whole folder. The functions below are for them to share.
"""

from pathlib import Path

from rcc.basics.errors import located
from rcc.basics.text_files import read_text
from rcc.io.files import MAX_BODY_BYTES, entries


def structure_files(folder: Path) -> list[Path]:
    return [path for path in entries(folder / "structure") if path.suffix.lower() == ".npz"]


def controller_count(folder: Path) -> int:
    return sum(path.suffix.lower() in (".zip", ".pt", ".pth", ".pkl") for path in folder.glob("*/*"))


def text_if_written(path: Path) -> str:
    """Empty if the file is missing: a run that was stopped has not written its last rewards."""
    with located(path):
        return read_text(path, MAX_BODY_BYTES) if path.exists() and path.stat().st_size else ""
