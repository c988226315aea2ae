"""Turns bodies into the designs of a search: trains and measures each, and writes its run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import cast

from rcc.basics.errors import InputError
from rcc.lab.dispatcher import Dispatcher, Job, log, portrait
from rcc.procedure import Procedure
from rcc.table import SELECTED_SCORE, STEPS, main_column
from rcc.tracking import upgrade
from rcc.tracking.designs import StoredRow
from rcc.tracking.results import Outcome, add_to_design
from rcc.tracking.search_run import SearchRun
from rcc.values.body import Body
from rcc.workers.jobs import Failure

Outcomes = dict[Procedure, Outcome | Failure]


@dataclass(frozen=True)
class Candidate:
    """A body that is to become a design."""

    body: Body
    procedures: Sequence[Procedure]
    cells: Mapping[str, object]
    """Of its row, `generation` among them. With an `error`, it has failed."""
    given: Mapping[str, Outcome] = field(default_factory=dict)
    """Scores that it has already, by column."""

    @property
    def steps(self) -> int:
        return cast(int, self.cells[STEPS])


class Scorer:
    """Every design gets the `cells`. `ranked_on` is the measurement whose first restart the search selects on."""

    def __init__(
        self, dispatcher: Dispatcher, run: SearchRun, cells: Mapping[str, object], ranked_on: Procedure | None = None
    ) -> None:
        self._dispatcher, self._run, self._cells, self._ranked_on = dispatcher, run, cells, ranked_on
        self._has_warned = False

    def score(self, candidate: Candidate, on_done: Callable[[StoredRow], None], done: Outcomes | None = None) -> None:
        """Ask for a design; the dispatcher's `run` delivers it. Its jobs go together, apart from those `done`."""
        body, outcomes = candidate.body, Outcomes(done or {})

        def receive(procedure: Procedure, outcome: Outcome | Failure) -> None:
            if procedure == self._ranked_on and isinstance(outcome, Outcome) and outcome.first_restart is None:
                self._dispatcher.request(Job(body, procedure), partial(receive, procedure))
                return
            outcomes[procedure] = outcome
            if len(outcomes) == len(candidate.procedures):
                on_done(self._record(candidate, outcomes))

        wanted = [procedure for procedure in candidate.procedures if procedure not in outcomes]
        for procedure in wanted:
            self._dispatcher.request(Job(body, procedure), partial(receive, procedure), search=self._run.stored.id)
        if not wanted:
            on_done(self._record(candidate, outcomes))

    def lacks_selected_score(self, design: StoredRow) -> bool:
        return self._ranked_on is not None and upgrade.lacks_selected_score(design.cells)

    def add_selected_score(self, body: Body, design: StoredRow, on_done: Callable[[StoredRow], None]) -> None:
        def receive(outcome: Outcome | Failure) -> None:
            if isinstance(outcome, Failure):
                raise InputError(f"measuring design {body.id} again failed: {outcome.error}")
            on_done(add_to_design(self._dispatcher.store, design, {SELECTED_SCORE: outcome.first_restart}, {}))

        assert self._ranked_on
        self._dispatcher.request(Job(body, self._ranked_on), receive)

    def _record(self, candidate: Candidate, outcomes: Outcomes) -> StoredRow:
        body, cells, scored = candidate.body, {**self._cells, **candidate.cells}, dict(candidate.given)
        for procedure in candidate.procedures:
            outcome = outcomes[procedure]
            if isinstance(outcome, Failure):
                log.warning("%s: design %s failed: %s", self._run, body.id, outcome.error)
                files = portrait(body) | {"error.txt": (outcome.details or outcome.error).encode()}
                return self._run.add_design(body, cells | {"error": outcome.error}, candidate.given, files)
            scored[main_column(procedure.declaration)] = outcome
        self._warn_of_fouls(body, scored)
        if self._ranked_on:
            cells[SELECTED_SCORE] = scored[main_column(self._ranked_on.declaration)].first_restart
        return self._run.add_design(body, cells, scored, portrait(body))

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


def largest_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    """The order in which to score a generation, so that small bodies fill the gap at its end."""
    return sorted(candidates, key=lambda each: -int((each.body.grid > 0).sum()))
