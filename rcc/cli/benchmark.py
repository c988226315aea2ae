"""The benchmark command."""

from typing import Any

import click

from rcc.cli import options
from rcc.cli.terminal import run
from rcc.options import defaults

_SUITES = defaults.BENCHMARK_SUITES


@click.command()
@options.listing("--suite", _SUITES[:1], f"What to time: {', '.join(_SUITES)}, or all.")
@click.option("--bodies", default=defaults.BENCHMARK_BODIES, help="Random 5 x 5 bodies for each task.")
@click.option("--stock-rollouts", default=defaults.BENCHMARK_STOCK_ROLLOUTS, help="Of 144, how many to time on EvoGym.")
@click.option("--ppo-steps", default=defaults.PPO_STEPS, help="Steps of each timed training.")
@click.option("--designs", default=defaults.BENCHMARK_DESIGNS, help="Designs in the larger store.")
@click.option("--seed", default=defaults.SEED, help="Seed of the bodies.")
@options.as_json
def benchmark(**given: Any) -> None:
    """Time rcc against stock EvoGym, side by side. Run it on an idle machine."""
    run("benchmark", given)
