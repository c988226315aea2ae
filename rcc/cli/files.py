"""Commands that write files."""

from pathlib import Path
from typing import Any

import click

from rcc.cli import options
from rcc.cli.evidence import open_archive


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
def render(design: str, out: Path | None, **given: Any) -> None:
    """Draw a design under its policy and its restricted gait, as a GIF."""
    from rcc.cli.terminal import session
    from rcc.experiment import render as workflow

    with session(given) as lab:
        written = workflow.render(open_archive(lab, given), design, out)
    _conclude(given, lab, written)


@click.command()
@click.option("--design", help="Export this design (an id, or best) instead of the table.")
@click.option("--out", type=options.PATH, help="A .csv or .parquet file, or a design's folder.  [default: designs.csv]")
@options.source
@options.experiment
@options.as_json
def export(design: str | None, out: Path | None, **given: Any) -> None:
    """Write the design table, or one design for EvoGym and Stable-Baselines3."""
    from rcc.cli.terminal import session
    from rcc.experiment.export import export_design, export_table

    with session(given) as lab:
        archive = open_archive(lab, given)
        written = export_design(archive, design, out) if design else export_table(archive, out or Path("designs.csv"))
    _conclude(given, lab, written)


def _conclude(given: dict[str, Any], lab: Any, written: list[Path]) -> None:
    from rcc.cli.terminal import conclude, say

    names = [str(path) for path in written]
    conclude(given, lab, {"files": names}, lambda: say("\n".join(f"Wrote {name}" for name in names)))
