"""The benchmark command."""

from typing import Any

import click

from rcc import defaults
from rcc.cli import options

SUITES = ("score", "training", "size", "startup", "search", "store", "recipes")


@click.command()
@options.listing("--suite", SUITES[:1], f"What to time: {', '.join(SUITES)}, or all.")
@click.option("--bodies", default=6, type=click.IntRange(min=1), help="Random 5 x 5 bodies for each task.")
@click.option(
    "--stock-rollouts",
    default=4,
    type=click.IntRange(1, 144),
    help="Of a score's 144, how many to time on EvoGym.",
)
@click.option(
    "--ppo-steps",
    default=defaults.PPO_STEPS,
    type=click.IntRange(min=1),
    help="Steps of each timed training.",
)
@click.option("--designs", default=15_000, type=click.IntRange(min=120), help="Designs in the larger store.")
@click.option("--seed", default=defaults.SEED, type=click.IntRange(min=0), help="Seed of the bodies.")
@options.as_json
def benchmark(suite: tuple[str, ...], **given: Any) -> None:
    """Time rcc against stock EvoGym, side by side. Run it on an idle machine."""
    from rcc.cli.terminal import conclude, progress, say, show_table
    from rcc.errors import InputError
    from rcc.experiment.benchmark import run_benchmark
    from rcc.experiment.benchmark.setup import Sizes

    if unknown := set(suite) - {*SUITES, "all"}:
        raise InputError(f"unknown suite {unknown.pop()!r}; choose from {', '.join(SUITES)}, or all")
    with progress():
        results = run_benchmark(SUITES if "all" in suite else suite, options.take(Sizes, given))

    def show() -> None:
        for name, rows in results["suites"].items():
            columns = list(dict.fromkeys(column for row in rows for column in row))
            cells = ([_cell(row.get(column, "")) for column in columns] for row in rows)
            show_table(name, (column.replace("_", " ") for column in columns), cells)
        say(results["machine"], "dim")

    conclude(given, None, results, show)


def _cell(value: object) -> str:
    return f"{value:,.{1 if abs(value) >= 20 else 2}f}" if isinstance(value, float) else str(value)
