"""Commands that take a design towards hardware."""

from typing import Any

import click

from rcc import defaults
from rcc.cli import options
from rcc.cli.terminal import run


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
@click.option(
    "--design",
    default="best",
    help="A design's id, the start of one, best (by reward), or pair (equal reward, unequal competence).",
)
@click.option("--out", type=options.FILE, help="The GIF to write.  [default: DESIGN.gif]")
@options.family("The family of the gait.")
@options.backend
@options.source
@options.experiment
@options.as_json
def render(**given: Any) -> None:
    """Draw a design under its policy and its restricted gait, as a GIF."""
    run("render", given)


@click.command()
@click.option("--design", help="Export this design (an id, or best) instead of the table.")
@click.option(
    "--out",
    type=options.PATH,
    help="A .csv or .parquet table, a .zip of the experiment, or a design's folder.  [default: designs.csv]",
)
@options.source
@options.experiment
@options.as_json
def export(**given: Any) -> None:
    """Write the design table, the whole experiment, or one design's files."""
    run("export", given)
