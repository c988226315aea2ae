"""A run's files, in a folder on this machine or wherever else MLflow keeps them."""

import re
from functools import partial
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from rcc.basics.scratch import scratch_folder
from rcc.tracking.access.calls import Persistent, StoreError
from rcc.tracking.run import Files


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path

    def write(self, files: Files) -> None:
        for name, content in files.items():
            (path := self._inside(name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)

    def read(self, name: str) -> bytes:
        try:
            return self._inside(name).read_bytes()
        except OSError as error:
            raise StoreError(str(error)) from error

    def read_all(self) -> Files:
        if not self._path.is_dir():
            raise StoreError(f"the folder {self._path} is missing")
        names = (path.relative_to(self._path).as_posix() for path in self._path.rglob("*") if path.is_file())
        return {name: self.read(name) for name in names}

    def top_names(self) -> set[str]:
        return {path.name for path in self._path.iterdir()} if self._path.is_dir() else set()

    def _inside(self, name: str) -> Path:
        if PurePath(name).anchor or ".." in PurePath(name).parts:
            raise StoreError(f"{name!r} is not the name of a file within a run")
        return self._path / name


class RemoteFolder:
    """MLflow's client remembers where a run's files are by the run's id, which fails for a moved or copied store."""

    def __init__(self, location: str, uri: str) -> None:
        self._files: Any = Persistent(partial(_repository, location, uri))

    def write(self, files: Files) -> None:
        with scratch_folder() as folder:
            Folder(folder).write(files)
            self._files.log_artifacts(str(folder))

    def read(self, name: str) -> bytes:
        with scratch_folder() as folder:
            return Path(self._files.download_artifacts(name, str(folder))).read_bytes()

    def read_all(self) -> Files:
        with scratch_folder() as folder:
            return Folder(Path(self._files.download_artifacts("", str(folder)))).read_all()

    def top_names(self) -> set[str]:
        return {each.path for each in self._files.list_artifacts("")}


def folder_at(location: str, uri: str) -> Folder | RemoteFolder:
    """`uri` is the store's."""
    return Folder(local_path(location)) if is_local(location) else RemoteFolder(location, uri)


def is_local(location: str) -> bool:
    """Whether it is a plain path, or a file's address that names no host."""
    return location.startswith("file:///") or not re.match(r"[a-z][\w+.-]+:", location, re.IGNORECASE)


def local_path(location: str) -> Path:
    """Where MLflow keeps the files of a location. It takes %41 for A even in a plain path."""
    return Path(url2pathname(urlsplit(location).path if location.startswith("file:") else location))


def _repository(location: str, uri: str) -> Any:
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

    return get_artifact_repository(location, tracking_uri=uri)
