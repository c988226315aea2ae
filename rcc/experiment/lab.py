"""Gets results: from the store where it has them, and from the workers otherwise."""

import contextlib
import io
import logging
import os
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rcc.body import Body
from rcc.competence.procedure import MeasuringProcedure
from rcc.errors import InputError
from rcc.experiment.progress import Bar, no_bar
from rcc.io.writers import npz_bytes
from rcc.report.pictures import body_picture
from rcc.tracking.results import Procedure, Result, find_result, keep_result, load_result
from rcc.tracking.schema import Entry
from rcc.tracking.store import PROJECT_RUN, Store, StoreError
from rcc.workers import Failure, Workers, send_by_value

log = logging.getLogger("rcc")

Column = Callable[[Procedure], str | None]
"""The column of the design table that a result may fill, if any."""


@dataclass(frozen=True)
class Job:
    """One measurement or one training."""

    body: Body
    declaration: Procedure

    @property
    def steps(self) -> int:
        declaration = self.declaration
        if isinstance(declaration, MeasuringProcedure):
            return declaration.budget * len(declaration.restarts) * declaration.environment.horizon
        return declaration.steps

    def __call__(self) -> Result:
        # Imported here, so that a driver loads torch and Optuna only if it computes something itself.
        if isinstance(self.declaration, MeasuringProcedure):
            from rcc.competence.optimizer import run_measurement

            return run_measurement(self.body, self.declaration)
        from rcc.policy.trainer import run_training

        return run_training(self.body, self.declaration)


@dataclass(frozen=True)
class Site:
    """Where a command records and computes."""

    experiment: str | None = None
    workers: int | None = None
    scheduler: str | None = None
    bar: Bar = no_bar


class Lab(contextlib.AbstractContextManager["Lab"]):
    """Opens nothing until asked, so that bad input leaves no trace."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self._store: Store | None = None
        self._stack = contextlib.ExitStack()
        self._callbacks: dict[Any, list[Callable[[Any], None]]] = {}
        self._stored: deque[tuple[Job, str]] = deque()

    def open_store(self, *, create: bool = True, fallback: str = "Default") -> Store:
        if self._store is None:
            if self.site.scheduler:
                self.workers.dispatch()  # a wrong address must fail before any run exists
            self._store = Store(self.site.experiment, create=create, fallback=fallback)
        return self._store

    @property
    def store(self) -> Store:
        return self.open_store()

    @property
    def is_project_run(self) -> bool:
        return PROJECT_RUN in os.environ

    @property
    def link(self) -> Callable[[str | None], str] | None:
        """Gives a run's address in the UI, if the command has used a store."""
        return self._store.link if self._store else None

    @cached_property
    def workers(self) -> Workers:
        return self._stack.enter_context(Workers(self.site.workers, self.site.scheduler))

    def request(self, job: Job, on_done: Callable[[Result | Failure], None]) -> None:
        """Ask for a result; `run` delivers it. A job that is asked for twice is done once."""
        if job not in self._callbacks:
            if isinstance(job.declaration, MeasuringProcedure):
                send_by_value(type(job.declaration.family))
            if run_id := find_result(self.store, job.body, job.declaration):
                self._stored.append((job, run_id))
            else:
                self._submit(job)
        self._callbacks.setdefault(job, []).append(on_done)

    def delegate(self, job: Callable[[], Any], steps: int, on_done: Callable[[Any], None]) -> None:
        """Ask for work that is too quick to be worth storing."""
        self._callbacks[key := object()] = [on_done]
        self.workers.submit(key, job, steps)

    def run(self) -> None:
        """Deliver results until none is awaited. Callbacks may ask for more."""
        while self._callbacks:
            key: Any
            if self._stored:
                self.workers.dispatch()
                key, run_id = self._stored.popleft()
                if (outcome := self._load(key, run_id)) is None:
                    self._submit(key)
                    continue
            else:
                key, outcome = self.workers.next_finished()
            for callback in self._callbacks.pop(key):
                callback(outcome)

    def each(self, label: str, jobs: Iterable[Job], column: Column, use: Callable[[Job, Any], None]) -> None:
        """Get every job's result, keep it in the experiment and pass it to `use`."""
        distinct, failures = list(dict.fromkeys(jobs)), []
        for job in distinct:
            job.declaration.environment.check_fits(job.body)
        if not distinct:
            return
        advance = self.site.bar(label, len(distinct))

        def receive(job: Job, outcome: Result | Failure) -> None:
            if isinstance(outcome, Failure):
                failures.append(f"design {job.body.id} failed: {outcome.error}")
            else:
                keep_result(self.store, outcome, column(job.declaration), portrait(job.body))
                use(job, outcome)
            advance(job in reused)

        for job in distinct:
            self.request(job, lambda outcome, job=job: receive(job, outcome))  # type: ignore[misc]
        reused = {job for job, _ in self._stored}
        self.run()
        if failures:
            raise InputError(failures[0] + (f" (and {len(failures) - 1} more)" if failures[1:] else ""))

    def gather(self, label: str, jobs: Iterable[Job]) -> dict[Job, Any]:
        results: dict[Job, Any] = {}
        self.each(label, jobs, lambda _: None, results.__setitem__)
        return results

    def stored(self, job: Job) -> Any:
        """A result that the store already has, or None."""
        run_id = find_result(self.store, job.body, job.declaration)
        return self._load(job, run_id) if run_id else None

    def __exit__(self, kind: object, *_: object) -> None:
        self._stack.close()
        if kind is None and self._store:
            self._store.sign_off()

    def _submit(self, job: Job) -> None:
        self.workers.submit(job, job, job.steps)

    def _load(self, job: Job, run_id: str) -> Result | None:
        try:
            return load_result(self.store, run_id, job.body, job.declaration)
        except (OSError, StoreError):
            log.warning("The files of run %s cannot be read, so its result is not reused.", run_id)
            return None


def portrait(body: Body) -> Entry:
    """A body as data and as a picture."""
    picture = io.BytesIO()
    body_picture(body).save(picture, "PNG")
    return Entry(files={"body.npz": npz_bytes(body), "body.png": picture.getvalue()})
