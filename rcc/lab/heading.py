"""What a report is called, which question it answers, and how a command line chooses its designs again."""

from dataclasses import dataclass

from rcc.basics.errors import InputError
from rcc.basics.text_files import require_file
from rcc.lab.designs import ChosenDesigns, Source
from rcc.lab.dispatcher import Dispatcher
from rcc.lab.resuming import parsed_study
from rcc.lab.searching.study_file import MAX_FILE_BYTES
from rcc.options import defaults
from rcc.tracking.connection import STORE_ERRORS
from rcc.tracking.schema import STUDY_FILE

_USUAL_TABLE = "designs"


@dataclass(frozen=True)
class Heading:
    name: str
    question: str = ""


def heading_of(dispatcher: Dispatcher, designs: ChosenDesigns) -> Heading:
    """From the experiment's study file. A table named `designs` belongs to its folder, and to the study file there."""
    if designs.file and designs.file.stem != _USUAL_TABLE:
        return Heading(designs.file.stem)
    name = designs.file.absolute().parent.name if designs.file else designs.title
    try:
        study = parsed_study(_study_file(dispatcher, designs))
    except (InputError, OSError, *STORE_ERRORS):
        study = {}  # a heading is not worth losing the report for
    stated = {key: value for key, value in study.items() if isinstance(value, str)}
    return Heading(stated.get("name") or name or designs.title, stated.get("question", ""))


def _study_file(dispatcher: Dispatcher, designs: ChosenDesigns) -> bytes:
    if designs.file:
        path = designs.file.with_name(STUDY_FILE)
        if designs.record.registrations and not path.exists():
            return designs.record.registrations[0].content
        require_file(path, MAX_FILE_BYTES)
        return path.read_bytes()
    run = next(dispatcher.store.finished("study"), None)
    return dispatcher.store.read(run, STUDY_FILE) if run else b""


def choosing_options(dispatcher: Dispatcher, source: Source, designs: ChosenDesigns, family: str) -> dict[str, str]:
    options = {
        "table": source.table,
        "experiment": dispatcher.site.experiment if source.table else designs.title,
        "task": None if source.task is None else designs.rows["task"].iloc[0],
        "arm": source.arm,
        "search": source.search,
        "family": None if family == defaults.FAMILY else family,
    }
    return {name: str(value) for name, value in options.items() if value is not None}
