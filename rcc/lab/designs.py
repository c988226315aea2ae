"""Which designs a command works on: those of a file, or else of the experiment, narrowed by task, arm and search."""

import hashlib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from rcc.analysis.declarations import Declarations
from rcc.analysis.results import Unsupported
from rcc.basics.errors import InputError
from rcc.io.foreign_tables import read_any_table
from rcc.io.study_record import StudyRecord
from rcc.lab.dispatcher import Dispatcher
from rcc.lab.fouls import examine
from rcc.lab.study_record import record_beside, tasks_in
from rcc.table import DesignTable
from rcc.tasks.environment import TaskLike
from rcc.tracking.designs import load_table
from rcc.tracking.schema import EXPERIMENT

_NAMES_SHOWN = 12


@dataclass(frozen=True)
class Source:
    table: Path | None = None
    task: TaskLike | None = None
    arm: str | None = None
    search: str | None = None


@dataclass(eq=False, kw_only=True)
class ChosenDesigns(DesignTable):
    """A design table that knows where it came from."""

    title: str
    """The name of the file or of the experiment."""
    file: Path | None
    whole: DesignTable | None = None
    """All the designs of that file or experiment."""
    record: StudyRecord = field(default_factory=StudyRecord)
    """What lies beside the file."""

    @property
    def origin(self) -> str:
        """The same for any two commands that read the same designs."""
        return hashlib.sha256(self.file.read_bytes()).hexdigest() if self.file else EXPERIMENT

    def require_one_task(self, subject: str) -> None:
        if len(tasks := sorted(set(self.rows["task"]))) > 1:
            raise InputError(f"{subject} needs one task, and {self.title} has {', '.join(tasks)}; give --task")

    def require_comparable(self, indices: Iterable[int], *columns: str) -> None:
        """Refuse to rank or pool these rows if, within a task, a column mixes declarations."""
        declarations = Declarations(self.declarations)
        for _, rows in self.rows.loc[list(indices)].groupby("task"):
            try:
                declarations.require_uniform(rows, *(name for name in columns if name in rows and rows[name].count()))
            except Unsupported as cause:
                raise InputError(f"{cause}, so the designs cannot be compared; choose some with --arm") from None


def choose_designs(dispatcher: Dispatcher, source: Source) -> ChosenDesigns:
    """For ranking and for statistics: a score that came from a breach or a blow-up is blank."""
    designs = recorded_designs(dispatcher, source)
    examine(dispatcher, designs)
    return designs.without_fouls()


def recorded_designs(dispatcher: Dispatcher, source: Source) -> ChosenDesigns:
    """With every number as it was stored."""
    record = StudyRecord()
    if source.table:
        table, title, record = read_any_table(source.table), source.table.name, record_beside(source.table)
        for declaration, kept in tasks_in(record).items():
            dispatcher.tasks.offer(declaration, kept.files)
    else:
        store = dispatcher.open_store(create=False)
        table, title = load_table(store), store.experiment
    rows = table.rows
    if rows.empty:
        raise InputError(f"{title} holds no designs; run `rcc codesign` or `rcc import`, or name another")
    task = _task_name(dispatcher, source.task, rows)
    for column, value in (("task", task), ("arm", source.arm), ("search", source.search)):
        if value is not None:
            found = sorted(set(rows.get(column, ())))
            if value not in found:
                listed = ", ".join(found[:_NAMES_SHOWN]) or "none"
                raise InputError(f"{title} has no {column} {value!r}; it has {listed}")
            rows = rows[rows[column] == value]
    return ChosenDesigns(
        rows.reset_index(drop=True),
        table.declarations,
        table.with_files,
        title=title,
        file=source.table,
        whole=table,
        record=record,
    )


def _task_name(dispatcher: Dispatcher, task: TaskLike | None, rows: pd.DataFrame) -> str | None:
    """A plain name needs no task behind it. A file or a class is loaded, and then serves for new scores too."""
    is_name = isinstance(task, str) and (task in set(rows["task"]) or not ({".", ":"} & set(task)))
    if task is None or is_name:
        return unicodedata.normalize("NFC", task) if isinstance(task, str) else None
    return dispatcher.tasks.given(task).task
