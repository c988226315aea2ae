"""What a report is called, which question it answers, and how a command line chooses its designs again."""

from dataclasses import dataclass

import yaml

from rcc import defaults
from rcc.errors import InputError
from rcc.experiment.dispatcher import Dispatcher
from rcc.experiment.source import ChosenDesigns, Source
from rcc.experiment.study_file import MAX_FILE_BYTES
from rcc.io.files import read_text
from rcc.tracking.connection import STORE_ERRORS

_USUAL_TABLE = "designs"
_STUDY_FILE = "study.yaml"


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
        study = yaml.safe_load(_study_text(dispatcher, designs))
    except (InputError, OSError, ValueError, RecursionError, yaml.YAMLError, *STORE_ERRORS):
        study = None  # a heading is not worth losing the report for
    stated = {key: value for key, value in study.items() if isinstance(value, str)} if isinstance(study, dict) else {}
    return Heading(stated.get("name") or name or designs.title, stated.get("question", ""))


def _study_text(dispatcher: Dispatcher, designs: ChosenDesigns) -> str:
    if designs.file:
        return read_text(designs.file.with_name(_STUDY_FILE), MAX_FILE_BYTES)
    run = next(dispatcher.store.finished("study"), None)
    return dispatcher.store.read(run, _STUDY_FILE).decode("utf-8-sig") if run else ""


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
