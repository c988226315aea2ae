"""Commands that bring designs in, and list what is there."""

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
