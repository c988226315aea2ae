"""Gets results: from the store where it has them, and from the workers otherwise.

A number in the store is never replaced. If its policy or trials are missing or damaged, they are computed again, and
put back only if they give that number. One from before rcc passed over breaches is reused only if none lies behind it.
"""

import contextlib
import io
import logging
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from rcc.basics.errors import InputError
from rcc.io.writers import npz_bytes
from rcc.lab.own_tasks import TaskFinder
from rcc.lab.progress import Bar, no_bar
from rcc.procedure import Procedure, Result
from rcc.report.pictures.robots import body_picture
from rcc.table import BREACHED, Score
from rcc.tasks.environment import Environment
from rcc.tracking.connection import NoSuchExperiment
from rcc.tracking.results import (
    Outcome,
    Record,
    find_records,
    fouls_of,
    keep_outcome,
    load_result,
    mark_fouls,
    restore_files,
    score_of,
)
from rcc.tracking.store import Store, StoreError
from rcc.values.body import Body
from rcc.workers.jobs import Failure
from rcc.workers.pool import Finished, Workers, send_by_value

log = logging.getLogger("rcc")

Key = TypeVar("Key")
OnDone = Callable[[Outcome | Failure], None]
IsStale = Callable[[Score], bool] | None


@dataclass(frozen=True)
class Job:
    """One measurement, training or tuning."""

    body: Body
    procedure: Procedure

    def __call__(self) -> Result:
        return self.procedure.run(self.body)


@dataclass(frozen=True)
class Site:
    """Where a command records and computes."""

    experiment: str | None = None
    tracking_uri: str | None = None
    workers: int | None = None
    scheduler: str | None = None
    bar: Bar = no_bar
    project_run: str | None = None
    """The run that `mlflow run` made for the command."""


@dataclass
class _Pending:
    records: list[Record]
    """The first holds the number that stands."""
    wanting_result: list[OnDone] = field(default_factory=list)
    wanting_score: list[OnDone] = field(default_factory=list)


class Dispatcher:
    """Opens neither the store nor the workers until they are needed, so that bad input leaves no trace."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.tasks = TaskFinder(self._any_experiment)
        self.opened_store: Store | None = None
        self._workers: Workers | None = None
        self._stack = contextlib.ExitStack()
        self._pending: dict[Job, _Pending] = {}
        self._to_load: deque[Job] = deque()
        self._to_prepare: deque[tuple[Job, Job]] = deque()
        """Each job that starts from another's result, with that other."""
        self._damaged: set[tuple[Job, str]] = set()
        """With each job, the id of a run whose files were tried and could not be read."""
        self._delegated: dict[object, Callable[[Any], None]] = {}

    def open_store(self, *, create: bool = True, fallback: str | None = None) -> Store:
        """`fallback` names the experiment from now on, unless the user has named one."""
        site = self.site
        if self.opened_store is None or (fallback and not site.experiment and not site.project_run):
            if site.scheduler:
                self.workers.dispatch()  # a wrong address must fail before any run exists
            self.opened_store = Store(
                site.experiment, site.tracking_uri, create=create, fallback=fallback, project_run=site.project_run
            )
        return self.opened_store

    @property
    def store(self) -> Store:
        return self.open_store()

    def store_if_any(self) -> Store | None:
        """For looking things up, which is no reason to make a store or an experiment."""
        try:
            return self.open_store(create=False)
        except NoSuchExperiment:
            return None

    @property
    def workers(self) -> Workers:
        if self._workers is None:
            self._workers = self._stack.enter_context(Workers(self.site.workers, self.site.scheduler))
        return self._workers

    def request(self, job: Job, on_done: OnDone, *, search: str | None = None, is_stale: IsStale = None) -> None:
        """Ask for an outcome; `run` delivers it. A job that is asked for twice is done once.

        A `search`, given by its id, needs only the score. Anyone else gets the result too. A record that `is_stale`
        stands, but is not reused.
        """
        records = self._reusable(job, find_records(self.store, job.body, job.procedure.declaration, search))
        records = [record for record in records if not (is_stale and is_stale(record.score))]
        if job in self._pending:
            known = {record.run_id for record in self._pending[job].records}
            self._pending[job].records += [record for record in records if record.run_id not in known]
        else:
            self.keep_task(job.procedure.environment)
            self._pending[job] = _Pending(records)
            if records:
                self._to_load.append(job)
            else:
                self._submit(job)
        pending = self._pending[job]
        (pending.wanting_score if search else pending.wanting_result).append(on_done)

    def delegate(self, work: Callable[[], Any], procedure: Procedure, on_done: Callable[[Any], None]) -> None:
        """Have the workers do something with a procedure that is neither looked up nor stored."""
        key = object()
        self._delegated[key] = on_done
        self._send(key, work, procedure)

    def run(self, backlog: int = 0) -> None:
        """Deliver outcomes until no more than `backlog` are awaited. Callbacks may ask for more."""
        while len(self._pending) + len(self._delegated) > backlog:
            self.step()

    def step(self) -> None:
        """Take one awaited job further, waiting for the workers if nothing else is to be done."""
        if self._to_prepare:
            job, earlier = self._to_prepare.popleft()
            self.request(earlier, partial(self._submit_given, job))
        elif self._to_load:
            self.workers.dispatch()
            self._serve_from_store(self._to_load.popleft())
        else:
            finished = self.workers.next_finished()
            if isinstance(finished.key, Job):
                self._serve_computed(finished.key, finished)
            else:
                self._delegated.pop(finished.key)(finished.value)

    def each(
        self,
        label: str,
        jobs: Iterable[Job],
        use: Callable[[Job, Any], None],
        column: Callable[[Job], str | None] = lambda _: None,
        is_stale: IsStale = None,
    ) -> None:
        """Pass every job's outcome to `use`. The experiment keeps it, apart unless `Placement` gives a `column`."""
        distinct, failures = list(dict.fromkeys(jobs)), []
        for job in distinct:
            job.procedure.environment.check_fits(job.body)
        if not distinct:
            return
        advance = self.site.bar(label, len(distinct))

        def receive(job: Job, outcome: Outcome | Failure) -> None:
            if isinstance(outcome, Failure):
                failures.append(f"design {job.body.id} failed: {outcome.error}")
            else:
                self.keep(job.body, outcome, column(job))
                use(job, outcome)
            advance(job in reused)

        for job in distinct:
            self.request(job, partial(receive, job), is_stale=is_stale)
        reused = set(self._to_load)
        self.run()
        if failures:
            raise InputError(failures[0] + (f" (and {len(failures) - 1} more)" if failures[1:] else ""))

    def gather(self, label: str, jobs: Mapping[Key, Job], is_stale: IsStale = None) -> dict[Key, Any]:
        """Each job's result, under the job's key."""
        outcomes: dict[Job, Outcome] = {}
        self.each(label, jobs.values(), outcomes.__setitem__, is_stale=is_stale)
        return {key: outcomes[job].result for key, job in jobs.items()}

    def result(self, label: str, job: Job) -> Any:
        return self.gather(label, {job: job})[job]

    def records(self, job: Job, even_if_foul: bool = False) -> list[Record]:
        store = self.store_if_any()
        found = find_records(store, job.body, job.procedure.declaration) if store else []
        return found if even_if_foul else self._reusable(job, found)

    def stored(self, job: Job, even_if_foul: bool = False) -> Any:
        """The result behind the recorded number, if the store can give it. It is not computed again."""
        records = self.records(job, even_if_foul)
        outcome = self._load(job, [each for each in records if each.score.value == records[0].score.value])
        return outcome.result if outcome else None

    def keep(self, body: Body, outcome: Outcome, column: str | None = None) -> None:
        keep_outcome(self.store, body, outcome, column, portrait(body))

    def keep_task(self, environment: Environment) -> None:
        self.tasks.keep(self.store, environment)

    def stop_workers(self) -> None:
        """Drop whatever is under way. Later requests start workers anew."""
        for awaited in (self._pending, self._to_load, self._to_prepare, self._damaged, self._delegated):
            awaited.clear()
        self._workers = None
        self._stack.close()

    def _any_experiment(self) -> Store | None:
        """Tasks are shared by a store's experiments, so one that is yet to be made can use them too."""
        try:
            return self.store_if_any() or Store("Default", self.site.tracking_uri, create=False)
        except NoSuchExperiment:
            return None

    def _reusable(self, job: Job, records: list[Record]) -> list[Record]:
        for at in range(len(records)):
            record = records[at]  # marking one record may mark later ones too
            if BREACHED not in record.score.details and (outcome := self._load(job, [record])) and outcome.result:
                records = mark_fouls(self.store, records, record.score.value, fouls_of(outcome.result))
        return [record for record in records if not record.score.is_outdated]

    def _submit(self, job: Job) -> None:
        if earlier := job.procedure.prerequisite:
            self._to_prepare.append((job, Job(*earlier)))
        else:
            self._send(job, partial(_files_of_result, job), job.procedure)

    def _submit_given(self, job: Job, earlier: Outcome | Failure) -> None:
        if isinstance(earlier, Failure):
            raise InputError(f"design {job.body.id} starts from a training that fails here: {earlier.error}")
        assert earlier.result
        ready = Job(job.body, job.procedure.given(earlier.result))
        self._send(job, partial(_files_of_result, ready), job.procedure)

    def _send(self, key: object, work: Callable[[], Any], procedure: Procedure) -> None:
        for cls in procedure.user_code:
            send_by_value(cls)
        self.workers.submit(key, work, procedure.simulated_steps)

    def _serve_from_store(self, job: Job) -> None:
        pending = self._pending[job]
        recorded = pending.records[0]
        if outcome := self._load(job, pending.records):
            self._deliver(job, outcome)
        elif pending.wanting_result or any(record.has_files for record in pending.records):
            self._submit(job)
        else:
            alike = [record.outcome() for record in pending.records if record.score == recorded.score]
            self._deliver(job, max(alike, key=lambda outcome: outcome.selected_score is not None))

    def _serve_computed(self, job: Job, finished: Finished) -> None:
        if isinstance(finished.value, Failure):
            pending = self._pending.pop(job)
            for on_done in pending.wanting_score:
                on_done(pending.records[0].outcome() if pending.records else finished.value)
            for on_done in pending.wanting_result:
                on_done(finished.value)
        else:
            result = job.procedure.restore(job.body, finished.value)
            self._deliver(job, Outcome(score_of(result, finished.made_on), result))

    def _load(self, job: Job, records: list[Record]) -> Outcome | None:
        """From the first record whose files are sound, those with the number that stands before any other."""
        store = self.store_if_any()
        for record in sorted(records, key=lambda record: record.score.value != records[0].score.value):
            if record.has_files and store:
                try:
                    return record.outcome(load_result(store, record, job.body, job.procedure))
                except (OSError, StoreError, ValueError):
                    log.warning("The files of run %s cannot be read, so they are not used.", record.run_id)
                    self._damaged.add((job, record.run_id))
        return None

    def _deliver(self, job: Job, outcome: Outcome) -> None:
        pending = self._pending.pop(job)
        recorded = outcome
        if pending.records and pending.records[0].score.value != outcome.score.value:
            recorded = pending.records[0].outcome()
            log.warning(
                "Design %s has %r under %s on record, but its %s gives %r here. The record stands, and this result "
                "is kept apart.",
                job.body.id,
                recorded.score.value,
                outcome.score.declaration.id,
                outcome.score.declaration.kind,
                outcome.score.value,
            )
        for record in pending.records:
            lacks_files = (job, record.run_id) in self._damaged or not record.has_files
            if outcome.result and lacks_files and record.score.value == outcome.score.value:
                self._repair(record, outcome.result)
                self._damaged.discard((job, record.run_id))
        for on_done in pending.wanting_score:
            on_done(recorded)
        for on_done in pending.wanting_result:
            on_done(outcome)

    def _repair(self, record: Record, result: Result) -> None:
        try:
            restore_files(self.store, record, result)
        except (InputError, OSError, StoreError):
            if record.is_ours:  # another experiment's files may be out of our reach
                raise


def _files_of_result(job: Job) -> dict[str, bytes]:
    """A worker answers with these, and not with the result: its copy of a user's class would overwrite the original."""
    return job().files()


def portrait(body: Body) -> dict[str, bytes]:
    """A body as data and as a picture."""
    picture = io.BytesIO()
    body_picture(body).save(picture, "PNG")
    return {"body.npz": npz_bytes(body), "body.png": picture.getvalue()}
