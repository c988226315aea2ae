"""Commands that measure and train given bodies."""

from typing import Any

import click

from rcc.cli import options
from rcc.cli.terminal import run
from rcc.options import defaults


@click.command()
@click.argument("path", type=options.PATH, required=False)
@options.family(f"Families to measure.  [default: {defaults.FAMILY}]")
@options.measurement(inherited=True)
@options.allow_breaches
@options.source
@options.keys
@options.site
def measure(**given: Any) -> None:
    """Measure the competence of bodies in a file or folder.

    They run on --task, by default Walker-v0. Without PATH, measure the experiment's designs.
    """
    run("measure", given)


@click.command()
@click.argument("path", type=options.PATH)
@options.task
@options.training(inherited=False)
@click.option("--seed", default=defaults.SEED, help="Seed of the trainings.")
@options.physics(inherited=False)
@options.backend
@options.allow_breaches
@click.option("--out", type=options.PATH, help="Also write each body and its policy under this folder.")
@options.keys
@options.site
def train(**given: Any) -> None:
    """Train a controller for each body in a file or folder."""
    run("train", given)
