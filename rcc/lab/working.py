"""What a command runs within: progress, plain errors, and leaving the caller's program as it was."""

import contextlib
import logging
import random
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rcc.basics.errors import InputError
from rcc.basics.interrupts import terminate_as_interrupt
from rcc.lab.dispatcher import Dispatcher
from rcc.lab.progress import no_bar, progress_bars
from rcc.tracking.access.calls import quiet_mlflow
from rcc.tracking.connection import STORE_ERRORS, cause_of
from rcc.tracking.ui.overview import describe_experiment


@contextlib.contextmanager
def working(dispatcher: Dispatcher, shows_progress: bool) -> Iterator[None]:
    bars = progress_bars() if shows_progress else contextlib.nullcontext(no_bar)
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
