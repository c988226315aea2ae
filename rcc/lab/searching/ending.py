"""Names the best design of a search that has run its generations."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from rcc.basics.errors import InputError
from rcc.competence.measurement import MeasuringProcedure
from rcc.lab import leaders
from rcc.lab.dispatcher import Dispatcher, Job, log
from rcc.lab.searching.plan import Plan
from rcc.lab.searching.summaries import SearchSummary
from rcc.search.best import Ranking
from rcc.search.objectives import Objective
from rcc.table import REWARD, competence, declaration_column, families_in, is_main_score, main_column
from rcc.tracking.designs import StoredRow, table_of
from rcc.tracking.results import Outcome, fill_design
from rcc.tracking.searches import Search
from rcc.workers.jobs import Failure

OnFound = Callable[[SearchSummary], None]
_Round = dict[tuple[int, str], MeasuringProcedure]
"""Measurements that can run side by side, by row and column."""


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
        self._measure(self._rounds(), on_found)

    def _ranking(self) -> Ranking:
        return Ranking.by(self._objective, self._table.rows)

    def _rounds(self) -> Iterator[_Round]:
        """First the competence that the search left out, for its best designs. Then its leaders, again."""
        plan = self._plan
        best = self._ranking().order[: plan.settings["measure_best"]]
        yield {(index, main_column(each.declaration)): each for index in best for each in plan.measurements_of_best}
        for stage in leaders.stages(self._table, self._ranking):
            yield {
                (index, stage.column): replace(plan.measurements[0], restarts=declaration.restarts)
                for index, declaration in stage.declarations.items()
            }

    def _measure(self, rounds: Iterator[_Round], on_found: OnFound) -> None:
        """Ask for the next round's scores, or name the best design if it has them all."""
        dispatcher, table, awaited = self._dispatcher, self._table, next(filter(None, rounds), None)
        if awaited is None:
            on_found(self._summary())
            return

        def receive(index: int, column: str, outcome: Outcome | Failure) -> None:
            body = table.body(index)
            if isinstance(outcome, Failure):
                log.warning("%s: measuring design %s failed: %s", self._search, body.id, outcome.error)
            else:
                design = self._designs[body.id]
                if not (is_main_score(column) and fill_design(dispatcher.store, design, column, outcome)):
                    dispatcher.keep(body, outcome)
                table.put([index], column, outcome.score)
            del awaited[index, column]
            if not awaited:
                self._measure(rounds, on_found)

        for (index, column), procedure in awaited.items():
            job = Job(table.body(index), procedure)
            dispatcher.request(job, partial(receive, index, column), search=self._search.id)

    def _summary(self) -> SearchSummary:
        plan, table, ranked = self._plan, self._table, self._ranking()
        row = table.rows.loc[ranked.order[0]]
        measured = (
            each for each in plan.measurements_of_best if table.declaration(row.name, main_column(each.declaration))
        )
        columns = (main_column(each.declaration) for each in (*plan.procedures, *measured))
        shown = {column: ranked.reported(row, column) for column in columns}
        declarations = {column: table.declarations[row[declaration_column(each)]] for column, each in shown.items()}
        if reward := self._designs[row["design"]].score(REWARD):  # also where `train_best` added it
            declarations = {REWARD: reward.declaration} | declarations
        return SearchSummary.of(
            self._search,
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
