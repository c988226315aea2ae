"""Commands that measure designs and weigh the evidence."""

import sys
from typing import Any

import click

from rcc import defaults
from rcc.cli import options
from rcc.cli.terminal import run


@click.command()
@click.argument("path", type=options.PATH, required=False)
@options.family(f"Families to measure.  [default: {defaults.FAMILY}]")
@options.measurement(inherited=True)
@options.source
@options.keys
@options.site
def measure(**given: Any) -> None:
    """Measure the competence of bodies in a file or folder.

    They run on --task, by default Walker-v0. Without PATH, measure the experiment's designs.
    """
    run("measure", given)


@click.command()
@click.option("--bodies", default=defaults.VALIDATED_BODIES, help="Bodies for each task, across its range of reward.")
@options.family("The family to validate.")
@options.listing("--compare", defaults.FAMILIES, "Families to compare it with, or none.")
@options.listing("--samplers", defaults.SAMPLERS, "Samplers to compare at equal budget, or none.")
@click.option("--optuna-storage", metavar="URL", help="Also keep the studies here, for optuna-dashboard.")
@options.measurement(inherited=True)
@options.source
@options.report
@options.site
def validate(**given: Any) -> None:
    """Check that the score is invariant, reliable, converged and discriminating."""
    run("validate", given)


@click.command()
@click.option(
    "--designs", default=defaults.STRESSED_DESIGNS, help="Designs of each search to replay, across its range of reward."
)
@click.option(
    "--retrained",
    default=defaults.RETRAINED_DESIGNS,
    help="Designs of each search to train at other sizes and budgets.",
)
@options.family("The family whose gaits to stress.")
@options.measurement(inherited=True)
@options.source
@options.report
@options.site
def stress(**given: Any) -> None:
    """Test gaits and policies under crude drivers, noise and other physics."""
    run("stress", given)


@click.command()
@options.family("The family to report on.")
@click.option("--measure/--no-measure", default=True, help="Measure the fresh and held-out scores that bands lack.")
@click.option("--retrain", is_flag=True, help="Retrain paired arms' archives at twice the budget.")
@options.backend
@options.source
@options.report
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


@click.command()
@click.argument("path", type=options.PATH)
@options.task
@options.training(inherited=False)
@click.option("--seed", default=defaults.SEED, help="Seed of the trainings.")
@options.physics(inherited=False)
@options.backend
@click.option("--out", type=options.PATH, help="Also write each body and its policy under this folder.")
@options.keys
@options.site
def train(**given: Any) -> None:
    """Train a controller for each body in a file or folder."""
    run("train", given)


@click.command()
@click.option("--sample", default=defaults.VERIFIED_DESIGNS, help="Designs whose scores to compute again.")
@click.option("--sample-seed", default=defaults.SEED, help="Seed that draws those designs.")
@options.listing("--family", (), "The module:Name of any families of your own that the scores were made with.")
@options.backend
@options.source
@options.site
def verify(**given: Any) -> None:
    """Compute a sample of scores again, and say which repeat to the bit.

    The exit status is 1 if any differs, or if none could be checked.
    """
    found = run("verify", given)
    if found.differed or not found.repeated:
        sys.exit(1)
