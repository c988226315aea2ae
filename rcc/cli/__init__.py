"""The `rcc` command. Each subcommand calls one method of `Experiment`."""

import atexit
import contextlib
import gc
import sys
from collections.abc import Sequence

import click

from rcc.basics.errors import InputError
from rcc.basics.interrupts import terminate_as_interrupt
from rcc.cli.commands import all_commands
from rcc.version import __version__

_INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
"""At Python's own 700, a sixth of the time that the libraries take to load goes into looking for garbage."""


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="rcc")
def cli() -> None:
    """Co-design soft robots, and measure how much of their skill survives a tiny controller.

    Results go to the MLflow store in MLFLOW_TRACKING_URI, by default mlflow.db in this folder.
    """


for _command in all_commands():
    cli.add_command(_command)


def main(arguments: Sequence[str] | None = None, within: contextlib.AbstractContextManager[None] | None = None) -> None:
    """Run a command, `within` a context if one is given. Whatever the user can put right is reported on one line."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # at exit, Python would else search all the libraries' objects for garbage
    try:
        with terminate_as_interrupt(), within or contextlib.nullcontext():
            cli.main(arguments, prog_name="rcc", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except (InputError, click.ClickException) as error:
        message = error.format_message() if isinstance(error, click.ClickException) else str(error)
        click.echo(f"Error: {' '.join(message.splitlines())}", err=True)
        sys.exit(2)
    except (click.Abort, KeyboardInterrupt):
        click.echo("Stopped. Finished work is in the store; the same command resumes.", err=True)
        sys.exit(_INTERRUPTED)
