"""Commands that say what the designs show, and which to choose."""

from typing import Any

import click

from rcc.cli import options
from rcc.cli.terminal import run


@click.command()
@options.family("The family to report on.")
@click.option("--measure/--no-measure", default=True, help="Measure the fresh and held-out scores that bands lack.")
@click.option("--retrain", is_flag=True, help="Retrain paired arms' archives at twice the budget.")
@options.backend
@options.source
@options.report
@click.option("--paper", type=options.PATH, metavar="FOLDER", help="Also write figures, LaTeX tables and methods here.")
@click.option("--gain", type=float, help="Count the paired seeds that this gain in competence needs.  [default: 10%]")
@options.site
def analyze(**given: Any) -> None:
    """Write the report: what competence reveals, and how arms compare."""
    run("analyze", given)


@click.command()
@options.family("Choose by this family, or by worst rank over several.")
@click.option("--retrain", is_flag=True, help="Confirm each pick at twice the budget and a new seed.")
@click.option("--register", metavar="NAME", help="Register the best pick as a version of this MLflow model.")
@options.measurement(inherited=True)
@options.training(inherited=True)
@options.source
@options.report
@options.site
def screen(**given: Any) -> None:
    """Pick the most competent design in each search's top reward band."""
    run("screen", given)
