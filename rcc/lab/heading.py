"""What a report knows of its study besides the table: the name, the question, the settings and the own tasks."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from rcc.basics.errors import InputError
from rcc.basics.text_files import require_file
from rcc.lab.designs import Designs
from rcc.lab.resuming import parsed_study
from rcc.lab.searching.study_file import MAX_FILE_BYTES
from rcc.options.derived import as_text, complete, set_in
from rcc.options.groups import FAMILY, Breeding, Choosing
from rcc.report.topic import Setup
from rcc.tasks.task import Task
from rcc.tracking.connection import STORE_ERRORS
from rcc.tracking.searches import stored_searches
from rcc.tracking.studies import STUDY_FILE, StudyFiles

_USUAL_TABLE = "designs"


@dataclass(frozen=True)
class Heading:
    name: str
    question: str = ""


def heading_of(designs: Designs) -> Heading:
    """From the experiment's study file. A table named `designs` belongs to its folder, and to the study file there."""
    if designs.file and designs.file.stem != _USUAL_TABLE:
        return Heading(designs.file.stem)
    name = designs.file.absolute().parent.name if designs.file else designs.title
    stated = {key: value for key, value in _study(designs).items() if isinstance(value, str)}
    return Heading(stated.get("name") or name or designs.title, stated.get("question", ""))


def setup_of(designs: Designs) -> Setup:
    """A search that ran in this store has its settings on record. Any other has those that its study's file gives."""
    store, study = None if designs.file else designs.dispatcher.store, _study(designs)
    ran = {(each.task, each.arm): each for each in stored_searches(store).values()} if store else {}
    settings = {}
    for task, arm in designs.rows.groupby(["task", "arm"]).groups:
        if (search := ran.get((task, arm))) and not search.identity.is_import:
            settings[task, arm] = search.identity.settings | {"total_steps": search.total_steps}
        elif stated := _stated_for(arm, study):
            settings[task, arm] = stated
    tasks = {}
    for environment in {each.environment for each in designs.declarations.values() if each.environment.task_code}:
        with suppress(InputError):  # code that the user has not named
            task = designs.dispatcher.tasks.declared(environment)
            if isinstance(task, Task) and environment.task in set(designs.rows["task"]):
                tasks[environment.task_code] = task
    return Setup(settings, dict(sorted(tasks.items())))


def _stated_for(arm: str, study: dict[str, Any]) -> dict[str, Any] | None:
    try:
        options = complete(Breeding, study | (study["arms"][arm] or {}))
        if options["preset"]:  # its values are in the store alone, and may have been tuned since
            return None
        later = options["stages"] if options["child_stages"] is None else options["child_stages"]
        options |= {"stages": as_text(options["stages"] or ()), "child_stages": as_text(later or ())}
        floor = options["floor"] or ""
        return options | {"floor_percentile": float(floor[1:]) if floor.startswith("p") else None}
    except (InputError, KeyError, TypeError, ValueError):  # another study's file, or none
        return None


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
    order = ("table", "experiment", "task", "arm", "search", "family")
    return {name: str(options[name]) for name in order if options.get(name) is not None}
