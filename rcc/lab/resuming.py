"""Commands that work when pasted into the terminal that printed them."""

import hashlib
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

from rcc.basics import shell
from rcc.basics.errors import InputError
from rcc.basics.text_files import decode_text
from rcc.io.study_record import parse_study
from rcc.lab.own_tasks import is_task_file
from rcc.tracking.connection import STORE_ERRORS, current_uri, database_of
from rcc.tracking.searches import Search
from rcc.tracking.store import Store
from rcc.tracking.studies import STUDY_FILE, StudyFile, StudyFiles

_FILE = 2
"""Its place in `rcc study FILE`."""
_CODE = re.compile(r"[^\W\d][\w.]*:[^\W\d]\w*")
"""How a user's task, family or searcher is named."""


def command_on(store: Store, words: Sequence[str], folder: Path | None = None) -> str:
    """The command for this experiment of this store, to be run in `folder` if one is given."""
    command = shell.join([*words, "--experiment", store.experiment])
    database = store.connection.database
    # The address of a server or another database may hold a password, and does not depend on the folder.
    if database and (folder or database != database_of(current_uri())):
        command = shell.with_variable("MLFLOW_TRACKING_URI", store.connection.uri, command)
    return shell.in_folder(folder, command) if folder else command


def search_command(stored: str) -> list[str]:
    """The words of a stored command, if it is one that runs a search. An archive from elsewhere may hold any text."""
    try:
        words = shlex.split(stored)
    except ValueError:
        return []
    return words if words[:2] == ["rcc", "codesign"] or (words[:2] == ["rcc", "study"] and words[2:]) else []


def parsed_study(content: bytes) -> dict[str, Any]:
    """A study's file as it stands, with nothing loaded that it names. Empty if it is no study."""
    try:
        study = parse_study(decode_text(content))
    except InputError:
        return {}
    return study if isinstance(study, dict) else {}


class ResumeCommands:
    """For the searches of one experiment."""

    def __init__(self, store: Store) -> None:
        self._store, self._studies = store, StudyFiles(store)
        self._code: dict[str, list[str]] = {}

    def of(self, search: Search) -> str | None:
        """None for a search that only a program or an import can go on with."""
        words = search_command(search.resume)
        if not words:
            return None
        folder, fetching = _folder(search), ""
        if words[1] == "study" and (study := self._studies.of(search, _digest(folder / words[_FILE]))):
            words[_FILE], fetching = _study_file(study, folder, words[_FILE])
        elif (at := _task_file(words)) and not (folder / words[at]).is_file():
            words[at] = search.task
        # Only files and a user's modules are looked for in the folder.
        is_local = words[1] == "study" or any(set(word) & set(".:") and not _is_number(word) for word in words)
        return fetching + command_on(self._store, words, folder if is_local and not folder.samefile(".") else None)

    def portable(self, search: Search) -> str:
        """The command as another store should keep it, without the folders of this machine."""
        words = search_command(search.resume)
        if at := _FILE if words[1:2] == ["study"] else _task_file(words):
            words[at] = PureWindowsPath(words[at]).name  # it takes both kinds of slash
        return shlex.join(words)

    def code_of(self, search: Search) -> list[str]:
        """The users' tasks, families and searchers that its command names, itself or in its study's file."""
        words = search_command(search.resume)
        named = list(_code_in(words))
        if words[1:2] == ["study"] and (study := self._studies.of(search, _digest(_folder(search) / words[_FILE]))):
            if study.run_id not in self._code:
                self._code[study.run_id] = list(_code_in(_settings(study)))
            named = self._code[study.run_id]
        return sorted(set(named))


def _settings(study: StudyFile) -> dict[str, Any]:
    try:
        settings = parsed_study(study.read())
    except STORE_ERRORS:  # the file is lost, and so no command can run it
        return {}
    return {key: value for key, value in settings.items() if key not in ("name", "question")}


def _folder(search: Search) -> Path:
    return search.folder if search.folder.is_dir() else Path.cwd()


def _study_file(study: StudyFile, folder: Path, name: str) -> tuple[str, str]:
    """The file as it was given, or else the store's copy; and what must be run first, to fetch that from a server."""
    if _digest(folder / name) == study.sha256:
        return name, ""
    if study.path:
        return str(study.path) if study.path.is_file() else name, ""
    place = folder / f"study-{study.run_id[:8]}"
    words = ["mlflow", "artifacts", "download", "-r", study.run_id, "-a", STUDY_FILE, "-d", str(place)]
    return str(place / STUDY_FILE), shell.in_turn([shell.join(words), ""])


def _task_file(words: list[str]) -> int | None:
    """Its place in `rcc codesign --task FILE`."""
    places = (at for at in range(1, len(words)) if words[at - 1] == "--task")
    return next((at for at in places if is_task_file(words[at])), None)


def _code_in(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _code_in(each)
    elif isinstance(value, str):
        yield from _CODE.findall(value)


def _digest(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None


def _is_number(word: str) -> bool:
    return word.replace(".", "", 1).isdigit()
