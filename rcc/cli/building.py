"""Commands that take a design towards hardware."""

from typing import Any

import click

from rcc.cli import options
from rcc.cli.terminal import run
from rcc.options import defaults

_DESIGN = "A design's id, the start of one, or best (by its search's objective)"
_declarations = options.listing(
    "--declaration", (), "Where the design has several gaits, tuned gaits or policies, the ids of those to take."
)


@click.command()
@click.option("--design", help=f"{_DESIGN}, to test in place of a sample.")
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
@click.option("--design", default="best", help=f"{_DESIGN}.")
@click.option("--rollouts", default=defaults.TUNING_ROLLOUTS, help="Rollouts that the search may play.")
@click.option(
    "--faults",
    default="",
    help="Changes to the driver's gain_error, action_noise, latency or clock_error, like clock_error=0.05.",
)
@click.option("--seed", default=defaults.SEED, help="Seed of the search.")
@click.option("--out", type=options.PATH, help="Also write the body and the tuned gait to this folder.")
@options.family("The family of the gait.")
@click.option("--declaration", metavar="ID", help="The measurement to start from, where the design has several.")
@options.backend
@options.source
@options.experiment
@options.as_json
def tune(**given: Any) -> None:
    """Tune one design's gait for a crude driver, and check it on unseen ones."""
    run("tune", given)


@click.command()
@click.option("--design", default="best", help=f"{_DESIGN}; or pair (equal reward, unequal competence).")
@click.option("--top", type=int, help="Instead, draw so many of each task's best designs as one PNG.")
@click.option("--out", type=options.FILE, help="The file to write.  [default: DESIGN.gif, or top.png]")
@options.family("The family of the gait.")
@_declarations
@options.backend
@options.source
@options.experiment
@options.as_json
def render(**given: Any) -> None:
    """Draw a design in motion as a GIF, or the top designs as a sheet."""
    run("render", given)


@click.command()
@click.option("--design", help=f"{_DESIGN}, to export instead of the table.")
@click.option(
    "--out",
    type=options.PATH,
    help="A .csv or .parquet table, a .zip of the experiment, or a design's folder.  [default: designs.csv]",
)
@options.family("The family of the design's gait.")
@_declarations
@options.source
@options.experiment
@options.as_json
def export(**given: Any) -> None:
    """Write the design table, the whole experiment, or one design's files."""
    run("export", given)
