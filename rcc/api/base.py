"""What all of `Experiment`'s methods share: the store, the workers, and leaving the caller's program as it was."""

import contextlib
import functools
import logging
import random
import weakref
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from rcc.api.arguments import Function, checked, take
from rcc.basics.errors import InputError, require_whole
from rcc.basics.interrupts import terminate_as_interrupt
from rcc.lab.dispatcher import Dispatcher, Site
from rcc.lab.progress import no_bar, progress_bars
from rcc.options import defaults
from rcc.tracking.connection import STORE_ERRORS, cause_of, quiet_mlflow
from rcc.tracking.overview import describe_experiment

if TYPE_CHECKING:
    from rcc.lab.designs import ChosenDesigns
    from rcc.lab.procedures import Overrides, Procedures
    from rcc.tasks.environment import Environment

Self = TypeVar("Self", bound="ExperimentBase")


class ExperimentBase:
    @checked
    def __init__(
        self,
        name: str | None = None,
        tracking_uri: str | Path | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        *,
        progress: bool = True,
    ) -> None:
        if workers is not None:
            require_whole("workers", workers, 1, defaults.MAX_WORKERS)
        self._progress = progress
        self._dispatcher = Dispatcher(Site(name, str(tracking_uri) if tracking_uri else None, workers, scheduler))
        weakref.finalize(self, self._dispatcher.stop_workers)

    def link(self, run_id: str | None = None, file: str | None = None) -> str | None:
        """Where the MLflow UI shows this experiment.

        Args:
            run_id: A run to link to instead, such as a report's.
            file: A file of that run to open, such as "report.html".

        Returns:
            The address and, for a local store, the command that starts the UI. None until a method has used the store.

        Example:
            >>> import rcc
            >>> print(rcc.Experiment("unused").link())
            None
        """
        store = self._dispatcher.opened_store
        return store.link(run_id, file) if store else None

    def close(self) -> None:
        """Stop the workers, as leaving a `with` block does. A later call starts them again.

        Example:
            >>> import rcc
            >>> rcc.Experiment("mine").close()
        """
        self._dispatcher.stop_workers()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        store, site = self._dispatcher.opened_store, self._dispatcher.site
        return f"<Experiment {(store.experiment if store else site.experiment)!r}>"

    def _attach(self, project_run: str | None) -> None:
        """For the command line: results go into the run that `mlflow run` made."""
        self._dispatcher.site = replace(self._dispatcher.site, project_run=project_run)

    def _choose(
        self, options: Mapping[str, Any], as_recorded: bool = False
    ) -> "tuple[Dispatcher, ChosenDesigns, Procedures]":
        """The designs that a method's arguments choose, and how to give them new scores."""
        from rcc.lab.designs import Source, choose_designs, recorded_designs
        from rcc.lab.procedures import Overrides, Procedures

        designs = (recorded_designs if as_recorded else choose_designs)(self._dispatcher, take(Source, options))
        procedures = Procedures(designs, take(Overrides, options), self._dispatcher.tasks, designs.whole)
        return self._dispatcher, designs, procedures

    def _environment(self, task: Any, overrides: "Overrides") -> "Environment":
        return overrides.environment(self._dispatcher.tasks.resolvable(task))

    @contextlib.contextmanager
    def _working(self) -> Iterator[None]:
        dispatcher = self._dispatcher
        bars = progress_bars() if self._progress else contextlib.nullcontext(no_bar)
        with guarded(), _each_warning_once(), terminate_as_interrupt(), bars as bar:
            dispatcher.site = replace(dispatcher.site, bar=bar)
            if dispatcher.opened_store:
                dispatcher.opened_store.begin_command()
            try:
                yield
            except BaseException:
                dispatcher.stop_workers()
                raise
            if store := dispatcher.opened_store:
                if store.is_changed:
                    describe_experiment(store)
                store.sign_off()


def command(method: Function) -> Function:
    """Mark a method of `Experiment` as a command: its arguments are checked, and it runs under `guarded`."""

    @functools.wraps(method)
    def call(self: ExperimentBase, *arguments: Any, **keywords: Any) -> Any:
        with self._working():
            return method(self, *arguments, **keywords)

    return checked(call)  # type: ignore[return-value]


@contextlib.contextmanager
def guarded() -> Iterator[None]:
    """Name a failure of the store or the disk in one line, and put back the generators that libraries draw from."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        with quiet_mlflow():
            yield
    except STORE_ERRORS as error:
        raise InputError(
            f"the MLflow store failed ({cause_of(error)}); once it can be reached and written to, "
            "the same command resumes"
        ) from error
    except OSError as error:
        raise InputError(
            f"a file cannot be read or written ({cause_of(error)}); check the space and permissions, "
            "and the same command resumes"
        ) from error
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


@contextlib.contextmanager
def _each_warning_once() -> Iterator[None]:
    """Every worker has the same things to say, such as that it is compiling."""
    logger, said = logging.getLogger("rcc"), set()

    def is_new(record: logging.LogRecord) -> bool:
        is_repeat = record.levelno >= logging.WARNING and record.getMessage() in said
        said.add(record.getMessage())
        return not is_repeat

    logger.addFilter(is_new)
    try:
        yield
    finally:
        logger.removeFilter(is_new)
