"""Commands that work when pasted into the terminal that printed them."""

import hashlib
import shlex
from collections.abc import Sequence
from pathlib import Path

from rcc.tracking.connection import current_uri, database_of
from rcc.tracking.schema import COMMAND, FILE_HASH, FOLDER, RESUME
from rcc.tracking.store import Run, Store

_STUDY_FILE = 2
"""Its place in `rcc study FILE`."""


def command_on(store: Store, words: Sequence[str], folder: Path | None = None) -> str:
    """The command for this experiment of this store, to be run in `folder` if one is given."""
    command = shlex.join([*words, "--experiment", store.experiment])
    database = store.connection.database
    # The address of a server or another database may hold a password, and does not depend on the folder.
    if database and (folder or database != database_of(current_uri())):
        command = f"MLFLOW_TRACKING_URI={shlex.quote(store.connection.uri)} {command}"
    return f"(cd {shlex.quote(str(folder))} && {command})" if folder else command


def search_command(stored: str) -> list[str]:
    """The words of a stored command, if it is one that runs a search. An archive from elsewhere may hold any text."""
    try:
        words = shlex.split(stored)
    except ValueError:
        return []
    return words if words[:2] == ["rcc", "codesign"] or (words[:2] == ["rcc", "study"] and words[2:]) else []


class ResumeCommands:
    """For the searches of one experiment."""

    def __init__(self, store: Store) -> None:
        self._store, self._studies = store, list(store.finished("study"))

    def of(self, search: Run) -> str | None:
        """None for a search that only a program or an import can go on with."""
        tags = search.data.tags
        words = search_command(tags[RESUME] if RESUME in tags else _from_release_1(search))
        if not words:
            return None
        started_in = Path(tags.get(FOLDER, "."))
        folder = started_in if started_in.is_dir() else Path.cwd()
        if words[1] == "study":
            words[_STUDY_FILE] = self._study_file(search, folder, words[_STUDY_FILE])
        # Only files and a user's modules are looked for in the folder.
        is_local = words[1] == "study" or any(set(word) & set(".:") and not _is_number(word) for word in words)
        return command_on(self._store, words, folder if is_local and not folder.samefile(".") else None)

    def _study_file(self, search: Run, folder: Path, name: str) -> str:
        """The file as it was given, or the store's copy if that has since been edited, moved or lost."""
        path = folder / name
        digest = hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
        if any(study.data.tags[FILE_HASH] == digest for study in self._studies):
            return name
        earlier = (study for study in self._studies if study.info.start_time <= search.info.start_time)
        copies = (Path(study.info.artifact_uri.removeprefix("file://"), "study.yaml") for study in earlier)
        return next((str(copy) for copy in copies if copy.is_file()), name)


def _from_release_1(search: Run) -> str:
    """It did not record how many generations were asked for, until the search had finished."""
    command, finished_at = search.data.tags.get(COMMAND, ""), search.data.tags.get("generations")
    return f"{command} --generations {finished_at}" if finished_at and command.startswith("rcc codesign") else command


def _is_number(word: str) -> bool:
    return word.replace(".", "", 1).isdigit()
