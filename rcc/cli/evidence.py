"""Commands that check the scores."""

import sys
from typing import Any

import click

from rcc.cli import options
from rcc.cli.terminal import run
from rcc.options import defaults


@click.command()
@click.option("--bodies", default=defaults.VALIDATED_BODIES, help="Bodies for each task, across its range of reward.")
@options.family("The family to validate.")
@options.listing("--compare", defaults.FAMILIES, "Families to compare it with, or none.")
@options.listing("--samplers", defaults.SAMPLERS, "Samplers to compare at equal budget, or none.")
@click.option("--retrained", default=0, help="Bodies for each task to train under 3 new seeds: is reward noisy?")
@click.option("--remeasured", default=0, help="Bodies for each task to measure again under other physics and dt.")
@click.option("--optuna-storage", metavar="URL", help="Also keep the studies here, for optuna-dashboard.")
@options.measurement(inherited=True)
@options.source
@options.report
@options.site
def validate(**given: Any) -> None:
    """Check that the score is invariant, reliable, converged and discriminating."""
    run("validate", given)


@click.command()
@click.option("--sample", default=defaults.VERIFIED_DESIGNS, help="Designs whose scores to compute again.")
@click.option("--sample-seed", default=defaults.SEED, help="Seed that draws those designs.")
@click.option("--validation", is_flag=True, help="Instead, check validate's retrainings and its other physics.")
@options.listing("--family", (), "The module:Name of any families of your own that the scores were made with.")
@options.backend
@options.source
@options.site
def verify(**given: Any) -> None:
    """Compute a sample of scores again, and say which repeat to the bit.

    The exit status is 1 if any differs or came from a breach or a blow-up, or if none could be checked.
    """
    found = run("verify", given)
    if found.differed or not found.repeated:
        sys.exit(1)
