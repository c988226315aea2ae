"""Names the best design of a search that has run its generations."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import product

from rcc.basics.errors import InputError
from rcc.competence.measurement import MeasuringProcedure
from rcc.lab import leaders
from rcc.lab.dispatcher import Dispatcher, Job, log
from rcc.lab.searching.plan import Plan
from rcc.lab.searching.summaries import SearchSummary
from rcc.search.best import Ranking
from rcc.search.objectives import Objective
from rcc.table import REWARD, competence, declaration_column, families_in, main_column
from rcc.tracking.designs import StoredRow, table_of
from rcc.tracking.results import Outcome, fill_design
from rcc.tracking.searches import Search
from rcc.workers.jobs import Failure

OnFound = Callable[[SearchSummary], None]


class Ending:
    """`counts` are those of the summary that the designs do not show."""

    def __init__(
        self,
        dispatcher: Dispatcher,
        plan: Plan,
        search: Search,
        objective: Objective,
        designs: Mapping[str, StoredRow],
        counts: Mapping[str, int],
    ) -> None:
        self._dispatcher, self._plan, self._search, self._objective = dispatcher, plan, search, objective
        self._designs, self._counts = designs, counts
        # In the design table's order, so that a tie goes the same way as in every other command.
        ordered = sorted(designs.values(), key=lambda each: (each.cells["generation"], each.cells["design"]))
        self._table = table_of(each for each in ordered if not each.failed).without_fouls()

    def find_best(self, on_found: OnFound) -> None:
        """The dispatcher's `run` delivers it, if the leaders must be measured again."""
        if not self._ranking().order:
            raise InputError(f"every design of {self._search} blew up or breached, so none is best; check the physics")
        self._measure_best(partial(self._measure_leaders, leaders.stages(self._table, self._ranking), on_found))

    def _measure_best(self, then: Callable[[], None]) -> None:
        """Give the best designs the competence that the search left out."""
        plan, table = self._plan, self._table
        best = self._ranking().order[: plan.settings["measure_best"]]
        awaited = dict.fromkeys(product(best, plan.measurements_of_best))

        def receive(index: int, procedure: MeasuringProcedure, outcome: Outcome | Failure) -> None:
            body = table.body(index)
            if isinstance(outcome, Failure):
                log.warning("%s: measuring design %s failed: %s", self._search, body.id, outcome.error)
            else:
                column = main_column(procedure.declaration)
                if not fill_design(self._dispatcher.store, self._designs[body.id], column, outcome):
                    self._dispatcher.keep(body, outcome)
                table.put([index], column, outcome.score)
            del awaited[index, procedure]
            if not awaited:
                then()

        for index, procedure in awaited:
            job = Job(table.body(index), procedure)
            self._dispatcher.request(job, partial(receive, index, procedure), search=self._search.id)
        if not awaited:
            then()

    def _ranking(self) -> Ranking:
        return Ranking.by(self._objective, self._table.rows)

    def _measure_leaders(self, stages: Iterator[leaders.Wanted], on_found: OnFound) -> None:
        """Ask for the next stage's scores, or name the best design if it has them all."""
        table, stage = self._table, next((each for each in stages if each.declarations), None)
        if stage is None:
            on_found(self._summary())
            return
        awaited = set(stage.declarations)

        def receive(index: int, outcome: Outcome | Failure) -> None:
            body = table.body(index)
            if isinstance(outcome, Failure):
                log.warning("%s: measuring design %s again failed: %s", self._search, body.id, outcome.error)
            else:
                self._dispatcher.keep(body, outcome)
                table.put([index], stage.column, outcome.score)
            awaited.remove(index)
            if not awaited:
                self._measure_leaders(stages, on_found)

        for index, declaration in stage.declarations.items():
            job = Job(table.body(index), replace(self._plan.measurements[0], restarts=declaration.restarts))
            self._dispatcher.request(job, partial(receive, index), search=self._search.id)

    def _summary(self) -> SearchSummary:
        plan, search, table, ranked = self._plan, self._search, self._table, self._ranking()
        row = table.rows.loc[ranked.order[0]]
        measured = (
            each for each in plan.measurements_of_best if table.declaration(row.name, main_column(each.declaration))
        )
        columns = (main_column(each.declaration) for each in (*plan.procedures, *measured))
        shown = {column: ranked.reported(row, column) for column in columns}
        declarations = {column: table.declarations[row[declaration_column(each)]] for column, each in shown.items()}
        if reward := self._designs[row["design"]].score(REWARD):  # also where `train_best` added it
            declarations = {REWARD: reward.declaration} | declarations
        return SearchSummary(
            search=search.id,
            run_id=search.run_id,
            task=plan.task,
            arm=search.arm,
            seed=search.seed,
            designs=len(self._designs),
            failed=len(self._designs) - len(table.rows),
            algorithm=plan.algorithm.name,
            **self._counts,
            best_design=row["design"],
            best_body=row["body"],
            best_has=ranked.words,
            task_reward=float(row[REWARD]) if REWARD in declarations else None,
            competence={family: float(row[shown[competence(family)]]) for family in families_in(shown)},
            declarations=declarations,
            remeasured=ranked.is_remeasured(row),
        )
