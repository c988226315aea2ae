"""Fills in the scores that a command needs and that its designs lack."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import pandas as pd

from rcc.lab.designs import ChosenDesigns
from rcc.lab.dispatcher import Dispatcher, Job
from rcc.lab.procedures import Procedures
from rcc.procedure import Procedure
from rcc.table import RETRAINED, competence, declaration_column, fresh
from rcc.tracking.results import Outcome


class ScoreFiller:
    """New scores go into the table. They go into the store's designs too, unless they are at other settings."""

    def __init__(self, dispatcher: Dispatcher, designs: ChosenDesigns, procedures: Procedures) -> None:
        self._dispatcher, self._designs, self._procedures = dispatcher, designs, procedures
        self.notes: list[str] = []
        """What a report on these rows must say about how they were filled in."""

    def measure(self, indices: Iterable[int], family: str, *, at_fresh_restarts: bool = False) -> None:
        indices, procedures, rows = list(indices), self._procedures, self._designs.rows
        column = fresh(family) if at_fresh_restarts else competence(family)
        takes_any_score = not procedures.overrides.changes_measurement and not procedures.has_own_code(family)
        if takes_any_score and column in rows and rows.loc[indices, column].notna().all():
            return
        procedure_for = procedures.fresh_measuring if at_fresh_restarts else procedures.measuring
        wanted = {index: procedure_for(index, family) for index in indices}
        self._fill(column, wanted, at_other_settings=procedures.departs_from_searches(indices, family))

    def retrain(self, indices: Iterable[int]) -> None:
        procedures = self._procedures
        wanted = {index: procedures.retraining(index) for index in indices}
        at_other_settings = procedures.overrides.changes_training and any(map(procedures.own_training, wanted))
        self._fill(RETRAINED, wanted, at_other_settings)

    def _fill(self, column: str, wanted: Mapping[int, Procedure], at_other_settings: bool) -> None:
        designs = self._designs
        if column not in designs.rows:
            designs.rows[column] = float("nan")
        lacking, undeclared = defaultdict(list), 0
        for index, procedure in wanted.items():
            row = designs.rows.loc[index]
            has_score, declared_as = pd.notna(row[column]), row.get(declaration_column(column), "")
            if not has_score or declared_as != procedure.declaration.id:
                lacking[Job(designs.body(index), procedure)].append(index)
                undeclared += has_score and not declared_as
        if undeclared:
            self.notes.append(
                f"{undeclared} of the table's {column} values were replaced by new ones: they have no declaration, "
                "so they could not be compared with those that had to be computed."
            )

        def use(job: Job, outcome: Outcome) -> None:
            designs.put(lacking[job], column, outcome.score)

        self._dispatcher.each(column, lacking, lambda _: None if at_other_settings or designs.file else column, use)
