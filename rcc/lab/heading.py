"""What a report knows of its study besides the table: the name, the question, the settings and the own tasks."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from rcc.basics.errors import InputError
from rcc.basics.text_files import require_file
from rcc.io.study_record import SearchSettings
from rcc.lab.designs import Designs
from rcc.lab.resuming import parsed_study
from rcc.lab.searching.settings import parse_floor
from rcc.lab.searching.study_file import MAX_FILE_BYTES
from rcc.lab.study_record import settings_of
from rcc.options.derived import as_text, complete, set_in
from rcc.options.groups import FAMILY, Breeding, Choosing
from rcc.report.topic import Setup
from rcc.table import SEARCH
from rcc.tasks.task import Task
from rcc.tracking.connection import STORE_ERRORS
from rcc.tracking.searches import all_searches
from rcc.tracking.studies import STUDY_FILE, StudyFiles

_USUAL_TABLE = "designs"


@dataclass(frozen=True)
class Heading:
    name: str
    question: str
    setup: Setup


def heading_of(designs: Designs) -> Heading:
    """From the experiment's study file. A table named `designs` belongs to its folder, and to the study file there."""
    study = _study(designs)
    setup = Setup(_settings(designs, study), _own_tasks(designs))
    if designs.file and designs.file.stem != _USUAL_TABLE:
        return Heading(designs.file.stem, "", setup)
    name = designs.file.absolute().parent.name if designs.file else designs.title
    stated = {key: value for key, value in study.items() if isinstance(value, str)}
    return Heading(stated.get("name") or name or designs.title, stated.get("question", ""), setup)


def _settings(designs: Designs, study: dict[str, Any]) -> dict[tuple[str, str, int], SearchSettings]:
    known = designs.record.settings if designs.file else settings_of(all_searches(designs.dispatcher.store))
    found = {}
    for (task, arm, seed), rows in designs.rows.groupby(SEARCH):
        if settings := known.get(min(rows.get("search", [""]))) or _stated_for(arm, study):
            found[task, arm, seed] = settings
    return found


def _stated_for(arm: str, study: dict[str, Any]) -> SearchSettings | None:
    """For a table that came with its study's file alone. That says all only of an arm with no preset and no stages."""
    try:
        options = {
            name: value
            for name, value in complete(Breeding, study | (study["arms"][arm] or {})).items()
            if value is not None
        }
        if options.keys() & {"preset", "stages", "child_stages"}:
            return None
        return SearchSettings.model_validate(options | {"floor_percentile": parse_floor(options.get("floor"))[1]})
    except (InputError, KeyError, TypeError, ValueError):  # another study's file, or none
        return None


def _own_tasks(designs: Designs) -> dict[str, Task]:
    tasks = {}
    for environment in {each.environment for each in designs.declarations.values() if each.environment.task_code}:
        with suppress(InputError):  # code that the user has not named
            task = designs.dispatcher.tasks.declared(environment)
            if isinstance(task, Task) and environment.task in set(designs.rows["task"]):
                tasks[environment.task_code] = task
    return dict(sorted(tasks.items()))


def _study(designs: Designs) -> dict[str, Any]:
    try:
        return parsed_study(_study_file(designs))
    except (InputError, OSError, *STORE_ERRORS):
        return {}  # it is not worth losing the report for


def _study_file(designs: Designs) -> bytes:
    if designs.file:
        path = designs.file.with_name(STUDY_FILE)
        if designs.file.stem != _USUAL_TABLE or not path.exists():
            return designs.record.registrations[0].content if designs.record.registrations else b""
        require_file(path, MAX_FILE_BYTES)
        return path.read_bytes()
    latest = StudyFiles(designs.dispatcher.store).latest()
    return latest.read() if latest else b""


def choosing_options(designs: Designs) -> dict[str, str]:
    options = set_in(Choosing, designs.options)
    options |= {"task": designs.rows["task"].iloc[0]} if "task" in options else {}
    options["experiment"] = designs.dispatcher.site.experiment if designs.file else designs.title
    options["family"] = None if designs.family == FAMILY else designs.family
    order = ("table", "experiment", "task", "arm", "seeds", "search", "family")
    return {name: as_text(options[name]) for name in order if options.get(name) is not None}
