"""What a study needs besides its rows to go on elsewhere, and the file in which that travels beside a design table.

It is all data. Nothing in it is ever run.
"""

import base64
from pathlib import Path
from typing import Annotated, Any

import pydantic

from rcc.basics.errors import InputError
from rcc.basics.yaml_files import parse_yaml
from rcc.io.companions import UNUSABLE, companion_files, companion_of, read_companion
from rcc.io.experiment_archive import FILE_NAME
from rcc.options import groups

_SUBJECT = "study"
_TEXT_KEYS = ("name", "question", "arms", "tasks", "family", "shape", "seeds")

_Bytes = Annotated[
    bytes,
    pydantic.BeforeValidator(lambda value: base64.b64decode(value) if isinstance(value, str) else value),
    pydantic.PlainSerializer(lambda value: base64.b64encode(value).decode()),
]
_SearchId = Annotated[str, pydantic.Field(pattern=r"^s[0-9a-f]{10}$")]


def parse_study(text: str) -> Any:
    """What a study file holds. Names, shapes and seeds are read as they were typed."""
    return parse_yaml(text, _TEXT_KEYS)


class Registration(pydantic.BaseModel):
    """One version of a study's file."""

    name: str
    sha256: Annotated[str, pydantic.Field(pattern=r"^[0-9a-f]{64}$")]
    recorded: pydantic.AwareDatetime
    after_data: bool
    thresholds: dict[str, Any]
    searches: list[_SearchId] = []
    tasks: dict[str, str] = {}
    """The id of the world and code that each of its task files stood for, by the file's name as the study gives it."""
    content: _Bytes = b""
    """The file. It is read from a store only in order to travel."""


class KeptTask(pydantic.BaseModel):
    """A user's own task, as a store keeps it."""

    run: Annotated[str, pydantic.Field(pattern=r"^\w+$")]
    """The id of its run, in the store where that was first made."""
    environment: dict[str, Any]
    files: dict[Annotated[str, pydantic.Field(pattern=FILE_NAME)], _Bytes]


class PlannedSearch(pydantic.BaseModel):
    task: str
    arm: str
    seed: Annotated[int, pydantic.Field(ge=0, le=groups.MAX_SEED)]
    selection: str
    last_generation: pydantic.NonNegativeInt | None
    resume: str
    """The command that goes on with it, if one does."""
    total_steps: pydantic.PositiveInt | None = None


_Stages = Annotated[str, pydantic.Field(pattern=r"^(\d{1,12}x\d{1,12}(,|$))*$")]


class SearchSettings(pydantic.BaseModel):
    """How a search ran, as far as its rows and their declarations do not say."""

    mutation_rate: float
    population: pydantic.PositiveInt
    floor_percentile: float | None = None
    founders: int | None = None
    first_bodies: str = ""
    child_steps: int | None = None
    stages: _Stages = ""
    child_stages: _Stages = ""
    total_steps: int | None = None


class StudyRecord(pydantic.BaseModel):
    registrations: list[Registration] = []
    """The newest first."""
    first_design: pydantic.AwareDatetime | None = None
    """When it was made. Thresholds that were recorded later, on whichever machine, are not pre-registered."""
    tasks: list[KeptTask] = []
    searches: dict[_SearchId, PlannedSearch] = {}
    settings: dict[_SearchId, SearchSettings] = {}


def record_files(record: StudyRecord, table: Path) -> dict[Path, bytes]:
    return companion_files(companion_of(table, _SUBJECT), record.model_dump(mode="json", exclude_defaults=True), 1)


def read_record(table: Path) -> StudyRecord:
    """What lies beside a table. Empty if nothing does."""
    try:
        return StudyRecord.model_validate(read_companion(table, _SUBJECT) or {})
    except pydantic.ValidationError:
        raise InputError(f"{companion_of(table, _SUBJECT)}: {UNUSABLE}") from None
