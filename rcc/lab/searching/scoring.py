"""Turns bodies into the designs of a search: trains and measures each, and writes its run."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from rcc.basics.errors import InputError
from rcc.competence.measurement import Measurement
from rcc.lab.dispatcher import Dispatcher, Job, log, portrait
from rcc.procedure import Procedure
from rcc.table import SELECTED_SCORE, main_column
from rcc.tracking.designs import StoredRow
from rcc.tracking.markdown import plain
from rcc.tracking.results import Outcome, outcomes_entry
from rcc.tracking.schema import NOTE, Entry
from rcc.tracking.searches import SearchRun
from rcc.values.body import Body
from rcc.workers.jobs import Failure

Outcomes = dict[Procedure, Outcome | Failure]


class Scorer:
    """`ranked_on`, if any, is the measurement whose first restart the search selects on."""

    def __init__(
        self,
        dispatcher: Dispatcher,
        run: SearchRun,
        procedures: Sequence[Procedure],
        params: Mapping[str, object],
        ranked_on: Procedure | None = None,
    ) -> None:
        self._dispatcher, self._run, self._procedures = dispatcher, run, procedures
        self._params, self._ranked_on = params, ranked_on
        self._has_warned = False

    def score(self, body: Body, generation: int, parent: str | None, on_done: Callable[[StoredRow], None]) -> None:
        """Ask for a design; the dispatcher's `run` delivers it. Its jobs go together, since it needs them all."""
        outcomes: Outcomes = {}

        def receive(procedure: Procedure, outcome: Outcome | Failure) -> None:
            if procedure == self._ranked_on and isinstance(outcome, Outcome) and outcome.first_restart is None:
                self._dispatcher.request(Job(body, procedure), partial(receive, procedure))
                return
            outcomes[procedure] = outcome
            if len(outcomes) == len(self._procedures):
                on_done(self._record(body, generation, parent, outcomes))

        for procedure in self._procedures:
            self._dispatcher.request(Job(body, procedure), partial(receive, procedure), search=self._run.identity.id)

    def lacks_selected_score(self, design: StoredRow) -> bool:
        """A table that release 1 exported does not hold it."""
        return self._ranked_on is not None and not design.failed and SELECTED_SCORE not in design.cells

    def add_selected_score(self, body: Body, design: StoredRow, on_done: Callable[[StoredRow], None]) -> None:
        def receive(outcome: Outcome | Failure) -> None:
            if isinstance(outcome, Failure):
                raise InputError(f"measuring design {body.id} again failed: {outcome.error}")
            store, run_id = self._dispatcher.store, design.cells["run_id"]
            assert isinstance(outcome.result, Measurement)
            store.write(store.run(run_id), Entry(metrics=[(SELECTED_SCORE, outcome.result.restarts[0].score, 0)]))
            on_done(StoredRow.of(store.run(run_id)))

        assert self._ranked_on
        self._dispatcher.request(Job(body, self._ranked_on), receive)

    def _record(self, body: Body, generation: int, parent: str | None, outcomes: Outcomes) -> StoredRow:
        entry = Entry({**self._params, "parent": parent} if parent else dict(self._params)) | portrait(body)
        scored: dict[str, Outcome] = {}
        for procedure in self._procedures:
            outcome = outcomes[procedure]
            if isinstance(outcome, Failure):
                log.warning("%s: design %s failed: %s", self._run, body.id, outcome.error)
                entry.files["error.txt"] = (outcome.details or outcome.error).encode()
                return self._run.add_design(body, generation, entry, outcome.error)
            scored[main_column(procedure.declaration)] = outcome
        self._warn_of_fouls(body, scored)
        entry |= outcomes_entry(scored)
        if self._ranked_on:
            first_restart = scored[main_column(self._ranked_on.declaration)].first_restart
            assert first_restart is not None
            entry.metrics.append((SELECTED_SCORE, first_restart, 0))
        return self._run.add_design(body, generation, entry)

    def _warn_of_fouls(self, body: Body, scored: Mapping[str, Outcome]) -> None:
        columns = [column for column, outcome in scored.items() if outcome.score.is_foul]
        if columns and not self._has_warned:
            self._has_warned = True
            log.warning(
                "%s: design %s is not ranked on %s, since every try blew up or breached. The columns unstable_best.* "
                "and breached.* mark all such.",
                self._run,
                body.id,
                " and ".join(columns),
            )


def largest_first(bodies: Sequence[Body]) -> list[Body]:
    """The order in which to score a generation, so that small bodies fill the gap at its end."""
    return sorted(bodies, key=lambda body: -int((body.grid > 0).sum()))


def declarations_entry(procedures: Sequence[Procedure]) -> Entry:
    """What a search's run says of the declarations behind its scores."""
    declarations = {main_column(each.declaration): each.declaration for each in procedures}
    note = "\n".join(f"- `{column}`: {plain(each)} (`{each.id}`)" for column, each in declarations.items())
    described = json.dumps({column: each.to_dict() for column, each in declarations.items()}, indent=1)
    return Entry(tags={NOTE: note}, files={"declarations.json": described.encode()})
