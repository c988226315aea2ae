"""The data files of a user's code. Their contents enter its id, and while it runs it may read no others.

An id is needed before the code runs, so the files are those whose names the code holds. Python then reports each file
that the code opens, which catches a name that was computed, and a file that has changed since the id was taken.
"""

import functools
import gc
import hashlib
import os
import re
import sys
import threading
import time
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from types import FrameType
from typing import Any

from rcc.basics.errors import InputError
from rcc.user_code.members import LIBRARY_FILES, class_of, file_of, own_classes
from rcc.user_code.walk import Walk

_READS = re.compile(r"open|load|read|fromfile|genfromtxt|memmap|connect|File|Dataset")
_WRITES = re.compile(r"write|save|dump|to_(csv|json|parquet|pickle)|tofile|touch|FileHandler|basicConfig")
_WRITING_MODE = re.compile(r"[wax][bt+]*|r[bt]?\+b?")
_FOLDERS_DEEP = 3
_SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/usr/share", "/usr/lib", f"{sys.prefix}/share")
_NOT_DATA = tuple(os.path.realpath(folder) + os.sep for folder in (*LIBRARY_FILES, *_SYSTEM))
_LIBRARY_CACHES = {"__pycache__", ".cache", ".config", ".matplotlib"}
_READERS_OF_SOURCE = ("importlib", "zipimport", "linecache", "numba")

_last_digests: dict[Path, str] = {}
_written: set[Path] = set()
_running = threading.local()


class UndeclaredFileError(InputError):
    """No fault of the design at hand, so it stops the command."""


class DataFiles:
    """Those that some classes or instances name. `declared` attributes and the files `apart` are left out."""

    def __init__(self, *subjects: object, declared: Collection[str] = (), apart: Collection[Path] = ()) -> None:
        self._digests = {path: _digest(path) for path in _named_files(subjects, declared) if path not in apart}

    @property
    def identity(self) -> list[list[str]]:
        """What they add to an id: nothing if there are none. Folders are left out, so that a project can move."""
        return sorted([path.name, digest] for path, digest in self._digests.items())

    def watch(self, owner: str) -> "Watch":
        """`owner` is how an error calls the code, like "task Shove"."""
        for path in filter(os.path.isfile, self._digests):
            _digest(path)  # a worker may have cached what the file held before
        return Watch(owner, self._digests)


class Watch:
    """Enter it around each call of the user's code."""

    def __init__(self, owner: str, digests: dict[Path, str] | None = None) -> None:
        """Without `digests`, any file may be read."""
        self._owner, self._digests = owner, digests
        self._checked: set[tuple[Path, int, int]] = set()
        self._fault, self._since = "", time.time_ns()
        self.worlds: set[Path] = set()
        """The files that EvoGym read. An id holds a world by its voxels."""

    def __enter__(self) -> None:
        _listen()
        self._outer, _running.watch = getattr(_running, "watch", None), self

    def __exit__(self, *_: object) -> None:
        # Raised here and not at the opening, where the user's code might catch it.
        _running.watch = self._outer
        if self._fault:
            raise UndeclaredFileError(self._fault)

    def _note_reading(self, path: Path, opener: FrameType) -> None:
        status = path.stat()
        if (version := (path, status.st_mtime_ns, status.st_size)) in self._checked:
            return
        self._checked.add(version)
        callers = list(_packages_calling(opener))
        if "evogym" in callers:
            self.worlds.add(path)
        elif self._digests is None or set(callers) & set(_READERS_OF_SOURCE):
            return
        elif path in self._digests:
            if _digest(path) != self._digests[path]:
                self._fault = f"{path} changed while {self._owner} was in use; run the command again"
        elif path in _written or status.st_mtime_ns > self._since:
            return  # the code made it, perhaps through another program
        elif _digest(path) not in self._digests.values():  # on another machine, the file lies in another folder
            self._fault = (
                f"{self._owner} reads {path}, which its id does not cover; "
                f"add `data_files = [{str(path)!r}]` to its class"
            )


def _named_files(subjects: Iterable[object], declared: Collection[str]) -> set[Path]:
    texts, names, listed, folders = set[str](), set[str](), set[str](), {Path.cwd()}
    for subject in subjects:
        # An instance holds what its constructor read.
        walk = Walk.of(subject, declared if isinstance(subject, type) else (*declared, "__init__"))
        texts |= walk.texts
        names |= walk.names
        listed |= walk.open_files | _listed(subject)
        sources = [*walk.sources, *map(file_of, own_classes(subject))]
        folders |= {Path(source).parent for source in sources if os.path.isabs(source)}  # noqa: PTH117
    files = _files_at(listed, folders)
    # A name in code that also writes may be a log's, which would give it a new id at every run.
    writes = any(map(_WRITES.search, names)) or ("open" in names and any(map(_WRITING_MODE.fullmatch, texts)))
    if any(map(_READS.search, names)) and not writes:
        files |= {path for path in _files_at(texts, folders) if path.suffix != ".py" and _is_data(path)}
    return files


def _listed(subject: object) -> set[str]:
    listed = getattr(subject, "data_files", ())
    listed = [listed] if isinstance(listed, str | os.PathLike) else listed
    if not (isinstance(listed, list | tuple) and all(isinstance(each, str | os.PathLike) for each in listed)):
        raise InputError(f"`data_files` of {class_of(subject).__name__} is {listed!r:.60}; give a list of paths")
    return set(map(os.fspath, listed))


def _files_at(texts: set[str], folders: set[Path]) -> set[Path]:
    """The files that these texts name, alone or joined, from any of the folders."""
    parts = {text for text in texts if text.isprintable() and text.strip("./\\")}
    parts |= {os.path.expanduser(part) for part in parts} | {part.lstrip("/\\") for part in parts}  # noqa: PTH111
    files: set[Path] = set()
    for _ in range(_FOLDERS_DEEP):
        paths = {folder / part for folder in folders for part in parts}
        files |= {path.resolve() for path in filter(os.path.isfile, paths)}
        folders = set(filter(os.path.isdir, paths)) - folders
    return files


def _is_data(path: Path) -> bool:
    return not (str(path).startswith(_NOT_DATA) or _LIBRARY_CACHES & set(_outside_the_folder(path)))


def _outside_the_folder(path: Path) -> tuple[str, ...]:
    return (path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).parts


def _digest(path: Path) -> str:
    content = hashlib.sha256()
    try:
        with path.open("rb") as file:
            while block := file.read(2**20):
                content.update(block)
    except OSError as error:
        raise InputError(f"the data file {path} cannot be read ({error.strerror}); check its permissions") from None
    if _last_digests.setdefault(path, digest := content.hexdigest()) != digest:
        _last_digests[path] = digest
        _empty_caches()
    return digest


def _empty_caches() -> None:
    """What a user's function keeps with `functools.cache` cannot be seen, and may be a file's old contents."""
    cached = type(functools.cache(print))
    for each in gc.get_objects():
        code = getattr(getattr(each, "__wrapped__", None), "__code__", None) if type(each) is cached else None
        if code and not code.co_filename.startswith(LIBRARY_FILES):
            each.cache_clear()


def _packages_calling(frame: FrameType | None) -> Iterator[str]:
    """The libraries between the opening of a file and the user's code that led to it."""
    while frame and frame.f_code.co_filename.startswith(LIBRARY_FILES):
        if (package := str(frame.f_globals.get("__name__")).partition(".")[0]) == "rcc":
            return
        yield package
        frame = frame.f_back


@functools.cache
def _listen() -> None:
    """A hook cannot be taken away, so it is added only once a user's code runs."""

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or not (watch := getattr(_running, "watch", None)) or isinstance(arguments[0], int):
            return
        _running.watch = None
        try:
            path = Path(os.path.realpath(os.fsdecode(arguments[0])))
            if arguments[2] & (os.O_WRONLY | os.O_CREAT):
                _written.add(path)
            elif os.path.isfile(path) and _is_data(path):  # noqa: PTH113
                watch._note_reading(path, sys._getframe(1))
        finally:
            _running.watch = watch

    sys.addaudithook(hear)
