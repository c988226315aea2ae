"""Commands that bring designs in, list what is there, and take searches out."""

from typing import Any

import click

from rcc.cli import options
from rcc.cli.terminal import run


@click.command("import")
@click.argument("path", type=options.PATH)
@click.option("--task", help="The task that the rewards are from; if the file names tasks, the one to take.")
@click.option("--arm", help="Likewise, the name in tables and charts.  [default: the file's, or imported]")
@click.option("--seed", type=int, help="Likewise; it tells repeats of one arm apart.  [default: the file's, or 0]")
@options.keys
@options.experiment
@options.as_json
def import_(**given: Any) -> None:
    """Bring in an exported experiment, a design table, an EvoGym run or bodies."""
    run("import_", given)


@click.command()
@options.as_json
def tasks(**given: Any) -> None:
    """List EvoGym's tasks."""
    run("tasks", given)


@click.command()
@click.option("--experiment", help="Only this MLflow experiment.  [default: all]")
@options.as_json
def status(**given: Any) -> None:
    """List searches, their progress, and how to resume each."""
    run("status", given)


@click.command()
@click.argument("search")
@options.experiment
@options.as_json
def remove(**given: Any) -> None:
    """Take a search and its designs out of the experiment.

    SEARCH is an id from `rcc status`, or its start. `rcc restore` undoes this.
    """
    run("remove", given)


@click.command()
@click.argument("search")
@options.experiment
@options.as_json
def restore(**given: Any) -> None:
    """Bring back a removed search and its designs.

    SEARCH is an id from `rcc status`, or its start.
    """
    run("restore", given)
