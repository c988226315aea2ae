"""Runs a command at the terminal: progress and messages on stderr, the result on stdout."""

import contextlib
import json
import logging
import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import click

from rcc.api import Experiment


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        colour = "yellow" if record.levelno >= logging.WARNING else None
        click.secho(record.getMessage(), file=sys.stderr, fg=colour)


@contextlib.contextmanager
def _messages_on_stderr() -> Iterator[None]:
    logger, handler = logging.getLogger("rcc"), _Messages()
    level, propagate = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        # Whatever a library or a user's family prints must not end up among the results.
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate


def run(method: str, **options: Any) -> None:
    """Call the method of `Experiment` with the command's options, and print its result."""
    from rcc.report.formats.terminal import plain_console, show
    from rcc.tracking.store import PROJECT_RUN

    as_json = options.pop("as_json")
    name, workers, scheduler = (options.pop(key, None) for key in ("experiment", "workers", "scheduler"))
    with _messages_on_stderr(), Experiment(name, workers=workers, scheduler=scheduler) as experiment:
        dispatcher = experiment._dispatcher
        dispatcher.site = replace(dispatcher.site, project_run=os.environ.get(PROJECT_RUN))
        result = getattr(experiment, method)(**options)
    if as_json:
        click.echo(json.dumps(result.to_dict(), indent=1, allow_nan=False))
    else:
        console = plain_console()
        for block in result.blocks():
            show(block, console)
    run_id = getattr(result, "run_id", None)
    if link := experiment.link(run_id, getattr(result, "file_to_open", None) if run_id else None):
        click.echo(f"MLflow UI: {link}", err=as_json)
    if status := getattr(result, "exit_status", 0):
        sys.exit(status)
