"""The designs that a command works on, and how they get the scores that it needs."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from rcc.analysis.declarations import Declarations
from rcc.analysis.results import Unsupported
from rcc.basics.errors import InputError
from rcc.io.study_record import StudyRecord
from rcc.io.tables import read_any_table
from rcc.lab.dispatcher import Dispatcher, Job
from rcc.lab.fouls import examine, foul_notes
from rcc.lab.placement import Placement
from rcc.lab.procedures import Options, Procedures
from rcc.lab.study_record import record_beside, tasks_in
from rcc.options.seeds import SeedList
from rcc.procedure import Procedure
from rcc.table import RETRAINED, SEARCH, DesignTable, competence, declaration_column, fresh
from rcc.tasks.own import TaskLike
from rcc.tracking.designs import load_table
from rcc.tracking.reports import EXPERIMENT
from rcc.tracking.upgrade import mark_trained_afterwards

_NAMES_SHOWN = 12


@dataclass(eq=False, kw_only=True)
class Designs(DesignTable):
    """Those of a file, or else of the experiment, narrowed by task, arm and search."""

    dispatcher: Dispatcher
    options: Options
    """The command's."""
    procedures: Procedures
    placement: Placement
    title: str
    """The name of the file or of the experiment."""
    whole: DesignTable
    """All the designs of that file or experiment."""
    record: StudyRecord
    """What lies beside the file."""
    _replaced: list[str] = field(default_factory=list)

    @classmethod
    def chosen(cls, dispatcher: Dispatcher, options: Options, *, as_recorded: bool = False) -> "Designs":
        """A score from a breach or a blow-up is blank, unless they are wanted `as_recorded`, and not for ranking."""
        if file := options.get("table"):
            whole, title, record = read_any_table(file), file.name, record_beside(file)
            mark_trained_afterwards(whole)
            for declaration, kept in tasks_in(record).items():
                dispatcher.tasks.offer(declaration, kept.files)
        else:
            store = dispatcher.open_store(create=False)
            whole, title, record = load_table(store), store.experiment, StudyRecord()
        if whole.rows.empty:
            raise InputError(f"{title} holds no designs; run `rcc codesign` or `rcc import`, or name another")
        table = DesignTable(_narrowed(dispatcher, whole.rows, title, options), whole.declarations, whole.with_files)
        if not as_recorded:
            examine(dispatcher, table, may_repeat=options.get("measure", True))
            table = table.without_fouls()
        return cls(
            **vars(table),
            dispatcher=dispatcher,
            options=options,
            procedures=Procedures(table, options, dispatcher.tasks, whole),
            placement=Placement(dispatcher, whole, is_file=bool(file)),
            title=title,
            whole=whole,
            record=record,
        )

    @property
    def file(self) -> Path | None:
        return self.options.get("table")

    @property
    def origin(self) -> str:
        """The same for any two commands that read the same designs."""
        return hashlib.sha256(self.file.read_bytes()).hexdigest() if self.file else EXPERIMENT

    @property
    def family(self) -> str:
        """The first that the command works on."""
        return self.procedures.families[0]

    @property
    def notes(self) -> list[str]:
        """What a report on these rows must say about their scores."""
        return self._seeds_left_out() + self._replaced + foul_notes(self)

    def _seeds_left_out(self) -> list[str]:
        """A reader must be told, since any result can be had by dropping seeds."""
        if not (seeds := self.options.get("seeds")):
            return []
        alike = self.whole.rows.merge(self.rows[["task", "arm"]].drop_duplicates())
        others = SeedList(sorted(set(alike["seed"]) - set(seeds)))
        return [f"Only some seeds were chosen: {seeds.text}. This leaves out {others.text}."] if others else []

    @property
    def is_at_other_settings(self) -> bool:
        """Whether the options ask for other measurements than these rows' searches made."""
        return self.procedures.changes_measurement and not all(
            self.placement.is_as_searched(search, self.procedures.measuring(indices[0], self.family).declaration)
            for search, indices in self.rows.groupby(SEARCH).groups.items()
        )

    def complete(self, column: str, wanted: Mapping[int, Procedure], label: str = "", apart: bool = False) -> None:
        """Give these rows their procedures' scores, unless they have them. `apart` keeps them out of the designs."""
        if column not in self.rows:
            self.rows[column] = float("nan")
        lacking, undeclared = defaultdict(list), 0
        for index, procedure in wanted.items():
            row = self.rows.loc[index]
            has_score, declared_as = pd.notna(row[column]), row.get(declaration_column(column), "")
            if not has_score or declared_as != procedure.declaration.id:
                lacking[Job(self.body(index), procedure)].append(index)
                undeclared += has_score and not declared_as
        if undeclared:
            self._replaced.append(
                f"{undeclared} of the table's {column} values were replaced by new ones: they have no declaration, "
                "so they could not be compared with those that had to be computed."
            )
        columns = dict.fromkeys(lacking, None if apart else column)
        self.placement.fill(label or column, columns, lambda job, found: self.put(lacking[job], column, found.score))

    def measure(self, indices: Iterable[int], family: str, *, at_fresh_restarts: bool = False) -> None:
        indices, procedures = list(indices), self.procedures
        column = fresh(family) if at_fresh_restarts else competence(family)
        takes_any_score = not procedures.changes_measurement and not procedures.has_own_code(family)
        if not (takes_any_score and column in self.rows and self.rows.loc[indices, column].notna().all()):
            procedure_for = procedures.fresh_measuring if at_fresh_restarts else procedures.measuring
            self.complete(column, {index: procedure_for(index, family) for index in indices})

    def retrain(self, indices: Iterable[int]) -> None:
        self.complete(RETRAINED, {index: self.procedures.retraining(index) for index in indices})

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


def _narrowed(dispatcher: Dispatcher, rows: pd.DataFrame, title: str, options: Options) -> pd.DataFrame:
    task, seeds = _task_name(dispatcher, options.get("task"), rows), options.get("seeds") or [None]
    wanted = {"task": [task], "arm": [options.get("arm")], "seed": seeds, "search": [options.get("search")]}
    for column, values in wanted.items():
        if None not in values:
            found = sorted(set(rows.get(column, ())))
            if absent := [value for value in values if value not in found]:
                listed = ", ".join(map(str, found[:_NAMES_SHOWN])) + ", ..." * (len(found) > _NAMES_SHOWN)
                raise InputError(f"{title} has no {column} {absent[0]!r}; it has {listed or 'none'}")
            rows = rows[rows[column].isin(values)]
    return rows.reset_index(drop=True)


def _task_name(dispatcher: Dispatcher, task: TaskLike | None, rows: pd.DataFrame) -> str | None:
    """A plain name needs no task behind it. A file or a class is loaded, and then serves for new scores too."""
    is_name = isinstance(task, str) and (task in set(rows["task"]) or not ({".", ":"} & set(task)))
    if task is None or is_name:
        return unicodedata.normalize("NFC", task) if isinstance(task, str) else None
    return dispatcher.tasks.given(task).task
