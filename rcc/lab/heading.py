"""What a report is called, which question it answers, and how a command line chooses its designs again."""

from dataclasses import dataclass

from rcc.basics.errors import InputError
from rcc.basics.text_files import require_file
from rcc.lab.designs import Designs
from rcc.lab.resuming import parsed_study
from rcc.lab.searching.study_file import MAX_FILE_BYTES
from rcc.options.derived import set_in
from rcc.options.groups import FAMILY, Choosing
from rcc.tracking.connection import STORE_ERRORS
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
    try:
        study = parsed_study(_study_file(designs))
    except (InputError, OSError, *STORE_ERRORS):
        study = {}  # a heading is not worth losing the report for
    stated = {key: value for key, value in study.items() if isinstance(value, str)}
    return Heading(stated.get("name") or name or designs.title, stated.get("question", ""))


def _study_file(designs: Designs) -> bytes:
    if designs.file:
        path = designs.file.with_name(STUDY_FILE)
        if designs.record.registrations and not path.exists():
            return designs.record.registrations[0].content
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
